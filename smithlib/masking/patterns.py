"""The regular expressions of the masker, which are compiled only when they are first used."""

import os
import re
import threading
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import re2

# Loading Hyperscan and compiling take as long as RE2 does for this much input. A call to RE2 costs as many bytes.
_PREFILTER_BYTES = 32 << 20
_CALL_COST = 2000
_LONGEST_CUE = 1024


@cache
def regex(pattern: bytes) -> re.Pattern[bytes]:
    """Compile a pattern that confirms a cue. These backtrack, so each repeat must be bounded or possessive."""
    return re.compile(pattern)


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.max_mem = 64 << 20
    return options


@lru_cache(maxsize=256)
def _automaton(pattern: bytes) -> Any:
    return re2.compile(pattern, _options())


@cache
def _alternatives(patterns: tuple[bytes, ...]) -> Any:
    alternatives = re2.Set.MatchSet(_options())
    for pattern in patterns:
        alternatives.Add(pattern)
    alternatives.Compile()
    return alternatives


def _compile_prefilter(pattern: bytes) -> Any:
    """Return Hyperscan's database for the cues, or None if it refuses them, as it does an empty one."""
    import hyperscan

    database = hyperscan.Database()
    try:
        database.compile([pattern])
    except hyperscan.error:
        return None
    return database


def _stop(_id: int, _start: int, end: int, _flags: int, ends: list[int]) -> bool:
    ends.append(end)
    return True


def _forget_automata() -> None:
    # RE2 matches outside the GIL under a mutex, which a thread that the child lacks may hold.
    _automaton.cache_clear()
    _alternatives.cache_clear()
    re2.purge()


os.register_at_fork(after_in_child=_forget_automata)


def quote(literal: bytes) -> bytes:
    return b"".join(b"\\x%02x" % byte for byte in literal)


class Cues:
    """Finds, in one pass, every place that deserves a closer look. No cue may span a line end.

    RE2 says where a cue starts. Past `prefilter_after` bytes of input, Hyperscan first finds its line, far faster.
    """

    def __init__(self, patterns: list[bytes], prefilter_after: int = _PREFILTER_BYTES) -> None:
        self._patterns = tuple(patterns)
        self._pattern = b"|".join(patterns)
        self._until_prefilter = prefilter_after
        self._prefilter: Any = None
        self._prefilter_lock = threading.Lock()  # Hyperscan serves one thread; any other does without it

    def find(self, data: bytes, start: int = 0) -> int:
        if self._prefilter and self._prefilter_lock.acquire(False):
            try:
                start = self._first_line(data, start)
            finally:
                self._prefilter_lock.release()
        if start < 0 or not self._pattern:
            return -1
        match = _automaton(self._pattern).search(data, start)
        if self._until_prefilter >= 0:
            self._until_prefilter -= (match.end() if match else len(data)) - start + _CALL_COST
            if self._until_prefilter < 0:
                self._prefilter = _compile_prefilter(self._pattern)
        return match.start() if match else -1

    def _first_line(self, data: bytes, start: int) -> int:
        from hyperscan import ScanTerminated

        ends: list[int] = []
        try:
            self._prefilter.scan(memoryview(data)[start:] if start else data, _stop, 0, ends)
        except ScanTerminated:
            return max(start, data.rfind(b"\n", start, start + ends[0] - 1) + 1)
        return -1

    def which(self, data: bytes, at: int) -> list[int]:
        """Return the positions in the list of the cues that start at `at`."""
        return _alternatives(self._patterns).Match(data[at : at + _LONGEST_CUE]) or []

    def places(self, data: bytes) -> Iterator[int]:
        at = -1
        while at < len(data) and (at := self.find(data, at + 1)) >= 0:
            yield at
