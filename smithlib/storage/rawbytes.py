"""All the bytes that are kept for a session, unchecked and in pieces, for those who must look at every one."""

from collections.abc import Iterator
from contextlib import suppress

from ..core.errors import DamageError
from . import pages, records
from .log import Log
from .reader import Reader
from .repair import leftovers
from .source_chunks import SOURCE_TYPES, chunk_pieces, decode_chunk

_STEP = 1 << 20
_DERIVED = (records.VOCABULARY, records.DIGEST)


def record_bytes(reader: Reader) -> Iterator[bytes]:
    """Yield the whole file without its page headers, which could split a string.

    What only repeats other content comes as zeros, since a placeholder cannot be recognised there.
    """
    log, done = reader.log, 0
    for start, end in *_repeats(log), (log.size, log.size):
        yield from (log.read(at, min(_STEP, start - at)) for at in range(done, start, _STEP))
        yield bytes(end - start)
        done = end


def _repeats(log: Log) -> Iterator[tuple[int, int]]:
    """Yield where the entries' words are listed, and where the text of `source_bytes` lies compressed."""
    for start, end, type, body in log.walk(0, log.size, (*_DERIVED, *SOURCE_TYPES)):
        if type in _DERIVED:
            yield start, end
        elif type in SOURCE_TYPES:
            with suppress(DamageError):
                yield end - len(body) + decode_chunk(log, start, type, body).frame_start, end


def file_range(start: int, end: int) -> tuple[int, int]:
    """Return the offsets in the file of the first and the last byte of a stretch of `record_bytes`."""
    return pages.file_offset(start), pages.file_size(end) - 1


def source_bytes(reader: Reader) -> Iterator[bytes]:
    """Yield what is intact of every version of the imported source, also in an unfinished write."""
    for offset, _, type, body in reader.log.walk(0, reader.log.size, SOURCE_TYPES):
        if type in SOURCE_TYPES:
            with suppress(DamageError):
                yield from chunk_pieces(reader.log, offset, type, body)


def leftover_bytes(reader: Reader) -> dict[str, Iterator[bytes]]:
    """Map the path of each saved tail or half-made copy to its bytes, first with page headers and then without."""
    return {path: _leftover(reader, path) for path in leftovers(reader.log.disk, reader.path)}


def _leftover(reader: Reader, path: str) -> Iterator[bytes]:
    disk = reader.log.disk
    fd = disk.open(path)
    try:
        size = disk.size(fd)
        yield from (disk.read(fd, _STEP, at) for at in range(0, size, _STEP))
        place = path.rpartition(".tail-")[2].partition("-")[0]
        start = int(place) if place.isdigit() else 0
        for page in range(-(start % pages.PAGE_SIZE), size, pages.PAGE_SIZE):
            at = max(page + pages.HEADER_SIZE, 0)
            yield disk.read(fd, page + pages.PAGE_SIZE - at, at)
    finally:
        disk.close(fd)
