"""The output formats, for smith-cat and the observer's export. A new one is a module here and a line in FORMATS."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..core.model import Entry
    from .cutting import Cutter


class Renderer:
    """Turns entries into the bytes of one format."""

    def __init__(self, colour: bool = False) -> None:
        self.colour = colour

    def render(self, entry: Entry, cutter: Cutter | None = None) -> Iterable[bytes]:
        raise NotImplementedError


class Format:
    """Names its renderer as "module:class", which is loaded only when it is used."""

    def __init__(self, renderer: str, *suffixes: str, is_paged: bool = False) -> None:
        self._module, self._class = renderer.split(":")
        self.suffixes = suffixes
        self.is_paged = is_paged

    def renderer(self, colour: bool = False) -> Renderer:
        module = __import__(f"{__package__}.{self._module}", fromlist=[self._class])
        renderer: type[Renderer] = getattr(module, self._class)
        return renderer(colour)


FORMATS = {
    "text": Format("text:TextRenderer", is_paged=True),
    "json": Format("jsonline:JsonRenderer", ".json", ".jsonl"),
    "markdown": Format("markdown:MarkdownRenderer", ".md", ".markdown", is_paged=True),
    "raw": Format("text:RawRenderer"),
}


def format_for_file(name: str) -> Format:
    """The format that a file's name asks for, or else text."""
    return next((each for each in FORMATS.values() if name.lower().endswith(each.suffixes)), FORMATS["text"])
