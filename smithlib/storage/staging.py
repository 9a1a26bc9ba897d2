"""Files that get their name only when whole and synced."""

import os
import re
import time
from contextlib import suppress

from .disk import Disk

_HIDDEN = re.compile(r"\..+\.[0-9a-f]{12}\.new")
_GRACE_SECONDS = 60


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


def remove_abandoned(disk: Disk, folder: str) -> None:
    """Remove the hidden files of writers that were killed before they had published them."""
    for name in disk.list(folder or "."):
        if name.startswith(".") and _HIDDEN.fullmatch(name):
            path = os.path.join(folder, name)
            with suppress(OSError):  # it is gone already, or is somebody else's
                fd = disk.open(path)
                try:
                    # A writer locks its file before the first byte, so only an empty one needs a time of grace.
                    if not disk.is_locked(fd) and (disk.size(fd) or _is_old(disk, path)):
                        disk.remove(path)
                finally:
                    disk.close(fd)


def _is_old(disk: Disk, path: str) -> bool:
    status = disk.status(path)
    return status is not None and time.time() - status.st_mtime > _GRACE_SECONDS


class StagedFile:
    """A file in the making, which has no name or else a hidden one. The caller owns `fd`."""

    def __init__(self, disk: Disk, path: str, replace: bool = False) -> None:
        self._disk = disk
        self._path = path
        self._replace = replace
        self._folder, name = os.path.split(path)
        self._hidden = os.path.join(self._folder, f".{name}.{os.urandom(6).hex()}.new")
        self._temporary: str | None = None
        if (fd := disk.create_unnamed(self._folder)) is None:
            fd, self._temporary = disk.create(self._hidden), self._hidden
            with suppress(OSError):  # a session's writer reports a missing lock itself
                disk.lock(fd)
        self.fd = fd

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
        temporary, self._temporary = self._temporary, None
        if temporary:
            with suppress(OSError):  # the failure that led here is the one to report
                self._disk.remove(temporary)
