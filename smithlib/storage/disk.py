"""Every system call of the storage, in one object, so that tests can fail any call or cut the power."""

from __future__ import annotations

import errno
import os
import struct
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import TypeVar

    Item = TypeVar("Item")
    Result = TypeVar("Result")

_FLOCK = struct.Struct("hhqqi4x")
_UNSUPPORTED = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY, errno.EINVAL, errno.ENOSYS)
_LINUX = sys.platform == "linux"


class Disk:
    """The local file system."""

    is_local = True
    workers: int | None = None  # processes that may share the reading; None is one for each core

    read = staticmethod(os.pread)
    write = staticmethod(os.pwrite)
    truncate = staticmethod(os.ftruncate)
    close = staticmethod(os.close)
    dup = staticmethod(os.dup)
    list = staticmethod(os.listdir)
    remove = staticmethod(os.unlink)
    rename = staticmethod(os.rename)
    exists = staticmethod(os.path.lexists)
    is_folder = staticmethod(os.path.isdir)

    def map(self, visit: Callable[[Item], Result], files: Iterable[Item]) -> Iterator[Result]:
        """Visit files in order. A slow disk may overlap the visits."""
        return map(visit, files)

    def open(self, path: str, write: bool = False) -> int:
        # O_NONBLOCK keeps a named pipe among the sessions from hanging every command.
        return os.open(path, (os.O_RDWR if write else os.O_RDONLY) | os.O_NONBLOCK)

    def size(self, fd: int) -> int:
        return os.lseek(fd, 0, os.SEEK_END)

    def inode(self, fd: int) -> int:
        return os.fstat(fd).st_ino

    def prefetch_ends(self, paths: Iterable[str], length: int) -> None:
        """Start reading the last bytes of each file, without waiting for them."""
        for path in paths if sys.platform == "linux" else ():
            try:
                fd = self.open(path)
                try:
                    os.posix_fadvise(fd, max(self.size(fd) - length, 0), length, os.POSIX_FADV_WILLNEED)
                finally:
                    self.close(fd)
            except OSError:
                continue  # met again when the file is read

    def resolved(self, path: str) -> str:
        return os.path.realpath(path)

    def status(self, path: str) -> os.stat_result | None:
        try:
            return os.stat(path)
        except OSError:
            return None

    def link_target(self, path: str) -> str | None:
        """None unless it is a symbolic link."""
        return os.readlink(path) if os.path.islink(path) else None

    def is_named(self, fd: int, path: str) -> bool:
        """Whether `path` still leads to the open file."""
        try:
            return os.path.samestat(os.stat(path), os.fstat(fd))
        except (FileNotFoundError, NotADirectoryError):
            return False

    def sync(self, fd: int) -> None:
        if sys.platform != "darwin":
            os.fdatasync(fd)
            return
        import fcntl

        try:
            fcntl.fcntl(fd, fcntl.F_FULLFSYNC)  # there, fsync stops at the drive's cache
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
            os.fsync(fd)  # SMB and FUSE have nothing stronger

    def sync_folder(self, path: str) -> None:
        fd = os.open(path or ".", os.O_RDONLY)
        try:
            os.fsync(fd)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
        finally:
            os.close(fd)

    def make_folder(self, path: str) -> None:
        os.mkdir(path, 0o700)

    def create_unnamed(self, folder: str) -> int | None:
        """A file that vanishes with its process until `link` names it; None where there is no such thing."""
        if not (_LINUX and os.path.isdir("/proc/self/fd")):
            return None
        try:
            return os.open(folder or ".", os.O_TMPFILE | os.O_RDWR, 0o600)
        except OSError as error:
            if error.errno in (errno.EOPNOTSUPP, errno.EISDIR):
                return None
            raise

    def create(self, path: str) -> int:
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)

    def link(self, fd: int, temporary: str | None, path: str) -> None:
        """Give the file a name that must not exist yet."""
        # Only with a folder descriptor does os.link follow the link in /proc. An absolute source ignores it.
        source = os.path.abspath(temporary) if temporary else f"/proc/self/fd/{fd}"
        os.link(source, path, src_dir_fd=fd)

    def lock(self, fd: int) -> bool:
        """Take the writer lock, which belongs to the open file and not to the process."""
        import fcntl

        try:
            if _LINUX:
                fcntl.fcntl(fd, fcntl.F_OFD_SETLK, _FLOCK.pack(fcntl.F_WRLCK, 0, 0, 0, 0))
            else:
                fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def unlock(self, fd: int) -> None:
        import fcntl

        if _LINUX:
            fcntl.fcntl(fd, fcntl.F_OFD_SETLK, _FLOCK.pack(fcntl.F_UNLCK, 0, 0, 0, 0))
        else:
            fcntl.flock(fd, fcntl.LOCK_UN)

    def is_locked(self, fd: int) -> bool:
        """Ask about the lock without taking anything: a probe that locked could refuse a real writer."""
        import fcntl

        try:
            if _LINUX:
                answer = fcntl.fcntl(fd, fcntl.F_OFD_GETLK, _FLOCK.pack(fcntl.F_RDLCK, 0, 0, 0, 0))
                return bool(_FLOCK.unpack(answer)[0] != fcntl.F_UNLCK)
            # The BSDs order the fields differently, and report flock locks through F_GETLK.
            answer = fcntl.fcntl(fd, fcntl.F_GETLK, struct.pack("qqihh", 0, 0, 0, fcntl.F_RDLCK, 0))
            return bool(struct.unpack("qqihh", answer)[3] != fcntl.F_UNLCK)
        except OSError:
            return False  # without locks there can be no writer


LOCAL = Disk()
