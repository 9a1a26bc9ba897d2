"""Regular expressions that are compiled, and whose engines are loaded, only when first used."""

from __future__ import annotations

import os
from _thread import allocate_lock
from functools import cache, lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from re import Pattern
    from typing import Any

# Loading Hyperscan and compiling take as long as RE2 does for this much input. A call to RE2 costs as many bytes.
_SIEVE_BYTES = 32 << 20
_CALL_COST = 2000


@cache
def regex(pattern: bytes) -> Pattern[bytes]:
    """For confirming a cue. These backtrack, so each repeat is bounded or possessive."""
    import re

    return re.compile(pattern)


@lru_cache(maxsize=64)
def _automaton(pattern: bytes) -> Any:
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.max_mem = 64 << 20
    return re2.compile(pattern, options)


def _compile_sieve(pattern: bytes) -> tuple[Any, type[Exception]] | None:
    """A scan, and what it raises when stopped. None for cues that Hyperscan refuses, such as an empty one."""
    import hyperscan

    database = hyperscan.Database()
    try:
        database.compile([pattern])
    except hyperscan.error:
        return None
    return database.scan, hyperscan.ScanTerminated


def _stop(_id: int, _start: int, end: int, _flags: int, ends: list[int]) -> bool:
    ends.append(end)
    return True


def _forget_automata() -> None:
    # RE2 matches outside the GIL under a mutex, which a thread that the child lacks may hold.
    if _automaton.cache_info().currsize:
        import re2

        _automaton.cache_clear()
        re2.purge()


os.register_at_fork(after_in_child=_forget_automata)


def quote(literal: bytes) -> bytes:
    return b"".join(b"\\x%02x" % byte for byte in literal)


class Cues:
    """One pass that finds every place worth a closer look. Most input has none. No cue may span a line end.

    RE2 says where a cue starts. Past `sieve_after` bytes of input, Hyperscan first finds its line, far faster.
    """

    def __init__(self, patterns: list[bytes], sieve_after: int = _SIEVE_BYTES) -> None:
        self._pattern = b"|".join(patterns)
        self._until_sieve = sieve_after
        self._sieve: Any = None
        self._sieve_lock = allocate_lock()  # Hyperscan serves one thread; any other does without it

    def find(self, data: bytes, start: int = 0) -> int:
        if self._sieve and self._sieve_lock.acquire(False):
            try:
                start = self._first_line(data, start)
            finally:
                self._sieve_lock.release()
        if start < 0 or not self._pattern:
            return -1
        match = _automaton(self._pattern).search(data, start)
        if self._until_sieve >= 0:
            self._until_sieve -= (match.end() if match else len(data)) - start + _CALL_COST
            if self._until_sieve < 0:
                self._sieve = _compile_sieve(self._pattern)
        return match.start() if match else -1

    def _first_line(self, data: bytes, start: int) -> int:
        ends: list[int] = []
        scan, stopped = self._sieve
        try:
            scan(memoryview(data)[start:] if start else data, _stop, 0, ends)
        except stopped:
            return max(start, data.rfind(b"\n", start, start + ends[0] - 1) + 1)
        return -1

    def places(self, data: bytes) -> Iterator[int]:
        at = -1
        while at < len(data) and (at := self.find(data, at + 1)) >= 0:
            yield at
