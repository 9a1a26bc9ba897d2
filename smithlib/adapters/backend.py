"""What the back ends share: the process's resident sessions, and ids derived from an SDK's own keys."""

from __future__ import annotations

import atexit
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from threading import Lock
from typing import Any, TypeVar

from ..core.errors import ExistsError, NotFoundError, SmithError
from ..masking import Masker
from ..residency import Editor, Residency, UnsavedError
from ..storage import ID_BYTES
from ..store.api import Store
from ..store.writing import id_from

Where = Residency | Store | str | os.PathLike[str] | None
Labels = dict[str, Any]
Result = TypeVar("Result")

_shared: dict[str, Residency] = {}
_shared_lock = Lock()
os.register_at_fork(after_in_child=_shared.clear)  # a child holds none of its parent's locks


def _residency(where: Where) -> Residency:
    """The process's one Residency for a store. With two, objects for one session would refuse each other."""
    if isinstance(where, Residency):
        return where
    store = where if isinstance(where, Store) else Store(where)
    path = os.path.realpath(store.path)
    with _shared_lock:
        if path not in _shared:
            _shared[path] = Residency(store)
        return _shared[path]


@atexit.register
def _close_shared() -> None:
    for sessions in _shared.values():
        try:
            sessions.close()
        except SmithError as error:
            print(f"smith: changes are lost at exit: {error}", file=sys.stderr)


class Backend:
    """One SDK's sessions in one store."""

    def __init__(self, source: str, where: Where, mask: bool) -> None:
        self.source = source
        self.sessions = _residency(where)
        self.masker = self.sessions.masker if mask else Masker.off()
        self._unsaved: dict[str, list[Any]] = {}  # the last batch of each session, if it could not be written

    def id_of(self, *key: str | None) -> str:
        """The session's id, which is the same on every machine and needs no search."""
        return id_from(blake2b(json.dumps([self.source, *key]).encode(), digest_size=ID_BYTES).digest())

    def exists(self, id: str) -> bool:
        catalog = self.sessions.store.catalog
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
        with self.sessions.edit(id, masker=self.masker) as session:
            return change(session)

    def release(self, id: str) -> None:
        self.sessions.flush(id)  # raises what demotion would keep quiet about
        self.sessions.demote(id)

    def delete(self, id: str) -> None:
        self._unsaved.pop(id, None)
        with suppress(NotFoundError):
            self.sessions.delete(id)
