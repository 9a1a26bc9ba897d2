"""The output formats, for smith-cat and the observer's export. A new one is a module here and a line in FORMATS."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..core.model import Entry, Ref
    from ..storage import Reader


class Style:
    """What is asked of a renderer beyond its format. `is_full` folds nothing, and `columns` is a terminal's width."""

    def __init__(self, colour: bool = False, columns: int = 80, is_brief: bool = False, is_full: bool = False) -> None:
        self.colour = colour
        self.columns = columns
        self.is_brief = is_brief
        self.is_full = is_full


class Renderer:
    """Turns entries into the bytes of one format. Only `render` has to be written."""

    is_for_people = False  # if so, it is given no injected text, and each result right after its call

    def __init__(self, style: Style | None = None) -> None:
        self.style = style or Style()
        self.session: Reader | None = None  # the one whose entries are being rendered

    def opening(self, first: Reader) -> bytes:
        """What starts the output."""
        return b""

    def header(self, session: Reader) -> bytes:
        """What stands above the entries of each session."""
        return b""

    def render(self, entry: Entry, is_named: bool = False) -> Iterable[bytes]:
        """One entry. It is named if a ref asked for it alone."""
        raise NotImplementedError

    def gap(self, left_out: Ref, more_sessions: int = 0) -> bytes:
        """What stands for the entries that a budget has no room for, and for any sessions after them."""
        return self.notice(f"left out: {left_out}" + f" and {more_sessions} more sessions" * bool(more_sessions))

    def notice(self, text: str) -> bytes:
        return f"[{text}]\n\n".encode()

    def closing(self) -> bytes:
        return b""


class OutputFormat:
    """Names its renderer as "module:class", which is loaded only when it is used."""

    def __init__(self, renderer: str, *suffixes: str, is_paged: bool = False) -> None:
        self._module, self._class = renderer.split(":")
        self.suffixes = suffixes
        self.is_paged = is_paged

    def renderer(self, style: Style | None = None) -> Renderer:
        module = __import__(f"{__package__}.{self._module}", fromlist=[self._class])
        renderer: type[Renderer] = getattr(module, self._class)
        return renderer(style)


FORMATS = {
    "pretty": OutputFormat("pretty:PrettyRenderer", is_paged=True),
    "text": OutputFormat("text:TextRenderer", is_paged=True),
    "json": OutputFormat("jsonline:JsonRenderer", ".json", ".jsonl"),
    "markdown": OutputFormat("markdown:MarkdownRenderer", ".md", ".markdown", is_paged=True),
    "html": OutputFormat("page:HtmlRenderer", ".html", ".htm"),
    "raw": OutputFormat("text:RawRenderer"),
}


def format_for_file(name: str) -> str:
    """The format that a file's name asks for, or else text."""
    return next((key for key, each in FORMATS.items() if name.lower().endswith(each.suffixes)), "text")
