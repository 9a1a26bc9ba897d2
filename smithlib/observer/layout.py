"""Entries as rows, laid out a page at a time and kept in bounded caches."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from ..core.errors import DamageError
from ..core.model import Image, ToolCall, ToolResult
from ..render.abridging import is_injected
from ..render.appearance import HEADED, THINKING, TOOLS, Appearance, appearance_of
from ..render.styled import BOLD, RED
from ..render.typesetting import LONGEST_PROSE, SPACE, Typesetter
from ..search.matcher import Matcher
from ..storage import Reader, StoredEntry
from .branch import Branch
from .frame import GUTTER, HEADING, Position, Row
from .marking import matches_in_line
from .paging import WINDOW, PagedBlock, held, paged_blocks
from .split_lines import join_split_lines

INJECTED = "injected text"  # the group that is left out while it is folded
_LOOK_BACK = 40  # entries between a result and its call

Part = tuple[int, int]  # block and page


class ShownBlock(NamedTuple):
    text: PagedBlock
    look: Appearance


class Layout:
    """Gives the rows of any part of an entry. Call `forget` after changing an attribute."""

    def __init__(self, reader: Reader, columns: int) -> None:
        self.reader = reader
        self.branch = Branch(reader, 0)
        self.columns = columns
        self.matcher: Matcher | None = None
        self.folded = {TOOLS, THINKING, INJECTED}
        self.unfolded: dict[int, bool] = {}  # the entries for which `folded` is overruled
        self._entry = lru_cache(maxsize=2)(self._read)
        self._page_counts = lru_cache(maxsize=128)(self._count_pages)
        self.rows = lru_cache(maxsize=256)(self._lay_out)

    def forget(self) -> None:
        self._entry.cache_clear()
        self._page_counts.cache_clear()
        self.rows.cache_clear()

    def _read(self, number: int) -> tuple[StoredEntry, list[ShownBlock]]:
        entry = self.reader.entry(number)
        texts = paged_blocks(entry)
        if entry.kind == "output" and len(texts) == 1:
            texts = [join_split_lines(self.reader, self.branch, entry, texts[0])]
        return entry, [self._shown(entry, text, index == 0) for index, text in enumerate(texts)]

    def _shown(self, entry: StoredEntry, text: PagedBlock, is_first: bool) -> ShownBlock:
        block = text.block
        call, is_last_call = self._call_of(entry, block) if isinstance(block, ToolResult) else (None, False)
        look = appearance_of(entry, block, self.reader, call, is_last_call and is_first)
        if look.text:
            text = held(block, look.text)
        elif look.syntax == "markdown" and text.size <= LONGEST_PROSE:
            text.pages = 1  # Markdown cannot be drawn in parts
        elif look.syntax == "markdown":
            look = replace(look, syntax="plain")
        return ShownBlock(text, look)

    def _call_of(self, entry: StoredEntry, result: ToolResult) -> tuple[ToolCall | None, bool]:
        """The call that a result answers, and whether no other call or result stands between them."""
        is_last = True
        try:
            for number in islice(self.reader.ancestors(entry.parent), _LOOK_BACK):
                kind = self.reader.link(number)[1]
                is_last &= kind != "tool"
                if kind == "assistant" and (earlier := self.reader.entry(number)).size <= WINDOW:
                    for block in reversed(earlier.blocks):
                        if isinstance(block, ToolCall) and block.id == result.id:
                            return block, is_last
                        is_last = False
        except DamageError:
            pass  # shown as a gap in its own place
        return None, False

    def blocks(self, number: int) -> list[ShownBlock]:
        """An entry's blocks; a damaged entry has none."""
        try:
            return self._entry(number)[1]
        except DamageError:
            return []

    def has_rows(self, number: int) -> bool:
        return any(self.rows(number, *part) for part in self.parts(number))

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
        return [
            text.pages if unfolded or not self._is_folded(number, look) else 1 for text, look in self.blocks(number)
        ]

    def _is_folded(self, number: int, look: Appearance) -> bool:
        return look.group is not None and not self.unfolded.get(number, look.group not in self.folded)

    def is_folded(self, number: int) -> bool:
        return any(self._is_folded(number, look) for _, look in self.blocks(number))

    def _lay_out(self, number: int, block: int, page: int, unfolded: bool = False) -> tuple[Row, ...]:
        position = Position(number, block, page)
        try:
            entry, blocks = self._entry(number)
            if INJECTED in self.folded and is_injected(entry) and not (unfolded or number in self.unfolded):
                return ()
            if block == HEADING:
                return tuple(self._heading(entry))
            return tuple(self._page(position, entry.kind, blocks[block], unfolded))
        except DamageError as error:
            text = f"╳ gap: entry {number} is damaged at bytes {error.start}-{error.end - 1} "
            return (Row(position, "gap", ((f"{BOLD};{RED}", text.ljust(self.columns - GUTTER, "╌")),)),)

    def _heading(self, entry: StoredEntry) -> Iterator[Row]:
        before = self.reader.link(entry.parent)[1] if entry.parent else None
        # A command's output reads as one text, however it was committed.
        goes_on = entry.kind == "output" and entry.size and (before == "output" or "call" in entry.meta)
        if (entry.kind in HEADED and not goes_on) or (entry.number in self.unfolded and not entry.size):
            if before not in (None, entry.kind):
                yield Row(Position(entry.number, at=SPACE), entry.kind, ())
            rule = Typesetter(self.columns - GUTTER).heading(entry, f"#{entry.number}")
            yield Row(Position(entry.number), entry.kind, rule)

    def _page(self, position: Position, kind: str, shown: ShownBlock, unfolded: bool) -> Iterator[Row]:
        text, look = shown
        typesetter = Typesetter(self.columns - GUTTER, partial(matches_in_line, self.matcher) if self.matcher else None)
        if unfolded or not self._is_folded(position.entry, look):
            rows = [*typesetter.unfolded(look, _decoded(text.page(position.page)), is_start=position.page == 0)]
        else:
            rows = typesetter.folded(look, _decoded(text.start()), text.size if text.size > WINDOW else None)
        if position.page == 0 and (rows or isinstance(text.block, ToolCall | ToolResult | Image)):
            rows[:0] = typesetter.top(look)
        return (Row(position._replace(at=row.at), kind, row.spans, row.starts_match) for row in rows)


def _decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")
