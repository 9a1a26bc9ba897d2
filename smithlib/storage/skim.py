"""The quick look at the ends of many files, which is most of the work of a listing or a search.

It checks what a Reader checks, in half the time, but knows only a sound file that its writer closed.
"""

from __future__ import annotations

import struct
import time

from xxhash import xxh3_64_intdigest as checksum

from ..core.errors import SmithError
from . import commit, pages, records
from .annexes import Digest
from .log import read_stream
from .pages import PAGE_SIZE, ROOM
from .records import HEADER_SIZE, decode_header
from .segment import CHECKPOINT_SIZE, decode_checkpoint
from .summary import Summary, find_annex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import TypeVar

    from .disk import Disk
    from .segment import Segment

    Result = TypeVar("Result")

_LEAST_READ = 8192
_MOST_SEGMENTS = 8
_UNCACHED_SECONDS = 60e-6


class NeedsReader(Exception):
    """The end of the file is not enough. A Reader can tell why, and find the words for any damage."""


class FileEnd:
    """The last page of a closed session, and the checked records to which its last commit leads."""

    __slots__ = (
        "_base", "_data", "_disk", "_fd", "_labels", "_page_at", "_salt", "_state", "_summary",
        "count", "path", "size", "updated",
    )  # fmt: skip

    def __init__(self, disk: Disk, fd: int, path: str) -> None:
        self._disk, self._fd, self.path = disk, fd, path
        self._summary = b""
        self._labels: Summary | None = None
        self.size = size = disk.size(fd)
        page = (size - 1) // PAGE_SIZE
        # The one read reaches into the page before a short last one, since the digests often begin there.
        start = size - _LEAST_READ if page and size - page * PAGE_SIZE < _LEAST_READ else page * PAGE_SIZE
        self._data = data = disk.read(fd, size - start, start)
        self._page_at = page_at = page * PAGE_SIZE - start
        header = pages.decode_header(data[page_at : page_at + pages.HEADER_SIZE], page)
        if header is None:
            raise NeedsReader
        _, self._salt, at, _ = header
        self._base = page * ROOM - page_at - pages.HEADER_SIZE  # in the last page, a stream offset less its index
        last = len(data) - commit.SIZE
        if not records.leads_to(data, page_at + pages.HEADER_SIZE + at, last):
            raise NeedsReader
        offset = self._base + last
        state = commit.decode_commit(self._record(offset, records.COMMIT, commit.SIZE), offset + commit.SIZE)
        if not (state and state.closed and state.durable == offset):
            raise NeedsReader
        self._state, self.count, self.updated = state, state.entries, state.updated

    def _record(self, offset: int, type: int, size: int) -> bytes:
        """Return a record's checked body. Its whole `size`, or a guess at it, says how much to read if need be."""
        data, at, page_at = self._data, offset - self._base, self._page_at
        if at < pages.HEADER_SIZE:
            data, at = read_stream(self._disk, self._fd, offset, offset + min(size, records.MAX_BODY)), 0
        elif at < page_at + pages.HEADER_SIZE:
            data, at = data[at - pages.HEADER_SIZE : page_at] + data[page_at + pages.HEADER_SIZE :], 0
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
        self._summary = self._summary or self._record(self._state.summary, records.SUMMARY, PAGE_SIZE)
        return self._summary

    @property
    def summary(self) -> Summary:
        if self._labels is None:
            try:
                self._labels = Summary(self.encoded_summary())
            except ValueError:
                raise NeedsReader from None
        return self._labels

    def digest(self, name: str) -> Digest | None:
        annex = find_annex(self.encoded_summary(), name)
        if annex is None or annex[2] > self.count:
            return None
        offset, size, entries = annex
        return Digest(self._record(offset, records.DIGEST, size), entries)

    def _segments(self) -> Iterator[Segment]:
        """Yield the segments that have entries, newest first, if they are few and hold all the entries."""
        offset = self._state.checkpoint
        if self._state.loose_entries:
            raise NeedsReader
        while offset:
            segment = decode_checkpoint(self._record(offset, records.CHECKPOINT, CHECKPOINT_SIZE), offset)
            if segment is None or segment.sequence > _MOST_SEGMENTS:
                raise NeedsReader
            if segment.count:
                yield segment
            offset = segment.previous

    def vocabularies(self) -> Iterator[bytes]:
        for segment in self._segments():
            if not segment.vocabulary:
                raise NeedsReader
            yield self._record(segment.vocabulary, records.VOCABULARY, segment.offset - segment.vocabulary)

    def is_active_between(self, since: int, until: int) -> bool:
        """Whether an entry's time lies in the inclusive range, as far as each segment's first and last times tell."""
        for segment in self._segments():
            if since <= segment.latest <= until or since <= segment.earliest <= until:
                return True
            if segment.earliest < since and until < segment.latest:
                raise NeedsReader
        return not self.count and since <= self.updated <= until


def skim_files(disk: Disk, paths: Sequence[str], look: Callable[[FileEnd], Result]) -> tuple[list[Result], list[str]]:
    """Return what `look` makes of each file's end, and the paths of the files that need a Reader instead."""
    results, unusual = [], []
    for index, path in enumerate(paths):
        started = time.perf_counter() if index == 1 else 0
        try:
            fd = disk.open(path)
            try:
                end = FileEnd(disk, fd, path)
                # The first file warms the code up. If the second is slow too, ask for all the rest at once.
                if started and time.perf_counter() - started > _UNCACHED_SECONDS:
                    disk.prefetch_ends(paths[2:], PAGE_SIZE)
                results.append(look(end))
            finally:
                disk.close(fd)
        except (NeedsReader, SmithError, OSError, OverflowError, struct.error):
            unusual.append(path)
    return results, unusual
