"""A session's expanded state, and the stamp that tells whether its file has moved on."""

from __future__ import annotations

import os

from ..storage.reader import Reader
from .changes import Append, Change, Remember
from .held import HeldEntry, Shelf
from .metadata import Metadata
from .packed import NOTHING

Stamp = tuple[int, ...]
RETRY = "retry"  # the namespace in which a session keeps the keys of its appends
ACK = "ack"  # and the position of each consumer


def stamp_of(reader: Reader) -> Stamp:
    """The inode, and what the last commit says. A writer that came and went without a change leaves it alone."""
    commit = reader.state
    return os.fstat(reader.log.fd).st_ino, reader.log.salt, commit.entries, commit.leaf, commit.attributes


class State:
    """`entries` is a part of the session, by number. It has every entry that is in `pending`."""

    def __init__(self, metadata: Metadata, count: int, leaf: int | None) -> None:
        self.metadata = metadata
        self.count = count
        self.leaf = leaf
        self.shelf = Shelf(metadata.id)
        self.entries: dict[int, HeldEntry] = {}
        self.packed = NOTHING  # more entries, still in a Cold payload
        self.trimmed = 0  # how many entries the last trim left
        self.grown_bytes = 0  # written since then
        self.pending: list[Change] = []
        self.names: dict[tuple[str, str], int] = {}  # what the pending changes remember
        self.unsaved_bytes = 0

    @classmethod
    def of(cls, reader: Reader) -> State:
        """The state of the file, with no entry held yet."""
        metadata = Metadata(reader.id, reader.state.updated).with_attributes(reader.attributes)
        return cls(metadata, reader.count, reader.leaf)

    def held(self, number: int) -> HeldEntry | None:
        entry = self.entries.get(number)
        if entry is None and number in self.packed:
            entry = self.entries[number] = self.packed[number]
        return entry

    def unpack(self) -> None:
        if self.packed is not NOTHING:
            self.entries |= {number: self.packed[number] for number in self.packed if number not in self.entries}
            self.packed = NOTHING

    def add(self, change: Change) -> None:
        self.pending.append(change)
        if isinstance(change, Append):
            entry = change.entry
            self.entries[entry.number] = entry
            self.unsaved_bytes += len(entry.body) + sum(map(len, entry.shelf.images))
            if change.key is not None:
                self.names[RETRY, change.key] = entry.number
        elif isinstance(change, Remember):
            self.names[change.namespace, change.name] = change.number

    def unwritten(self) -> list[HeldEntry]:
        return [change.entry for change in self.pending if isinstance(change, Append)]

    def mark_written(self, count: int) -> None:
        """Only the first `count` changes: later ones arrived during the flush."""
        self.unpack()
        for change in self.pending[:count]:
            if isinstance(change, Append) and change.entry.is_bulky:
                del self.entries[change.entry.number]
        self.grown_bytes += self.unsaved_bytes
        self._keep(self.pending[count:])

    def take_back(self, start: int) -> None:
        """Forget the changes from `start` on."""
        for change in self.pending[start:]:
            if isinstance(change, Append):
                del self.entries[change.entry.number]
        self._keep(self.pending[:start])

    def _keep(self, changes: list[Change]) -> None:
        self.pending, self.names, self.unsaved_bytes = [], {}, 0
        for change in changes:
            self.add(change)
