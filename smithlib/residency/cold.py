"""A state as one immutable buffer, and back. No I/O.

checksum | length of the outline | outline (CBOR) | entry records and unwritten images, end to end
"""

from __future__ import annotations

import struct
from typing import Any

from xxhash import xxh3_64_intdigest as checksum

from ..storage import payload
from .changes import Append, Change, Configure, Describe, Remember, Select
from .errors import PayloadError
from .held import HeldEntry, Shelf
from .metadata import Metadata
from .state import State

_HEAD = struct.Struct("<QI")
_PLAIN_CHANGES: dict[str, Any] = {kind.__name__: kind for kind in (Select, Remember, Describe, Configure)}


def freeze(state: State) -> bytes:
    parts = [entry.body for entry in state.entries.values()]
    changes: list[list[Any]] = []
    for change in state.pending:
        if isinstance(change, Append):
            images = change.entry.shelf.images
            changes.append(["Append", change.entry.number, change.key, len(parts), len(images)])
            parts += images
        else:
            changes.append([type(change).__name__, *change])
    lengths = struct.pack(f"<{len(parts)}I", *map(len, parts))
    outline = payload.encode(
        [state.metadata, state.count, state.leaf, len(state.entries), lengths, changes], binary=True
    )
    content = b"".join([outline, *parts])
    return _HEAD.pack(checksum(content, len(outline)), len(outline)) + content


def expand(buffer: bytes, expected: Metadata) -> State:
    outline, at = _checked_outline(buffer, expected.id)
    fields, count, leaf, held, lengths, changes = outline
    if differing := [name for name, a, b in zip(Metadata._fields, fields, expected, strict=True) if a != b]:
        raise PayloadError(f"{expected.id}: the session in memory does not match its metadata: {', '.join(differing)}")
    parts = [buffer[at : (at := at + length)] for (length,) in struct.iter_unpack("<I", lengths)]
    state = State(expected, count, leaf)
    appends = [change for change in changes if change[0] == "Append"]
    shelves = {number: Shelf(expected.id, parts[at : at + size]) for _, number, _, at, size in appends if size}
    for body in parts[:held]:
        number = int.from_bytes(body[:4], "little")
        state.entries[number] = HeldEntry(shelves.get(number, state.shelf), body)
    state.trimmed = held
    for name, *values in changes:
        change: Change
        change = Append(state.entries[values[0]], values[1]) if name == "Append" else _PLAIN_CHANGES[name](*values)
        state.add(change)
    return state


def _checked_outline(buffer: bytes, id: str) -> tuple[Any, int]:
    if len(buffer) >= _HEAD.size:
        check, length = _HEAD.unpack_from(buffer)
        if checksum(memoryview(buffer)[_HEAD.size :], length) == check:
            end = _HEAD.size + length
            return payload.decode(buffer[_HEAD.size : end]), end
    raise PayloadError(f"{id}: the session in memory is corrupt")
