"""Markdown as styled lines for a terminal, drawn by rich. Only what has a reply to show loads this module."""

from functools import cache
from typing import ClassVar

from markdown_it.token import Token
from rich import box, markdown
from rich.color import ColorSystem
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from .commonmark import count_letters, parse
from .safe import harmless
from .styled import PLAIN, Span, Spans, text_of

_STYLES = {
    **dict.fromkeys(("h1", "h2"), "bold underline"),
    **dict.fromkeys(("h3", "h4", "h5", "h6", "table.header"), "bold"),
    **dict.fromkeys(("list", "item.bullet", "item.number", "code_block"), "none"),
    "code": "cyan",
    "block_quote": "italic",
    "link": "underline",
    "link_url": "dim",
    "table.border": "dim",
}
_CONSOLE = Console(theme=Theme({f"markdown.{name}": style for name, style in _STYLES.items()}), legacy_windows=False)


class _Heading(markdown.Heading):
    LEVEL_ALIGN: ClassVar = {}  # all on the left


class _Code(markdown.CodeBlock):
    """Code without a frame or a background, in the terminal's own colours."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        text = (
            Text(code)
            if self.lexer_name == "text"
            else Syntax(code, self.lexer_name, theme="ansi_dark").highlight(code)
        )
        text.rstrip()
        yield from (Text("  ") + line for line in text.wrap(console, options.max_width - 2, tab_size=4, no_wrap=False))


class _Item(markdown.ListItem):
    """An item whose number is followed by its full stop."""

    def render_number(self, console: Console, options: ConsoleOptions, number: int, last_number: int) -> RenderResult:
        label = f"{number}. ".rjust(len(str(last_number)) + 2)
        for line in console.render_lines(self.elements, options.update(width=options.max_width - len(label))):
            yield from (Segment(label), *line, Segment.line())
            label = " " * len(label)


class _Table(markdown.TableElement):
    """A table that wraps a long word, of which rich would leave the end out."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            table.box, table.show_edge, table.border_style = box.SIMPLE_HEAD, False, "dim"
            for column in table.columns:
                column.overflow = "fold"
            yield table


class _Markdown(markdown.Markdown):
    elements: ClassVar = {
        **markdown.Markdown.elements,
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "list_item_open": _Item,
        "table_open": _Table,
    }

    def __init__(self, tokens: list[Token]) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = tokens
        for token in (child for block in self.parsed for child in block.children or ()):
            if token.type == "softbreak":  # in a chat, a line ends where its writer ended it
                token.type = "hardbreak"


@cache
def _sgr(style: Style | None) -> str:
    return style.render("x", color_system=ColorSystem.STANDARD).partition("m")[0][2:] if style else PLAIN


def prose_lines(text: str, width: int) -> list[Spans] | None:
    """Harmless Markdown as lines of at most `width` columns, or None if it cannot be drawn whole in that width."""
    if (tokens := parse(text)) is None:
        return None
    lines: list[Spans] = []
    for segments in _CONSOLE.render_lines(_Markdown(tokens), _CONSOLE.options.update(width=width), pad=False):
        line = _trimmed([(_sgr(segment.style), harmless(segment.text)) for segment in segments])
        if line or (lines and lines[-1]):
            lines.append(line)
    written = (leaf.content for token in tokens for leaf in token.children or [token])
    if count_letters(map(text_of, lines)) < count_letters(written):
        return None
    return lines[:-1] if lines and not lines[-1] else lines


def _trimmed(spans: list[Span]) -> Spans:
    """A line without the spaces with which rich fills it."""
    while spans and not spans[-1][1].strip(" "):
        spans.pop()
    return (*spans[:-1], (spans[-1][0], spans[-1][1].rstrip(" "))) if spans else ()
