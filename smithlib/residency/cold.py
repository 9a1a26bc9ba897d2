"""A state as one immutable buffer, and back. No I/O.

checksum | length of the outline | outline (CBOR) | entry records by number, then unwritten images, end to end
"""

from __future__ import annotations

import struct
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any

from xxhash import xxh3_64_intdigest as checksum

from ..storage import payload
from .changes import Append, Configure, Describe, Remember, Select
from .errors import PayloadError
from .held import HeldEntry, Shelf
from .metadata import Metadata
from .state import State

_HEAD = struct.Struct("<QI")
_PLAIN_CHANGES: dict[str, Any] = {kind.__name__: kind for kind in (Select, Remember, Describe, Configure)}


def freeze(state: State) -> bytes:
    state.unpack()
    numbers = sorted(state.entries)
    parts = [state.entries[number].body for number in numbers]
    changes: list[list[Any]] = []
    for change in state.pending:
        if isinstance(change, Append):
            images = change.entry.shelf.images
            changes.append(["Append", change.entry.number, change.key, len(parts), len(images)])
            parts += images
        else:
            changes.append([type(change).__name__, *change])
    tables = [array("Q", values).tobytes() for values in (numbers, accumulate(map(len, parts), initial=0))]
    outline = payload.encode([state.metadata, state.count, state.leaf, *tables, changes], binary=True)
    content = b"".join([outline, *parts])
    return _HEAD.pack(checksum(content, len(outline)), len(outline)) + content


def expand(buffer: bytes, expected: Metadata) -> State:
    """Entries are cut from the buffer as they are asked for, so a query pays only for those that it reads."""
    (fields, count, leaf, numbers, offsets, changes), start = _checked_outline(buffer, expected.id)
    if differing := [name for name, a, b in zip(Metadata._fields, fields, expected, strict=True) if a != b]:
        raise PayloadError(f"{expected.id}: the session in memory does not match its metadata: {', '.join(differing)}")
    state = State(expected, count, leaf)
    state.packed = entries = _Packed(state.shelf, memoryview(buffer)[start:], array("Q", numbers), array("Q", offsets))
    state.trimmed = len(entries)
    for name, *values in changes:
        if name == "Append":
            number, key, first, images = values
            shelf = Shelf(expected.id, [entries.part(first + n) for n in range(images)]) if images else state.shelf
            state.add(Append(HeldEntry(shelf, entries.body(number)), key))
        else:
            state.add(_PLAIN_CHANGES[name](*values))
    return state


def _checked_outline(buffer: bytes, id: str) -> tuple[Any, int]:
    if len(buffer) >= _HEAD.size:
        check, length = _HEAD.unpack_from(buffer)
        if checksum(memoryview(buffer)[_HEAD.size :], length) == check:
            end = _HEAD.size + length
            return payload.decode(buffer[_HEAD.size : end]), end
    raise PayloadError(f"{id}: the session in memory is corrupt")


class _Packed(Mapping[int, HeldEntry]):
    def __init__(self, shelf: Shelf, parts: memoryview, numbers: array[int], offsets: array[int]) -> None:
        self._shelf = shelf
        self._parts = parts
        self._numbers = numbers
        self._offsets = offsets

    def part(self, index: int) -> bytes:
        return bytes(self._parts[self._offsets[index] : self._offsets[index + 1]])

    def body(self, number: int) -> bytes:
        return self.part(bisect_left(self._numbers, number))

    def __getitem__(self, number: int) -> HeldEntry:
        if number not in self:
            raise KeyError(number)
        return HeldEntry(self._shelf, self.body(number))

    def __contains__(self, number: Any) -> bool:
        index = bisect_left(self._numbers, number)
        return index < len(self._numbers) and self._numbers[index] == number

    def __iter__(self) -> Iterator[int]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)
