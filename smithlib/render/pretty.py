"""Entries for a person on a terminal: Markdown drawn, a call in a line, an edit as a diff, and long output folded."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ..core.model import Block, Entry, Image, Ref, ToolCall, ToolResult
from ..storage import Reader
from .about import facts_of, title_of
from .appearance import HEADED, appearance_of
from .cutting import cut_notice, is_cut
from .formats import Renderer, Style
from .safe import harmless_utf8
from .styled import BOLD, CYAN, FAINT, PLAIN, Row, Spans, padded, painted, wrapped
from .text import render_text
from .typesetting import Typesetter

_WIDEST = 120  # columns; longer lines are hard to read
_INDENT = (PLAIN, "  ")  # of all but headings, so that no recorded text can pass for one
_NUMBER_WIDTH = 7
_LARGEST_WHOLE = 1 << 20  # a larger entry is printed as plain text, which streams
_CALLS_REMEMBERED = 64


class PrettyRenderer(Renderer):
    is_for_people = True

    def __init__(self, style: Style | None = None) -> None:
        super().__init__(style)
        self._width = max(min(self.style.columns, _WIDEST), 20)
        self._typesetter = Typesetter(self._width - len(_INDENT[1]) - _NUMBER_WIDTH)
        self._calls: dict[str, ToolCall] = {}
        self._previous: Block | None = None
        self._last_output: Ref | None = None
        self._is_mid_line = False

    def header(self, session: Reader) -> bytes:
        space = [()] if self._previous else []
        lines = ((BOLD, title_of(session)),), ((FAINT, " · ".join(facts_of(session))),)
        return self._painted([*space, *(row.spans for row in wrapped(lines, self._width))])

    def notice(self, text: str) -> bytes:
        return ("\n" + painted((_INDENT, (CYAN, f"▸ {text}")), self.style.colour)).encode()

    def closing(self) -> bytes:
        return self._painted([])

    def render(self, entry: Entry, is_named: bool = False) -> Iterator[bytes]:
        is_open = is_named or self.style.is_full
        goes_on = entry.kind == "output" and self._last_output == Ref(entry.session, entry.parent)
        if entry.size > _LARGEST_WHOLE and entry.kind != "output" and (is_open or entry.kind != "tool"):
            yield from chain([self._painted([()])], render_text(entry, colour=self.style.colour))
            return
        has_heading = (is_named or entry.kind in HEADED) and not goes_on
        if has_heading:
            yield self._painted([(), Typesetter(self._width).heading(entry, str(entry.ref))])
        if entry.kind == "output":
            yield from self._output(entry)
        else:
            rows = [row for block, pieces in entry.stream() for row in self._rows(entry, block, pieces, is_open)]
            rows = rows[bool(has_heading and rows and not rows[0].spans) :]
            yield self._painted(self._numbered(rows, None if has_heading else entry.number))
        if is_cut(entry):
            yield self._painted([(_INDENT, (FAINT, cut_notice(entry)))])

    def _rows(self, entry: Entry, block: Block, pieces: Iterable[str], is_open: bool) -> list[Row]:
        call = self._calls.get(block.id) if isinstance(block, ToolResult) else None
        look = appearance_of(entry, block, self.session, call, call is not None and call is self._previous)
        size = entry.size if entry.size > _LARGEST_WHOLE else None
        text = "".join(islice(pieces, 1 if size else None)) if look.text is None else look.text
        if not (text.strip() or isinstance(block, ToolCall | ToolResult | Image)):
            return []
        top, previous = self._typesetter.top(look), self._previous
        self._remember(block)
        if isinstance(block, ToolCall) and self.style.is_brief:
            return top[isinstance(previous, ToolCall) :]
        if is_open or not look.group:
            return [*top, *self._typesetter.unfolded(look, text)]
        return [*top, *self._typesetter.folded(look, text, size, f"  smith-cat {entry.ref}")]

    def _remember(self, block: Block) -> None:
        self._previous = block
        if isinstance(block, ToolCall):
            self._calls[block.id] = block
            if len(self._calls) > _CALLS_REMEMBERED:
                del self._calls[next(iter(self._calls))]

    def _numbered(self, rows: list[Row], number: int | None) -> Iterator[Spans]:
        """The rows, indented. The first that follows a blank one, or is a title, gets the entry's number."""
        starts_block = False
        for row in rows:
            if number and row.spans and (starts_block or row.at < 0):
                yield (
                    _INDENT,
                    *padded(row.spans, self._typesetter.width + 1),
                    (FAINT, f"#{number}".rjust(_NUMBER_WIDTH - 1)),
                )
                number = None
            else:
                yield _INDENT, *row.spans
            starts_block = not row.spans

    def _output(self, entry: Entry) -> Iterator[bytes]:
        """A command's output runs on as one text, however it was committed."""
        indent = _INDENT[1].encode()
        for self._previous, pieces in entry.stream():
            for data in filter(None, map(harmless_utf8, pieces)):
                yield (b"" if self._is_mid_line else indent) + data[:-1].replace(b"\n", b"\n" + indent) + data[-1:]
                self._is_mid_line = not data.endswith(b"\n")
        self._last_output = entry.ref

    def _painted(self, lines: Iterable[Spans]) -> bytes:
        start, self._is_mid_line = "\n" * self._is_mid_line, False
        return (start + "".join(painted(line, self.style.colour) for line in lines)).encode()
