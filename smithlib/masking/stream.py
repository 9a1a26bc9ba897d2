"""Masks output that arrives in pieces, holding back only what may be part of a secret."""

from collections.abc import Callable

from .finder import Finder
from .rules import keyblocks
from .spans import Span, clip, line_start

_CONTEXT = 512  # of what is already released, enough to see a name before its value


class Stream:
    """Masks the output of one producer, in one thread. It asks for `finder` anew, which may have learned secrets."""

    def __init__(self, finder: Callable[[], Finder], rewrite: Callable[[bytes, list[Span]], bytes]) -> None:
        self._newest_finder = finder
        self._finder = finder()
        self._rewrite = rewrite
        self._reach = max(keyblocks.LONGEST, self._finder.longest_literal)  # no secret is longer
        self._context = b""
        self._held = bytearray()

    def feed(self, data: bytes) -> bytes:
        """Releases whole lines, and the older part of a line that is too long to hold."""
        self._finder = self._newest_finder()
        if not self._finder.active:
            return bytes(data)
        self._held += data
        if b"\n" not in data and b"\r" not in data and len(self._held) <= 2 * self._reach:
            return b""
        window = self._context + self._held
        cut = self._decided(window, line_start(window, len(window)), whole_lines=True)
        if len(window) - cut > 2 * self._reach:
            cut = len(window) - self._reach
        return self._release(window, cut)

    def idle(self) -> bytes:
        """The producer has gone quiet: releases all that cannot be the start of a secret."""
        if not self._held:
            return b""
        window = self._context + self._held
        return self._release(window, self._decided(window, len(window), whole_lines=False))

    def finish(self) -> bytes:
        window = self._context + self._held
        rest = self._release(window, len(window))
        self._context = b""
        return rest

    def _decided(self, window: bytes, end: int, *, whole_lines: bool) -> int:
        start = max(0, end - self._reach - _CONTEXT)
        return start + self._finder.unfinished(window[start:end], whole_lines=whole_lines)

    def _release(self, window: bytes, cut: int) -> bytes:
        begin = len(self._context)
        if cut <= begin:
            return b""
        spans = self._finder.find(window)
        for start, end, _ in spans:
            if start < cut < end:
                # Keep a secret whole, unless a chain of them would be held without end.
                cut = start if len(window) - start <= 2 * self._reach else end
        if cut <= begin:
            return b""
        inside = [span.shifted(-begin) for span in clip(spans, [(begin, cut)])]
        self._context = window[max(0, cut - _CONTEXT) : cut]
        del self._held[: cut - begin]
        masked = self._rewrite(window[begin:cut], inside)
        self._finder = self._newest_finder()
        return masked
