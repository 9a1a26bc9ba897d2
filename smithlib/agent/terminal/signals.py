"""Signals that stop a turn in good order: its tool is ended and every call gets a result."""

from __future__ import annotations

import signal
from threading import Event
from typing import Any, Self


class Interruption:
    """Catches signals inside a `with`. The first sets `cancel`, and a second has its usual effect."""

    def __init__(self) -> None:
        self.cancel = Event()
        self.number = 0
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> Self:
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                self._previous[number] = signal.signal(number, self._caught)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def _caught(self, number: int, _: object) -> None:
        if number != signal.SIGHUP:  # a closing terminal sends it twice
            signal.signal(number, self._previous[number])
        self.number = number
        self.cancel.set()

    @property
    def status(self) -> int:
        return 128 + self.number if self.number else 0
