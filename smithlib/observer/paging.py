"""An entry's blocks as pages of text, any one of which can be had without reading the others."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from ..core.model import Block, ToolCall
from ..storage import StoredEntry

WINDOW = 1 << 20  # bytes of an entry's text that are read at once
PAGE = 8192
_REACH = PAGE // 2  # how far a page's edge moves to meet a line end


class PagedBlock:
    """One block's text, a page at a time. `read` gives its bytes between two offsets."""

    def __init__(self, block: Block, size: int, read: Callable[[int, int], bytes]) -> None:
        self.block = block
        self.size = size
        self.pages = max((size - _REACH - 1) // PAGE + 1, 1)
        self._read = read

    def page(self, index: int) -> bytes:
        start, is_last = index * PAGE, index == self.pages - 1
        data = self._read(start, self.size if is_last else start + PAGE + _REACH)
        return data[_edge(data, 0) if index else 0 : len(data) if is_last else _edge(data, PAGE)]

    def start(self) -> bytes:
        """All of the text, or its first page if it is too long to read at once."""
        return self._read(0, self.size) if self.size <= WINDOW else self.page(0)

    def reshaped(self, prefix: bytes, size: int) -> PagedBlock:
        """The prefix, then this text's first `size` bytes."""

        def read(start: int, stop: int) -> bytes:
            return prefix[start:stop] + self._read(max(start - len(prefix), 0), max(stop - len(prefix), 0))

        return PagedBlock(self.block, len(prefix) + size, read)


def _edge(data: bytes, at: int) -> int:
    """The start of the next line if that is near, else of a word or at least a character."""
    for separator in b"\n ":
        if (found := data.find(separator, at, at + _REACH)) >= 0:
            return found + 1
    return next((start for start in range(at, at + 4) if data[start] & 0xC0 != 0x80), at)


def paged_blocks(entry: StoredEntry) -> list[PagedBlock]:
    @lru_cache(maxsize=2)
    def window(start: int) -> bytes:
        return b"".join(entry.pieces(start, min(start + WINDOW, entry.size)))

    def stored(block: Block, base: int, size: int) -> PagedBlock:
        def read(start: int, stop: int) -> bytes:
            start, stop = base + start, base + stop
            windows = range(start - start % WINDOW, stop, WINDOW)
            return b"".join(window(at)[max(start - at, 0) : stop - at] for at in windows)

        return PagedBlock(block, size, read)

    places = entry.block_ranges()
    bare = [stored(block, *place) for block, place in zip(entry.bare_blocks(), places, strict=True)]
    if sum(each.size for each in bare if isinstance(each.block, ToolCall)) > WINDOW:
        return bare  # arguments are decoded whole or not at all, so such calls show their strings as they are stored
    return [
        held(block, "") if isinstance(block, ToolCall) else stored(block, *place)
        for (block, _), place in zip(entry.stream(), places, strict=True)
    ]


def held(block: Block, text: str) -> PagedBlock:
    """A block with a text that is not read from the file."""
    data = text.encode("utf-8", "surrogatepass")
    return PagedBlock(block, len(data), lambda start, stop: data[start:stop])
