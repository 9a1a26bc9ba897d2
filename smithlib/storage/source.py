"""The imported source, kept as zstd chunks. Images in it point to the stored image instead of repeating it."""

from __future__ import annotations

import binascii
import struct
from collections.abc import Callable, Iterable, Iterator

import zstandard

from ..core import limits
from ..core.errors import DamageError
from . import records
from .log import Log

_HEAD = struct.Struct("<?II")  # starts a new version of the file, length decompressed, images
_SPLICE = struct.Struct("<IQ")  # where an image's base64 was cut out, and the image's record
_LEVEL = 3
_SMALLEST_IMAGE = 256


def _base64(image: bytes) -> bytes:
    return binascii.b2a_base64(image, newline=False)


def encode_source(
    data: bytes, images: Iterable[bytes], restart: bool, place_image: Callable[[bytes], int]
) -> Iterator[bytes]:
    """The bodies of the records that hold `data`. `images` are those that may occur in it, in order."""
    parts, splices, done, length = [], [], 0, 0
    for image in images:
        if not _SMALLEST_IMAGE <= len(image) <= limits.IMAGE_BYTES:
            continue
        text = _base64(image)
        if (at := data.find(text, done)) >= 0:
            parts.append(data[done:at])
            length += at - done
            splices.append((length, place_image(image)))
            done = at + len(text)
    data = b"".join([*parts, data[done:]])
    compressor, step = zstandard.ZstdCompressor(_LEVEL), limits.SOURCE_CHUNK_BYTES
    for start in range(0, len(data) + 1, step):
        piece = data[start : start + step]
        inside = [_SPLICE.pack(at - start, offset) for at, offset in splices if start <= at < start + step]
        head = _HEAD.pack(restart and not start, len(piece), len(inside))
        yield b"".join([head, *inside, compressor.compress(piece)])


def decode_source(log: Log, offset: int, body: bytes) -> Iterator[tuple[bytes, bytes | None]]:
    """The chunk's bytes in pieces, each with the image that it is the base64 of, if any."""
    try:
        _, length, count = _HEAD.unpack_from(body)
        frame = _HEAD.size + count * _SPLICE.size
        if not zstandard.frame_content_size(body[frame : frame + 18]) == length <= limits.SOURCE_CHUNK_BYTES:
            raise ValueError
        data = zstandard.ZstdDecompressor().decompress(body[frame:])
        splices = list(_SPLICE.iter_unpack(body[_HEAD.size : frame]))
    except (ValueError, struct.error, zstandard.ZstdError):
        end = offset + records.HEADER_SIZE + len(body)
        raise log.damage(offset, end, "malformed or oversized source chunk") from None
    done = 0
    for at, place in splices:
        image = log.record(place, records.IMAGE)
        yield data[done:at], None
        yield _base64(image), image
        done = max(at, done)
    yield data[done:], None


def source_chunks(log: Log, stop: int, on_gap: Callable[[DamageError], None]) -> Iterator[tuple[int, bytes]]:
    """Offset and body of each intact chunk of the newest version. `on_gap` first gets damage that may hide one."""
    live: list[int] = []
    gap = None
    for offset, end, type, body in log.walk(0, stop, (records.SOURCE,)):
        if type == records.DAMAGED:
            gap = gap or log.damage(offset, end, "damaged, and a part of the imported source may be lost")
        elif type == records.SOURCE:
            if body[:1] == b"\1":
                live, gap = [], None
            live.append(offset)
    if gap:
        on_gap(gap)
    return ((offset, log.record(offset, records.SOURCE)) for offset in live)


def read_source(log: Log, stop: int, line_ends: Callable[[], int | None]) -> Iterator[bytes]:
    """All that is intact. Damage is raised at the end, unless the source still has the `line_ends` that it should."""
    gaps: list[DamageError] = []
    count = size = 0
    for offset, body in source_chunks(log, stop, gaps.append):
        for piece, _ in decode_source(log, offset, body):
            count, size = count + (piece.count(b"\n") if gaps else 0), size + len(piece)
            yield piece
    if gaps and not (size and count == line_ends()):
        raise gaps[0]
