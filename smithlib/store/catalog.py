"""The sessions of a store: their files, and which one a ref means."""

from __future__ import annotations

import os

from ..core import refs
from ..core.errors import DamageError, NotFoundError, SmithError, as_smith_error, raise_error
from ..core.refs import SUFFIX
from ..storage import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..storage import Disk

    OnError = Callable[[SmithError], None]


class Place(tuple[str, str]):
    """A session's file: its path, and the ref by which it is shown."""

    __slots__ = ()

    def __new__(cls, path: str, label: str) -> Place:
        return super().__new__(cls, (path, label))

    @property
    def path(self) -> str:
        return self[0]

    @property
    def label(self) -> str:
        return self[1]


class Catalog:
    """Lists the files of a store and resolves refs to them. Unless `required`, a missing folder is an empty store."""

    def __init__(self, disk: Disk, folder: str, required: bool) -> None:
        self.disk = disk
        self.folder = folder
        self.required = required
        self._prefix = os.path.join(folder, "")
        self._reach(folder)

    def _reach(self, path: str) -> None:
        """Change to a disk that can read `path`. Only a URL loads fsspec."""
        if refs.is_url(path) and self.disk.is_local:
            from ..storage import RemoteDisk

            self.disk = RemoteDisk()

    def _exists(self, path: str) -> bool:
        self._reach(path)
        try:
            return self.disk.exists(path)
        except OSError as error:
            raise as_smith_error(error, path) from None

    def path_of(self, id: str) -> str:
        return self._prefix + id + SUFFIX

    def label_of(self, path: str) -> str:
        """The id of a file in the store; of any other, its path as a ref."""
        name = path.removeprefix(self._prefix)
        if name == path or "/" in name:
            folder, name = os.path.split(path)
            name = name if os.path.abspath(folder) == self.folder else ""
        if name.endswith(SUFFIX):
            return refs.quote(name.removesuffix(SUFFIX))
        return refs.quote(path if refs.is_path(path) else "./" + path)

    def paths(self, required: bool = False) -> list[str]:
        try:
            names = self.disk.list(self.folder)
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not (required or self.required):
                return []
            raise as_smith_error(error, f"cannot read the store {self.folder}") from None
        prefix = self._prefix
        return [prefix + name for name in names if name[-6:] == SUFFIX and name[0] != "."]

    def places(self, required: bool = False) -> list[Place]:
        return [Place(path, self.label_of(path)) for path in self.paths(required)]

    def open(self, place: tuple[str, str], on_damage: Callable[[DamageError], None] = raise_error) -> Reader:
        try:
            return Reader.open(self.disk, *place, on_damage)
        except OSError as error:
            raise as_smith_error(error, place[1]) from None

    def resolve(self, session: str) -> Place:
        """By path, id, the source tool's id, name, or unique prefix of an id, in that order."""
        if "\0" in session:
            raise NotFoundError(f"{session}: no such session")
        for spelling in dict.fromkeys((session, refs.unquote(session))):
            if refs.is_path(session) and self._exists(spelling):
                return Place(spelling, self.label_of(spelling))
            if not refs.is_path(spelling) and self._exists(path := self.path_of(spelling)):
                return Place(path, refs.quote(spelling))
        from .survey import find_by_label

        paths = self.paths() if self._exists(self.folder) or not refs.is_path(session) else []
        if row := find_by_label(self.disk, paths, self.label_of, session):
            return Place(row.path, row.session)
        folded = session.lower()
        candidates = sorted((path, label) for path in paths if (label := self.label_of(path)).startswith(folded))
        if len(candidates) > 1:
            listed = ", ".join(label for _, label in candidates[:20])
            more = f" and {len(candidates) - 20} more" if len(candidates) > 20 else ""
            raise NotFoundError(f"{session}: ambiguous, it could be {listed}{more}")
        if not candidates:
            raise NotFoundError(f"{session}: no such {'file' if refs.is_path(session) else 'session'}")
        return Place(*candidates[0])
