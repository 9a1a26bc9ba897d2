"""What the back ends share: the process's resident sessions, and ids derived from an SDK's own keys."""

from __future__ import annotations

import atexit
import json
import os
import sys
from collections.abc import Callable
from hashlib import blake2b
from threading import Lock
from typing import Any, TypeVar

from ..core.errors import ExistsError, NotFoundError, SmithError
from ..masking import Masker
from ..residency import Editor, Residency
from ..storage.pages import ID_BYTES
from ..store.api import Store
from ..store.writing import id_from

Where = Residency | Store | str | os.PathLike[str] | None
Result = TypeVar("Result")

_shared: dict[str, Residency] = {}
_shared_lock = Lock()
os.register_at_fork(after_in_child=_shared.clear)  # a child holds none of its parent's locks


def _residency(where: Where) -> Residency:
    """One for each store, or two objects for the same session would refuse each other as writers."""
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


class Backing:
    def __init__(self, source: str, where: Where, mask: bool) -> None:
        self.source = source
        self.sessions = _residency(where)
        self.masker = self.sessions.masker if mask else Masker.off()

    def id_of(self, *key: str | None) -> str:
        """The same on every machine, and found without a search."""
        return id_from(blake2b(json.dumps([self.source, *key]).encode(), digest_size=ID_BYTES).digest())

    def exists(self, id: str) -> bool:
        catalog = self.sessions.store.catalog
        return catalog.disk.exists(catalog.path_of(id))

    def write(self, id: str, change: Callable[[Editor], Result], labels: Callable[[], dict[str, Any]]) -> Result:
        """The first write creates the session, with these labels."""
        if not self.exists(id):
            try:
                self.sessions.create(id=id, masker=self.masker, source=self.source, **labels())
            except ExistsError:
                pass  # another thread was first
        with self.sessions.edit(id, masker=self.masker) as session:
            return change(session)

    def release(self, id: str) -> None:
        self.sessions.flush(id)  # raises what demotion would keep quiet about
        self.sessions.demote(id)

    def delete(self, id: str) -> None:
        try:
            self.sessions.delete(id)
        except NotFoundError:
            pass
