"""The entries of one open session file, as of a commit. Never locks or writes."""

from __future__ import annotations

from ..core.errors import DamageError, NotFoundError, raise_error
from ..core.model import KINDS
from . import layout, pages, records
from .discovery import discover
from .entry import StoredEntry
from .history import History
from .index import Index
from .log import Log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterable, Iterator
    from typing import Self

    from .commit import Commit
    from .disk import Disk
    from .segment import Segment

_RUN_BEFORE_READING_AHEAD = 24


class Snapshot(History):
    """Sees the complete commits, until `refresh`. Not for several threads at once."""

    def __init__(self, log: Log, state: Commit, flaw: DamageError | None = None) -> None:
        self.log = log
        self.state = state
        self.flaw = flaw  # the damage that forced the state to be pieced together
        self.index = Index(log, state)
        self._following = self._run = 0  # the entry after the one read last, and how many were read in order

    @classmethod
    def open(cls, disk: Disk, path: str, label: str, on_damage: Callable[[DamageError], None] = raise_error) -> Self:
        try:
            log = Log(disk, disk.open(path), path, label)
        except FileNotFoundError:
            if target := disk.link_target(path):  # not to be taken for a session that was removed on purpose
                raise NotFoundError(f"{label}: a link to {target}, which is missing") from None
            raise
        snapshot = cls(log, *discover(log))
        snapshot.on_damage = on_damage
        if snapshot.flaw:
            on_damage(snapshot.flaw)
        return snapshot

    def close(self) -> None:
        self.log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def id(self) -> str:
        return self.log.label

    @property
    def path(self) -> str:
        return self.log.path

    @property
    def disk(self) -> Disk:
        return self.log.disk

    def read_through(self, disk: Disk) -> None:
        """Send later reads through a wrapper of this file's disk."""
        self.log.disk = disk

    def is_at(self, path: str) -> bool:
        """Whether `path` leads to the open file."""
        return self.log.disk.is_named(self.log.fd, path)

    @property
    def count(self) -> int:
        return self.state.entries

    @property
    def leaf(self) -> int | None:
        return self.state.leaf or None

    @property
    def updated(self) -> int:
        """The time of the last activity, in milliseconds since 1970."""
        return self.state.updated

    @property
    def size(self) -> int:
        return pages.file_size(self.log.size)

    @property
    def is_closed(self) -> bool:
        """Whether the last writer closed the session."""
        return self.state.closed

    @property
    def is_cut_short(self) -> bool:
        """Whether the commit that said how many entries there are is gone, as at the end of a partial copy."""
        return self.flaw is not None and self.state.end == self.log.size

    @property
    def writer_pid(self) -> int | None:
        """The process that holds the session now; 0 if it has not recorded itself yet."""
        if not self.log.disk.is_locked(self.log.fd):
            return None
        return 0 if self.state.closed else self.state.pid

    def refresh(self) -> bool:
        """Catch up with the open file; True if its state changed."""
        before = self.state
        state, self.flaw = discover(self.log)
        self.state = state
        if state.end > before.end and self._still_holds(before):
            self.index.advance(state, before.checkpoint)
        elif (state.end, state.encode()) != (before.end, before.encode()):
            self.index = Index(self.log, state)
        else:
            return False
        return True

    def extends(self, other: Snapshot) -> bool:
        """Whether this file begins with all that another has committed, as a later copy of it does."""
        return other.flaw is None and self.log.salt == other.log.salt and self._still_holds(other.state)

    def _still_holds(self, commit: Commit) -> bool:
        """Whether a commit is still in the file. One whose sync failed is cut off, and others take its place."""
        fields = commit.encode()[8:]  # discovery may have moved the durable offset, which comes first
        return self.log.read(commit.end - len(fields), len(fields)) == fields

    def entry(self, number: int) -> StoredEntry:
        self.check_number(number)
        segment, table = self.index.locate(number)
        row = number - segment.first
        start = table.offsets[row]
        offset, size = segment.start + start, max(table.ends[row] - start, 0)
        self._following, self._run = number + 1, self._run + 1 if number == self._following else 0
        if self._run > _RUN_BEFORE_READING_AHEAD and self.state.closed:
            self.log.read_ahead(offset, size, segment.end)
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

    def link(self, number: int) -> tuple[int | None, str]:
        self.check_number(number)
        segment, table = self.index.locate(number)
        parent, kind = table.parents[number - segment.first], table.kinds[number - segment.first]
        if parent >= number or kind >= len(KINDS):
            raise self.log.damage(segment.table, segment.offset, "malformed offset table")
        return parent or None, KINDS[kind]

    def of_kinds(self, numbers: Iterable[int], kinds: Container[str]) -> Iterator[int]:
        """The numbers whose entries are of one of the kinds, from the index alone."""
        first, held = 0, b""
        for number in numbers:
            if not 0 <= number - first < len(held):
                self.check_number(number)
                segment, table = self.index.locate(number)
                first, held = segment.first, table.kinds
            kind = held[number - first]
            if (KINDS[kind] if kind < len(KINDS) else self.link(number)[1]) in kinds:  # `link` reports the damage
                yield number

    def chain_start(self, number: int, first: int) -> int:
        segment, table = self.index.locate(number)
        return min(number - 1, table.chain_start(segment.first, max(segment.first, first), number))

    def parents(self, first: int = 1) -> Iterator[tuple[int, int]]:
        """Each entry's number and its parent's, or 0, from the index alone. It may start before `first`."""
        for segment in self.index.segments(first, self.count):
            yield from enumerate(self.index.table(segment).parents, segment.first)

    def leaves(self) -> list[int]:
        """The entries after which nothing is read, in file order."""
        childless: dict[int, None] = {}
        for number, parent in self.parents():
            childless.pop(parent, None)
            childless[number] = None
        inserted = {*self.insertions.values()} - {self.leaf}
        return [number for number in childless if number not in inserted]

    def segment_start(self, number: int) -> int:
        """The first of the entries that are indexed, and searched, together with this one."""
        return self.index.locate(number)[0].first

    def continues_line(self, number: int) -> bool:
        """As the entry's own `continues_line`, from the index alone."""
        return self._has_flag(number, layout.CONTINUES)

    def is_bulky(self, number: int) -> bool:
        """As the entry's own `is_bulky`, from the index alone."""
        return self._has_flag(number, layout.BULKY)

    def _has_flag(self, number: int, flags: int) -> bool:
        segment, table = self.index.locate(number)
        return bool(table.flags[number - segment.first] & flags)

    def entries_between(self, since: int, until: int) -> Iterator[StoredEntry]:
        """The entries whose time lies in the inclusive range, the last in the file first."""
        for segment in self._segments_between(since, until):
            numbers = range(segment.first + segment.count - 1, segment.first - 1, -1)
            yield from (entry for entry in self.read(numbers) if since <= entry.time_ms <= until)

    def is_active_between(self, since: int, until: int) -> bool:
        """Whether an entry's time, or that of an empty session, lies in the inclusive range."""
        if not self.count:
            return since <= self.updated <= until
        newest = next(self._segments_between(since, until), None)
        if newest and newest.offset and (newest.earliest >= since or newest.latest <= until):
            return True
        return next(self.entries_between(since, until), None) is not None

    def _segments_between(self, since: int, until: int) -> Iterator[Segment]:
        number = self.count
        while number:  # from the newest, where a recent range is met at once
            segment = self.index.find(number) or self.index.tail()[0]
            if segment.earliest <= until and segment.latest >= since:
                yield segment
            number = segment.first - 1
