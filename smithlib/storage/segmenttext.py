"""A segment's text as one buffer that can be searched where it lies, and the way from a place in it to an entry."""

from __future__ import annotations

import struct
from bisect import bisect_left, bisect_right

from xxhash import xxh3_64_intdigest as checksum

from ..core.model import KINDS, Value
from .layout import NOT_SCANNABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .reader import Reader
    from .segment import Segment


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
        self._reader = reader
        self._segment = segment
        self.data = reader.log.read(segment.start, segment.end - segment.start) if segment.offset else b""
        self.irregular: list[int] = []
        if not self.data or checksum(self.data) != segment.checksum:
            self.data, self.irregular = b"", list(range(segment.first, segment.first + segment.count))
        elif segment.flags & NOT_SCANNABLE:
            rows = enumerate(reader.index.table(segment).flags, segment.first)
            self.irregular = [number for number, flags in rows if flags & NOT_SCANNABLE]

    def hits(self, lines: dict[int, bytes]) -> Iterator[Hit]:
        """Group lines, given in order and by their starts in `data`, by the entry whose text holds them."""
        if not lines:
            return
        data, segment, session = self.data, self._segment, self._reader.id
        table = self._reader.index.table(segment)
        text_starts, text_ends, flags = table.texts, list(table.ends), table.flags
        starts, texts = list(lines), list(lines.values())
        done, count = 0, len(lines)
        try:
            while done < count and (row := bisect_right(text_ends, starts[done])) < segment.count:
                first = bisect_left(starts, text_starts[row], done)  # the lines before lie in its meta, for one
                stop = bisect_left(starts, text_ends[row], first)
                if first < stop and not flags[row] & NOT_SCANNABLE:
                    kind, time_ms = KINDS[table.kinds[row]], table.time_of(data, row)
                    yield Hit(session, segment.first + row, kind, time_ms, texts[first:stop])
                done = stop
        except (IndexError, struct.error):
            raise self._reader.log.damage(segment.table, segment.offset, "malformed offset table") from None


def segment_texts(reader: Reader, first: int, last: int) -> Iterator[SegmentText]:
    """Yield the segments that hold entries `first` to `last`, in order."""
    for segment in reader.index.segments(first, min(last, reader.count)):
        yield SegmentText(reader, segment)
