"""The entries that a Hot session keeps in memory: the latest events and the effective context."""

from __future__ import annotations

from collections.abc import Iterable

from ..storage import MemoryEntry, StoredEntry
from .cold import PackedEntries

TAIL_EVENTS = 2000
HELD_BYTES = 32 << 20  # for one session; the rest of a larger context stays in its file
_OBJECT_BYTES = 400  # what an expanded entry takes besides its record


class WorkingSet:
    """A cache of entries that are in the file or the write buffer, with the memos of `ResidentReader.derived`."""

    def __init__(self, packed: PackedEntries | None = None) -> None:
        self.entries, self.memos = packed.unpack() if packed else ({}, {})
        self._trimmed_count = len(self.entries)
        self._added_bytes = 0

    @property
    def numbers(self) -> list[int]:
        return sorted(self.entries)

    def entry(self, number: int) -> MemoryEntry | None:
        return self.entries.get(number)

    def memo(self, number: int) -> bytes:
        return self.memos.get(number, b"")

    def add(self, entries: Iterable[MemoryEntry]) -> None:
        for entry in entries:
            if not entry.is_bulky:
                self.entries[entry.number] = entry
                self._added_bytes += entry.memory_size

    def keep(self, wanted: Iterable[StoredEntry]) -> None:
        """Hold the first of these entries that fit, and no others."""
        kept: dict[int, MemoryEntry] = {}
        room = HELD_BYTES
        for entry in wanted:
            if entry.number not in kept:
                room -= entry.stored_size + _OBJECT_BYTES
                if room < 0:
                    break
                if not entry.is_bulky:
                    kept[entry.number] = MemoryEntry.of(entry)
        self.entries = kept
        self.memos = {number: memo for number, memo in self.memos.items() if number in kept}
        self._trimmed_count, self._added_bytes = len(kept), 0

    def may_hold_too_much(self, count: int) -> bool:
        """Whether trimming could drop something, in a session of `count` entries."""
        return self._added_bytes > 0 and (
            count > TAIL_EVENTS or sum(entry.memory_size for entry in self.entries.values()) > HELD_BYTES
        )

    def is_overgrown(self) -> bool:
        """Whether it has grown enough to be worth a trim, which walks all that it holds."""
        return len(self.entries) > 1.25 * max(self._trimmed_count, TAIL_EVENTS) or self._added_bytes > HELD_BYTES // 4
