"""Files that get their name only when whole and synced."""

from __future__ import annotations

import os

from .disk import Disk


def make_folders(disk: Disk, path: str) -> None:
    """Like os.makedirs, but every level is private and durable."""
    path = os.path.abspath(path)
    if disk.exists(path):
        return
    parent = os.path.dirname(path)
    make_folders(disk, parent)
    try:
        disk.make_folder(path)
    except FileExistsError:
        pass
    disk.sync_folder(parent)


def write_all(disk: Disk, fd: int, data: bytes, offset: int) -> None:
    while (done := disk.write(fd, data, offset)) < len(data):
        data, offset = data[done:], offset + done


class StagedFile:
    """The caller owns `fd`."""

    def __init__(self, disk: Disk, path: str, replace: bool = False) -> None:
        self._disk = disk
        self._path = path
        self._replace = replace
        self._folder, name = os.path.split(path)
        self._hidden = os.path.join(self._folder, f".{name}.{os.urandom(6).hex()}.new")
        fd = disk.create_unnamed(self._folder)
        self._temporary = self._hidden if fd is None else None
        self.fd = disk.create(self._hidden) if fd is None else fd

    def publish(self) -> None:
        """Raises FileExistsError if the name is taken, unless this file is to replace it."""
        disk = self._disk
        disk.sync(self.fd)
        if self._replace:
            if self._temporary is None:
                disk.link(self.fd, None, self._hidden)
                self._temporary = self._hidden
            disk.rename(self._hidden, self._path)
            self._temporary = None
            disk.sync_folder(self._folder)
            return
        disk.link(self.fd, self._temporary, self._path)
        # Until the folder is synced, a failure takes the name back.
        self.discard()
        self._temporary = self._path
        disk.sync_folder(self._folder)
        self._temporary = None

    def discard(self) -> None:
        if self._temporary:
            try:
                self._disk.remove(self._temporary)
            except OSError:
                pass  # the failure that led here is the one to report
            self._temporary = None
