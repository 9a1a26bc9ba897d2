"""An entry's blocks as pages of text, any one of which can be had without reading the others."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache

from ..core.model import Block, Image, Text, Thinking, ToolCall, ToolResult
from ..render.text import block_text
from ..storage import layout
from ..storage.entry import StoredEntry
from ..storage.layout import CHUNK_SIZE

PAGE = 8192
_REACH = PAGE // 2  # how far a page's edge moves to meet a line end


class Passage:
    """One block. `read` gives the bytes of its text between two offsets."""

    def __init__(self, block: Block, size: int, read: Callable[[int, int], bytes]) -> None:
        self.block = block
        self.size = size
        self.pages = max((size - _REACH - 1) // PAGE + 1, 1)
        self._read = read

    def page(self, index: int) -> bytes:
        start, is_last = index * PAGE, index == self.pages - 1
        data = self._read(start, self.size if is_last else start + PAGE + _REACH)
        return data[_edge(data, 0) if index else 0 : len(data) if is_last else _edge(data, PAGE)]

    def reshaped(self, prefix: bytes, size: int) -> Passage:
        """The prefix, then this text's first `size` bytes."""

        def read(start: int, stop: int) -> bytes:
            return prefix[start:stop] + self._read(max(start - len(prefix), 0), max(stop - len(prefix), 0))

        return Passage(self.block, len(prefix) + size, read)


def _edge(data: bytes, at: int) -> int:
    """The start of the next line if that is near, else of a word or at least a character."""
    for separator in b"\n ":
        if (found := data.find(separator, at, at + _REACH)) >= 0:
            return found + 1
    return next((start for start in range(at, at + 4) if data[start] & 0xC0 != 0x80), at)


def passages(entry: StoredEntry) -> list[Passage]:
    @lru_cache(maxsize=2)
    def chunk(index: int) -> bytes:
        return b"".join(entry.pieces(index * CHUNK_SIZE, min((index + 1) * CHUNK_SIZE, entry.size)))

    def stored(block: Block, base: int, size: int) -> Passage:
        def read(start: int, stop: int) -> bytes:
            start, stop = base + start, base + stop
            bases = range(start - start % CHUNK_SIZE, stop, CHUNK_SIZE)
            return b"".join(chunk(at // CHUNK_SIZE)[max(start - at, 0) : stop - at] for at in bases)

        return Passage(block, size, read)

    parts = [part for part, _ in entry.parts()[0]]
    if sum(part[4] for part in parts if part[0] == layout.TOOL_CALL) > CHUNK_SIZE:
        # Arguments are decoded whole or not at all, so such calls show their strings as they are stored.
        return [stored(block, *part[3:5]) for block, part in zip(_bare_blocks(entry), parts, strict=True)]
    return [
        _outlined(block) if isinstance(block, ToolCall) else stored(block, *part[3:5])
        for (block, _), part in zip(entry.stream(), parts, strict=True)
    ]


def _outlined(call: ToolCall) -> Passage:
    text = "".join(block_text(call, ())).encode("utf-8", "surrogatepass")
    return Passage(call, len(text), lambda start, stop: text[start:stop])


def _bare_blocks(entry: StoredEntry) -> Iterator[Block]:
    """What each block is, from its descriptor alone."""
    names = iter(entry.tool_names)
    for (type, error, *_), _ in entry.parts()[0]:
        if type == layout.TOOL_CALL:
            yield ToolCall("", next(names), {})
        elif type == layout.TOOL_RESULT:
            yield ToolResult("", "", error)
        else:
            yield Thinking("") if type == layout.THINKING else Image("?", b"") if type == layout.IMAGE else Text("")
