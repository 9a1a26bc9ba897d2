"""Turning a command's output into entries: promptly when it trickles, in bulk when it pours."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..core.errors import SmithError
from ..core.model import Ref
from ..store.session import Output, Session
from .child import STDERR, STDOUT

_COMMIT_SECONDS = 0.05
_SYNC_SECONDS = 1.0
_ENTRY_BYTES = 960 * 1024  # with one more read, still one chunk


class _Stream:
    def __init__(self, output: Output) -> None:
        self.output = output
        self.pending = bytearray()


class Recording:
    """Writes a command's output to a session. A failure is reported once, and the gap is recorded afterwards."""

    def __init__(self, session: Session, on_entry: Callable[[Ref], None], on_failure: Callable[[str], None]) -> None:
        self._session = session
        # The one that was written to last comes last.
        self._streams = {STDOUT: _Stream(session.output()), STDERR: _Stream(session.output({"stream": "stderr"}))}
        self._on_entry = on_entry
        self._on_failure = on_failure
        self._commit_at: float | None = None
        self._sync_at: float | None = None
        self._lost = 0
        self.failed = False

    def write(self, number: int, data: bytes) -> None:
        """Take bytes of STDOUT or STDERR. Each is masked apart, so that neither can split a secret in the other."""
        stream = self._streams[number] = self._streams.pop(number)
        stream.pending += data
        if len(stream.pending) >= _ENTRY_BYTES:
            self._commit(stream, quiet=False)
        self._commit_at = self._commit_at or time.monotonic() + _COMMIT_SECONDS

    def tick(self) -> float | None:
        """Do what is due, and return the seconds until something next is."""
        now = time.monotonic()
        if self._commit_at and now >= self._commit_at:
            is_active = any(stream.pending for stream in self._streams.values())
            self._commit_at = now + _COMMIT_SECONDS if is_active else None
            # Whole lines go now. A line without its end, such as a prompt, goes once nothing has followed it.
            for stream in self._streams.values():
                self._commit(stream, quiet=not stream.pending)
        if self._sync_at and now >= self._sync_at:
            self._sync_at = None
            self._attempt(self._session.sync)
        return min((max(at - now, 0) for at in (self._commit_at, self._sync_at) if at), default=None)

    def flush(self, last: bool = False) -> None:
        for stream in self._streams.values():
            self._commit(stream, quiet=True, last=last)

    def event(self, text: str, **meta: object) -> None:
        self._attempt(lambda: self._on_entry(self._session.append("event", text, meta=meta)))

    def _commit(self, stream: _Stream, quiet: bool, last: bool = False) -> None:
        data, stream.pending = bytes(stream.pending), bytearray()
        refs: list[Ref | None] = []

        def write() -> None:
            if self._lost:
                note = f"about {self._lost} bytes of output could not be recorded"
                self._on_entry(self._session.append("event", note, meta={"lost_bytes": self._lost}))
                self._lost = 0
            with self._session.batch(durable=False):
                refs.append(stream.output.append(data, quiet=quiet, last=last))

        if not self._attempt(write):
            self._lost += len(data)
        elif refs[0]:
            self._sync_at = self._sync_at or time.monotonic() + _SYNC_SECONDS
            self._on_entry(refs[0])

    def _attempt(self, step: Callable[[], object]) -> bool:
        try:
            step()
        except SmithError as error:
            if not self.failed:
                self._on_failure(f"{error}; the command goes on, but its output is not being recorded")
            self.failed = True
            return False
        return True
