"""Reading sessions from any fsspec URL, fetching only the byte ranges that are asked for."""

import errno
import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ..core.errors import InputError
from .disk import Disk

Item = TypeVar("Item")
Result = TypeVar("Result")

_REQUESTS_AT_ONCE = 16
_LISTING_SECONDS = 10  # files only grow, so a size this old shows an earlier but whole state
_MAX_READ_AHEAD = 4 << 20
_NEAR = 4096


@dataclass
class _Object:
    """An open URL, with the range that was fetched last."""

    url: str
    size: int
    start: int = 0
    data: bytes = b""
    asked_size: bool = False
    run: int = 0  # bytes read in a row


def _filesystem(url: str) -> Any:
    try:
        import fsspec

        return fsspec.core.url_to_fs(url, use_listings_cache=False)[0]
    except ImportError as error:
        raise InputError(f"{url}: {error}; the extras 'remote' and 's3' install what URLs need") from None
    except ValueError as error:
        raise InputError(f"{url}: {error}") from None


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """Each back end has exceptions of its own for a bad host or missing credentials."""
    try:
        yield
    except FileNotFoundError:
        raise FileNotFoundError(errno.ENOENT, "no such bucket, folder or file") from None
    except InputError:
        raise
    except Exception as error:
        refused = "access refused: " * isinstance(error, PermissionError)
        raise OSError(errno.EIO, f"{refused}{error or type(error).__name__}") from None


class RemoteDisk(Disk):
    """Local paths still go to the local disk. Writers refuse a URL before they get here."""

    is_local = False
    workers = 1  # fsspec's connections do not survive a fork

    def __init__(self) -> None:
        self._objects: dict[int, _Object] = {}
        self._numbers = itertools.count(1 << 30)  # above any real descriptor
        self._sizes: dict[str, int] = {}
        self._folders: set[str] = set()
        self._listed_at = 0.0
        self._prefetched: dict[str, _Object] = {}

    def map(self, visit: Callable[[Item], Result], files: Iterable[Item]) -> Iterator[Result]:
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            yield from pool.map(visit, files)

    def list(self, path: str) -> list[str]:  # type: ignore[override]
        if "://" not in path:
            return super().list(path)
        with _as_os_errors():
            listed = _filesystem(path).ls(path, detail=True)
        found = {item["name"].rstrip("/").rpartition("/")[2]: item for item in listed}
        if time.monotonic() - self._listed_at > _LISTING_SECONDS:
            self._sizes, self._folders, self._listed_at = {}, set(), time.monotonic()
        self._sizes |= {f"{path}/{name}": item["size"] for name, item in found.items() if item["size"] is not None}
        self._folders |= {f"{path}/{name}" for name, item in found.items() if item["type"] == "directory"}
        return [name for name, item in found.items() if not path.endswith(item["name"].rstrip("/"))]

    def is_folder(self, path: str) -> bool:  # type: ignore[override]
        """Of a URL, as the listing of its parent said."""
        return path in self._folders if "://" in path else super().is_folder(path)

    def resolved(self, path: str) -> str:
        return path if "://" in path else super().resolved(path)

    def _size(self, url: str, fresh: bool = False) -> int:
        if not fresh and url in self._sizes and time.monotonic() - self._listed_at < _LISTING_SECONDS:
            return self._sizes[url]
        with _as_os_errors():
            return int(_filesystem(url).info(url)["size"])

    def exists(self, path: str) -> bool:  # type: ignore[override]
        if "://" not in path:
            return super().exists(path)
        try:
            self._size(path)
        except FileNotFoundError:
            return False
        return True

    def open(self, path: str, write: bool = False) -> int:
        if "://" not in path:
            return super().open(path, write)
        fetched = self._prefetched.pop(path, None)
        return self._number(fetched or _Object(path, self._size(path)))

    def _number(self, opened: _Object) -> int:
        self._objects[number := next(self._numbers)] = opened
        return number

    def dup(self, fd: int) -> int:
        return self._number(replace(self._objects[fd])) if fd in self._objects else super().dup(fd)

    def close(self, fd: int) -> None:
        if self._objects.pop(fd, None) is None:
            super().close(fd)

    def size(self, fd: int) -> int:
        if (opened := self._objects.get(fd)) is None:
            return super().size(fd)
        if opened.asked_size:  # a follower, looking again
            opened.size, opened.data = self._size(opened.url, fresh=True), b""
        opened.asked_size = True
        return opened.size

    def is_named(self, fd: int, path: str) -> bool:
        return self.exists(path) if fd in self._objects else super().is_named(fd, path)

    def is_locked(self, fd: int) -> bool:
        return fd not in self._objects and super().is_locked(fd)

    def read(self, fd: int, length: int, offset: int) -> bytes:
        if (opened := self._objects.get(fd)) is None:
            return super().read(fd, length, offset)
        end, held = min(offset + length, opened.size), opened.start + len(opened.data)
        if offset < end and not opened.start <= offset <= end <= held:
            # A reader that keeps going forward gets as much again as it has read so far.
            opened.run = opened.run + len(opened.data) if opened.start <= offset <= held + _NEAR else 0
            self._fetch(opened, offset, max(end + min(opened.run, _MAX_READ_AHEAD), offset + _NEAR))
        return opened.data[offset - opened.start : end - opened.start] if offset < end else b""

    def _fetch(self, opened: _Object, start: int, end: int) -> None:
        with _as_os_errors():
            opened.data = _filesystem(opened.url).cat_file(opened.url, start=start, end=min(end, opened.size))
        opened.start = start

    def prefetch_ends(self, paths: Iterable[str], length: int) -> None:
        def fetch_end(url: str) -> _Object | None:
            try:
                if (opened := _Object(url, self._size(url))).size:
                    self._fetch(opened, max(opened.size - length, 0), opened.size)
            except OSError:
                return None  # met again when the file is read
            return opened

        urls = [path for path in paths if "://" in path]
        self._prefetched = {opened.url: opened for opened in self.map(fetch_end, urls) if opened}
