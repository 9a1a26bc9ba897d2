"""Reading a resident session: its file, the entries in memory and the unwritten changes, as one history."""

from __future__ import annotations

import marshal
from collections.abc import Callable, Iterator
from typing import Any

from ..masking import reveal
from ..storage import History, MemoryEntry, Reader, StoredEntry, Summary
from . import workingset
from .buffer import WriteBuffer
from .cold import PackedEntries
from .metadata import Metadata
from .workingset import WorkingSet

ACK = "ack"  # the namespace in which a session keeps the position of each consumer


class ResidentReader(History):
    """It is valid only inside its `with` block, but the entries that it returns stay valid.

    They may be shared with other callers, so do not change them. `source` answers for the session as a whole:
    it is the write buffer while this process holds the lock, and otherwise the open file.
    """

    def __init__(
        self, source: WriteBuffer | Reader, cache: WorkingSet | PackedEntries, open_file: Callable[[], Reader]
    ) -> None:
        self._source = source
        self._buffer = source if isinstance(source, WriteBuffer) else None
        self._file = source if isinstance(source, Reader) else None
        self._cache = cache
        self._open_file = open_file

    @classmethod
    def of(cls, file: Reader) -> ResidentReader:
        """Read a session of which nothing is in memory."""
        return cls(file, WorkingSet(), lambda: file)

    @property
    def file(self) -> Reader:
        """What has been written so far. The file is opened when first needed."""
        if self._file is None:
            self._file = self._open_file()
        return self._file

    def close(self) -> None:
        if self._file:
            self._file.close()

    @property
    def id(self) -> str:
        return self._source.id

    @property
    def count(self) -> int:
        return self._source.count

    @property
    def leaf(self) -> int | None:
        return self._source.leaf

    @property
    def summary(self) -> Summary:
        return self._source.summary.copy()

    @property
    def attributes(self) -> dict[str, Any]:
        return self._source.attributes

    @property
    def insertions(self) -> dict[int, int]:
        return self._source.insertions

    @property
    def metadata(self) -> Metadata:
        return self._buffer.version.metadata if self._buffer else Metadata.of(self.file)

    @property
    def path(self) -> str:
        return self.file.path

    @property
    def size(self) -> int:
        return self.file.size

    @property
    def writer_pid(self) -> int | None:
        return self.file.writer_pid

    @property
    def held(self) -> list[int]:
        """The numbers of the entries in the working set."""
        return list(self._cache.numbers)

    @property
    def saved(self) -> int:
        """How many of the entries are written."""
        return self._buffer.saved.entries if self._buffer else self.count

    def lookup(self, namespace: str, name: str) -> int | None:
        return self._source.lookup(namespace, name)

    def acked(self, consumer: str) -> int:
        """The last entry that `consumer` acknowledged, or 0."""
        return self.lookup(ACK, consumer) or 0

    def entry(self, number: int) -> StoredEntry:
        return self._in_memory(number) or self._file_with(number).entry(number)

    def link(self, number: int) -> tuple[int | None, str]:
        entry = self._in_memory(number)
        return (entry.parent, entry.kind) if entry else self._file_with(number).link(number)

    def chain_start(self, number: int, first: int) -> int:
        return number - 1 if self._in_memory(number) else self.file.chain_start(number, first)

    def _in_memory(self, number: int) -> MemoryEntry | None:
        return self._cache.entry(number) or (self._buffer.unwritten(number) if self._buffer else None)

    def _file_with(self, number: int) -> Reader:
        self.check_number(number)
        return self.file

    def unshared(self, number: int) -> StoredEntry:
        """The entry, with blocks and meta that are the caller's to change."""
        entry = self.entry(number)
        return entry.copy() if isinstance(entry, MemoryEntry) else entry

    def derived(self, number: int, derive: Callable[[StoredEntry], Any]) -> Any:
        """A new copy of the plain data that `derive` makes of an unshared entry.

        A Hot session keeps the result, and takes it along when it goes Cold. So use one function for a whole session.
        Nothing is kept for an entry with sealed values, which `derive` may have revealed.
        """
        cache = self._cache
        if memo := cache.memo(number):
            return marshal.loads(memo)
        value = derive(self.unshared(number))
        if isinstance(cache, WorkingSet) and (entry := cache.entry(number)) and not entry.sealed:
            cache.memos[number] = marshal.dumps(value)
        return value

    def worth_holding(self) -> Iterator[StoredEntry]:
        """The entries of the working set, the most wanted first."""
        latest = range(self.count, max(self.count - workingset.TAIL_EVENTS, 0), -1)
        # The index tells which are bulky, since reading such an entry would read its images too.
        yield from self.read(number for number in latest if self._in_memory(number) or not self.file.is_bulky(number))
        if self.count > workingset.TAIL_EVENTS:
            yield from self.effective()


class RevealingResidentReader(ResidentReader):
    """The same, with the secrets back in its entries."""

    def entry(self, number: int) -> StoredEntry:
        return reveal(super().entry(number))
