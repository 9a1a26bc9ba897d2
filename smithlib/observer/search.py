"""The next row that matches a search: the index finds the entry, on any branch, and the layout the row in it."""

from collections.abc import Iterator

from ..core.errors import DamageError
from ..search.lines import matching_lines
from ..search.matcher import Matcher
from ..search.scan import Query, matching_entries
from ..storage import without_escapes
from .frame import HEADING, Position
from .layout import Layout


def compile_pattern(pattern: str) -> Matcher:
    """A matcher for which case counts only if the pattern has a capital, other than in an escape such as \\W."""
    capitals = (char.isupper() and before != "\\" for before, char in zip(" " + pattern, pattern, strict=False))
    return Matcher([pattern], ignore_case=not any(capitals))


def find(layout: Layout, matcher: Matcher, origin: Position, step: int) -> Position | None:
    """The nearest match after or before `origin`, in file order and around the ends."""
    for position in matches_in(layout, matcher, origin.entry, origin, step):
        if position > origin if step > 0 else position < origin:
            return position
    count = layout.reader.count
    later, earlier = (origin.entry + 1, count), (1, origin.entry - 1)
    for first, last in [*(later, earlier)[::step], (origin.entry, origin.entry)]:
        if number := _entry_with_match(layout, matcher, first, last, step):
            # No row matches where the match spans pages, or needs the text as it is stored.
            return next(matches_in(layout, matcher, number, None, step), Position(number))
    return None


def _entry_with_match(layout: Layout, matcher: Matcher, first: int, last: int, step: int) -> int | None:
    reader, query = layout.reader, Query(matcher)
    while first <= last:
        start = first if step > 0 else max(reader.segment_start(last), first)
        hits = matching_entries(reader, query, start, last)
        if number := next(hits, None) if step > 0 else max(hits, default=None):
            return number
        last = start - 1
    return None


def matches_in(layout: Layout, matcher: Matcher, number: int, origin: Position | None, step: int) -> Iterator[Position]:
    for block, page in layout.parts(number, origin[1:3] if origin else None, step, unfolded=True):
        if block != HEADING and (page == 0 or _may_match(layout, matcher, Position(number, block, page))):
            yield from (row.position for row in layout.rows(number, block, page, True)[::step] if row.starts_match)


def _may_match(layout: Layout, matcher: Matcher, position: Position) -> bool:
    """Whether the page has a match, which is far cheaper to learn than its rows are."""
    try:
        text = layout.blocks(position.entry)[position.block].text.page(position.page)
    except DamageError:
        return False
    return bool(matching_lines(matcher, without_escapes(text) + b"\n"))
