"""The record of one chunk of imported source: compressed bytes, and splices for what the file holds elsewhere."""

import binascii
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import zstandard

from ..core import limits
from . import records
from .log import Log

SOURCE_TYPES = (records.SOURCE, records.SOURCE_CHUNK)
# Flags
CONTINUED = 1  # its batch goes on in the next chunk
SUPERSEDED = 2  # a later version holds all the records of this one
RESTART = 4  # never stored: a chunk of format 1 that starts a new version

_HEAD = struct.Struct("<BBIQIHII")  # flags, role, version, dictionary, check; then how much path, splices and sealed
_SPLICE = struct.Struct("<IIQI")
_FORMAT_1_HEAD = struct.Struct("<?II")  # starts a new version, length decompressed, images
_FORMAT_1_SPLICE = struct.Struct("<IQ")
_FRAME_HEADER = 18
_LEVEL = 3
_SMALL_LEVEL = 9  # for the few lines of one turn, where space counts and time does not
_DICTIONARY_BYTES = 64 * 1024


class Splice(NamedTuple):
    """Bytes that go in at `at`: a stretch of an earlier version, or for version 0 the image whose record is `start`."""

    at: int
    version: int
    start: int
    length: int


@dataclass(slots=True)
class Chunk:
    """All of a record but its compressed bytes, of which there are `size` once decompressed."""

    version: int
    role: int = 0
    flags: int = 0
    dictionary: int = 0  # the chunk whose first bytes prime the compressor
    check: int = 0  # of the whole batch, on its last chunk
    path: str = ""
    splices: list[Splice] = field(default_factory=list)
    sealed: bytes = b""
    size: int = 0
    type: int = records.SOURCE_CHUNK
    offset: int = 0
    frame_start: int = 0


def base64_of(image: bytes) -> bytes:
    return binascii.b2a_base64(image, newline=False)


def encode_chunk(log: Log, chunk: Chunk, data: bytes) -> bytes:
    path = chunk.path.encode("utf-8", "surrogatepass")
    lengths = len(path), len(chunk.splices), len(chunk.sealed)
    head = _HEAD.pack(chunk.flags, chunk.role, chunk.version, chunk.dictionary, chunk.check, *lengths)
    level = _SMALL_LEVEL if chunk.dictionary else _LEVEL
    frame = zstandard.ZstdCompressor(level, dict_data=_dictionary(log, chunk)).compress(data)
    return b"".join([head, path, *[_SPLICE.pack(*splice) for splice in chunk.splices], chunk.sealed, frame])


def decode_chunk(log: Log, offset: int, type: int, body: bytes) -> Chunk:
    try:
        chunk = _decode_format_1(body) if type == records.SOURCE else _decode(body)
        chunk.size = zstandard.frame_content_size(body[chunk.frame_start : chunk.frame_start + _FRAME_HEADER])
        places = [0, *[splice.at for splice in chunk.splices], chunk.size, limits.SOURCE_CHUNK_BYTES]
        if places != sorted(places) or chunk.dictionary >= offset > 0:
            raise ValueError
    except (ValueError, struct.error, zstandard.ZstdError):
        raise log.damage(offset, offset + records.HEADER_SIZE + len(body), "malformed or oversized source") from None
    chunk.type, chunk.offset = type, offset
    return chunk


def _decode(body: bytes) -> Chunk:
    flags, role, version, dictionary, check, path_length, splice_count, sealed_length = _HEAD.unpack_from(body)
    splices_start = _HEAD.size + path_length
    sealed_start = splices_start + splice_count * _SPLICE.size
    chunk = Chunk(version, role, flags, dictionary, check, frame_start=sealed_start + sealed_length)
    chunk.path = body[_HEAD.size : splices_start].decode("utf-8", "surrogatepass")
    chunk.splices = [*map(Splice._make, _SPLICE.iter_unpack(body[splices_start:sealed_start]))]
    chunk.sealed = body[sealed_start : chunk.frame_start]
    if not all(splice.version < version for splice in chunk.splices):
        raise ValueError
    return chunk


def _decode_format_1(body: bytes) -> Chunk:
    restart, size, count = _FORMAT_1_HEAD.unpack_from(body)
    flags = (RESTART if restart else 0) | (CONTINUED if size == limits.SOURCE_CHUNK_BYTES else 0)
    chunk = Chunk(0, flags=flags, frame_start=_FORMAT_1_HEAD.size + count * _FORMAT_1_SPLICE.size)
    places = _FORMAT_1_SPLICE.iter_unpack(body[_FORMAT_1_HEAD.size : chunk.frame_start])
    chunk.splices = [Splice(at, 0, image, 0) for at, image in places]
    return chunk


def own_bytes(log: Log, chunk: Chunk) -> bytes:
    """The chunk's bytes without its splices."""
    body = log.record(chunk.offset, chunk.type)
    try:
        return zstandard.ZstdDecompressor(dict_data=_dictionary(log, chunk)).decompress(body[chunk.frame_start :])
    except zstandard.ZstdError:
        raise log.damage(chunk.offset, chunk.offset + records.HEADER_SIZE + len(body), "malformed source") from None


def _dictionary(log: Log, chunk: Chunk) -> zstandard.ZstdCompressionDict | None:
    if not (offset := chunk.dictionary):
        return None
    first = decode_chunk(log, offset, records.SOURCE_CHUNK, log.record(offset, records.SOURCE_CHUNK))
    first.dictionary = 0  # it has none, and a forged one must not lead on for ever
    data = own_bytes(log, first)[:_DICTIONARY_BYTES]
    return zstandard.ZstdCompressionDict(data, dict_type=zstandard.DICT_TYPE_RAWCONTENT) if data else None


def chunk_pieces(log: Log, offset: int, type: int, body: bytes) -> Iterator[bytes]:
    """One record's own bytes in pieces, with its images in their places as base64."""
    chunk = decode_chunk(log, offset, type, body)
    data, done = own_bytes(log, chunk), 0
    for splice in chunk.splices:
        if not splice.version:
            yield data[done : splice.at]
            yield base64_of(log.record(splice.start, records.IMAGE))
            done = splice.at
    yield data[done:]
