"""Moving sessions: into Hot, down to Cold, and their changes out to the disk."""

from __future__ import annotations

from threading import Lock, Timer

from ..core.errors import SmithError
from ..store.session import Session
from . import workingset
from .errors import UnsavedError
from .ledger import Ledger
from .slot import Slot
from .state import State


class Mover:
    """Only a thread that holds a slot which is not Hot waits for another slot, and only for one that it saw Hot.

    So waits run from earlier admissions to later ones, and form no cycle.
    """

    def __init__(self, ledger: Ledger, flush_seconds: float | None) -> None:
        self._ledger = ledger
        self._flush_seconds = flush_seconds
        self._timer: Timer | None = None
        self._timer_lock = Lock()
        self._dirty: set[Slot] = set()

    def promote(self, slot: Slot, writer: Session | None = None) -> State:
        """The caller holds the slot's lock. `writer` is that of a session just created."""
        if slot.state:
            self._ledger.touch(slot)
            return slot.state
        state = slot.lock_file(writer)
        stuck: set[Slot] = set()
        try:
            state.unpack()
            while oldest := self._ledger.admit(slot, stuck):
                try:
                    self.demote(oldest)
                except (SmithError, OSError, MemoryError):
                    stuck.add(oldest)  # it stays Hot: the target gives way, never the data
        except BaseException:
            if not slot.dirty:
                slot.unlock_file()
            raise
        slot.state, slot.metadata = state, state.metadata
        return state

    def demote(self, slot: Slot) -> None:
        """Writes first, since a dirty session has to keep its file open."""
        try:
            self.flush(slot, wait=False)
        except UnsavedError:
            pass  # the payload keeps the changes
        with slot.lock:
            if slot.state:
                self._ledger.shelve(slot, slot.freeze(slot.state))

    def discard(self, slot: Slot) -> None:
        """Forget a session whose file is gone. The caller holds the slot's lock."""
        if slot.writer:
            slot.writer.abandon()
        slot.state = slot.writer = slot.metadata = None
        slot.local.clear()
        self.set_dirty(slot, False)
        self._ledger.shelve(slot, None)

    def notice_removal(self, slot: Slot) -> None:
        """A clean Hot session whose file was removed or replaced starts over from what has its name now."""
        if slot.writer and not slot.dirty and not slot.writer.has_its_name:
            local = slot.local.copy()
            self.discard(slot)
            slot.local.update(local)

    def set_dirty(self, slot: Slot, dirty: bool) -> None:
        slot.dirty = dirty
        if dirty:
            self._dirty.add(slot)
        else:
            self._dirty.discard(slot)

    def flush(self, slot: Slot, wait: bool = True) -> None:
        """Write what is pending as one commit. The session stays open to readers and editors meanwhile."""
        if not slot.flushing.acquire(wait):
            return
        try:
            with slot.lock:
                if not slot.dirty:
                    return
                state, writer = slot.expanded(), slot.writer
                assert state and writer
                changes = state.pending.copy()
            try:
                with writer.batch():
                    for change in changes:
                        change.write(writer)
            except (SmithError, OSError) as error:
                self.flush_later()
                raise UnsavedError(f"{error}; the change is kept in memory until it can be written") from None
            with slot.lock:
                if slot.writer is writer:  # or else it was deleted meanwhile
                    self._mark_written(slot, len(changes))
        finally:
            slot.flushing.release()

    def _mark_written(self, slot: Slot, count: int) -> None:
        state = slot.expanded()
        assert state
        state.mark_written(count)
        payload = None if slot.state else slot.freeze(state)
        self.set_dirty(slot, bool(state.pending))
        if payload:
            self._ledger.shelve(slot, payload)
        elif workingset.is_overgrown(state):
            slot.trim(state)

    def flush_all(self) -> None:
        """Tries every dirty session, then raises the first failure."""
        failures = []
        for slot in self._dirty.copy():
            try:
                self.flush(slot)
            except SmithError as error:
                failures.append(error)
        if failures:
            raise failures[0]

    def flush_later(self) -> None:
        with self._timer_lock:
            if self._timer is None and self._flush_seconds is not None:
                self._timer = Timer(self._flush_seconds, self._on_timer)
                self._timer.daemon = True
                self._timer.start()

    def _on_timer(self) -> None:
        with self._timer_lock:
            self._timer = None
        try:
            self.flush_all()
        except SmithError:
            pass  # the failed flush has set the timer again
