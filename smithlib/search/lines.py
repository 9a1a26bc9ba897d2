"""Matching lines in text that cannot be scanned where it lies: escapes, chunks, output cut mid-line."""

from __future__ import annotations

from bisect import bisect_right

from ..storage import is_irregular, unfinished_escape, without_escapes
from .matcher import lines_with

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import TypeVar

    from .matcher import Matcher

    Owner = TypeVar("Owner")

_LONG_LINE = 1000
_SHOWN_BEFORE, _SHOWN = 200, 600
_ELLIPSIS = "…".encode()
# A longer line is searched in overlapping windows, so there a match can span only the overlap.
_WINDOW = 4 << 20
_OVERLAP = 64 << 10


class EveryLine:
    """Stands in for a matcher to yield every line, with a long one that matches cut as the matcher would cut it."""

    is_exact = True

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher

    def candidates(self, text: bytes, irregular: bool = False) -> dict[int, bytes]:
        return lines_with(text, b"\n")

    def find(self, line: bytes, cut_before: bool = False, cut_after: bool = False) -> tuple[int, int]:
        return (len(line) > _LONG_LINE and self._matcher.find(line, cut_before, cut_after)) or (0, 0)


def _character_start(text: bytes | bytearray, at: int) -> int:
    for start in range(at, max(at - 4, 0), -1):
        if start >= len(text) or text[start] & 0xC0 != 0x80:
            return start
    return max(at - 4, 0)


def _excerpt(line: bytes, match_start: int) -> bytes:
    """Cut a very long line around its match."""
    if len(line) <= _LONG_LINE:
        return line
    start = _character_start(line, max(match_start - _SHOWN_BEFORE, 0))
    end = _character_start(line, start + _SHOWN)
    return _ELLIPSIS * (start > 0) + line[start:end] + _ELLIPSIS * (end < len(line))


def confirmed_lines(matcher: Matcher | EveryLine, candidates: list[bytes], is_regular: bool = True) -> list[bytes]:
    """Keep the candidate lines that really match, with very long ones cut around their match."""
    if matcher.is_exact and is_regular:
        for line in candidates:
            if len(line) > _LONG_LINE:
                break
        else:
            return candidates
    return [_excerpt(line, span[0]) for line in candidates if (span := matcher.find(line))]


def matching_lines(matcher: Matcher | EveryLine, text: bytes) -> list[bytes]:
    """Return the lines that match. `text` is whole lines, without escape sequences."""
    candidates = list(matcher.candidates(text, irregular=True).values())
    return confirmed_lines(matcher, candidates, not is_irregular(text))


def _without_escapes(pieces: Iterable[tuple[Owner, bytes]]) -> Iterator[tuple[Owner, bytes]]:
    held = b""
    for owner, piece in pieces:
        piece = held + piece
        cut = unfinished_escape(piece, max(len(piece) - _OVERLAP, 0))
        held = piece[cut:]
        yield owner, without_escapes(piece[:cut])


def search_pieces(
    matcher: Matcher | EveryLine, pieces: Iterable[tuple[Owner, bytes]]
) -> Iterator[tuple[Owner, list[bytes]]]:
    """Yield the matching lines of the joined pieces, which end in LF. A line goes to the owner of its match's start."""
    line = bytearray()
    starts: list[int] = []
    owners: list[Owner] = []
    cut = reported = False

    def search_line(text: bytes, cut_after: bool) -> Iterator[tuple[Owner, list[bytes]]]:
        nonlocal reported
        worth_a_look = not reported and matcher.candidates(text + b"\n", irregular=True)
        if worth_a_look and (span := matcher.find(text, cut, cut_after)):
            reported = True
            index = bisect_right(starts, min(span[0], len(text) - 1)) - 1
            yield owners[max(index, 0)], [_excerpt(text, span[0])]

    for owner, piece in _without_escapes(pieces):
        first_end, last_end = piece.find(b"\n"), piece.rfind(b"\n")
        if first_end >= 0:
            whole = 0
            if line:
                starts.append(len(line))
                owners.append(owner)
                yield from search_line((bytes(line) + piece[:first_end]).rstrip(b"\r"), False)
                line, starts, owners, cut, reported = bytearray(), [], [], False, False
                whole = first_end + 1
            if found := matching_lines(matcher, piece[whole : last_end + 1]):
                yield owner, found
            piece = piece[last_end + 1 :]
        if piece:
            starts.append(len(line))
            owners.append(owner)
            line += piece
        if len(line) > _WINDOW:
            yield from search_line(bytes(memoryview(line)[: _character_start(line, len(line) - 1)]), True)
            dropped = _character_start(line, len(line) - _OVERLAP - 16)
            kept = bisect_right(starts, dropped) - 1
            line, cut = line[dropped:], True
            starts, owners = [start - dropped for start in starts[kept:]], owners[kept:]
