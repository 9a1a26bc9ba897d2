"""Reading a resident session: from memory where it holds an entry, and from the file where not."""

from __future__ import annotations

import marshal
from collections.abc import Callable
from typing import Any

from ..core.errors import NotFoundError
from ..storage.entry import StoredEntry
from ..storage.reader import Reader, raise_error
from .metadata import Metadata
from .state import ACK, State


class View(Reader):
    """A Reader's ways to walk entries, with unwritten changes included. Valid only inside its `with` block.

    The entries that it returns stay valid. They may be shared with other callers, so do not change them.
    """

    __slots__ = ("_file", "_open_file", "_resident")

    def __init__(self, state: State, open_file: Callable[[], Reader], file: Reader | None = None) -> None:
        self._resident = state
        self._open_file = open_file
        self._file = file
        self.on_damage = raise_error

    @property
    def file(self) -> Reader:
        """What has been written so far."""
        if self._file is None:
            self._file = self._open_file()
        return self._file

    def __getattr__(self, name: str) -> object:
        """What a Reader keeps about its file, on which `summary` and `attributes` rest."""
        return getattr(self.file, name)

    def close(self) -> None:
        if self._file:
            self._file.close()

    @property
    def id(self) -> str:
        return self._resident.metadata.id

    @property
    def metadata(self) -> Metadata:
        return self._resident.metadata

    @property
    def count(self) -> int:
        return self._resident.count

    @property
    def leaf(self) -> int | None:
        return self._resident.leaf

    @property
    def held(self) -> list[int]:
        """The numbers of the entries that are in memory."""
        return sorted({*self._resident.entries, *self._resident.packed})

    @property
    def saved(self) -> int:
        """How many of the entries are written."""
        return self.count - len(self._resident.unwritten())

    def lookup(self, namespace: str, name: str) -> int | None:
        number = self._resident.names.get((namespace, name))
        return self._stored_lookup(namespace, name) if number is None else number

    def _stored_lookup(self, namespace: str, name: str) -> int | None:
        return self.file.lookup(namespace, name)

    def acked(self, consumer: str) -> int:
        """The last entry that `consumer` acknowledged, or 0."""
        return self.lookup(ACK, consumer) or 0

    def entry(self, number: int) -> StoredEntry:
        return self._resident.held(number) or self._file_with(number).entry(number)

    def unshared(self, number: int) -> StoredEntry:
        """The entry, with blocks and meta that are the caller's to change."""
        state = self._resident
        if entry := state.entries.get(number):
            return entry.twin()
        return state.packed[number] if number in state.packed else self._file_with(number).entry(number)

    def derived(self, number: int, derive: Callable[[StoredEntry], Any]) -> Any:
        """A new copy of the plain data that `derive`, one function for the whole session, makes of an unshared entry.

        A Hot session keeps it, and takes it along when it goes Cold.
        """
        entry = self._resident.entries.get(number)
        if memo := entry.memo if entry else self._resident.packed.memo(number):
            return marshal.loads(memo)
        value = derive(self.unshared(number))
        if entry:
            entry.memo = marshal.dumps(value)
        return value

    def link(self, number: int) -> tuple[int | None, str]:
        entry = self._resident.held(number)
        return (entry.parent, entry.kind) if entry else self._file_with(number).link(number)

    def _file_with(self, number: int) -> Reader:
        if not 0 < number <= self.count:
            raise NotFoundError(f"{self.id}:{number}: no such entry (the session has {self.count})")
        return self.file

    def tail(self, count: int, leaf: int | None = None) -> list[StoredEntry]:
        found: list[StoredEntry] = []
        held, number = self._resident.held, leaf or self.leaf
        while number and len(found) < count:
            found.append(entry := held(number) or self.entry(number))
            number = entry.parent
        return found[::-1]

    def branch_runs(self, leaf: int | None = None, first: int = 1) -> list[range]:
        runs: list[range] = []
        number = top = (self.leaf if leaf is None else leaf) or 0
        while number >= first and (entry := self._resident.held(number)):
            parent = entry.parent or 0
            if parent != number - 1 or parent < first or not self._resident.held(parent):
                runs.append(range(number, top + 1))
                top = parent
            number = parent
        return (self._file_with(number).branch_runs(number, first) if number >= first else []) + runs[::-1]
