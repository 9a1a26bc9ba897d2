"""Reading a session: entries by number, by branch and as the model's context. Never locks or writes."""

from __future__ import annotations

import struct

from ..core.errors import DamageError, NotFoundError
from ..core.model import KINDS
from . import layout, pages, records
from .discovery import discover
from .entry import StoredEntry
from .index import Index
from .log import Log
from .summary import Summary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, Self

    from .commit import Commit
    from .disk import Disk
    from .keys import KeyIndex

    OnDamage = Callable[[DamageError], None]


def raise_error(error: Exception) -> None:
    raise error


class Reader:
    """A snapshot of the complete commits, until `refresh`. Not for several threads at once.

    Iterators pass damage to `on_damage` and go on past it; by default it is raised.
    """

    __slots__ = ("_keys", "_summary", "flaw", "index", "log", "on_damage", "state")

    def __init__(self, log: Log, state: Commit, flaw: DamageError | None = None) -> None:
        self.log = log
        self.state = state
        self.flaw = flaw
        self.on_damage: OnDamage = raise_error
        self.index = Index(log, state)
        self._summary: tuple[int, Summary] | None = None
        self._keys: KeyIndex | None = None

    @classmethod
    def open(cls, disk: Disk, path: str, label: str, on_damage: OnDamage = raise_error) -> Self:
        try:
            log = Log(disk, disk.open(path), path, label)
        except FileNotFoundError:
            if target := disk.link_target(path):  # not to be taken for a session that was removed on purpose
                raise NotFoundError(f"{label}: a link to {target}, which is missing") from None
            raise
        reader = cls(log, *discover(log))
        reader.on_damage = on_damage
        if reader.flaw:
            on_damage(reader.flaw)
        return reader

    def close(self) -> None:
        self.log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def id(self) -> str:
        """The session as a ref: its id, or its path if it lies outside the store."""
        return self.log.label

    @property
    def path(self) -> str:
        return self.log.path

    @property
    def count(self) -> int:
        return int(self.state.entries)

    @property
    def leaf(self) -> int | None:
        """The last entry of the selected branch."""
        return self.state.leaf or None

    @property
    def is_cut_short(self) -> bool:
        """Whether the commit that said how many entries there are is gone, as at the end of a partial copy."""
        return self.flaw is not None and self.state.end == self.log.size

    @property
    def size(self) -> int:
        return pages.file_size(self.log.size)

    @property
    def writer_pid(self) -> int | None:
        """The process that holds the session now; 0 if it has not recorded itself yet."""
        if not self.log.disk.is_locked(self.log.fd):
            return None
        return 0 if self.state.closed else int(self.state.pid)

    @property
    def summary(self) -> Summary:
        offset = self.state.summary
        if self._summary is None or self._summary[0] != offset:
            body = self.log.record(offset, records.SUMMARY)
            try:
                self._summary = offset, Summary(body)
            except (ValueError, struct.error):
                raise self.log.damage(offset, offset + len(body), "malformed summary") from None
        return self._summary[1]

    @property
    def attributes(self) -> dict[str, Any]:
        """What applications keep about the session: owner, project, lifecycle, mode, guards, ACKs."""
        return self._map(self.state.attributes, records.ATTRIBUTES)

    @property
    def cursor(self) -> dict[str, Any]:
        """How far the importer has come."""
        return self._map(self.state.cursor, records.CURSOR)

    def _map(self, offset: int, type: int) -> dict[str, Any]:
        if not offset:
            return {}
        from .payload import decode

        body = self.log.record(offset, type)
        try:
            if isinstance(value := decode(body), dict):
                return value
        except ValueError:
            pass
        raise self.log.damage(offset, offset + records.HEADER_SIZE + len(body), "malformed map")

    @property
    def keys(self) -> KeyIndex:
        if self._keys is None or self._keys.newest != self.state.keys:
            from .keys import KeyIndex

            self._keys = KeyIndex(self.log, self.state.keys)
        return self._keys

    def lookup(self, namespace: str, name: str) -> int | None:
        """The number that a writer remembered under this name."""
        from .keys import named_key

        return self.keys.get(named_key(namespace, name))

    def refresh(self) -> bool:
        """Catch up with the open file; True if its state changed."""
        before = self.state
        state, self.flaw = discover(self.log)
        self.state = state
        if state.end > before.end and self._still_holds(before):
            self.index.advance(state, before.checkpoint)
        elif (state.end, state.encode()) != (before.end, before.encode()):
            self.index, self._summary, self._keys = Index(self.log, state), None, None
        else:
            return False
        return True

    def _still_holds(self, commit: Commit) -> bool:
        """A commit whose sync failed is cut off again, and others take its place."""
        body = commit.encode()
        return self.log.read(commit.end - len(body) + 8, len(body) - 8) == body[8:]

    def check_number(self, number: int) -> None:
        if not 0 < number <= self.state.entries:
            held = f"entries 1-{self.count}" if self.count else "no entries"
            raise NotFoundError(f"{self.id}:{number}: no such entry (the session has {held})")

    def entry(self, number: int) -> StoredEntry:
        self.check_number(number)
        segment, table = self.index.locate(number)
        row = number - segment.first
        start = table.offsets[row]
        offset, size = segment.start + start, max(table.ends[row] - start, 0)
        try:
            if not table.flags[row] & layout.MISSING:
                entry = StoredEntry(self.log, offset, self.log.record(offset, records.ENTRY, size))
                if entry.number == number:
                    return entry
            place = self.log.damage(offset, offset + size)
        except DamageError as error:
            place = error
        message = f"{self.id}:{number}: damaged (bytes {place.start}-{place.end - 1})"
        raise DamageError(message, place.start, place.end)

    def read(self, numbers: Iterable[int]) -> Iterator[StoredEntry]:
        for number in numbers:
            try:
                yield self.entry(number)
            except DamageError as error:
                self.on_damage(error)

    def entries(self, first: int = 1, last: int | None = None) -> Iterator[StoredEntry]:
        """Entries of all branches, in file order."""
        return self.read(range(max(first, 1), (self.count if last is None else min(last, self.count)) + 1))

    def link(self, number: int) -> tuple[int | None, str]:
        """An entry's parent and kind, from the index alone."""
        self.check_number(number)
        segment, table = self.index.locate(number)
        parent, kind = table.parents[number - segment.first], table.kinds[number - segment.first]
        if parent >= number or kind >= len(KINDS):
            raise self.log.damage(segment.table, segment.offset, "malformed offset table")
        return parent or None, KINDS[kind]

    def ancestors(self, number: int | None) -> Iterator[int]:
        """`number`, its parent, and so on to the root."""
        while number:
            yield number
            number = self.link(number)[0]

    def branch_runs(self, leaf: int | None = None, first: int = 1) -> list[range]:
        """A branch from entry `first` on, as runs of consecutive numbers: few, however long it is."""
        runs: list[range] = []
        number = top = (self.state.leaf if leaf is None else leaf) or 0
        while number >= first:
            parent = self.link(number)[0] or 0
            if parent == number - 1 >= first:
                segment, table = self.index.locate(number)
                floor = max(segment.first, first)
                parent = min(parent, table.chain_start(segment.first, floor, number))
            else:
                runs.append(range(number, top + 1))
                top = parent
            number = parent
        return runs[::-1]

    def branch(self, leaf: int | None = None, first: int = 1) -> Iterator[StoredEntry]:
        """The entries from the root to `leaf`, by default the selected one."""
        runs = self.branch_runs(leaf, first)
        return self.read(number for run in runs for number in run)

    def tail(self, count: int, leaf: int | None = None) -> list[StoredEntry]:
        """The last entries of a branch, oldest first."""
        numbers = [n for _, n in zip(range(count), self.ancestors(leaf or self.leaf), strict=False)]
        return list(self.read(reversed(numbers)))

    def effective(self, leaf: int | None = None) -> Iterator[StoredEntry]:
        """The branch's system prompt, its newest summary, and what follows the first entry kept."""
        if not (leaf := leaf or self.leaf):
            return
        last = next(self.read(self.ancestors(leaf)), None)
        if last is None:
            return
        first = 1
        yield from self.read([last.system] if last.system else ())
        for compaction in self.read([last.compaction] if last.compaction else ()):
            kept = compaction.meta.get("first_kept")
            first = kept if type(kept) is int and kept > 0 else compaction.number
            yield compaction
        for entry in self.branch(leaf, first):
            if entry.number not in (entry.system, entry.compaction):
                yield entry

    def source(self) -> Iterator[bytes]:
        """The imported file as it was last seen, masked."""
        from .source import read_source

        def line_ends() -> int | None:
            return line - 1 if isinstance(line := self.cursor.get("line"), int) else None

        return read_source(self.log, self.state.end, line_ends)

    def follow(self, after: int | None = None, *, across_writers: bool = False) -> Iterator[StoredEntry]:
        """Entries after number `after` (default: the last) as they are committed, until the writer ends."""
        from .follow import follow

        return follow(self, self.count if after is None else after, across_writers)
