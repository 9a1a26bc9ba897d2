"""The regular expressions of the masker, which are compiled only when they are first used."""

import os
import re
import threading
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import re2

# Loading Hyperscan and compiling take as long as RE2 does for this much input.
_PREFILTER_BYTES = 64 << 20
_NOTHING = rb"[^\x00-\xff]"
_BULK = 2048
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


def _compile_prefilter(patterns: tuple[bytes, ...]) -> Any:
    """Return Hyperscan's database for the cues, or None if it refuses them, as it does an empty one."""
    import hyperscan

    database = hyperscan.Database()
    try:
        database.compile(list(patterns), flags=hyperscan.HS_FLAG_SINGLEMATCH)
    except hyperscan.error:
        return None
    return database


def _matches(database: Any, data: bytes) -> bool:
    from hyperscan import ScanTerminated

    try:
        database.scan(data, lambda *_: True)
    except ScanTerminated:
        return True
    return False


def _forget_automata() -> None:
    # RE2 matches outside the GIL under a mutex, which a thread that the child lacks may hold.
    _automaton.cache_clear()
    _alternatives.cache_clear()
    re2.purge()


os.register_at_fork(after_in_child=_forget_automata)


def quote(literal: bytes) -> bytes:
    return (b"\\x" + literal.hex(" ").encode().replace(b" ", b"\\x")) if literal else b""


class Cues:
    """Finds, in one pass, every place that deserves a closer look.

    RE2 does that. Once it has cleared `prefilter_after` bytes of bulk, Hyperscan takes over the clearing of bulk.
    """

    def __init__(self, patterns: list[bytes], prefilter_after: int = _PREFILTER_BYTES) -> None:
        self._patterns = tuple(patterns)
        self._pattern = b"|".join(b"(?:%s)" % pattern for pattern in patterns) or _NOTHING
        self._until_prefilter = prefilter_after
        self._prefilter: Any = None
        self._prefilter_lock = threading.Lock()  # Hyperscan serves one thread; any other does without it

    def occur_in(self, data: bytes) -> bool:
        is_bulk = len(data) >= _BULK
        if is_bulk and self._prefilter and self._prefilter_lock.acquire(False):
            try:
                return _matches(self._prefilter, data)
            finally:
                self._prefilter_lock.release()
        if _automaton(self._pattern).search(data):
            return True
        if is_bulk and self._until_prefilter >= 0:
            self._until_prefilter -= len(data)
            if self._until_prefilter < 0:
                self._prefilter = _compile_prefilter(self._patterns)
        return False

    def places(self, data: bytes) -> Iterator[int]:
        search, at, long_until = _automaton(self._pattern).search, 0, 0
        while at < len(data):
            # Many cues may start inside a long match. Looking only a little ahead there keeps the time linear.
            stop = at + 2 * _LONGEST_CUE if at < long_until else len(data)
            if match := search(data, at, stop):
                start, end = match.span()
                yield start
                at, long_until = start + 1, max(long_until, end - _LONGEST_CUE)
            else:
                at = stop - _LONGEST_CUE if stop < len(data) else stop

    def which(self, data: bytes, at: int) -> list[int]:
        """Return the positions in the list of the cues that start at `at`."""
        return _alternatives(self._patterns).Match(data[at : at + _LONGEST_CUE]) or []
