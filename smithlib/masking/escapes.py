"""Reads bytes without their terminal or JSON escapes, and maps what is found there back."""

from bisect import bisect_right
from collections.abc import Callable
from re import Match
from typing import NamedTuple

import orjson

from ..storage import ESCAPE_SEQUENCE
from .patterns import regex
from .spans import Span, encode

ESC = b"\x1b"
# Colours and erase-to-end-of-line, which highlighters put inside words. Cursor movement parts words.
COLOUR = rb"\x1b(?:\[[0-9;:]{0,48}[mK]|\(B)"
_JSON_ESCAPE = rb'\\(?:["\\/bfnrt]|u(?i:d[89ab][0-9a-f]{2}(?-i:\\u)d[c-f][0-9a-f]{2}|[0-9a-f]{4}))'
_CONTROLS = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t"}


class _Escape(NamedTuple):
    start: int
    end: int
    raw_start: int
    raw_end: int


class Unescaped:
    """Holds in `data` the original with each escape rewritten. A caller that has that result may pass it."""

    def __init__(
        self,
        original: bytes,
        pattern: bytes,
        rewrite: Callable[[Match[bytes]], bytes] | None = None,
        data: bytes | None = None,
    ) -> None:
        self._original = original
        self._pattern = pattern
        self._rewrite = rewrite
        self.data = regex(pattern).sub(rewrite or b"", original) if data is None else data

    def back(self, spans: list[Span]) -> list[Span]:
        """Map spans of `data` to the original, widened so that none begins or ends inside an escape."""
        if not spans:
            return spans
        escapes = [_Escape(0, 0, 0, 0)]
        for match in regex(self._pattern).finditer(self._original):
            start = match.start() - escapes[-1].raw_end + escapes[-1].end
            escapes.append(_Escape(start, start + len(self._rewrite(match) if self._rewrite else b""), *match.span()))
        starts = [escape.start for escape in escapes]

        def origin(at: int) -> tuple[int, int]:
            _, end, raw_start, raw_end = escapes[bisect_right(starts, at) - 1]
            return (raw_start, raw_end) if at < end else (raw_end + at - end, raw_end + at - end + 1)

        return [Span(origin(start)[0], origin(end - 1)[1], kind) for start, end, kind in spans]


def without_colour(data: bytes) -> Unescaped:
    return Unescaped(data, COLOUR)


def without_escapes(data: bytes) -> Unescaped:
    """Read the data as search does."""
    return Unescaped(data, ESCAPE_SEQUENCE)


def unescaped(data: bytes) -> Unescaped:
    return Unescaped(data, _JSON_ESCAPE, _unescape, _decoded_quickly(data) if b"\\" in data else data)


def _decoded_quickly(data: bytes) -> bytes | None:
    """Use the C decoder, which works only on the inside of a well-formed JSON string."""
    try:
        return encode(orjson.loads(b'"%b"' % data))
    except ValueError:
        return None


def _unescape(match: Match[bytes]) -> bytes:
    body = match[0][1:]
    if len(body) == 1:
        return _CONTROLS.get(body, body)
    units = bytes.fromhex(body[1:].replace(b"\\u", b"").decode())
    return encode(units.decode("utf-16-be", "surrogatepass"))
