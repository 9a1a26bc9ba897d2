"""Writing the sessions' buffered changes to the disk, when asked or from a timer."""

from __future__ import annotations

from contextlib import suppress
from threading import Lock, Timer

from ..core.errors import SmithError
from .errors import UnsavedError
from .slot import Slot
from .table import SlotTable


class Flusher:
    def __init__(self, table: SlotTable, flush_seconds: float | None) -> None:
        self._table = table
        self._flush_seconds = flush_seconds
        self._timer: Timer | None = None
        self._timer_lock = Lock()

    def flush(self, slot: Slot, wait: bool = True) -> None:
        """Write what is buffered as one commit. The session stays open to readers and editors meanwhile."""
        if not slot.flushing.acquire(wait):
            return
        try:
            with slot.lock:
                buffer = slot.buffer
                if not (buffer and buffer.is_dirty):
                    return
                changes = buffer.changes()
            try:
                buffer.write(changes)
            except (SmithError, OSError) as error:
                self.flush_later()
                raise UnsavedError(f"{error}; the change is kept in memory until it can be written") from None
            with slot.lock:
                buffer.mark_written(changes.version)
                if slot.buffer is not buffer:  # it was deleted meanwhile
                    return
                if slot.working_set and slot.working_set.is_overgrown():
                    slot.trim()
                if not slot.keeps_lock:
                    slot.unlock_when_clean()
                if not slot.working_set:
                    self._table.set_cold(slot, slot.payload)
        finally:
            slot.flushing.release()

    def flush_all(self) -> None:
        """Try every dirty session, then raise the first failure."""
        failures = []
        for slot in self._table.dirty_slots():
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
        with suppress(SmithError):  # the failed flush has set the timer again
            self.flush_all()
