"""Narrowing hits to the calls and results of one tool."""

from __future__ import annotations

from ..core.model import ToolCall, ToolResult
from ..storage import layout
from .lines import search_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..storage.entry import StoredEntry
    from ..storage.reader import Reader
    from .scan import Hit, Query

# A result follows its call closely. This bounds the search for a call that was never recorded.
_ANCESTORS_SEARCHED = 2000


def _name_of_call(reader: Reader, entry: StoredEntry, id: str) -> str | None:
    numbers = (n for _, n in zip(range(_ANCESTORS_SEARCHED), reader.ancestors(entry.number), strict=False))
    for ancestor in reader.read(n for n in numbers if reader.link(n)[1] == "assistant"):
        for block, _ in ancestor.stream():
            if isinstance(block, ToolCall) and block.id == id:
                return block.name
    return None


def hits_of_tool(reader: Reader, query: Query, hit: Hit) -> Iterator[Hit]:
    """The entry's matches within that tool's blocks. Names are compared without case: agents differ in it."""
    entry = reader.entry(hit[0])
    for (descriptor, _), (block, _) in zip(entry.parts()[0], entry.stream(), strict=True):
        if descriptor[0] not in (layout.TOOL_CALL, layout.TOOL_RESULT):
            continue
        name = _name_of_call(reader, entry, block.id) if isinstance(block, ToolResult) else getattr(block, "name", "")
        if name is None or name.lower() != (query.tool or "").lower():
            continue
        for _, lines in search_pieces(query.matcher, _block_text(entry, *descriptor[3:5])):
            yield entry.number, entry.kind, entry.time_ms, lines


def _block_text(entry: StoredEntry, start: int, length: int) -> Iterator[tuple[None, bytes]]:
    piece = b"\n"
    for piece in entry.pieces(start, start + length):
        yield None, piece
    if piece and not piece.endswith(b"\n"):
        yield None, b"\n"
