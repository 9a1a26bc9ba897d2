"""What a session remembers of its imports, from one to the next."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

_COPIES_KEPT = 8  # copies of one transcript that are followed, each at its own place


class EntrySet:
    """Entry numbers, at a byte each. Each is absent, inherited from an earlier file, or the source's own."""

    OWN, INHERITED = 1, 2

    def __init__(self, packed: bytes = b"") -> None:
        self._marks = bytearray(zlib.decompress(packed) if packed else b"")

    def __contains__(self, number: int) -> bool:
        return number < len(self._marks) and bool(self._marks[number])

    def add(self, number: int, mark: int = OWN) -> None:
        if number >= len(self._marks):
            self._marks += bytes(number + 1 - len(self._marks))
        self._marks[number] |= mark

    def items(self) -> Iterator[tuple[int, int]]:
        return ((number, mark) for number, mark in enumerate(self._marks) if mark)

    def includes(self, other: EntrySet) -> bool:
        """Whether all the other's own entries are this one's own."""
        own = {number for number, mark in self.items() if mark & self.OWN}
        return all(number in own for number, mark in other.items() if mark & self.OWN)

    def packed(self) -> bytes:
        return zlib.compress(self._marks)


@dataclass
class Progress:
    """How far one version of a transcript has been imported."""

    version: int  # its number in the stored source
    time: int  # of its last record
    latest: int = 0  # of all their times, since clocks can step back
    offset: int = 0
    line: int = 1
    tip: int = 0  # the entry that ends its line of work
    turn: int = 0  # the entry that began the unbranched run up to the tip
    restated: int = 0  # the last entry that there was when it last began again from its start
    entries: EntrySet = field(default_factory=EntrySet)  # that its records stand for
    state: dict[str, Any] = field(default_factory=dict)  # the format's
    digest: int | None = None  # of the bytes before `offset`

    def encode(self) -> list[Any]:
        place = self.offset, self.line, self.tip, self.turn, self.restated
        return [self.version, self.time, self.latest, *place, self.entries.packed()]

    def encode_state(self) -> dict[str, Any]:
        # Canonical CBOR would sort a map, but a format forgets its oldest keys first.
        return {name: {"": list(it.items())} if isinstance(it, dict) else it for name, it in self.state.items()}

    @classmethod
    def decode(cls, fields: list[Any], digest: int | None, saved: dict[str, Any]) -> Progress:
        version, time, latest, offset, line, tip, turn, restated, entries = fields
        state = {name: dict(it[""]) if isinstance(it, dict) else it for name, it in saved.items()}
        return cls(version, time, latest, offset, line, tip, turn, restated, EntrySet(entries), state, digest)


@dataclass
class Cursor:
    """It is committed with the entries that it accounts for. archive.py reads some fields without this class."""

    tool: str = ""
    mapping: int = 0  # the version of the tool's mapping
    versions: int = 0  # in the stored source, side files included
    copies: list[Progress] = field(default_factory=list)  # the transcript's versions that may yet grow
    selected: int = 0  # the entry that the last import selected
    stamps: list[list[str]] = field(default_factory=list)  # of each file that is in whole, and of its `watched`
    watched: list[str] = field(default_factory=list)  # side files and their folders, from the transcript's
    missing: list[str] = field(default_factory=list)  # side files that records named, and that were not there
    bad_lines: int = 0  # the most that one version has had reported
    rank: int = 0  # of the title
    offers: dict[str, str] = field(default_factory=dict)  # titles for whichever session has the record with that key
    ends: list[str] = field(default_factory=list)  # the keys of its last records, while it waits for such a title

    @classmethod
    def decode(cls, stored: dict[str, Any]) -> Cursor:
        cursor = cls(**{name: value for name, value in stored.items() if name in cls.__dataclass_fields__})
        if copies := stored.get("copies"):
            digests, states = stored.get("digest", repeat(None)), stored.get("states", repeat({}))
            cursor.copies = [*map(Progress.decode, copies, digests, states)]
        return cursor

    def encode(self) -> dict[str, Any]:
        """Digests and states stand apart, for scrubbing to drop: a guess at a secret could be tested on them."""
        stored = vars(self) | {
            "copies": [copy.encode() for copy in self.copies],
            "states": [copy.encode_state() for copy in self.copies],
            "digest": [copy.digest for copy in self.copies],
        }
        return {name: value for name, value in stored.items() if value}

    def new_version(self) -> int:
        self.versions += 1
        return self.versions

    def set_stamp(self, stamp: str, watched_stamp: str | None) -> None:
        """Note a file's stamp in place of its earlier one. Without `watched_stamp`, only forget that."""
        file = stamp.partition(" ")[0]
        self.stamps = [pair for pair in self.stamps if pair[0].partition(" ")[0] != file]
        if stamp and watched_stamp is not None:
            self.stamps = [*self.stamps, [stamp, watched_stamp]][-_COPIES_KEPT:]

    def put_last(self, copy: Progress) -> None:
        self.copies = [*[other for other in self.copies if other is not copy], copy][-_COPIES_KEPT:]
