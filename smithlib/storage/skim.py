"""The least work that yields the summaries or vocabularies of many small sessions: most of a listing or a search.

A Reader takes three times as long for each file. This reads the same records and checks all that it returns,
but knows only the usual shape, a closed file with a few sealed segments. It leaves the rest to a Reader.
"""

from __future__ import annotations

import struct
import time

from xxhash import xxh3_64_intdigest as checksum

from ..core.limits import EARLIEST_MS, LATEST_MS
from . import commit, pages, records, segment
from .log import read_stream
from .pages import PAGE_SIZE, ROOM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from .disk import Disk

    Span = tuple[int, int, int, int]  # a segment's start, end and checksum, and the flags of its entries
    # Time of last activity, entries, and then the file's size and summary, or its spans and vocabularies joined.
    Skimmed = tuple[int, int, Any, bytes]

SUMMARY, SPANS, VOCABULARY = range(3)  # what is wanted; with SPANS the vocabularies are left unread

_HEADER, _PAGE_HEADER = records.HEADER_SIZE, pages.HEADER_SIZE
_COMMIT_SIZE, _CHECKPOINT_SIZE = commit.SIZE, segment.CHECKPOINT_SIZE
_PAGE = struct.Struct("<8s20xI")  # magic and version; salt
_SIGNATURE = pages.MAGIC + pages.VERSION.to_bytes(2, "little")
# Type and checks; durable, checkpoint, summary, updated, entries, loose entries, closed.
_COMMIT = struct.Struct("<xB4xQIQQQ24xqI8xH2x?")
_CHECKPOINT = struct.Struct(
    "<6xQ4xI16xQQQ8xQQ24xB"
)  # check; sequence, start, end, checksum, vocabulary, previous, flags
_RECORD = struct.Struct("<2xIQ")  # length, check
_MOST_SEGMENTS = 4
_UNCACHED_SECONDS = 45e-6


def skim(disk: Disk, paths: Sequence[str], wanted: int) -> Iterator[tuple[str, Skimmed | None]]:
    """None for a file that needs a Reader, which also finds the words for whatever is wrong with it."""
    started = 0.0
    for index, path in enumerate(paths):
        # The first file warms the code up. If the second is slow too, ask for all the rest at once.
        if index == 2 and time.perf_counter() - started > _UNCACHED_SECONDS:
            disk.prefetch_ends(paths[index:], PAGE_SIZE)
        elif index == 1:
            started = time.perf_counter()
        try:
            fd = disk.open(path)
            try:
                skimmed = _skim(disk, fd, wanted)
            finally:
                disk.close(fd)
        except (OSError, struct.error, OverflowError):
            skimmed = None
        yield path, skimmed


def _skim(disk: Disk, fd: int, wanted: int) -> Skimmed | None:
    size = disk.size(fd)
    page = (size - 1) // PAGE_SIZE
    data = disk.read(fd, size - page * PAGE_SIZE, page * PAGE_SIZE)
    signature, salt = _PAGE.unpack_from(data)
    at, floor = len(data) - _COMMIT_SIZE, page * ROOM
    base = floor - _PAGE_HEADER  # a byte's stream offset, less its index in `data`
    offset = base + at
    type, check, header_check, durable, checkpoint, summary, updated, entries, loose, closed = _COMMIT.unpack_from(
        data, at
    )
    if not (
        closed
        and durable == offset >= floor
        and type == records.COMMIT
        and signature == _SIGNATURE
        and checksum(data[at : at + 14], offset) & 0xFFFFFFFF == header_check ^ salt
        and checksum(data[at + _HEADER :], offset) == check
        and EARLIEST_MS <= updated <= LATEST_MS
    ):
        return None
    if wanted == SUMMARY:
        if not offset > summary >= offset - PAGE_SIZE:
            return None
        record = data[summary - base : at] if summary >= floor else read_stream(disk, fd, summary, offset)
        length, check = _RECORD.unpack_from(record)
        body = record[_HEADER : _HEADER + length]
        return (updated, entries, size, body) if checksum(body, summary) == check else None
    vocabularies = b""
    spans: list[Span] = []
    while 0 < checkpoint < offset and not loose and len(spans) < _MOST_SEGMENTS:
        offset, end = checkpoint, checkpoint + _CHECKPOINT_SIZE
        record = data[offset - base : end - base] if offset >= floor else read_stream(disk, fd, offset, end)
        check, sequence, start, end, span_check, vocabulary, checkpoint, flags = _CHECKPOINT.unpack_from(record)
        if checksum(record[_HEADER:], offset) != check or sequence > _MOST_SEGMENTS:
            return None
        spans.append((start, end, span_check, flags))
        if start == end or wanted == SPANS:
            continue
        if not start < vocabulary < offset:
            return None
        if vocabulary >= floor:
            words = data[vocabulary - base + _HEADER : offset - base]
            check = _RECORD.unpack_from(data, vocabulary - base)[1]
        else:
            record = read_stream(disk, fd, vocabulary, offset if offset < floor else floor)
            record += data[_PAGE_HEADER : offset - base] if offset > floor else b""
            words, check = record[_HEADER:], _RECORD.unpack_from(record)[1]
        if checksum(words, vocabulary) != check:
            return None
        vocabularies += words
    return None if checkpoint or loose else (updated, entries, spans, vocabularies)


def checked_spans(disk: Disk, path: str, spans: list[Span]) -> Iterator[bytes | None]:
    """The bytes of each span; None if they fail their checksum, as when the file was replaced meanwhile."""
    fd = disk.open(path)
    try:
        for start, end, check, _ in spans:
            span = read_stream(disk, fd, start, end) if end - start <= 2 * records.MAX_BODY else b""
            yield span if checksum(span) == check else None
    finally:
        disk.close(fd)
