"""Telling which copies of a session add nothing to another, by a few reads of each."""

from __future__ import annotations

from ..core.errors import SmithError
from ..core.model import Text, Thinking, ToolCall, ToolResult
from ..storage import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..storage import Disk, StoredEntry


def stored_id(disk: Disk, path: str) -> str | None:
    """The id inside a file; None if it cannot be read."""
    if reader := _opened(disk, path):
        with reader:
            return reader.stored_id
    return None


def fullest(disk: Disk, paths: list[str]) -> list[str]:
    """The copies that no other holds whole: one, unless they have diverged. Of equal ones, the first is kept.

    A copy that cannot be opened counts only if none can. A damaged one never hides a sound one.
    """
    readers = [reader for path in paths if (reader := _opened(disk, path))]
    try:
        kept: list[Reader] = []
        for reader in sorted(readers, key=lambda each: (each.flaw is not None, -each.count)):
            if not any(_holds(other, reader) for other in kept):
                kept = [other for other in kept if reader.flaw or not _holds(reader, other)] + [reader]
        return [reader.path for reader in kept] or paths[:1]
    finally:
        for reader in readers:
            reader.close()


def _opened(disk: Disk, path: str) -> Reader | None:
    try:
        return Reader.open(disk, path, path, lambda _: None)
    except (SmithError, OSError):
        return None


def _holds(fuller: Reader, other: Reader) -> bool:
    """Whether one copy has all that the other has.

    A synced file shows that by its bytes. Two imports of one transcript may number their entries differently,
    so there the other's newest entry and the end of its branch are looked for by their time.
    """
    try:
        if fuller.extends(other):
            return True
        if fuller.stored_id != other.stored_id:
            return False
        ends = _last_said(other, range(other.count, 0, -1)), _last_said(other, other.ancestors(other.leaf))
        return all(end is None or _has_entry(fuller, end) for end in ends)
    except (SmithError, OSError):
        return False


def _last_said(reader: Reader, numbers: Iterable[int]) -> StoredEntry | None:
    """The first of the entries that has content. Releases differ in which bookkeeping they keep as events."""
    is_imported = reader.flaw is not None or reader.summary.source != "smith"
    return next((entry for entry in reader.read(numbers) if not is_imported or entry.kind != "event"), None)


def _has_entry(reader: Reader, wanted: StoredEntry) -> bool:
    return any(_is_same(entry, wanted) for entry in reader.entries_between(wanted.time_ms, wanted.time_ms))


def _is_same(one: StoredEntry, other: StoredEntry) -> bool:
    """Whether two entries of the same time say the same, as far as masking and scrubbing let that be seen."""
    outlines = _outline(one), _outline(other)
    return one.kind == other.kind and (outlines[0] == outlines[1] or any("[masked:" in outline for outline in outlines))


def _outline(entry: StoredEntry) -> str:
    parts = []
    for block, pieces in entry.stream():
        if isinstance(block, ToolCall | ToolResult):
            parts.append(block.id)
        elif isinstance(block, Text | Thinking):
            parts.append(next(iter(pieces), ""))
    return "\n".join(parts)
