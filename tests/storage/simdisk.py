"""A disk in memory that can fail any call, and lose power with any fate for what was not synced."""

import errno
import os
import random

from smithlib.storage.disk import Disk

SECTOR = 512
FATES = ("keep", "drop", "reorder", "scramble")


class PowerCut(BaseException):
    """Not an Exception: nothing may handle it and go on."""


class File:
    def __init__(self, data=b""):
        self.cached = bytearray(data)
        self.stored = bytes(data)
        self.dirty = set()  # sectors that the next sync writes
        self.holder = None

    def sync(self):
        stored = bytearray(self.stored[: len(self.cached)].ljust(len(self.cached), b"\0"))
        for at in (sector * SECTOR for sector in self.dirty):
            stored[at : at + SECTOR] = self.cached[at : at + SECTOR]
        self.stored, self.dirty = bytes(stored), set()

    def after_power_cut(self, fate, rng):
        """Bytes that a write left as they were are taken to survive it, as on real disks."""
        if fate == "drop":
            return self.stored
        sizes = len(self.stored), len(self.cached)
        size = len(self.cached) if fate == "keep" else rng.choice([*sizes, rng.randint(min(sizes), max(sizes))])
        data = bytearray(self.stored[:size].ljust(size, b"\0"))
        for at in (sector * SECTOR for sector in sorted(self.dirty)):
            new = self.cached[at : min(at + SECTOR, size)]
            if fate == "keep" or rng.random() < 0.8:
                data[at : at + len(new)] = new
            elif fate == "scramble":
                old = self.stored[at : at + SECTOR]
                noise = rng.randbytes(len(new))
                data[at : at + len(new)] = [
                    b if old[i : i + 1] == new[i : i + 1] else noise[i] for i, b in enumerate(new)
                ]
        return bytes(data)


class SimulatedDisk(Disk):
    """`fail_at` makes that call, counted from 1, raise an error; `cut_at` cuts the power there instead."""

    workers = 1

    def __init__(self, files=None, *, unnamed_files=True):
        self.names = {path: File(data) for path, data in (files or {}).items()}
        self.stored_names = dict(self.names)
        self.unnamed_files = unnamed_files
        self.open_files = {}
        self.calls = self.bytes_read = 0
        self.fail_at = self.cut_at = None
        self.full = False

    def _call(self):
        self.calls += 1
        if self.cut_at is not None and self.calls >= self.cut_at:
            raise PowerCut
        if self.calls == self.fail_at:
            raise OSError(errno.EIO, os.strerror(errno.EIO))

    def reboot(self, fate, seed=0):
        rng = random.Random(seed)
        files = {}
        for path in sorted({*self.names, *self.stored_names}):
            landed = fate == "keep" or (fate != "drop" and rng.random() < 0.5)
            if file := (self.names if landed else self.stored_names).get(path):
                files[path] = file.after_power_cut(fate, rng)
        return SimulatedDisk(files, unnamed_files=self.unnamed_files)

    def kill_processes(self):
        """The cache survives; locks do not."""
        self.cut_at = self.fail_at = None
        for file in self.open_files.values():
            file.holder = None

    def contents(self):
        return {path: bytes(file.cached) for path, file in self.names.items()}

    def _descriptor(self, file):
        fd = max(self.open_files, default=1_000_000) + 1
        self.open_files[fd] = file
        return fd

    def _named(self, path):
        if path not in self.names:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        return self.names[path]

    def _claim(self, path, file):
        if path in self.names:
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
        self.names[path] = file

    def open(self, path, write=False):
        self._call()
        return self._descriptor(self._named(path))

    def close(self, fd):
        self.unlock(fd)

    def dup(self, fd):
        return self._descriptor(self.open_files[fd])

    def read(self, fd, length, offset):
        self._call()
        data = bytes(self.open_files[fd].cached[offset : offset + length])
        self.bytes_read += len(data)
        return data

    def size(self, fd):
        return len(self.open_files[fd].cached)

    def write(self, fd, data, offset):
        file = self.open_files[fd]
        if self.calls + 1 == self.fail_at or self.full:  # part of it lands first
            data = data[: len(data) // 2]
        else:
            self._call()
            return self._put(file, data, offset)
        self._put(file, data, offset)
        self._call()
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def _put(self, file, data, offset):
        file.cached += bytes(max(offset - len(file.cached), 0))
        file.cached[offset : offset + len(data)] = data
        file.dirty.update(range(offset // SECTOR, -(-(offset + len(data)) // SECTOR)))
        return len(data)

    def truncate(self, fd, size):
        self._call()
        del self.open_files[fd].cached[size:]

    def sync(self, fd):
        file = self.open_files[fd]
        try:
            self._call()
        except OSError:
            file.dirty.clear()  # as Linux does: the pages count as clean, and a second sync succeeds
            raise
        file.sync()

    def sync_folder(self, path):
        self._call()
        self.stored_names = dict(self.names)

    def prefetch_ends(self, paths, length):
        pass

    def make_folder(self, path):
        self._call()

    def exists(self, path):
        return path in self.names or "." not in os.path.basename(path)

    def list(self, path):
        self._call()
        return [os.path.basename(name) for name in self.names if os.path.dirname(name) == path]

    def create_unnamed(self, folder):
        self._call()
        return self._descriptor(File()) if self.unnamed_files else None

    def create(self, path):
        self._call()
        self._claim(path, file := File())
        return self._descriptor(file)

    def link(self, fd, temporary, path):
        self._call()
        self._claim(path, self.open_files[fd])

    def rename(self, source, target):
        self._call()
        self.names[target] = self.names.pop(source)

    def remove(self, path):
        self._call()
        self._named(path)
        del self.names[path]

    def is_named(self, fd, path):
        self._call()
        return self.names.get(path) is self.open_files[fd]

    def lock(self, fd):
        self._call()
        file = self.open_files[fd]
        file.holder = file.holder or fd
        return file.holder == fd

    def unlock(self, fd):
        if self.open_files[fd].holder == fd:
            self.open_files[fd].holder = None

    def is_locked(self, fd):
        return self.open_files[fd].holder not in (None, fd)
