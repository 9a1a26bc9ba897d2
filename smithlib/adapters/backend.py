"""What the back ends share: the process's resident sessions, and how they are written."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from ..core.errors import ExistsError, NotFoundError, SmithError
from ..masking import Masker, reveal
from ..residency import Editor, Residency, UnsavedError
from ..storage import StoredEntry
from ..store.api import Store
from ..store.writing import WAIT_SECONDS, derived_id, wait_for_lock
from .leases import Leases

Where = Residency | Store | str | os.PathLike[str] | None
Labels = dict[str, Any]
Result = TypeVar("Result")

_shared: dict[str, Residency] = {}  # one for each store: with two, objects for one session would wait for each other
_leases = Leases()
os.register_at_fork(after_in_child=_shared.clear)  # a child holds none of its parent's locks
os.register_at_fork(after_in_child=_leases.reset)


@atexit.register
def _close_shared() -> None:
    for sessions in [*_shared.values()]:
        try:
            sessions.close()
        except SmithError as error:
            print(f"smith: changes are lost at exit: {error}", file=sys.stderr)


class Backend:
    """One SDK's sessions in one store."""

    def __init__(self, source: str, where: Where, mask: bool, reveal: bool) -> None:
        self.source = source
        self._reveal = reveal
        self._own = where if isinstance(where, Residency) else None
        where = where.store if isinstance(where, Residency) else where
        self._store = where if isinstance(where, Store) else Store(where)
        self._path = os.path.realpath(self._store.path)
        self.masker = self.sessions.masker if mask else Masker.off()
        self._unsaved: dict[str, list[Any]] = {}  # the last batch of each session, if it could not be written

    @property
    def sessions(self) -> Residency:
        """The residency to use, which is looked up each time because this object may outlive a fork."""
        return self._own or _shared.get(self._path) or _shared.setdefault(self._path, Residency(self._store))

    def id_of(self, *key: str | None) -> str:
        return derived_id(self.source, *key)

    def as_given(self, entry: StoredEntry) -> StoredEntry:
        """The entry as the SDK gave it, unless placeholders were asked for."""
        return reveal(entry) if self._reveal else entry

    def exists(self, id: str) -> bool:
        catalog = self._store.catalog
        return catalog.disk.exists(catalog.path_of(id))

    def append(self, id: str, batch: list[Any], add: Callable[[Editor], None], labels: Callable[[], Labels]) -> None:
        """Store a batch through `add`. The first one creates the session, with these labels.

        A batch that could not be written stays in memory, so the same one again is a retry and is only flushed.
        """
        try:
            if self._unsaved.pop(id, None) == batch:
                self.sessions.flush(id)
                return
            if not self.exists(id):
                with suppress(ExistsError):  # another thread was first
                    self.sessions.create(id=id, masker=self.masker, source=self.source, **labels())
            self.change(id, add)
        except UnsavedError:
            self._unsaved[id] = [*batch]
            raise

    def change(self, id: str, change: Callable[[Editor], Result]) -> Result:
        self._unsaved.pop(id, None)
        sessions = self.sessions
        try:
            with sessions.edit(id, masker=self.masker) as session:
                return change(session)
        finally:
            _leases.start(sessions, id)

    def release(self, id: str) -> None:
        self.sessions.flush(id)  # raises what demotion would keep quiet about
        self.sessions.demote(id)

    def delete(self, id: str) -> None:
        self._unsaved.pop(id, None)
        with suppress(NotFoundError):
            self.sessions.delete(id)


def waiting(write: Callable[[], Result]) -> Result:
    """Write once no other process holds the session, or raise BusyError if that takes too long."""
    return wait_for_lock(write, WAIT_SECONDS)
