"""Moving sessions up to Hot and down to Cold."""

from __future__ import annotations

from contextlib import suppress

from ..core.errors import SmithError
from ..storage import Reader
from ..store.session import Session
from .errors import UnsavedError
from .flusher import Flusher
from .metadata import Metadata
from .slot import Slot
from .table import SlotTable


class Pager:
    """Keeps the number of Hot sessions at its target. The caller holds the slot's lock, except for `demote`.

    Only a thread that holds a slot which is not Hot waits for another slot, and only for one that it saw Hot.
    So waits run from earlier admissions to later ones, and form no cycle.
    """

    def __init__(self, table: SlotTable, flusher: Flusher) -> None:
        self._table = table
        self._flusher = flusher

    def promote(self, slot: Slot, session: Session | None = None) -> None:
        """Make the slot Hot. `session` is one that was just created for it."""
        if slot.working_set and slot.buffer:
            self._table.touch(slot)
            return
        working_set = slot.lock_file(session)
        try:
            self._admit(slot)
        except BaseException:
            slot.unlock_when_clean()
            slot.stamp = None  # what it holds may be older than the file
            raise
        slot.working_set, slot.metadata = working_set, slot.read_metadata()

    def _admit(self, slot: Slot) -> None:
        stuck: set[Slot] = set()
        while oldest := self._table.admit(slot, stuck):
            try:
                self.demote(oldest)
            except (SmithError, OSError, MemoryError):
                stuck.add(oldest)  # it stays Hot: the target gives way, never the data

    def demote(self, slot: Slot) -> None:
        """Make the slot Cold. It is flushed first, since a dirty session has to keep its file open."""
        with suppress(UnsavedError):  # the buffer keeps the changes
            self._flusher.flush(slot, wait=False)
        with slot.lock:
            if slot.working_set:
                payload = slot.freeze()
                slot.unlock_when_clean()
                self._table.set_cold(slot, payload)

    def forget(self, slot: Slot) -> None:
        """Drop all that is held of a session's file, which is gone."""
        if slot.buffer:
            slot.buffer.session.abandon()
        slot.working_set = slot.buffer = slot.metadata = None
        self._table.set_cold(slot, None)

    def notice_change(self, slot: Slot, file: Reader) -> None:
        """Page out a slot that does not hold the lock, if another process has written to its file."""
        if (slot.working_set or slot.payload) and file.stamp != slot.stamp:
            slot.working_set, slot.metadata = None, Metadata.of(file)
            self._table.set_cold(slot, None)

    def notice_removal(self, slot: Slot) -> None:
        """Start over if a clean Hot session's file was removed or replaced."""
        if slot.buffer and not slot.is_dirty and not slot.buffer.session.writer.has_its_name:
            self.forget(slot)
