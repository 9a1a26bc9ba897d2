"""The two ends of the connection. Both are bounded: a client that does not read makes the server wait."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Callable
from threading import Lock

from .protocol import MESSAGE_BYTES

_BUFFER = 64 * 1024


class Lines:
    """Cuts bytes into messages. One past the limit is dropped as it arrives, and comes out as None."""

    def __init__(self) -> None:
        self._start: bytearray | None = bytearray()

    def feed(self, data: bytes) -> list[bytes | None]:
        """The lines that `data` completes. Empty data is the end of the input, which also ends a line."""
        *whole, rest = (data or b"\n").split(b"\n")
        lines: list[bytes | None] = [*whole]
        if whole:
            self._extend(whole[0])
            lines[0] = None if self._start is None else bytes(self._start)
            self._start = bytearray()
        self._extend(rest)
        lines = [line and line.removeprefix(BOM_UTF8) for line in lines]
        return [line for line in lines if line is None or (line and not line.isspace())]

    def _extend(self, data: bytes) -> None:
        if self._start is not None and len(self._start) + len(data) <= MESSAGE_BYTES:
            self._start += data
        else:
            self._start = None


class Output:
    """Writes whole lines from any thread. After a failure it drops them, and `failure` tells the server to stop."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._lock = Lock()
        self._buffer = bytearray()
        self.failure: Exception | None = None

    def send(self, message: bytes) -> None:
        """Add a line to the buffer, which is written when it is full or flushed."""
        if message:
            with self._lock:
                self._buffer += message
                self._buffer += b"\n"
            if len(self._buffer) >= _BUFFER:
                self.flush()

    def flush(self) -> None:
        with self._lock:
            data, self._buffer = self._buffer, bytearray()
            try:
                if data and not self.failure:
                    self._write(bytes(data))
            except Exception as error:
                self.failure = error
