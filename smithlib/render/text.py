"""Entries as plain text. Recorded text is indented, so none of it can pass for a heading."""

from __future__ import annotations

import time

from ..core.model import Image, Text, Thinking, ToolCall, ToolResult
from .cutting import Excerpt, cut_notice, is_cut
from .formats import Renderer
from .safe import harmless_utf8, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from ..core.model import Block, Entry

KIND_COLOURS = {"user": "32", "assistant": "34", "tool": "33", "output": "36", "compaction": "35"}


def paint(text: str, code: str, colour: bool) -> str:
    return f"\x1b[{code}m{text}\x1b[m" if colour else text


def local_time(ms: int, format: str = "%Y-%m-%d %H:%M:%S") -> str:
    return time.strftime(format, time.localtime(ms // 1000))


def block_heading(block: Block) -> str:
    """What stands above a block; nothing for plain text."""
    if isinstance(block, ToolCall):
        return f"→ {one_line(block.name)}"
    if isinstance(block, ToolResult):
        return "← error" if block.error else "← result"
    if isinstance(block, Image):
        noun = "image" if block.media_type.startswith("image/") else "document"
        return f"[{noun}: {one_line(block.media_type)}, {len(block.data):,} bytes]"
    return "thinking" if isinstance(block, Thinking) else ""


def block_text(block: Block, pieces: Iterable[str]) -> Iterable[str]:
    """A block's content, not yet harmless."""
    if isinstance(block, ToolCall) and block.arguments != {}:
        from .calls import argument_lines

        return ("\n".join(argument_lines(block.arguments)),)
    return pieces


def render_text(entry: Entry, colour: bool = False) -> Iterator[bytes]:
    kind = paint(entry.kind, "1;" + KIND_COLOURS.get(entry.kind, "39"), colour)
    ref = paint(f"{entry.session}:{entry.number}", "35", colour)
    text = f"{ref}  {kind}  {paint(local_time(entry.time_ms), '2', colour)}\n"
    for block, pieces in entry.stream():
        margin = b"\n  "
        if not isinstance(block, Text):
            text += f"  {paint(block_heading(block), '31' if getattr(block, 'error', False) else '2', colour)}\n"
            margin = b"\n    "
        owed = margin[1:]  # what must precede the next character
        for piece in block_text(block, pieces):
            if data := harmless_utf8(piece):
                ends_line = data[-1] == 10
                yield text.encode() + owed
                yield (data[:-1] if ends_line else data).replace(b"\n", margin)
                text, owed = "", margin if ends_line else b""
        if owed != margin[1:]:
            text = "\n"
    if is_cut(entry):
        text += f"  {paint(cut_notice(entry), '2', colour)}\n"
    yield (text + "\n").encode()


class TextRenderer(Renderer):
    def render(self, entry: Entry, is_named: bool = False) -> Iterator[bytes]:
        return self._briefly(entry) if self.style.is_brief else render_text(entry, colour=self.style.colour)

    def _briefly(self, entry: Entry) -> Iterator[bytes]:
        """The text as usual, and then each call on a line of its own that starts with the ref."""
        parts, colour = [*entry.stream()], self.style.colour
        if said := [(block, pieces) for block, pieces in parts if not isinstance(block, ToolCall)]:
            yield from render_text(Excerpt(entry, said, is_cut(entry)), colour=colour)
        for call in (block for block, _ in parts if isinstance(block, ToolCall)):
            line = f"{paint(str(entry.ref), '35', colour)}  {block_heading(call)}  {call.arguments['summary']}"
            yield f"{line.rstrip()}\n".encode()


class RawRenderer(Renderer):
    """Prints output as it was recorded, and of other entries their text and results, each ending its line."""

    def render(self, entry: Entry, is_named: bool = False) -> Iterator[bytes]:
        for block, pieces in entry.stream():
            if isinstance(block, Text | ToolResult):
                last = "\n"
                for piece in pieces:
                    last = piece[-1:] or last
                    try:
                        yield piece.encode("utf-8", "surrogateescape")
                    except UnicodeEncodeError:
                        yield piece.encode("utf-8", "surrogatepass")
                if last != "\n" and entry.kind != "output":
                    yield b"\n"
        if is_cut(entry):
            yield f"{cut_notice(entry)}\n".encode()
