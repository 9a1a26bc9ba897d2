"""Searching one session: skip segments by vocabulary, scan the rest whole, and decode nothing that can be spared."""

from __future__ import annotations

import struct
from bisect import bisect_right

from xxhash import xxh3_64_intdigest as checksum

from ..core import limits
from ..core.errors import DamageError
from ..core.model import KINDS
from ..storage import layout, records, searchtext
from ..storage.layout import CONTINUES, NOT_SCANNABLE, OPEN
from .lines import LONG_LINE, excerpt, matching_lines, search_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from ..storage.entry import StoredEntry
    from ..storage.reader import Reader
    from ..storage.segment import Segment, Table
    from .matcher import Matcher

    Hit = tuple[int, str, int, list[bytes]]  # an entry's number, kind and time, and matching lines of it

_TIME = struct.Struct(f"<{records.HEADER_SIZE + 8}xq")
_SPECIAL = bytes(bool(flags & NOT_SCANNABLE) for flags in range(256))


class Query:
    def __init__(
        self,
        matcher: Matcher,
        *,
        kinds: Iterable[str] = (),
        tool: str | None = None,
        since: int = limits.EARLIEST_MS,
        until: int = limits.LATEST_MS,
    ) -> None:
        self.matcher = matcher
        self.kinds = frozenset(kinds or KINDS)
        self.tool = tool
        self.since = since
        self.until = until

    @property
    def is_plain(self) -> bool:
        """Whether every matching line is a hit."""
        everything = (frozenset(KINDS), None, limits.EARLIEST_MS, limits.LATEST_MS)
        return (self.kinds, self.tool, self.since, self.until) == everything

    def rules_out(self, reader: Reader, segment: Segment) -> bool:
        # Without a vocabulary a line may run on into the next segment, where other times hold.
        if segment.vocabulary and (segment.latest < self.since or segment.earliest > self.until):
            return True
        vocabulary = reader.index.vocabulary(segment)
        return vocabulary is not None and not self.matcher.may_match(vocabulary)


def matching_entries(reader: Reader, query: Query, first: int = 1, last: int | None = None) -> Iterator[int]:
    """Yield the number of each entry from `first` to `last` that has a matching line."""
    previous = 0
    for hit in scan_session(reader, query, first, last):
        if hit[0] != previous:
            yield (previous := hit[0])


def scan_session(reader: Reader, query: Query, first: int = 1, last: int | None = None) -> Iterator[Hit]:
    """Hits in entries `first` to `last`, in order."""
    last = reader.count if last is None else min(last, reader.count)
    start = first
    while 1 < start <= last:  # the line may have begun in an earlier segment
        segment, table = reader.index.locate(start)
        if not table.flags[start - segment.first] & CONTINUES:
            break
        start -= 1
    for segment in reader.index.segments(start, last):
        yield from (hit for hit in scan_segment(reader, query, segment) if first <= hit[0] <= last)


def scan_segment(reader: Reader, query: Query, segment: Segment, checked: bool = False) -> Iterator[Hit]:
    """Hits in the lines that begin in a segment. `checked` says that its vocabulary has let it through."""
    if not checked and query.rules_out(reader, segment):
        return
    table = reader.index.table(segment)
    span = reader.log.read(segment.start, segment.end - segment.start)
    if segment.offset and checksum(span) == segment.checksum:
        hits = _scan_span(reader, query, segment, table, span)
    else:
        hits = _scan_entries(reader, query, segment, table, range(segment.count))
    kinds, since, until = query.kinds, query.since, query.until
    narrowed = 0
    for hit in hits:
        if hit[1] in kinds and since <= hit[2] <= until:
            if query.tool is None:
                yield hit
            elif hit[0] != narrowed:  # a large entry gives several hits
                from .tools import hits_of_tool

                narrowed = hit[0]
                yield from hits_of_tool(reader, query, hit)


def _scan_span(reader: Reader, query: Query, segment: Segment, table: Table, span: bytes) -> Iterator[Hit]:
    matcher = query.matcher
    unsure = not matcher.is_exact
    texts, ends, offsets, kinds = table.texts, table.ends, table.offsets, table.kinds
    special = table.flags.translate(_SPECIAL)
    next_special = special.find(1)
    lines: list[bytes] = []
    row = row_end = -1
    try:
        for start, end in matcher.candidates(span):
            if start >= row_end:
                if lines:
                    yield (
                        segment.first + row,
                        KINDS[kinds[row]],
                        _TIME.unpack_from(span, offsets[row])[0],
                        lines,
                    )
                    lines = []
                row = bisect_right(texts, start) - 1
                if row < 0 or start >= ends[row] or special[row]:
                    continue  # not text at all, or text that is searched apart
                row_end = ends[row]
                while 0 <= next_special < row:
                    yield from _scan_entries(reader, query, segment, table, (next_special,))
                    next_special = special.find(1, next_special + 1)
            line = span[start:end].rstrip(b"\r")
            if unsure or end - start > LONG_LINE:
                if not (match := matcher.find(line)):
                    continue
                line = excerpt(line, match[0])
            lines.append(line)
        if lines:
            yield segment.first + row, KINDS[kinds[row]], _TIME.unpack_from(span, offsets[row])[0], lines
    except (IndexError, struct.error):
        raise reader.log.damage(segment.table, segment.offset, "malformed offset table") from None
    if next_special >= 0:
        rest = [row for row in range(next_special, segment.count) if special[row]]
        yield from _scan_entries(reader, query, segment, table, rest)


def _scan_entries(reader: Reader, query: Query, segment: Segment, table: Table, rows: Iterable[int]) -> Iterator[Hit]:
    """Entry by entry, each checked by its own checksum."""
    matcher = query.matcher
    numbers = (segment.first + row for row in rows if not _is_searched_with_previous(reader, segment, table, row))
    for entry in reader.read(numbers):
        if entry.kind not in query.kinds:
            continue
        if entry.flags & (OPEN | layout.CHUNKED):
            for owner, lines in search_pieces(matcher, _joined_pieces(reader, entry)):
                yield *owner, lines
        elif matcher.may_hide_match(text := entry.body[entry.text_start :]) and (
            lines := matching_lines(matcher, searchtext.without_escapes(text))
        ):
            yield entry.number, entry.kind, entry.time_ms, lines


def _is_searched_with_previous(reader: Reader, segment: Segment, table: Table, row: int) -> bool:
    if not table.flags[row] & CONTINUES or segment.first + row == 1:
        return False
    try:
        reader.entry(segment.first + row - 1)
    except DamageError:
        return False  # the run was broken off there
    return True


def _joined_pieces(reader: Reader, entry: StoredEntry) -> Iterator[tuple[tuple[int, str, int], bytes]]:
    """The text of an entry and of those that go on with its last line."""
    while True:
        owner, is_open = (entry.number, entry.kind, entry.time_ms), bool(entry.flags & OPEN)
        try:
            for piece in entry.pieces(0, entry.size - is_open):
                yield owner, piece
        except DamageError as error:
            reader.on_damage(error)
            yield owner, b"\n"
        if not is_open:
            return
        try:
            following = reader.entry(entry.number + 1) if entry.number < reader.count else None
        except DamageError:
            following = None  # reported when its own turn comes
        if following is None or not following.flags & CONTINUES:
            yield owner, b"\n"
            return
        entry = following
