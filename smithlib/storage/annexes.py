"""The records that speak of a whole session: digests, sealed values and insertions. The summary points to each."""

from __future__ import annotations

import struct

from ..core.errors import DamageError
from . import records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .log import Log
    from .summary import Annex

SEALED, INSERTIONS = "sealed", "inserts"  # their names in the summary; any other name is a digest's
_POINTER = struct.Struct("<Q")
_INSERTION = struct.Struct("<II")


class Digest:
    """What a builder derived from the first `entries` of a session. Its reader scans the entries after those."""

    __slots__ = ("body", "entries")

    def __init__(self, body: bytes, entries: int) -> None:
        self.body = body
        self.entries = entries


def read_digest(log: Log, annex: Annex | None, count: int) -> Digest | None:
    """None if there is none that can be trusted: the entries give the same answer."""
    if annex is None:
        return None
    offset, size, entries = annex
    try:
        return Digest(log.record(offset, records.DIGEST, size), entries) if entries <= count else None
    except DamageError:
        return None


def encode_sealed(previous: Annex | None, blob: bytes) -> bytes:
    return _POINTER.pack(previous[0] if previous else 0) + blob


def read_sealed(log: Log, annex: Annex | None) -> Iterator[bytes]:
    """The chain of sealed records, newest first."""
    offset = annex[0] if annex else 0
    while offset:
        body = log.record(offset, records.SEALED)
        if len(body) < _POINTER.size or _POINTER.unpack_from(body)[0] >= offset:
            raise log.damage(offset, offset + records.HEADER_SIZE + len(body), "malformed sealed record")
        yield body[_POINTER.size :]
        (offset,) = _POINTER.unpack_from(body)


def intact_sealed(log: Log) -> Iterator[bytes]:
    """Every sealed record that passes its checks, committed or not, oldest first."""
    for _, _, type, body in log.walk(0, log.size, (records.SEALED,)):
        if type == records.SEALED:
            yield body[_POINTER.size :]


def encode_insertions(insertions: dict[int, int]) -> bytes:
    return b"".join([_INSERTION.pack(*pair) for pair in sorted(insertions.items())])


def read_insertions(log: Log, annex: Annex | None) -> dict[int, int]:
    if annex is None:
        return {}
    offset, size, _ = annex
    body = log.record(offset, records.INSERTIONS, size)
    if len(body) % _INSERTION.size:
        raise log.damage(offset, offset + size, "malformed insertions")
    return dict(_INSERTION.iter_unpack(body))
