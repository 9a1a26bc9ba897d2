"""A frame as styled lines. Colours are the terminal's own, so that they suit a light and a dark one alike."""

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.styles import Style
from prompt_toolkit.utils import get_cwidth

from ..render.text import KIND_COLOURS
from .frame import Frame
from .wrapping import fitting

_ANSI = {"32": "ansigreen", "33": "ansiyellow", "34": "ansiblue", "35": "ansimagenta", "36": "ansicyan"}
_HINTS = "/ search  F follow  ? help  q quit"

STYLE = Style.from_dict(
    {
        **{kind: _ANSI[code] for kind, code in KIND_COLOURS.items()},
        "banner": "reverse",
        "badge": "bold bg:ansired ansiwhite",
        "live": "bold bg:ansigreen ansiblack",
        "faint": "dim",
        "thinking": "dim italic",
        "call": "bold ansiyellow",
        "error": "bold ansired",
        "gap": "bold ansired",
        "fold": "ansicyan",
        "match": "reverse bold",
        "nbsp": "nounderline",
    }
)


def _clipped(text: str, width: int) -> str:
    return text if get_cwidth(text) <= width else text[: fitting(text, width - 1)] + "…" if width > 0 else ""


def banner(frame: Frame, width: int) -> StyleAndTextTuples:
    """The top line. On a narrow screen the session's name gives way first."""
    badge, writer, live = " READ-ONLY ", f" {frame.writer} ", " FOLLOWING " * frame.following
    room = width - len(badge + writer + live)
    session = _clipped(f" {frame.session.strip()}", room - 1)
    middle = writer + " " * (room - get_cwidth(session) - 1) + session + " " * (room > 0)
    return [("class:badge", badge), ("class:banner", middle), ("class:live", live)]


def body(frame: Frame) -> list[StyleAndTextTuples]:
    return [
        [(f"class:{row.kind}", "▌ " if row.position.entry == frame.cursor else "  "), *row.fragments]
        for row in frame.rows
    ]


def help_lines(meanings: dict[str, str], height: int) -> list[StyleAndTextTuples]:
    lines: list[StyleAndTextTuples] = [[("bold", f"  {keys:12}"), ("", meaning)] for keys, meaning in meanings.items()]
    return [[], *lines] if len(lines) < height else lines


def status(frame: Frame, message: str, width: int) -> StyleAndTextTuples:
    message = frame.question or (frame.busy and f"{frame.busy} is running; Esc cancels") or message or frame.notice
    if message:
        return [("bold", _clipped(message, width - 1))]
    room = width - len(frame.whereabouts) - 1
    return [("", frame.whereabouts), ("class:faint", _HINTS.rjust(room) if room > len(_HINTS) else "")]
