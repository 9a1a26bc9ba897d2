"""Picking out the text of certain tools' calls and results from an entry."""

from __future__ import annotations

from ..core.model import ToolCall, ToolResult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterator

    from ..storage import Reader, StoredEntry

# A result follows its call closely. This bounds the search for a call that was never recorded.
_ANCESTORS_SEARCHED = 2000


def texts_of_tools(reader: Reader, entry: StoredEntry, tools: Container[str]) -> Iterator[Iterator[bytes]]:
    """Yield the text of each such block, in pieces of which the last ends in LF. `tools` are in lower case."""
    for (start, length), (block, _) in zip(entry.block_ranges(), entry.stream(), strict=True):
        call = _call_of(reader, entry, block) if isinstance(block, ToolResult) else block
        if isinstance(call, ToolCall) and call.name.lower() in tools:
            yield _whole_lines(entry.pieces(start, start + length))


def _call_of(reader: Reader, entry: StoredEntry, result: ToolResult) -> ToolCall | None:
    numbers = (n for _, n in zip(range(_ANCESTORS_SEARCHED), reader.ancestors(entry.number), strict=False))
    for ancestor in reader.read(n for n in numbers if reader.link(n)[1] == "assistant"):
        for block, _ in ancestor.stream():
            if isinstance(block, ToolCall) and block.id == result.id:
                return block
    return None


def _whole_lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    piece = b""
    for piece in pieces:
        yield piece
    if piece and not piece.endswith(b"\n"):
        yield b"\n"
