"""The commit record: it makes what precedes it visible, and holds all that opening a session needs."""

from __future__ import annotations

import struct
from _operator import attrgetter  # `operator` takes a millisecond to load

from ..core import limits
from . import records

_BODY = struct.Struct("<6QqIIIHH?")
SIZE = records.HEADER_SIZE + _BODY.size


class Commit:
    """A session's state. Pointers are stream offsets; 0 is none."""

    __slots__ = (  # noqa: RUF023 (in stored order)
        "durable",  # everything before this offset was synced before the commit was written
        "checkpoint",
        "summary",
        "attributes",
        "cursor",
        "keys",
        "updated",
        "entries",
        "leaf",
        "pid",
        "loose_entries",  # entries and records since the checkpoint
        "loose_records",
        "closed",
        "end",  # not stored: where the record ends
    )

    def __init__(self, body: bytes = bytes(_BODY.size), end: int = 0) -> None:
        fields: tuple[int, int, int, int, int, int, int, int, int, int, int, int, bool] = _BODY.unpack(body)
        (
            self.durable,
            self.checkpoint,
            self.summary,
            self.attributes,
            self.cursor,
            self.keys,
            self.updated,
            self.entries,
            self.leaf,
            self.pid,
            self.loose_entries,
            self.loose_records,
            self.closed,
        ) = fields
        self.end = end

    def encode(self) -> bytes:
        return _BODY.pack(*_stored_fields(self))

    def copy(self) -> Commit:
        return Commit(self.encode(), self.end)


_stored_fields = attrgetter(*Commit.__slots__[:-1])


def decode_commit(body: bytes, end: int) -> Commit | None:
    """None if the fields cannot be those of a commit that ends at `end`."""
    if len(body) != _BODY.size:
        return None
    commit = Commit(body, end)
    plausible = (
        commit.durable <= end - SIZE
        and commit.checkpoint < end
        and commit.leaf <= commit.entries <= end // 48  # no entry record is that small
        and limits.EARLIEST_MS <= commit.updated <= limits.LATEST_MS
    )
    return commit if plausible else None
