"""Pages: the file's fixed frame, and the map between stream offsets and file offsets.

Records live in the stream, which is the file with its page headers left out.
"""

import struct

from xxhash import xxh3_64_intdigest as checksum

from ..core.errors import NewerFormatError

MAGIC = b"\x89SMITH"
VERSION = 2
PAGE_SIZE = 16384
HEADER_SIZE = 48
ROOM = PAGE_SIZE - HEADER_SIZE
NO_RECORD = 0xFFFF
ID_BYTES = 14

_FIELDS = struct.Struct("<6sHIH14sIQ")
_HEADER = struct.Struct("<6sHIH14sIQQ")

# Session id, salt, where the page's first record starts, the last commit begun before the page.
PageHeader = tuple[bytes, int, int, int]


def file_offset(offset: int) -> int:
    return offset + (offset // ROOM + 1) * HEADER_SIZE


def file_size(stream_size: int) -> int:
    """A page's header is written with its first byte of stream, not before."""
    return stream_size + -(-stream_size // ROOM) * HEADER_SIZE


def stream_size(file_size: int) -> int:
    pages, rest = divmod(file_size, PAGE_SIZE)
    return pages * ROOM + (rest - HEADER_SIZE if rest > HEADER_SIZE else 0)


def encode_header(page: int, session: bytes, salt: int, first: int, last_commit: int) -> bytes:
    fields = _FIELDS.pack(MAGIC, VERSION, page, first, session, salt, last_commit)
    return fields + checksum(fields).to_bytes(8, "little")


def version_of(header: bytes) -> int:
    version: int = _HEADER.unpack_from(header)[1]
    return version


def decode_header(data: bytes, page: int) -> PageHeader | None:
    """None unless `data` starts with an intact header that belongs at this page."""
    if len(data) < HEADER_SIZE:
        return None
    magic, version, number, first, session, salt, last_commit, check = _HEADER.unpack_from(data)
    if magic != MAGIC or check != checksum(data[:40]):
        return None
    if version > VERSION:
        raise NewerFormatError(f"written in format version {version}; this smith reads up to {VERSION}")
    if number != page or ROOM <= first < NO_RECORD:
        return None
    return session, salt, first, last_commit
