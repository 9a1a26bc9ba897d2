"""The quick look at the ends of many files, which is most of the work of a listing or a search.

It checks what a Reader checks, in half the time, but knows only a sound file that its writer closed.
"""

from __future__ import annotations

import struct
import time

from xxhash import xxh3_64_intdigest as checksum

from ..core.errors import SmithError
from . import commit, pages, records
from .log import read_stream
from .pages import PAGE_SIZE, ROOM
from .records import HEADER, HEADER_SIZE, decode_header
from .segment import decode_checkpoint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import TypeVar

    from .disk import Disk

    Result = TypeVar("Result")

_MOST_SEGMENTS = 4
_UNCACHED_SECONDS = 60e-6


class NeedsReader(Exception):
    """The end of the file is not enough. A Reader can tell why, and find the words for any damage."""


class FileEnd:
    """The last page of a closed session, and the checked records to which its last commit leads."""

    __slots__ = ("_base", "_data", "_disk", "_fd", "_salt", "_state", "count", "path", "size", "updated")

    def __init__(self, disk: Disk, fd: int, path: str) -> None:
        self._disk, self._fd, self.path = disk, fd, path
        self.size = size = disk.size(fd)
        page = (size - 1) // PAGE_SIZE
        self._data = data = disk.read(fd, size - page * PAGE_SIZE, page * PAGE_SIZE)
        header = pages.decode_header(data, page)
        if header is None:
            raise NeedsReader
        _, self._salt, at, _ = header
        self._base = page * ROOM - pages.HEADER_SIZE  # a byte's stream offset, less its index in `data`
        # Hop from record to record: bytes that merely lie at the end might be payload.
        at, last = at + pages.HEADER_SIZE, len(data) - commit.SIZE
        while at < last:
            at += HEADER_SIZE + HEADER.unpack_from(data, at)[2]
        offset = self._base + last
        state = at == last and commit.decode_commit(self._record(offset, records.COMMIT), offset + commit.SIZE)
        if not (state and state.closed and state.durable == offset):
            raise NeedsReader
        self._state, self.count, self.updated = state, state.entries, state.updated

    def _record(self, offset: int, type: int) -> bytes:
        data, at = self._data, offset - self._base
        if at < pages.HEADER_SIZE:
            data, at = read_stream(self._disk, self._fd, offset, offset + PAGE_SIZE), 0
        header = decode_header(data, at, offset, self._salt)
        if header is None or header[0] != type:
            raise NeedsReader
        _, length, check = header
        body = data[at + HEADER_SIZE : at + HEADER_SIZE + length]
        if len(body) < length:
            body = read_stream(self._disk, self._fd, offset + HEADER_SIZE, offset + HEADER_SIZE + length)
        if checksum(body, offset) != check:
            raise NeedsReader
        return body

    def encoded_summary(self) -> bytes:
        """Return the bytes from which `Summary` is made, for callers that decode only a few of many."""
        return self._record(self._state.summary, records.SUMMARY)

    def vocabularies(self) -> Iterator[bytes]:
        """Yield the vocabulary of each segment, newest first, if they are few and cover all the text."""
        offset = self._state.checkpoint
        if self._state.loose_entries:
            raise NeedsReader
        while offset:
            segment = decode_checkpoint(self._record(offset, records.CHECKPOINT), offset)
            if segment is None or segment.sequence > _MOST_SEGMENTS or (segment.count and not segment.vocabulary):
                raise NeedsReader
            if segment.count:
                yield self._record(segment.vocabulary, records.VOCABULARY)
            offset = segment.previous


def skim_files(
    disk: Disk, paths: Sequence[str], quick: Callable[[FileEnd], Result], thorough: Callable[[str], Result]
) -> Iterator[Result]:
    """Yield what `quick` makes of each file's end, and then what `thorough` makes of the paths where that failed."""
    unusual = []
    started = 0.0
    for index, path in enumerate(paths):
        # The first file warms the code up. If the second is slow too, ask for all the rest at once.
        if index == 1:
            started = time.perf_counter()
        elif index == 2 and time.perf_counter() - started > _UNCACHED_SECONDS:
            disk.prefetch_ends(paths[index:], PAGE_SIZE)
        try:
            fd = disk.open(path)
            try:
                yield quick(FileEnd(disk, fd, path))
            finally:
                disk.close(fd)
        except (NeedsReader, SmithError, OSError, OverflowError, struct.error):
            unusual.append(path)
    yield from disk.map(thorough, unusual)
