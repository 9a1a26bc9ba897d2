"""Regular expressions that are compiled, and whose engines are loaded, only when first used."""

from __future__ import annotations

import os
from functools import cache, lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from re import Pattern
    from typing import Any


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
    """One pass that finds every place worth a closer look. Most input has none."""

    def __init__(self, patterns: list[bytes]) -> None:
        self._pattern = b"|".join(patterns)

    def find(self, data: bytes, start: int = 0) -> int:
        match = _automaton(self._pattern).search(data, start) if self._pattern else None
        return match.start() if match else -1

    def places(self, data: bytes) -> Iterator[int]:
        at = -1
        while at < len(data) and (at := self.find(data, at + 1)) >= 0:
            yield at
