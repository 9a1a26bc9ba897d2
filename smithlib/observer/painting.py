"""A frame as prompt_toolkit's lines."""

from collections.abc import Callable, Iterable
from functools import cache

from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.layout.controls import UIContent, UIControl
from prompt_toolkit.mouse_events import MouseEvent

from ..render.columns import fitted, width_of
from ..render.styled import BOLD, FAINT, PLAIN, Spans, clipped
from ..render.text import KIND_COLOURS
from .frame import Frame

REVERSE = "7"
_BADGE, _LIVE = "1;41;97", "1;42;30"
_HINTS = "p prompts  c changes  / search  ? help  q quit"


@cache
def _toolkit_style(style: str) -> str:
    return to_formatted_text(ANSI(f"\x1b[{style}mx"))[0][0] if style else ""


class Lines(UIControl):
    """Shows the lines that `draw` gives for a width and a height."""

    def __init__(
        self, draw: Callable[[int, int], Iterable[Spans]], on_mouse: Callable[[MouseEvent], None] | None = None
    ) -> None:
        self._draw = draw
        self._on_mouse = on_mouse

    def is_focusable(self) -> bool:
        return True

    def create_content(self, width: int, height: int) -> UIContent:
        # prompt_toolkit would underline a space that does not break.
        lines: list[StyleAndTextTuples] = [
            [(_toolkit_style(style), text.replace("\xa0", " ")) for style, text in spans]
            for spans in self._draw(width, height)
        ]
        return UIContent(lines.__getitem__, len(lines), show_cursor=False)

    def mouse_handler(self, mouse_event: MouseEvent) -> None:
        if self._on_mouse:
            self._on_mouse(mouse_event)


def banner(frame: Frame, width: int) -> Spans:
    """The top line. On a narrow screen the session's name gives way first."""
    badge, writer, live = " READ-ONLY ", f" {frame.writer} ", " FOLLOWING " * frame.following
    room = width - len(badge + writer + live)
    session = fitted(f" {frame.session.strip()}", room - 1) if room > 1 else ""
    middle = writer + " " * (room - width_of(session) - 1) + session + " " * (room > 0)
    return (_BADGE, badge), (REVERSE, middle), (_LIVE, live)


def body(frame: Frame) -> Iterable[Spans]:
    for row in frame.rows:
        has_bar = row.position.entry == frame.cursor and bool(row.spans)
        yield (KIND_COLOURS.get(row.kind, PLAIN), "▌ " if has_bar else "  "), *row.spans


def help_lines(meanings: dict[str, str], height: int) -> list[Spans]:
    lines: list[Spans] = [((BOLD, f"  {keys:12}"), (PLAIN, meaning)) for keys, meaning in meanings.items()]
    return [(), *lines] if len(lines) < height else lines


def status(frame: Frame, message: str, width: int) -> Spans:
    message = frame.question or (frame.busy and f"{frame.busy} is running; Esc cancels") or message or frame.notice
    return clipped(((BOLD, message),), width - 1) if message else with_hints(frame.whereabouts, _HINTS, width)


def with_hints(text: str, hints: str, width: int) -> Spans:
    """A bottom line, with the hints at its right if they fit."""
    room = width - width_of(text) - 1
    return (PLAIN, text), (FAINT, hints.rjust(room) if room > len(hints) else "")
