"""Spans of secret bytes, and the placeholders that take their place."""

from __future__ import annotations

from smithlib.masking.patterns import regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

Span = tuple[int, int, str]  # start, end, kind

OPENING = b"[masked:"
PLACEHOLDER = rb"\[masked:[a-z][a-z0-9-]{0,31}(?::[0-9a-f]{8})?\]"
_LONGEST_PLACEHOLDER = 50
SCRUBBED = "scrubbed"
ENVIRONMENT = "env-secret"
PRIVATE_KEY = "private-key"
# Where spans overlap, the kind that says most names them all. A vendor's shape ranks 1.
_RANK = {SCRUBBED: 0, ENVIRONMENT: 2, "password": 3, "secret": 3, "authorization": 3}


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


def is_in_placeholder(data: bytes, at: int) -> bool:
    start = data.rfind(OPENING, max(at - _LONGEST_PLACEHOLDER, 0), at + 1)
    match = regex(PLACEHOLDER).match(data, start) if start >= 0 else None
    return bool(match and match.end() > at)


def merge(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap made one."""
    merged: list[Span] = []
    for start, end, kind in sorted(spans):
        if merged and start < merged[-1][1]:
            start, last_end, last_kind = merged.pop()
            end, kind = max(end, last_end), min(last_kind, kind, key=lambda name: _RANK.get(name, 1))
        merged.append((start, end, kind))
    return merged


def clip(spans: list[Span], regions: Iterable[tuple[int, int]]) -> list[Span]:
    """The parts of merged spans that lie in ordered regions."""
    parts = []
    first = 0
    for low, high in regions:
        while first < len(spans) and spans[first][1] <= low:
            first += 1
        index = first
        while low < high and index < len(spans) and spans[index][0] < high:
            start, end, kind = spans[index]
            parts.append((max(start, low), min(end, high), kind))
            index += 1
    return parts


def settle(data: bytes, spans: list[Span]) -> list[Span]:
    """Merged, and clear of the placeholders already there, which are never masked again."""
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
