"""A segment's text as one buffer that can be searched where it lies, and the way from a place in it to an entry."""

from __future__ import annotations

import struct
from bisect import bisect_right

from xxhash import xxh3_64_intdigest as checksum

from ..core.model import KINDS, Value
from .layout import NOT_SCANNABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .reader import Reader
    from .segment import Segment

_IS_IRREGULAR = bytes(bool(flags & NOT_SCANNABLE) for flags in range(256))


class Hit(Value):
    """Some lines of one entry's search text: those that match, or if `is_context`, some beside them."""

    __slots__ = __match_args__ = ("session", "entry", "kind", "time_ms", "lines", "is_context")

    def __init__(
        self, session: str, entry: int, kind: str, time_ms: int, lines: list[bytes], is_context: bool = False
    ) -> None:
        self.session = session
        self.entry = entry
        self.kind = kind
        self.time_ms = time_ms
        self.lines = lines
        self.is_context = is_context


class SegmentText:
    """The searchable side of a run of entries, `first` to `last`. Nothing is read until it is asked for."""

    __slots__ = ("_reader", "_segment", "first", "last", "size")

    def __init__(self, reader: Reader, segment: Segment) -> None:
        self._reader = reader
        self._segment = segment
        self.first: int = segment.first
        self.last: int = segment.first + segment.count - 1
        self.size: int = segment.end - segment.start

    def is_outside(self, since: int, until: int) -> bool:
        """Whether no line that begins here can belong to an entry between these times."""
        segment = self._segment
        # Without a vocabulary a line may run on into the next segment, where other times hold.
        return bool(segment.vocabulary and (segment.latest < since or segment.earliest > until))

    def vocabulary(self) -> bytes | None:
        """Return each word of the text once, or None if no such list can be trusted."""
        return self._reader.index.vocabulary(self._segment)

    def read(self) -> TextBuffer:
        return TextBuffer(self._reader, self._segment)


class TextBuffer:
    """A segment's checked bytes, in which each line of text stands whole, among bytes that are no text.

    The entries that are listed as `irregular` are not covered, and must be read one by one.
    """

    def __init__(self, reader: Reader, segment: Segment) -> None:
        self._log = reader.log
        self._segment = segment
        self._table = reader.index.table(segment)
        self.data = reader.log.read(segment.start, segment.end - segment.start)
        self._skipped = self._table.flags.translate(_IS_IRREGULAR)
        if not segment.offset or checksum(self.data) != segment.checksum:
            self.data, self._skipped = b"", b"\1" * segment.count
        rows = enumerate(self._skipped, segment.first) if 1 in self._skipped else ()
        self.irregular = [number for number, skipped in rows if skipped]

    def hits(self, lines: Iterable[tuple[int, int]]) -> Iterator[Hit]:
        """Group lines, given in order by their start and end in `data`, by the entry whose text holds them."""
        data, segment, table = self.data, self._segment, self._table
        hit, text_end = None, -1
        try:
            for start, end in lines:
                if hit is None or start >= text_end:
                    row = bisect_right(table.texts, start) - 1
                    if row < 0 or start >= table.ends[row] or self._skipped[row]:
                        continue
                    if hit:
                        yield hit
                    kind, time_ms = KINDS[table.kinds[row]], table.time_of(data, row)
                    hit = Hit(self._log.label, segment.first + row, kind, time_ms, [])
                    text_end = table.ends[row]
                hit.lines.append(data[start:end].rstrip(b"\r"))
        except (IndexError, struct.error):
            raise self._log.damage(segment.table, segment.offset, "malformed offset table") from None
        if hit:
            yield hit


def segment_texts(reader: Reader, first: int, last: int) -> Iterator[SegmentText]:
    """Yield the segments that hold entries `first` to `last`, in order."""
    for segment in reader.index.segments(first, min(last, reader.count)):
        yield SegmentText(reader, segment)
