"""Reads bytes without their terminal or JSON escapes, and maps what is found there back."""

from collections.abc import Callable
from re import Match

from ..storage import ESCAPE_SEQUENCE
from .patterns import regex
from .spans import Span, encode

ESC = b"\x1b"
# Colours and erase-to-end-of-line, which highlighters put inside words. Cursor movement parts words.
COLOUR = rb"\x1b(?:\[[0-9;:]{0,48}[mK]|\(B)"
_JSON_ESCAPE = rb'\\(?:["\\/bfnrt]|u(?i:d[89ab][0-9a-f]{2}(?-i:\\u)d[c-f][0-9a-f]{2}|[0-9a-f]{4}))'
_CONTROLS = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t"}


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
        if not spans or self.data == self._original:
            return spans
        pending = sorted({at for span in spans for at in (span.start, span.end - 1)}, reverse=True)
        origins: dict[int, range] = {}
        shift = 0  # how much longer the original is, up to here
        for match in regex(self._pattern).finditer(self._original):
            if not pending:
                break
            start, end = match.span()
            size = len(self._rewrite(match)) if self._rewrite else 0
            while pending and pending[-1] + shift < start + size:
                at = pending.pop()
                origins[at] = range(start, end) if at + shift >= start else range(at + shift, at + shift + 1)
            shift += end - start - size
        origins |= {at: range(at + shift, at + shift + 1) for at in pending}
        return [Span(origins[start].start, origins[end - 1].stop, kind) for start, end, kind in spans]


def without_colour(data: bytes) -> Unescaped:
    return Unescaped(data, COLOUR)


def without_escapes(data: bytes) -> Unescaped:
    """Read the data as search does."""
    return Unescaped(data, ESCAPE_SEQUENCE)


def unwrapped(data: bytes) -> Unescaped:
    return Unescaped(data, rb"\\?\r?\n[ \t]*+")


def whole_escapes(data: bytes, string: tuple[int, int], span: Span) -> Span:
    """Widen a span inside a JSON string so that it cuts no escape in two."""
    start, end, kind = span
    for match in regex(_JSON_ESCAPE).finditer(data, *string):
        start = match.start() if match.start() < start < match.end() else start
        end = match.end() if match.start() < end < match.end() else end
    return Span(start, end, kind)


def unescaped(data: bytes) -> Unescaped:
    return Unescaped(data, _JSON_ESCAPE, _unescape, _decoded_quickly(data) if b"\\" in data else data)


def _decoded_quickly(data: bytes) -> bytes | None:
    """Use the C decoder, which works only on the inside of a well-formed JSON string."""
    import orjson  # slow to load, and only imported sources need it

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
