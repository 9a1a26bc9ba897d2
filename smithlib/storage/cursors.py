"""The cursor record. An import writes one each time, so it is mostly stored as its difference from the last."""

from __future__ import annotations

import zlib

from . import records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .log import Log

_DIFFERENCE = b"\0"  # no CBOR map begins so
_HEAD_SIZE = 10  # that byte, how many differences lie between this and a whole cursor, and the earlier one's offset
_LONGEST_CHAIN = 32
_GROWTH_PER_WHOLE = 48
_RAW_DEFLATE = -zlib.MAX_WBITS


def encode_cursor(log: Log, earlier: int, value: bytes) -> bytes:
    """The record's body for an encoded map. `earlier` is the offset of the session's last cursor, if it has one."""
    body = log.record(earlier, records.CURSOR) if earlier else b""
    depth = body[1] + 1 if body.startswith(_DIFFERENCE) else 1
    # Every run of smith-import follows each session's chain, so a whole cursor is written whenever it costs little.
    if not body or depth > _LONGEST_CHAIN or depth * (log.size - earlier) > _GROWTH_PER_WHOLE * len(value):
        return value
    compressor = zlib.compressobj(wbits=_RAW_DEFLATE, zdict=cursor_value(log, earlier, body))
    head = _DIFFERENCE + bytes([depth]) + earlier.to_bytes(8, "little")
    return min(value, head + compressor.compress(value) + compressor.flush(), key=len)


def cursor_value(log: Log, offset: int, body: bytes, depth: int = _LONGEST_CHAIN) -> bytes:
    """The encoded map that a cursor record stands for."""
    if not body.startswith(_DIFFERENCE):
        return body
    earlier = int.from_bytes(body[2:_HEAD_SIZE], "little")
    if depth and earlier < offset:
        dictionary = cursor_value(log, earlier, log.record(earlier, records.CURSOR), depth - 1)
        try:
            return zlib.decompressobj(_RAW_DEFLATE, dictionary).decompress(body[_HEAD_SIZE:], records.MAX_BODY)
        except zlib.error:
            pass
    raise log.damage(offset, offset + records.HEADER_SIZE + len(body), "malformed cursor")
