"""The bodies of the digests that list a session's file changes and its usage. Each is some names, then rows."""

from __future__ import annotations

import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    UsageKey = tuple[int, str, str, int]  # a quarter of an hour since 1970, the model, the tool, a size of request

_HEAD = struct.Struct("<I")  # the length of the names, which NULs separate
_CHANGE = struct.Struct("<IIIq?Qi")  # the fields of a ChangeRow; last, how many hashes follow, or -1
_USAGE = struct.Struct("<iIIBII4Q")  # the four parts of a key; prompts, tool calls and the four token counts
_MALFORMED = (struct.error, ValueError, IndexError)


class ChangeRow:
    """A change to a file, made by a call in `entry`.

    `checksum` is of its old and new texts. `hashes` are of added lines, or None if those are not listed.
    """

    __slots__ = ("checksum", "entry", "hashes", "is_copy", "moved_from", "path", "time_ms")

    def __init__(
        self,
        path: str,
        moved_from: str,
        entry: int,
        time_ms: int,
        is_copy: bool,
        checksum: int,
        hashes: tuple[int, ...] | None,
    ) -> None:
        self.path = path
        self.moved_from = moved_from
        self.entry = entry
        self.time_ms = time_ms
        self.is_copy = is_copy
        self.checksum = checksum
        self.hashes = hashes


def encode_change_rows(rows: Sequence[ChangeRow]) -> bytes:
    names = _numbered(name for row in rows for name in (row.path, row.moved_from))
    parts = [_encode_names(names)]
    for row in rows:
        hashes, count = row.hashes or (), -1 if row.hashes is None else len(row.hashes)
        parts.append(
            _CHANGE.pack(
                names[row.path], names[row.moved_from], row.entry, row.time_ms, row.is_copy, row.checksum, count
            )
        )
        parts.append(struct.pack(f"<{len(hashes)}I", *hashes))
    return b"".join(parts)


def decode_change_rows(body: bytes, ending: str) -> list[ChangeRow] | None:
    """The rows in which a path ends so. None if the body is malformed."""
    try:
        names, at = _decode_names(body)
        wanted = {index for index, name in enumerate(names) if name.endswith(ending)}
        rows = []
        while wanted and at < len(body):
            path, earlier, entry, time_ms, is_copy, checksum, count = _CHANGE.unpack_from(body, at)
            at += _CHANGE.size
            if path in wanted or earlier in wanted:
                hashes = None if count < 0 else struct.unpack_from(f"<{count}I", body, at)
                rows.append(ChangeRow(names[path], names[earlier], entry, time_ms, is_copy, checksum, hashes))
            at += 4 * max(count, 0)
    except _MALFORMED:
        return None
    return rows


def decode_changed_paths(body: bytes) -> list[str] | None:
    """Every path in the rows, which stay unread. None if the body is malformed."""
    try:
        return _decode_names(body)[0]
    except _MALFORMED:
        return None


def encode_usage_rows(rows: Mapping[UsageKey, Sequence[int]]) -> bytes:
    names = _numbered(name for _, model, tool, _ in rows for name in (model, tool))
    packed = [
        _USAGE.pack(time, names[model], names[tool], size, *counts)
        for (time, model, tool, size), counts in rows.items()
    ]
    return b"".join([_encode_names(names), *packed])


def decode_usage_rows(body: bytes) -> dict[UsageKey, list[int]] | None:
    """None if the body is malformed."""
    try:
        names, at = _decode_names(body)
        rows = _USAGE.iter_unpack(body[at:])
        return {(time, names[model], names[tool], size): counts for time, model, tool, size, *counts in rows}
    except _MALFORMED:
        return None


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(dict.fromkeys(names))}


def _encode_names(names: Iterable[str]) -> bytes:
    data = "\0".join(name.replace("\0", "\ufffd") for name in names).encode("utf-8", "surrogatepass")
    return _HEAD.pack(len(data)) + data


def _decode_names(body: bytes) -> tuple[list[str], int]:
    """The names, and where the rows start."""
    end = _HEAD.size + _HEAD.unpack_from(body)[0]
    return body[_HEAD.size : end].decode("utf-8", "surrogatepass").split("\0"), end
