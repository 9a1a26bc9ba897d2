"""A state as one immutable buffer, and back. No I/O.

checksum | length of the outline | outline (CBOR) | entry records by number, their memos if any, unwritten images
"""

from __future__ import annotations

import struct
from array import array
from itertools import accumulate
from typing import Any

from xxhash import xxh3_64_intdigest as checksum

from ..storage import payload
from .changes import Append, Configure, Describe, Remember, Select
from .errors import PayloadError
from .held import HeldEntry, Shelf
from .metadata import Metadata
from .packed import Packed
from .state import State

_HEAD = struct.Struct("<QI")
_PLAIN_CHANGES: dict[str, Any] = {kind.__name__: kind for kind in (Select, Remember, Describe, Configure)}


def freeze(state: State) -> bytes:
    state.unpack()
    numbers = sorted(state.entries)
    parts = [state.entries[number].body for number in numbers]
    memos = [state.entries[number].memo for number in numbers]
    parts += memos if (has_memos := any(memos)) else ()
    changes: list[list[Any]] = []
    for change in state.pending:
        if isinstance(change, Append):
            images = change.entry.shelf.images
            changes.append(["Append", change.entry.number, change.key, len(parts), len(images)])
            parts += images
        else:
            changes.append([type(change).__name__, *change])
    tables = [array("Q", values).tobytes() for values in (numbers, accumulate(map(len, parts), initial=0))]
    outline = payload.encode([state.metadata, state.count, state.leaf, *tables, has_memos, changes], binary=True)
    content = b"".join([outline, *parts])
    return _HEAD.pack(checksum(content, len(outline)), len(outline)) + content


def expand(buffer: bytes, expected: Metadata) -> State:
    """Entries are cut from the buffer as they are asked for, so a query pays only for those that it reads."""
    (fields, count, leaf, numbers, offsets, has_memos, changes), start = _checked_outline(buffer, expected.id)
    if differing := [name for name, a, b in zip(Metadata._fields, fields, expected, strict=True) if a != b]:
        raise PayloadError(f"{expected.id}: the session in memory does not match its metadata: {', '.join(differing)}")
    state = State(expected, count, leaf)
    entries = Packed(state.shelf, memoryview(buffer)[start:], array("Q", numbers), array("Q", offsets), has_memos)
    state.packed = entries
    state.trimmed = len(entries)
    for name, *values in changes:
        if name == "Append":
            number, key, first, images = values
            shelf = Shelf(expected.id, [entries.part(first + n) for n in range(images)]) if images else state.shelf
            state.add(Append(HeldEntry(shelf, entries.record(number)), key))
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
