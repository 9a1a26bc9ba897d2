"""Record framing: the types, and the header that guards each body."""

import struct

from xxhash import xxh3_64_intdigest as checksum

from ..core import limits

DAMAGED = 0  # never stored: stands for a stretch that could not be read
COMMIT = 1
ENTRY = 2
CHUNK = 3
IMAGE = 4
SUMMARY = 5
ATTRIBUTES = 6
CURSOR = 7
SEALED = 8
INSERTIONS = 9
SOURCE_CHUNK = 10
LAST_ESSENTIAL = SOURCE_CHUNK
# A reader that does not know a type may skip it only if this bit is set.
SKIPPABLE = 0x80
CHECKPOINT = 0x81
TABLE = 0x82
VOCABULARY = 0x83
KEY_BLOCK = 0x84
KEY_RUN = 0x85
SOURCE = 0x86
DIGEST = 0x87
PADDING = 0x88

MARKER = 0xF5  # never occurs in UTF-8, so text offers few false starts after damage
HEADER = struct.Struct("<BBIQI")
HEADER_SIZE = HEADER.size
MAX_BODY = limits.IMAGE_BYTES

_FIELDS = struct.Struct("<BBIQ")
_unpack_header = HEADER.unpack_from
_unpack_length = struct.Struct("<2xI").unpack_from


def leads_to(data: bytes, at: int, goal: int) -> bool:
    """Whether hopping from record to record reaches `goal`. Bytes that merely lie there might be payload."""
    while at < goal:
        at += HEADER_SIZE + _unpack_length(data, at)[0]
    return at == goal


def header_check(fields: bytes, offset: int) -> int:
    return checksum(fields, offset) & 0xFFFFFFFF


def encode_header(type: int, body: bytes, offset: int, salt: int) -> bytes:
    """Both checks depend on the offset, so a copy of a record is no record anywhere else."""
    fields = _FIELDS.pack(MARKER, type, len(body), checksum(body, offset))
    return fields + (header_check(fields, offset) ^ salt).to_bytes(4, "little")


def decode_header(data: bytes, at: int, offset: int, salt: int) -> tuple[int, int, int] | None:
    """Type, body length and body checksum of the intact header at `data[at]`, else None."""
    try:
        _, type, length, body_check, check = _unpack_header(data, at)
    except struct.error:
        return None
    if checksum(data[at : at + 14], offset) & 0xFFFFFFFF != check ^ salt or length > MAX_BODY:
        return None
    return type, length, body_check
