"""Spans of secret bytes, and the placeholders that take their place."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from .patterns import regex

ALNUM = bytes(byte for byte in range(128) if chr(byte).isalnum())
OPENING = b"[masked:"
PLACEHOLDER = rb"\[masked:[a-z][a-z0-9-]{0,31}(?::[0-9a-f]{8})?\]"
LONGEST_PLACEHOLDER = 50
# Stands after each key, value and other string when a whole draft is scanned at once.
SEPARATOR = "\0"
SCRUBBED = "scrubbed"
NUMBER = "number"  # a JSON number, whose placeholder is a string
ENVIRONMENT = "env-secret"
PRIVATE_KEY = "private-key"
# Where spans overlap, the kind that says most names them all. A vendor's shape ranks 1.
_RANK = {SCRUBBED: 0, ENVIRONMENT: 2, "password": 3, "secret": 3, "authorization": 3}


class Span(NamedTuple):
    """Where a secret lies in some bytes, and the kind that its placeholder will name."""

    start: int
    end: int
    kind: str

    def shifted(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by, self.kind)


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def decode(data: bytes) -> str:
    try:
        return data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return data.decode("utf-8", "surrogateescape")


def placeholder(kind: str) -> bytes:
    return b"%s%s]" % (OPENING, kind.encode())


def count_placeholders(data: bytes) -> int:
    return len(regex(PLACEHOLDER).findall(data)) if OPENING in data else 0


def is_in_placeholder(data: bytes, at: int, size: int = 1) -> bool:
    start = data.rfind(OPENING, max(at - LONGEST_PLACEHOLDER, 0), at + len(OPENING))
    match = regex(PLACEHOLDER).match(data, start) if start >= 0 else None
    return bool(match and match.start() <= at and match.end() >= at + size)


def line_start(data: bytes, at: int) -> int:
    newline = data.rfind(b"\n", 0, at)
    return max(newline, data.rfind(b"\r", newline + 1, at)) + 1


def merge(spans: Iterable[Span]) -> list[Span]:
    """Sort the spans, and join those that overlap."""
    merged: list[Span] = []
    for start, end, kind in sorted(spans):
        if merged and start < merged[-1].end:
            start, last_end, last_kind = merged.pop()
            end, kind = max(end, last_end), min(last_kind, kind, key=lambda name: _RANK.get(name, 1))
        merged.append(Span(start, end, kind))
    return merged


def clip(spans: list[Span], regions: Iterable[tuple[int, int]]) -> list[Span]:
    """Return the parts of merged spans that lie inside the regions, which must be in order."""
    parts = []
    first = 0
    for low, high in regions:
        while first < len(spans) and spans[first].end <= low:
            first += 1
        index = first
        while low < high and index < len(spans) and spans[index].start < high:
            start, end, kind = spans[index]
            parts.append(Span(max(start, low), min(end, high), kind))
            index += 1
    return parts


def outside_placeholders(data: bytes, spans: list[Span]) -> list[Span]:
    """Merge the spans and cut out the placeholders that are already there, so that none is masked again."""
    spans = merge(spans)
    if not spans or OPENING not in data:
        return spans
    edges = [0, *(edge for match in regex(PLACEHOLDER).finditer(data) for edge in match.span()), len(data)]
    return clip(spans, zip(edges[::2], edges[1::2], strict=True))


def replace(data: bytes, spans: list[Span], label: Callable[[bytes, str], bytes]) -> bytes:
    pieces: list[bytes] = []
    done = 0
    for start, end, kind in spans:
        pieces += (data[done:start], label(data[start:end], kind))
        done = end
    pieces.append(data[done:])
    return b"".join(pieces)
