"""A Cold session's entries as one immutable payload, from which each is cut when it is asked for. No I/O.

checksum | count | the sorted numbers | the offsets of the parts | the parts: each entry's record, then its memo
"""

from __future__ import annotations

import struct
from array import array
from bisect import bisect_left
from itertools import accumulate, pairwise

from xxhash import xxh3_64_digest, xxh3_64_intdigest

from ..storage import MemoryEntry
from .errors import PayloadError
from .metadata import Metadata

_WORD = struct.Struct("Q")
_RECORD, _MEMO = 0, 1


def _checksum(content: bytes | memoryview, metadata: Metadata) -> bytes:
    """It also covers the metadata, so that a payload is never taken for another session's."""
    return xxh3_64_digest(content, xxh3_64_intdigest(repr(tuple(metadata)).encode()))


def pack(entries: dict[int, MemoryEntry], memos: dict[int, bytes], metadata: Metadata) -> bytes:
    numbers = sorted(entries)
    parts = [part for number in numbers for part in (entries[number].record, memos.get(number, b""))]
    words = array("Q", [len(numbers), *numbers, *accumulate(map(len, parts), initial=0)])
    content = b"".join([words.tobytes(), *parts])
    return _checksum(content, metadata) + content


class PackedEntries:
    def __init__(self, payload: bytes, metadata: Metadata) -> None:
        content = memoryview(payload)[_WORD.size :]
        if _checksum(content, metadata) != payload[: _WORD.size]:
            raise PayloadError(f"{metadata.id}: the session in memory is corrupt, or does not match its metadata")
        (count,) = _WORD.unpack_from(content)
        start = (3 * count + 2) * _WORD.size
        words = content[_WORD.size : start].cast("Q")
        self.numbers, self._offsets, self._parts = words[:count], words[count:], content[start:]
        self._id = metadata.id
        self._read: dict[int, MemoryEntry] = {}

    def entry(self, number: int) -> MemoryEntry | None:
        if number not in self._read and (record := self._find(number, _RECORD)):
            self._read[number] = MemoryEntry(self._id, record)
        return self._read.get(number)

    def memo(self, number: int) -> bytes:
        return self._find(number, _MEMO)

    def unpack(self) -> tuple[dict[int, MemoryEntry], dict[int, bytes]]:
        """All of the entries and the memos, as `pack` was given them."""
        parts = [self._parts[start:stop].tobytes() for start, stop in pairwise(self._offsets)]
        entries = [MemoryEntry(self._id, record) for record in parts[_RECORD::2]]
        return dict(zip(self.numbers, entries, strict=True)), dict(zip(self.numbers, parts[_MEMO::2], strict=True))

    def _find(self, number: int, part: int) -> bytes:
        index = bisect_left(self.numbers, number)
        if index == len(self.numbers) or self.numbers[index] != number:
            return b""
        at = 2 * index + part
        return self._parts[self._offsets[at] : self._offsets[at + 1]].tobytes()
