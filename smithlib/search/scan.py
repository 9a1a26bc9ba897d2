"""Searching one session: skip segments by vocabulary, scan the rest whole, and decode nothing that can be spared."""

from __future__ import annotations

from ..core import limits
from ..core.errors import DamageError, InputError
from ..core.model import KINDS
from ..storage import Hit, segment_texts, without_escapes
from .lines import confirmed_lines, matching_lines, search_pieces
from .tools import texts_of_tools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from ..storage import Reader, SegmentText, StoredEntry
    from .matcher import Matcher


class Query:
    """A pattern, and the kinds, tools and times of the entries in which it is looked for."""

    def __init__(
        self,
        matcher: Matcher,
        *,
        kinds: Iterable[str] = (),
        tools: Iterable[str] = (),
        since: int = limits.EARLIEST_MS,
        until: int = limits.LATEST_MS,
    ) -> None:
        self.matcher = matcher
        self.kinds = frozenset(kinds or KINDS)
        if unknown := self.kinds - set(KINDS):
            raise InputError(f"unknown kind {min(unknown)!r}: use one of {', '.join(KINDS)}")
        self.tools = frozenset(name.lower() for name in tools)  # agents differ in the case of these names
        self.since = since
        self.until = until
        is_timed = since > limits.EARLIEST_MS or until < limits.LATEST_MS
        self.is_narrowed = bool(is_timed or self.tools or len(self.kinds) < len(KINDS))

    def rules_out(self, segment: SegmentText) -> bool:
        if segment.is_outside(self.since, self.until):
            return True
        vocabulary = segment.vocabulary() if self.matcher.words.can_rule_out else None
        return vocabulary is not None and not self.matcher.words.may_match(vocabulary)


def matching_entries(reader: Reader, query: Query, first: int = 1, last: int | None = None) -> Iterator[int]:
    """Yield the number of each entry from `first` to `last` that has a matching line."""
    previous = 0
    for hit in scan_session(reader, query, first, last):
        if hit.entry != previous:
            previous = hit.entry
            yield hit.entry


def scan_session(reader: Reader, query: Query, first: int = 1, last: int | None = None) -> Iterator[Hit]:
    """Yield the hits in entries `first` to `last`, in order. A large entry may give several."""
    last = reader.count if last is None else min(last, reader.count)
    start = first
    while 1 < start <= last and reader.continues_line(start):  # the line may have begun in an earlier segment
        start -= 1
    for segment in segment_texts(reader, start, last):
        yield from (hit for hit in scan_segment(reader, query, segment) if first <= hit.entry <= last)


def scan_segment(reader: Reader, query: Query, segment: SegmentText) -> Iterable[Hit]:
    """Return the hits in the lines that begin in a segment."""
    if query.rules_out(segment):
        return ()
    hits = _scan_buffer(reader, query, segment)
    if query.is_narrowed:
        hits = (hit for hit in hits if hit.kind in query.kinds and query.since <= hit.time_ms <= query.until)
    return _within_tools(reader, query, hits) if query.tools else hits


def _scan_buffer(reader: Reader, query: Query, segment: SegmentText) -> Iterator[Hit]:
    text = segment.read()
    irregular = text.irregular[::-1]
    for hit in text.hits(query.matcher.candidates(text.data)):
        while irregular and irregular[-1] < hit.entry:
            yield from _scan_entry(reader, query, irregular.pop())
        hit.lines = confirmed_lines(query.matcher, hit.lines)
        if hit.lines:
            yield hit
    while irregular:
        yield from _scan_entry(reader, query, irregular.pop())


def _scan_entry(reader: Reader, query: Query, number: int) -> Iterator[Hit]:
    if reader.continues_line(number) and _intact_entry(reader, number - 1):
        return  # it was searched along with the entry before
    for entry in reader.read([number]):
        if entry.kind not in query.kinds:
            continue
        if entry.ends_mid_line or entry.is_bulky:
            for owner, lines in search_pieces(query.matcher, joined_pieces(reader, entry)):
                yield Hit(reader.id, owner.entry, owner.kind, owner.time_ms, lines)
        elif query.matcher.may_hide_match(text := b"".join(entry.pieces())) and (
            lines := matching_lines(query.matcher, without_escapes(text))
        ):
            yield Hit(reader.id, number, entry.kind, entry.time_ms, lines)


def _intact_entry(reader: Reader, number: int) -> StoredEntry | None:
    try:
        return reader.entry(number) if 0 < number <= reader.count else None
    except DamageError:
        return None  # reported when its own turn comes


def joined_pieces(reader: Reader, entry: StoredEntry) -> Iterator[tuple[Hit, bytes]]:
    """Yield the text of an entry and of those that go on with its last line, each piece with an empty hit."""
    while True:
        owner = Hit(reader.id, entry.number, entry.kind, entry.time_ms, [])
        try:
            for piece in entry.pieces(0, entry.size - entry.ends_mid_line):
                yield owner, piece
        except DamageError as error:
            reader.on_damage(error)
            yield owner, b"\n"
        if not entry.ends_mid_line:
            return
        following = _intact_entry(reader, entry.number + 1)
        if following is None or not following.continues_line:
            yield owner, b"\n"
            return
        entry = following


def _within_tools(reader: Reader, query: Query, hits: Iterable[Hit]) -> Iterator[Hit]:
    """Search each entry that has a hit again, in only the calls and results of the query's tools."""
    searched = 0
    for hit in hits:
        if hit.entry == searched:
            continue
        searched = hit.entry
        for text in texts_of_tools(reader, reader.entry(hit.entry), query.tools):
            for _, lines in search_pieces(query.matcher, ((None, piece) for piece in text)):
                yield Hit(reader.id, hit.entry, hit.kind, hit.time_ms, lines)
