"""Entries as rows, laid out a page at a time and kept in bounded caches."""

from collections.abc import Iterator
from functools import lru_cache

from ..core.errors import DamageError
from ..core.model import Block, Text, Thinking, ToolCall, ToolResult
from ..render.safe import harmless, one_line
from ..render.text import block_heading, local_time
from ..search.matcher import Matcher
from ..storage import Reader, StoredEntry
from .branch import Branch
from .frame import GUTTER, HEADING, Position, Row
from .paging import PagedBlock, paged_blocks
from .split_lines import join_split_lines
from .wrapping import wrapped

TOOLS, THINKING = "tool output", "thinking"
_FOLDED_ROWS = {TOOLS: 4, THINKING: 1}
_INDENT = "  "

Part = tuple[int, int]  # block and page


class Layout:
    """Gives the rows of any part of an entry. Call `forget` after changing an attribute."""

    def __init__(self, reader: Reader, columns: int) -> None:
        self.reader = reader
        self.branch = Branch(reader, 0)
        self.columns = columns
        self.matcher: Matcher | None = None
        self.folded = {TOOLS, THINKING}
        self.unfolded: dict[int, bool] = {}  # the entries for which `folded` is overruled
        self._entry = lru_cache(maxsize=2)(self._read)
        self._page_counts = lru_cache(maxsize=128)(self._count_pages)
        self.rows = lru_cache(maxsize=256)(self._lay_out)

    def forget(self) -> None:
        self._entry.cache_clear()
        self._page_counts.cache_clear()
        self.rows.cache_clear()

    def _read(self, number: int) -> tuple[StoredEntry, list[PagedBlock]]:
        entry = self.reader.entry(number)
        blocks = paged_blocks(entry)
        if entry.kind == "output" and len(blocks) == 1:
            return entry, [join_split_lines(self.reader, self.branch, entry, blocks[0])]
        return entry, blocks

    def blocks(self, number: int) -> list[PagedBlock]:
        """An entry's blocks; a damaged entry has none."""
        try:
            return self._entry(number)[1]
        except DamageError:
            return []

    def parts(self, number: int, start: Part | None = None, step: int = 1, *, unfolded: bool = False) -> Iterator[Part]:
        """An entry's heading and pages, from `start` or from the end that `step` begins at."""
        counts = self._page_counts(number, unfolded)
        for block in range(HEADING, len(counts))[::step]:
            pages = range(1 if block == HEADING else counts[block])[::step]
            if start and block == start[0]:
                pages = pages[pages.index(min(start[1], len(pages) - 1)) :]
            if not start or (block - start[0]) * step >= 0:
                yield from ((block, page) for page in pages)

    def _count_pages(self, number: int, unfolded: bool) -> list[int]:
        return [each.pages if unfolded or not self._fold(number, each.block) else 1 for each in self.blocks(number)]

    def _fold(self, number: int, block: Block) -> int:
        """How many rows the block is folded to; 0 if it is open."""
        is_bulk = isinstance(block, ToolCall | ToolResult) or self._entry(number)[0].kind in ("system", "tool", "event")
        group = THINKING if isinstance(block, Thinking) else TOOLS if is_bulk else None
        is_open = self.unfolded.get(number, group not in self.folded)
        return 0 if group is None or is_open else _FOLDED_ROWS[group]

    def is_folded(self, number: int) -> bool:
        return any(self._fold(number, paged.block) for paged in self.blocks(number))

    def _lay_out(self, number: int, block: int, page: int, unfolded: bool = False) -> tuple[Row, ...]:
        try:
            entry, blocks = self._entry(number)
            if block == HEADING:
                return self._heading(entry)
            limit = 0 if unfolded else self._fold(number, blocks[block].block)
            return tuple(self._page(Position(number, block, page), entry.kind, blocks[block], limit))
        except DamageError as error:
            text = f"╳ gap: entry {number} is damaged at bytes {error.start}-{error.end - 1} "
            return (
                Row(Position(number, block, page), "gap", (("class:gap", text.ljust(self.columns - GUTTER, "╌")),)),
            )

    def _heading(self, entry: StoredEntry) -> tuple[Row, ...]:
        if entry.kind == "output" and entry.size and entry.parent and self.reader.link(entry.parent)[1] == "output":
            return ()  # a command's output reads as one text, however it was committed
        stamp = f" {local_time(entry.time_ms)}  #{entry.number}"
        rule = " " + "─" * (self.columns - GUTTER - len(entry.kind) - len(stamp) - 2)
        fragments = (f"class:{entry.kind} bold", entry.kind), ("class:faint", rule), ("class:faint", stamp)
        return (Row(Position(entry.number), entry.kind, fragments),)

    def _page(self, position: Position, kind: str, paged: PagedBlock, limit: int) -> Iterator[Row]:
        block, width = paged.block, self.columns - GUTTER
        if position.page == 0:
            style = "error" if getattr(block, "error", False) else "call" if isinstance(block, ToolCall) else "faint"
            heading = one_line(block_heading(block))
            for _, fragments, match in [*wrapped(heading, max(width, 2), f"class:{style}", self.matcher)][:1]:
                yield Row(position, kind, fragments, match)
        indent = "" if isinstance(block, Text) else _INDENT
        text = harmless(paged.page(position.page).decode("utf-8", "surrogateescape"))
        style = "class:thinking" if isinstance(block, Thinking) else ""
        rows = [
            Row(position._replace(at=at), kind, (("", indent), *fragments), match)
            for at, fragments, match in wrapped(text, max(width - len(indent), 2), style, self.matcher)
        ]
        if limit and (len(rows) > limit + 1 or paged.pages > 1):
            hidden = f"{len(rows) - limit} more lines" if paged.pages == 1 else f"{paged.size:,} bytes in all"
            cut = rows[limit].position if len(rows) > limit else position._replace(at=len(text))
            rows[limit:] = [Row(cut, kind, (("class:fold", f"{indent}▸ {hidden}"),))]
        yield from rows
