"""Holding a session's lock only for a moment after a write, so that several processes can take turns."""

from __future__ import annotations

from threading import Lock, Timer

from ..residency import Residency

# Long enough for a burst of writes to share one lock, and short enough that nobody minds waiting for it.
LEASE_SECONDS = 0.05


class Leases:
    """One timer ends all the leases that began while it ran, so that it costs one thread however many there are."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = Lock()
        self._running: set[tuple[Residency, str]] = set()

    def start(self, sessions: Residency, id: str) -> None:
        with self._lock:
            if not self._running:
                timer = Timer(LEASE_SECONDS, self._end_all)
                timer.daemon = True
                timer.start()
            self._running.add((sessions, id))

    def _end_all(self) -> None:
        with self._lock:
            ended, self._running = self._running, set()
        for sessions, id in ended:
            sessions.unlock(id)
