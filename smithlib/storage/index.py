"""From an entry's number to its place in the file, by checkpoints where they are sound and a scan where not."""

from __future__ import annotations

from ..core.errors import DamageError
from . import records
from .entry import decode_head
from .pages import NO_RECORD, ROOM
from .segment import CHECKPOINT_SIZE, ROW, Segment, Table, TableBuilder, decode_checkpoint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .commit import Commit
    from .log import Log

_SEGMENTS_PER_BATCH = 16384  # in entries: bounds the checkpoints held while going forward


class Index:
    """Finds entries. It holds the two tables that were used last, and the rows after the newest checkpoint."""

    __slots__ = ("_builder", "_current", "_earlier", "_newest", "_scanned", "log", "state")

    def __init__(self, log: Log, state: Commit) -> None:
        self.log = log
        self.state = state
        self._newest: Segment | None = None
        self._builder: TableBuilder | None = None
        self._scanned = 0
        self._current: tuple[Segment, Table] | None = None
        self._earlier: tuple[Segment, Table] | None = None  # for going back and forth between an entry and an ancestor

    def advance(self, state: Commit, checkpoint_before: int) -> None:
        """Move to a later state of the same file, keeping what was already scanned."""
        if state.checkpoint != checkpoint_before:
            self._newest = self._builder = None
        self.state = state

    def newest_segment(self) -> Segment | None:
        if self._newest is None and self.state.checkpoint:
            self._newest = self.checkpoint(self.state.checkpoint)
        return self._newest

    def checkpoint(self, offset: int) -> Segment:
        """The segment of a checkpoint, or for a bad one a loose one that reaches back to a good one."""
        try:
            segment = decode_checkpoint(self.log.record(offset, records.CHECKPOINT, CHECKPOINT_SIZE), offset)
        except DamageError:
            segment = None
        if segment and segment.first + segment.count <= self.state.entries + 1:
            return segment
        segment = self._loose(self._checkpoint_before(offset))
        builder = TableBuilder(segment.first, segment.start)
        self._scan(builder, segment.start, offset)
        segment.count, segment.start, segment.end = builder.next - segment.first, builder.start, builder.end
        return segment

    def tail(self) -> tuple[Segment, Table]:
        """The entries after the newest checkpoint."""
        segment = self._loose(self.newest_segment())
        if self._builder is None:
            self._builder, self._scanned = TableBuilder(segment.first, segment.start), segment.start
        builder = self._builder
        if builder.next <= self.state.entries:
            self._scan(builder, self._scanned, self.state.end)
            builder.skip_to(self.state.entries + 1, self.state.end)
            self._scanned = self.state.end
        segment.count, segment.start, segment.end = builder.next - segment.first, builder.start, builder.end
        return segment, Table(bytes(builder.rows))

    def locate(self, number: int) -> tuple[Segment, Table]:
        """The segment that holds an entry, in O(log n) reads."""
        current = self._current
        if current and 0 <= number - current[0].first < current[0].count:
            return current
        earlier, self._earlier = self._earlier, current
        if earlier and 0 <= number - earlier[0].first < earlier[0].count:
            self._current = earlier
            return earlier
        following = current[0] if current and current[0].offset and number == current[0].first - 1 else None
        self._current = earlier = None
        segment = following or self.find(number)
        while segment and segment.first > number:
            segment = self._previous(segment)
        self._current = (segment, self.table(segment)) if segment else self.tail()
        return self._current

    def find(self, number: int) -> Segment | None:
        """None if the entry is in the tail."""
        segment = self.newest_segment()
        if segment is None or number >= segment.first + segment.count:
            return None
        while segment.first > number:
            if segment.jump and segment.jump_first > number:
                leap = self.checkpoint(segment.jump)
                if leap.first > number:
                    segment = leap
                    continue
            segment = self._previous(segment)
        return segment

    def _previous(self, segment: Segment) -> Segment:
        previous = self.checkpoint(segment.previous) if segment.previous else None
        if previous and not previous.offset:
            previous.count = segment.first - previous.first  # also the entries lost at its end
        if previous is None or previous.count < 0 or previous.first + previous.count != segment.first:
            raise self.log.damage(segment.offset, segment.offset + CHECKPOINT_SIZE, "inconsistent checkpoints")
        return previous

    def segments(self, first: int, last: int) -> Iterator[Segment]:
        """The segments that hold entries `first` to `last`, in order."""
        while first <= last:
            segment = self.find(first)
            if segment is None:
                yield self.tail()[0]
                return
            if segment.first + segment.count > last:
                yield segment
                return
            newest = self.newest_segment() or segment
            upto = min(last, first + _SEGMENTS_PER_BATCH, newest.first + newest.count - 1)
            batch = [self.find(upto) or segment]
            while batch[-1].first > first:
                batch.append(self._previous(batch[-1]))
            yield from (segment for segment in reversed(batch) if segment.count)
            first = batch[0].first + batch[0].count

    def table(self, segment: Segment) -> Table:
        builder = self._builder
        if segment.table:
            size = segment.count * ROW.size
            try:
                data = self.log.record(segment.table, records.TABLE, records.HEADER_SIZE + size)
                if len(data) == size:
                    return Table(data)
            except DamageError:
                pass
        elif builder and (builder.start, builder.next) == (segment.start, segment.first + segment.count):
            return Table(bytes(builder.rows))
        builder = TableBuilder(segment.first, segment.start)
        self._scan(builder, segment.start, segment.end, segment.first + segment.count - 1)
        builder.skip_to(segment.first + segment.count, segment.end)
        segment.start = builder.start
        return Table(bytes(builder.rows))

    def vocabulary(self, segment: Segment) -> bytes | None:
        """None if there is none that can be trusted."""
        if not segment.vocabulary:
            return None
        try:
            return self.log.record(segment.vocabulary, records.VOCABULARY, segment.offset - segment.vocabulary)
        except DamageError:
            return None

    def _loose(self, indexed: Segment | None) -> Segment:
        segment = Segment()
        segment.first, segment.sequence = 1, 1
        segment.earliest, segment.latest = -(1 << 63), (1 << 63) - 1
        if indexed:
            # After a bad checkpoint, its own place is known only to the commit.
            segment.previous = indexed.offset or self.state.checkpoint
            segment.first, segment.sequence = indexed.first + indexed.count, indexed.sequence + 1
            segment.start = segment.end = segment.previous + CHECKPOINT_SIZE
        return segment

    def _scan(self, builder: TableBuilder, start: int, stop: int, last: int | None = None) -> None:
        if stop - builder.start >= 1 << 32:
            raise self.log.damage(start, stop, "too many checkpoints are damaged")
        last = self.state.entries if last is None else last
        for offset, end, type, body in self.log.walk(start, stop, (records.ENTRY,)):
            if type == records.ENTRY and (head := decode_head(body)) and builder.next <= head[0] <= last:
                builder.add(offset, end, head)

    def _checkpoint_before(self, stop: int) -> Segment | None:
        for page in range((stop - 1) // ROOM, -1, -1):
            header = self.log.page_header(page)
            if page and (header is None or header[2] == NO_RECORD):
                continue
            start = page * ROOM + (header[2] if header else 0)
            found = None
            for offset, _, type, body in self.log.walk(start, stop, (records.CHECKPOINT,)):
                if type == records.CHECKPOINT and (segment := decode_checkpoint(body, offset)):
                    found = segment if segment.first + segment.count <= self.state.entries + 1 else found
            if found:
                return found
            stop = min(stop, start)
        return None
