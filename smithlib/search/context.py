"""The lines around matching lines: those of the same entry, and of the entries that go on with the same output."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

from ..storage import Hit, Reader
from .lines import EveryLine, search_pieces
from .matcher import Matcher
from .scan import joined_pieces


def with_context(reader: Reader, matcher: Matcher, hits: Iterable[Hit], before: int, after: int) -> Iterator[Hit]:
    """Yield each matching line of a session as a hit of its own, among its lines of context. None comes twice."""
    lines: Iterator[Hit] = iter(())
    held: deque[Hit] = deque(maxlen=before)
    reached = owed = 0  # the entry of the last line read, and the lines still to show after a match
    for hit in hits:
        start = _start_of_context(reader, hit.entry, before) if hit.entry > reached else reached
        for text in hit.lines:
            while reached <= hit.entry:
                if reached < start and not owed:
                    lines, reached = _lines_from(reader, matcher, start), start
                    held.clear()
                line = next(lines, None)
                if line is None and reached < start:
                    owed = 0
                    continue
                reached = line.entry if line else reached
                if line is None or line.lines == [text]:
                    break
                if owed:
                    owed -= 1
                    yield line
                else:
                    held.append(line)
            yield from held
            yield Hit(hit.session, hit.entry, hit.kind, hit.time_ms, [text])
            held.clear()
            owed = after
    yield from (line for _, line in zip(range(owed), lines, strict=False))


def _goes_on(reader: Reader, number: int) -> bool:
    """Whether an entry is output that follows more of the same."""
    is_output = 1 < number <= reader.count and reader.link(number) == (number - 1, "output")
    return is_output and reader.link(number - 1)[1] == "output"


def _start_of_context(reader: Reader, number: int, before: int) -> int:
    line_ends = 0
    while _goes_on(reader, number) and (line_ends <= before or reader.continues_line(number)):
        number -= 1
        for entry in reader.read([number]):
            line_ends += sum(piece.count(b"\n") for piece in entry.pieces()) - entry.ends_mid_line
    return number


def _lines_from(reader: Reader, matcher: Matcher, number: int) -> Iterator[Hit]:
    while True:
        for entry in () if reader.continues_line(number) else reader.read([number]):
            for owner, lines in search_pieces(EveryLine(matcher), joined_pieces(reader, entry)):
                for line in lines:
                    yield Hit(owner.session, owner.entry, owner.kind, owner.time_ms, [line], is_context=True)
        number += 1
        if not _goes_on(reader, number):
            return
