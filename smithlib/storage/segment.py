"""A segment: a run of entries with its checkpoint, offset table and vocabulary."""

from __future__ import annotations

import struct

from ..core import limits
from . import layout, records, searchtext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_CHECKPOINT = struct.Struct("<5I7Q2qB")
CHECKPOINT_SIZE = records.HEADER_SIZE + _CHECKPOINT.size

# Start of the record, of its text, and its end (all from the segment's start), parent, kind, flags.
ROW = struct.Struct("<IIIIBB2x")
_HEADER_SIZE = records.HEADER_SIZE
_ENTRY_TIME = struct.Struct(f"<{_HEADER_SIZE + layout.TIME_AT}xq")
_BULK_OUTPUT = 256 * 1024


class Segment:
    """`offset` is that of the checkpoint; a loose segment has none, and its table comes from a scan."""

    __slots__ = (  # noqa: RUF023 (in stored order)
        "sequence",
        "first",
        "count",
        "jump_sequence",
        "jump_first",
        "start",  # from the first entry record to the end of the last
        "end",
        "checksum",
        "table",
        "vocabulary",
        "previous",
        "jump",
        "earliest",
        "latest",
        "flags",  # those of all its entries together
        "offset",
    )

    def __init__(self, body: bytes = bytes(_CHECKPOINT.size), offset: int = 0) -> None:
        fields: tuple[int, ...] = _CHECKPOINT.unpack(body)
        (
            self.sequence,
            self.first,
            self.count,
            self.jump_sequence,
            self.jump_first,
            self.start,
            self.end,
            self.checksum,
            self.table,
            self.vocabulary,
            self.previous,
            self.jump,
            self.earliest,
            self.latest,
            self.flags,
        ) = fields
        self.offset = offset

    def encode(self) -> bytes:
        return _CHECKPOINT.pack(*[getattr(self, name) for name in self.__slots__[:-1]])


def decode_checkpoint(body: bytes, offset: int) -> Segment | None:
    """None unless every pointer leads backward, which bounds each walk of the index."""
    if len(body) != _CHECKPOINT.size:
        return None
    segment = Segment(body, offset)
    sound = (
        segment.jump <= segment.previous <= segment.start <= segment.end <= offset
        and segment.previous < offset
        and 48 * segment.count <= segment.end - segment.start <= 2 * limits.IMAGE_BYTES
        and segment.first > 0
        and segment.sequence <= offset // 48
    )
    return segment if sound else None


class Table:
    """Columns over the stored rows, without copying them."""

    __slots__ = ("data", "ends", "flags", "kinds", "offsets", "parents", "texts")

    def __init__(self, data: bytes) -> None:
        self.data = data
        numbers = memoryview(data).cast("I")
        self.offsets: Sequence[int] = numbers[0::5]
        self.texts: Sequence[int] = numbers[1::5]
        self.ends: Sequence[int] = numbers[2::5]
        self.parents: Sequence[int] = numbers[3::5]
        self.kinds = data[16 :: ROW.size]
        self.flags = data[17 :: ROW.size]

    def chain_start(self, first: int, floor: int, number: int) -> int:
        """The earliest entry, down to `floor`, from which each up to `number` is the child of the one before.

        `first` is the number of the first row.
        """
        parents = memoryview(self.data).cast("I")[3::5][floor + 1 - first : number + 1 - first]
        chained = struct.pack(f"<{number - floor}I", *range(floor, number))
        # Compared as two long integers, whose highest differing bit lies in the last row that branches.
        differing = int.from_bytes(parents, "little") ^ int.from_bytes(chained, "little")
        return floor + (differing.bit_length() + 31) // 32

    def time_of(self, span: bytes, row: int) -> int:
        """An entry's time, from the bytes of its segment."""
        time_ms: int = _ENTRY_TIME.unpack_from(span, self.offsets[row])[0]
        return time_ms

    def time_range(self, span: bytes) -> tuple[int, int]:
        times = [_ENTRY_TIME.unpack_from(span, at)[0] for at in self.offsets]
        return min(times, default=0), max(times, default=0)

    def all_flags(self) -> int:
        combined = 0
        for flags in set(self.flags):
            combined |= flags
        return combined


class TableBuilder:
    """Rows from the entry records of one segment, met in order. Skipped numbers become MISSING rows."""

    __slots__ = ("end", "next", "rows", "start")

    def __init__(self, first: int, start: int) -> None:
        self.rows = bytearray()
        self.next = first
        self.start = self.end = start

    def add(self, start: int, end: int, head: tuple[int, ...]) -> None:
        """`head` holds the fields of layout.HEAD."""
        number, parent, _, kind, flags, _, _, _, _, text_start = head
        if number != self.next:
            self.skip_to(number, start)
        elif not self.rows:
            self.start = start
        at = start - self.start
        self.rows += ROW.pack(at, at + _HEADER_SIZE + text_start, end - self.start, parent, kind, flags)
        self.next += 1
        self.end = end

    def skip_to(self, number: int, offset: int) -> None:
        """Mark the entries before `number` as lost between the last intact one and `offset`."""
        while self.next < number:
            at = self.end - self.start
            self.rows += ROW.pack(at, at, offset - self.start, self.next - 1, layout.EVENT_KIND, layout.MISSING)
            self.next += 1


def build_vocabulary(span: bytes, table: Table) -> bytes | None:
    """None where a vocabulary could not rule the segment out, or would cost more than scanning it."""
    texts: list[bytes] = []
    for start, end, kind, flags in zip(table.texts, table.ends, table.kinds, table.flags, strict=True):
        # Indexing bulk output would slow the command that is being recorded.
        if flags & layout.CHUNKED or (kind == layout.OUTPUT_KIND and end - start > _BULK_OUTPUT):
            return None
        if flags & layout.CONTINUES and texts:
            texts[-1] = texts[-1][:-1]
        texts.append(span[start:end])
    if not texts or table.flags[-1] & layout.OPEN:
        return None
    text = b"".join(texts)
    vocabulary = searchtext.vocabulary(text)
    return vocabulary if len(vocabulary) <= max(8192, len(text) // 2) else None
