"""The bookkeeping shared by all sessions: who is in memory, in what order, and at what cost."""

from __future__ import annotations

import time
from collections import OrderedDict
from collections.abc import Container, Iterator
from contextlib import contextmanager
from threading import Lock, local

from ..core.errors import SmithError
from ..store.catalog import Catalog
from .slot import Slot


class _Thread(local):
    inside = False


class SlotTable:
    """The slots by id, and their order of use. Its lock is held for moments, and never while waiting for a slot."""

    def __init__(self, catalog: Catalog, hot: int, cold_bytes: int | None, closed_seconds: float) -> None:
        self._catalog = catalog
        self._hot_target = max(hot, 1)
        self._cold_budget = cold_bytes
        self._closed_seconds = closed_seconds
        self._lock = Lock()
        self._thread = _Thread()
        self._slots: dict[str, Slot] = {}
        self._hot: OrderedDict[Slot, None] = OrderedDict()  # least recently used first
        self._pageable: OrderedDict[Slot, None] = OrderedDict()  # Cold and clean, oldest first
        self._closed: OrderedDict[Slot, float] = OrderedDict()  # Closed and clean, with when each may leave
        self._dirty_cold: set[Slot] = set()
        self._cold_bytes = self._evictions = 0

    def find(self, id: str) -> Slot | None:
        return self._slots.get(id)

    def slots(self) -> list[Slot]:
        with self._lock:
            return [*self._slots.values()]

    def dirty_slots(self) -> list[Slot]:
        with self._lock:
            return [slot for slot in (*self._hot, *self._dirty_cold) if slot.is_dirty]

    def check_outside(self) -> None:
        """Refuse a thread that holds a slot already, since one that held two could deadlock."""
        if self._thread.inside:
            raise SmithError("a Residency cannot be used inside its own edit or view block")

    @contextmanager
    def hold(self, id: str) -> Iterator[Slot]:
        """Lock the session's slot, which is made if need be."""
        self.check_outside()
        while True:
            with self._lock:
                self._expire()
                slot = self._slots.get(id) or self._slots.setdefault(id, Slot(self._catalog, id))
            with slot.lock:
                if slot.is_removed:
                    continue
                self._thread.inside = True
                try:
                    yield slot
                    return
                finally:
                    self._thread.inside = False
                    if slot.metadata is None and not slot.local:  # it was only looked at, or could not be opened
                        self.remove(slot)

    def touch(self, slot: Slot) -> None:
        with self._lock:
            self._hot.move_to_end(slot)

    def admit(self, slot: Slot, stuck: Container[Slot]) -> Slot | None:
        """Count the slot as Hot, or else name the one to demote first. Those `stuck` cannot be."""
        with self._lock:
            if len(self._hot) >= self._hot_target and slot not in self._hot:
                for oldest in self._hot:
                    if oldest not in stuck:
                        return oldest
            self._unlist(slot)
            self._hot[slot] = None
            return None

    def set_cold(self, slot: Slot, payload: bytes | None) -> None:
        """Count the slot as Cold with this payload, or as paged out."""
        with self._lock:
            self._unlist(slot)
            slot.payload = payload
            self._cold_bytes += len(payload or b"")
            if slot.is_dirty:
                self._dirty_cold.add(slot)
            else:
                if payload:
                    self._pageable[slot] = None
                if slot.is_closed:
                    self._closed[slot] = time.monotonic() + self._closed_seconds
            while self._cold_budget is not None and self._cold_bytes > self._cold_budget and self._pageable:
                self._drop_payload(next(iter(self._pageable)))

    def remove(self, slot: Slot) -> None:
        with self._lock:
            self._remove(slot)

    def status(self) -> dict[str, int]:
        with self._lock:
            self._expire()
            resting = [slot for slot in self._slots.values() if slot.metadata and slot not in self._hot]
            cold = [slot for slot in resting if slot.payload]
            return {
                "hot_sessions": len(self._hot),
                "active_cold_sessions": sum(not slot.is_closed for slot in cold),
                "cold_payload_bytes": self._cold_bytes,
                "paged_out_sessions": len(resting) - len(cold),
                "capacity_evictions": self._evictions,
                "dirty_sessions": sum(slot.is_dirty for slot in self._slots.values()),
            }

    def _expire(self) -> None:
        while self._closed:
            slot, deadline = next(iter(self._closed.items()))
            if deadline > time.monotonic() or not slot.lock.acquire(blocking=False):
                return
            self._remove(slot)
            self._evictions += 1
            slot.lock.release()

    def _remove(self, slot: Slot) -> None:
        self._unlist(slot)
        del self._slots[slot.id]
        slot.is_removed = True

    def _unlist(self, slot: Slot) -> None:
        self._hot.pop(slot, None)
        self._closed.pop(slot, None)
        self._dirty_cold.discard(slot)
        self._drop_payload(slot)

    def _drop_payload(self, slot: Slot) -> None:
        self._pageable.pop(slot, None)
        self._cold_bytes -= len(slot.payload or b"")
        slot.payload = None
