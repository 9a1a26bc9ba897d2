"""Telling which copies of a session add nothing to another, by a few reads of each."""

from __future__ import annotations

from ..core.errors import SmithError
from ..core.model import Text, Thinking, ToolCall, ToolResult
from ..storage import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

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
    so there the end of each of the other's branches is looked for, under its number and else by its time.
    """
    try:
        if fuller.extends(other):
            return True
        return fuller.stored_id == other.stored_id and all(_has_entry(fuller, end) for end in _branch_ends(other))
    except (SmithError, OSError):
        return False


def continues(fuller: Reader, other: Reader) -> bool:
    """Whether one copy can take the other's place: it has the same name, attributes, and entries under each number."""
    if fuller.extends(other):
        return True
    is_alike = (fuller.summary.name, fuller.attributes) == (other.summary.name, other.attributes)
    return is_alike and all(_has_at_its_number(fuller, end) for end in other.read({*other.leaves(), other.count} - {0}))


def _branch_ends(reader: Reader) -> Iterator[StoredEntry]:
    """The last entry with content on each branch. Releases differ in which bookkeeping they import as events."""
    is_imported = reader.flaw is not None or reader.summary.source != "smith"
    for leaf in {*reader.leaves(), *reader.insertions.values()}:
        for entry in reader.read(reader.ancestors(leaf)):
            if not is_imported or entry.kind != "event" or entry.is_for_model:
                yield entry
                break


def _has_at_its_number(reader: Reader, wanted: StoredEntry) -> bool:
    return wanted.number <= reader.count and _is_same(reader.entry(wanted.number), wanted)


def _has_entry(reader: Reader, wanted: StoredEntry) -> bool:
    at_its_time = reader.entries_between(wanted.time_ms, wanted.time_ms)
    return _has_at_its_number(reader, wanted) or any(_is_same(entry, wanted) for entry in at_its_time)


def _is_same(one: StoredEntry, other: StoredEntry) -> bool:
    """Whether two entries are one, as far as masking and scrubbing let that be seen."""
    if (one.kind, one.time_ms) != (other.kind, other.time_ms):
        return False
    outlines = _outline(one), _outline(other)
    return outlines[0] == outlines[1] or any("[masked:" in outline for outline in outlines)


def _outline(entry: StoredEntry) -> str:
    parts = []
    for block, pieces in entry.stream():
        if isinstance(block, ToolCall | ToolResult):
            parts.append(block.id)
        elif isinstance(block, Text | Thinking):
            parts.append(next(iter(pieces), ""))
    return "\n".join(parts)
