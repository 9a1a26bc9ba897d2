"""Styled text for a terminal: lines of spans, wrapped into rows and clipped by their width in columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from .columns import ELLIPSIS, fitting, width_of

# A style is the parameters of an SGR sequence. Colours are the terminal's own, so they suit light and dark alike.
PLAIN, BOLD, FAINT, ITALIC, MATCH = "", "1", "2", "3", "1;7"
RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = map(str, range(31, 37))
_TAB = 8

Span = tuple[str, str]  # a style and harmless text
Spans = tuple[Span, ...]
Marker = Callable[[str], list[range]]  # gives the characters of a line that are to be marked


class Row(NamedTuple):
    """What fits on one line of the screen. `at` and `line` count the characters and lines before it in its text."""

    spans: Spans
    at: int = 0
    starts_match: bool = False
    line: int = 0


def text_of(spans: Iterable[Span]) -> str:
    return "".join(text for _, text in spans)


def clipped(spans: Spans, width: int) -> Spans:
    """The spans, cut short with an ellipsis if they are wider than `width`."""
    text = text_of(spans)
    if fitting(text, width) == len(text):
        return spans
    return (*_between(spans, 0, fitting(text, width - 1)), (FAINT, ELLIPSIS)) if width > 0 else ()


def padded(spans: Spans, width: int) -> Spans:
    """The spans at exactly that width."""
    spans = clipped(spans, width)
    return *spans, (PLAIN, " " * (width - width_of(text_of(spans))))


def marked(spans: Spans, marks: Sequence[range], style: str = MATCH) -> Spans:
    """The spans with the characters in `marks`, which are in order, in another style."""
    text, result, done = text_of(spans), list[Span](), 0
    for mark in marks:
        result += *_between(spans, done, mark.start), (style, text[max(mark.start, done) : mark.stop])
        done = max(done, mark.stop)
    return *result, *_between(spans, done, len(text))


def wrapped(lines: Iterable[Spans], width: int, marker: Marker | None = None) -> Iterator[Row]:
    """Lines as rows, broken between words where that can be done."""
    offset = 0
    for line, spans in enumerate(lines):
        text = text_of(spans)
        marks = marker(text) if marker else []
        if "\t" in text:
            marks = [range(len(_untabbed(text[: mark.start])), len(_untabbed(text[: mark.stop]))) for mark in marks]
            text = _untabbed(text)
            spans = ((spans[0][0], text),)  # only lines of one style have tabs
        spans = marked(spans, marks) if marks else spans
        for start, stop in _breaks(text, max(width, 2)):
            starts_match = any(start <= mark.start < stop + (stop == len(text)) for mark in marks)
            yield Row(_between(spans, start, stop), offset + start, starts_match, line)
        offset += len(text) + 1


def painted(spans: Spans, colour: bool) -> str:
    """The spans as one line for a terminal."""
    line = "".join(f"\x1b[{style}m{text}\x1b[m" if colour and style and text.strip() else text for style, text in spans)
    return line.rstrip(" ") + "\n"


def _between(spans: Spans, start: int, stop: int) -> Spans:
    kept = []
    for style, text in spans:
        if stop > 0 and start < len(text):
            kept.append((style, text[max(start, 0) : stop]))
        start, stop = start - len(text), stop - len(text)
    return tuple(kept)


def _untabbed(line: str) -> str:
    if line.isascii():
        return line.expandtabs(_TAB)
    *cells, last = line.split("\t")
    return "".join(cell + " " * (_TAB - width_of(cell) % _TAB) for cell in cells) + last


def _breaks(line: str, width: int) -> Iterator[tuple[int, int]]:
    start = 0
    while (stop := max(fitting(line, width, start), start + 1)) < len(line):
        stop = line.rfind(" ", (start + stop) // 2, stop + 1) + 1 or stop
        yield start, stop
        start = stop
    if start < len(line) or not line:
        yield start, len(line)
