"""Entries for reading. Recorded text is indented, so none of it can pass for a heading."""

from __future__ import annotations

import time

from ..changes.calls import ordered_arguments
from ..core.model import Image, Text, Thinking, ToolCall, ToolResult
from .cutting import cut_notice
from .formats import Renderer
from .safe import harmless_utf8, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from ..core.model import Block, Entry
    from .cutting import Cutter

KIND_COLOURS = {"user": "32", "assistant": "34", "tool": "33", "output": "36", "compaction": "35"}


def paint(text: str, code: str, colour: bool) -> str:
    return f"\x1b[{code}m{text}\x1b[m" if colour else text


def local_time(ms: int, format: str = "%Y-%m-%d %H:%M:%S") -> str:
    return time.strftime(format, time.localtime(ms // 1000))


def argument_lines(value: Any, indent: str = "") -> Iterator[str]:
    """A tool's arguments as an outline, with strings as they are, not as JSON spells them."""
    if not (value and isinstance(value, dict | list)):
        yield indent + _scalar(value).replace("\n", "\n" + indent)
        return
    items = (
        [(f"{one_line(str(key))}:", item) for key, item in ordered_arguments(value)]
        if isinstance(value, dict)
        else [("-", item) for item in value]
    )
    for label, item in items:
        if (item and isinstance(item, dict | list)) or (isinstance(item, str) and "\n" in item):
            yield indent + label
            yield from argument_lines(item, indent + "  ")
        else:
            yield f"{indent}{label} {_scalar(item)}"


def _scalar(value: Any) -> str:
    if isinstance(value, str):
        return value.removesuffix("\n")
    return "null" if value is None else str(value).lower()


def block_heading(block: Block) -> str:
    """What stands above a block; nothing for plain text."""
    if isinstance(block, ToolCall):
        return f"→ {one_line(block.name)}"
    if isinstance(block, ToolResult):
        return "← error" if block.error else "← result"
    if isinstance(block, Image):
        return f"[image: {one_line(block.media_type)}, {len(block.data):,} bytes]"
    return "thinking" if isinstance(block, Thinking) else ""


def block_text(block: Block, pieces: Iterable[str], cutter: Cutter | None = None) -> Iterable[str]:
    """A block's content, not yet harmless."""
    if isinstance(block, ToolCall) and block.arguments != {}:
        pieces = ("\n".join(argument_lines(block.arguments)),)
    return cutter.pieces(pieces) if cutter else pieces


def render_text(entry: Entry, cutter: Cutter | None = None, colour: bool = False) -> Iterator[bytes]:
    kind = paint(entry.kind, "1;" + KIND_COLOURS.get(entry.kind, "39"), colour)
    text = f"{paint(str(entry.ref), '35', colour)}  {kind}  {paint(local_time(entry.time_ms), '2', colour)}\n"
    for block, pieces in entry.stream():
        margin = b"\n  "
        if not isinstance(block, Text):
            text += f"  {paint(block_heading(block), '31' if getattr(block, 'error', False) else '2', colour)}\n"
            margin = b"\n    "
        owed = margin[1:]  # what must precede the next character
        for piece in block_text(block, pieces, cutter):
            if data := harmless_utf8(piece):
                ends_line = data[-1] == 10
                yield text.encode() + owed
                yield (data[:-1] if ends_line else data).replace(b"\n", margin)
                text, owed = "", margin if ends_line else b""
        if owed != margin[1:]:
            text = "\n"
    if cutter and cutter.has_cut:
        text += f"  {paint(cut_notice(entry), '2', colour)}\n"
    yield (text + "\n").encode()


class TextRenderer(Renderer):
    def render(self, entry: Entry, cutter: Cutter | None = None) -> Iterator[bytes]:
        return render_text(entry, cutter, self.colour)


class RawRenderer(Renderer):
    """Prints output as it was recorded, and of other entries their text and results, each ending its line."""

    def render(self, entry: Entry, cutter: Cutter | None = None) -> Iterator[bytes]:
        for block, pieces in entry.stream():
            if isinstance(block, Text | ToolResult):
                last = "\n"
                for piece in block_text(block, pieces, cutter):
                    last = piece[-1:] or last
                    try:
                        yield piece.encode("utf-8", "surrogateescape")
                    except UnicodeEncodeError:
                        yield piece.encode("utf-8", "surrogatepass")
                if last != "\n" and entry.kind != "output":
                    yield b"\n"
        if cutter and cutter.has_cut:
            yield f"{cut_notice(entry)}\n".encode()
