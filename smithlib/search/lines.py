"""Matching lines in text that cannot be scanned where it lies: escapes, chunks, output cut mid-line."""

from __future__ import annotations

from bisect import bisect_right

from ..storage import searchtext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import TypeVar

    from .matcher import Matcher

    Owner = TypeVar("Owner")

LONG_LINE = 1000
_SHOWN_BEFORE, _SHOWN = 200, 600
_ELLIPSIS = "…".encode()
# A longer line is searched in overlapping windows, so there a match can span only the overlap.
_WINDOW = 4 << 20
_OVERLAP = 64 << 10


def _character_start(text: bytes | bytearray, at: int) -> int:
    for start in range(at, max(at - 4, 0), -1):
        if start >= len(text) or text[start] & 0xC0 != 0x80:
            return start
    return max(at - 4, 0)


def excerpt(line: bytes, match_start: int) -> bytes:
    """A very long line, cut around its match."""
    if len(line) <= LONG_LINE:
        return line
    start = _character_start(line, max(match_start - _SHOWN_BEFORE, 0))
    end = _character_start(line, start + _SHOWN)
    return _ELLIPSIS * (start > 0) + line[start:end] + _ELLIPSIS * (end < len(line))


def matching_lines(matcher: Matcher, text: bytes) -> list[bytes]:
    """`text` is whole lines, without escape sequences."""
    lines = [text[start:end].rstrip(b"\r") for start, end in matcher.candidates(text, irregular=True)]
    if matcher.is_exact and not searchtext.is_irregular(text) and max(map(len, lines), default=0) <= LONG_LINE:
        return lines
    return [excerpt(line, span[0]) for line in lines if (span := matcher.find(line))]


def _without_escapes(pieces: Iterable[tuple[Owner, bytes]]) -> Iterator[tuple[Owner, bytes]]:
    held = b""
    for owner, piece in pieces:
        piece, held = held + piece, b""
        if b"\x1b" in piece:
            import re

            if unfinished := re.compile(searchtext.UNFINISHED_ESCAPE).search(piece, max(len(piece) - _OVERLAP, 0)):
                piece, held = piece[: unfinished.start()], unfinished[0]
        yield owner, searchtext.without_escapes(piece)


def search_pieces(matcher: Matcher, pieces: Iterable[tuple[Owner, bytes]]) -> Iterator[tuple[Owner, list[bytes]]]:
    """Matching lines of the joined pieces, which end in LF. A line goes to the owner of its match's start."""
    line = bytearray()
    starts: list[int] = []
    owners: list[Owner] = []
    cut = reported = False

    def search_line(text: bytes, cut_after: bool) -> Iterator[tuple[Owner, list[bytes]]]:
        nonlocal reported
        worth_a_look = not reported and any(True for _ in matcher.candidates(text + b"\n", irregular=True))
        if worth_a_look and (span := matcher.find(text, cut, cut_after)):
            reported = True
            yield (
                owners[max(bisect_right(starts, min(span[0], len(text) - 1)) - 1, 0)],
                [excerpt(text, span[0])],
            )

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
