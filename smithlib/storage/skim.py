"""The least work that yields the vocabularies of many small sessions: what a search of a store mostly does.

A Reader takes three times as long for each file. This reads the same records and checks all that it
returns, but knows only the usual shape, a closed file with a few sealed segments. It leaves the rest to a Reader.
"""

from __future__ import annotations

import struct
import time

from xxhash import xxh3_64_intdigest as checksum

from . import commit, pages, records, segment
from .log import read_stream
from .pages import PAGE_SIZE, ROOM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from .disk import Disk

    Span = tuple[int, int, int, int]  # a segment's start, end and checksum, and the flags of its entries
    Skimmed = tuple[int, int, list[Span], bytes]  # time of last activity, entries, spans, the vocabularies joined

_HEADER = records.HEADER_SIZE
_PAGE = struct.Struct("<8s20xI")  # magic and version; salt
_SIGNATURE = pages.MAGIC + pages.VERSION.to_bytes(2, "little")
_COMMIT = struct.Struct("<xB4xQIQQ32xqI8xH")  # type, checks; durable, checkpoint, updated, entries, loose entries
_CHECKPOINT = struct.Struct(
    "<6xQ4xI16xQQQ8xQQ24xB"
)  # check; sequence, start, end, checksum, vocabulary, previous, flags
_RECORD = struct.Struct("<2xIQ")  # length, check
_MOST_SEGMENTS = 4
_SLOW_FILE_SECONDS = 40e-6
_PROBED_FILES = 4


def skim(disk: Disk, paths: Sequence[str], with_words: bool) -> Iterator[tuple[str, Skimmed | None]]:
    """None for a file that needs a Reader, which also finds the words for whatever is wrong with it."""
    started = time.perf_counter()
    yield from _skim_each(disk, paths[:_PROBED_FILES], with_words)
    if time.perf_counter() - started > _PROBED_FILES * _SLOW_FILE_SECONDS:
        disk.prefetch_ends(paths[_PROBED_FILES:], PAGE_SIZE)  # they are not cached, so ask for all at once
    yield from _skim_each(disk, paths[_PROBED_FILES:], with_words)


def _skim_each(disk: Disk, paths: Sequence[str], with_words: bool) -> Iterator[tuple[str, Skimmed | None]]:
    for path in paths:
        try:
            fd = disk.open(path)
            try:
                skimmed = _skim(disk, fd, with_words)
            finally:
                disk.close(fd)
        except (OSError, struct.error, OverflowError):
            skimmed = None
        yield path, skimmed


def _skim(disk: Disk, fd: int, with_words: bool) -> Skimmed | None:
    size = disk.size(fd)
    page = (size - 1) // PAGE_SIZE
    data = disk.read(fd, size - page * PAGE_SIZE, page * PAGE_SIZE)
    signature, salt = _PAGE.unpack_from(data)
    at = len(data) - commit.SIZE
    if at < pages.HEADER_SIZE or signature != _SIGNATURE:
        return None
    base = page * ROOM - pages.HEADER_SIZE  # a byte's stream offset, less its index in `data`
    offset, floor = base + at, page * ROOM
    type, check, header_check, durable, checkpoint, updated, entries, loose = _COMMIT.unpack_from(data, at)
    if (
        durable != offset
        or loose
        or type != records.COMMIT
        or checksum(data[at : at + 14], offset) & 0xFFFFFFFF != header_check ^ salt
        or checksum(data[at + _HEADER :], offset) != check
    ):
        return None
    vocabularies, spans = b"", []
    for _ in range(_MOST_SEGMENTS):
        if not 0 < checkpoint < offset:
            break
        offset, end = checkpoint, checkpoint + segment.CHECKPOINT_SIZE
        record = data[offset - base : end - base] if offset >= floor else read_stream(disk, fd, offset, end)
        check, sequence, start, end, span_check, vocabulary, checkpoint, flags = _CHECKPOINT.unpack_from(record)
        if checksum(record[_HEADER:], offset) != check or sequence > _MOST_SEGMENTS:
            return None
        spans.append((start, end, span_check, flags))
        if start == end or not with_words:
            continue
        if not start < vocabulary < offset:
            return None
        if vocabulary >= floor:
            record = data[vocabulary - base : offset - base]
        elif offset > floor:
            record = read_stream(disk, fd, vocabulary, floor) + data[pages.HEADER_SIZE : offset - base]
        else:
            record = read_stream(disk, fd, vocabulary, offset)
        words = record[_HEADER:]
        if _RECORD.unpack_from(record) != (len(words), checksum(words, vocabulary)):
            return None
        vocabularies += words
    return None if checkpoint else (updated, entries, spans, vocabularies)


def checked_spans(disk: Disk, path: str, spans: list[Span]) -> Iterator[bytes | None]:
    """The bytes of each span; None if they fail their checksum, as when the file was replaced meanwhile."""
    fd = disk.open(path)
    try:
        for start, end, check, _ in spans:
            span = read_stream(disk, fd, start, end) if end - start <= 2 * records.MAX_BODY else b""
            yield span if checksum(span) == check else None
    finally:
        disk.close(fd)
