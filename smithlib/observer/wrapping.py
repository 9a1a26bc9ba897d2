"""Harmless text cut into rows of a given width, with the matches of a search marked."""

from collections.abc import Iterator

from prompt_toolkit.utils import get_cwidth

from ..search.matcher import Matcher
from .frame import Fragments

Span = tuple[int, int]
_MARKS_PER_LINE = 200
_TAB = 8


def fitting(text: str, width: int, start: int = 0) -> int:
    """Where the text from `start` on fills `width` columns."""
    if text.isascii():
        return min(start + width, len(text))
    for at in range(start, len(text)):
        width -= get_cwidth(text[at])
        if width < 0:
            return at
    return len(text)


def _untabbed(line: str) -> str:
    if line.isascii():
        return line.expandtabs(_TAB)
    *cells, last = line.split("\t")
    return "".join(cell + " " * (_TAB - get_cwidth(cell) % _TAB) for cell in cells) + last


def _row_spans(line: str, width: int) -> Iterator[Span]:
    start = 0
    while (stop := max(fitting(line, width, start), start + 1)) < len(line):
        stop = line.rfind(" ", (start + stop) // 2, stop + 1) + 1 or stop
        yield start, stop
        start = stop
    if start < len(line) or not line:
        yield start, len(line)


def _matches(line: str, matcher: Matcher) -> list[Span]:
    spans: list[Span] = []
    at = 0
    while len(spans) < _MARKS_PER_LINE:
        rest = line[at:].encode()
        # Past the first match a character of context keeps ^ and \b honest. A literal needs none.
        context = line[at - 1].encode() if at and not matcher.is_exact else b""
        if not (found := matcher.find(context + rest, cut_before=bool(context))):
            break
        start, stop = (at + len(rest[: edge - len(context)].decode(errors="ignore")) for edge in found)
        spans.append((start, stop))
        if (at := max(stop, start + 1)) >= len(line):
            break
    return spans


def wrapped(text: str, width: int, style: str, matcher: Matcher | None) -> Iterator[tuple[int, Fragments, bool]]:
    """Each row's offset in the text, its fragments, and whether a match starts in it."""
    offset = 0
    for line in text.removesuffix("\n").split("\n") if text else ():
        matches = _matches(line, matcher) if matcher else []
        if "\t" in line:
            matches = [(len(_untabbed(line[:start])), len(_untabbed(line[:stop]))) for start, stop in matches]
            line = _untabbed(line)
        for start, stop in _row_spans(line, width):
            fragments, at = [], start
            for first, last in matches:
                if first < stop and last > start:
                    first, last = max(first, start), min(last, stop)
                    fragments += [(style, line[at:first]), ("class:match", line[first:last])]
                    at = last
            fragments.append((style, line[at:stop]))
            starts_match = any(start <= first < stop + (stop == len(line)) for first, _ in matches)
            yield offset + start, tuple(fragments), starts_match
        offset += len(line) + 1
