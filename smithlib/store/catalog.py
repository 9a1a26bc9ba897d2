"""The sessions of a store: their files, which copies stand for each, and which file a ref means."""

from __future__ import annotations

import os

from ..core import refs
from ..core.errors import DamageError, NotFoundError, SmithError, as_smith_error, raise_error
from ..core.refs import SUFFIX
from ..storage import Reader
from .folders import Inventory, session_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ..storage import Disk

    OnError = Callable[[SmithError], None]

_SHORTEST_PREFIX = 4
_CANDIDATES_SHOWN = 20
_FEW_FILES = 2000
_LARGE_FOLDER = 64 * 1024  # the size of a folder with about that many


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
    """Lists the files of a store's folders and resolves refs to them. Writes go to the top of the first, `folder`.

    Unless `required`, a missing folder is an empty store. One that is `for_command` serves one command line: it takes
    the prefix of an id as a ref, and resolves all refs from one listing. Folders that are not read go to `on_skipped`.
    """

    def __init__(
        self, disk: Disk, folders: Sequence[str], required: bool, for_command: bool, on_skipped: OnError
    ) -> None:
        self.disk = disk
        self.folders = folders
        self.folder = folders[0]
        self.required = required
        self.for_command = for_command
        self._on_skipped = on_skipped
        self._skipped: set[str] = set()
        self._prefix = os.path.join(self.folder, "")
        self._inventory: Inventory | None = None
        self._plain_at: int | None = None  # the folder's time of change when it last held each session once, at its top
        self.aliases: dict[str, str] = {}  # by path, the labels that only a listing can tell
        for folder in folders:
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
        """Where a session with that id is written."""
        return self._prefix + id + SUFFIX

    def id_of(self, path: str) -> str:
        """The id of the session that a listed file is a copy of, as `parent_session` and `origin` name it."""
        known = self._inventory and self._inventory.ids.get(path)
        return known or path.rpartition("/")[2].removesuffix(SUFFIX)

    def label_of(self, path: str) -> str:
        """The ref by which a file is shown: its id, if that names its entries, and otherwise its path."""
        if path in self.aliases:
            return self.aliases[path]
        if (name := self._name_at_top(path)).endswith(SUFFIX):
            return refs.quote(name.removesuffix(SUFFIX))
        return refs.quote(path if refs.is_path(path) else "./" + path)

    def _name_at_top(self, path: str) -> str:
        name = path.removeprefix(self._prefix)
        if name != path and "/" not in name:
            return name
        folder, name = os.path.split(path)
        return name if os.path.abspath(folder) == self.folder else ""

    def is_foreign(self, path: str) -> bool:
        """Whether a file is in the store but not at its top, and so belongs to another machine or a sync tool."""
        path = path if refs.is_url(path) else os.path.abspath(path)
        inside = path.startswith(tuple(os.path.join(folder, "") for folder in self.folders))
        return inside and not self._name_at_top(path)

    def paths(self, required: bool = False) -> list[str]:
        """A file for each session: its fullest copy, or each of the copies that have diverged."""
        return self._shown(self._look(required))

    def places(self, required: bool = False) -> list[Place]:
        return [Place(path, self.label_of(path)) for path in self.paths(required)]

    def own_paths(self) -> list[str]:
        """The files at the top of the store, which are the only ones that are written to."""
        try:
            return [self._prefix + name for name in self.disk.list(self.folder) if name[-6:] == SUFFIX]
        except FileNotFoundError:
            return []
        except OSError as error:
            raise as_smith_error(error, f"cannot read the store {self.folder}") from None

    def foreign_copies(self) -> dict[str, list[Place]]:
        """By id, the files that hold a session elsewhere than at the top."""
        copies = self._look().copies if any(map(self._exists, self.folders)) else {}
        return {
            id: [Place(path, self.label_of(path)) for path in paths if path != self.path_of(id)]
            for id, paths in copies.items()
        }

    def every_copy(self, on_skipped: OnError) -> list[Place]:
        """Every session file of a store that must exist, stale copies included."""
        return [Place(path, self.label_of(path)) for path in self._look(True, on_skipped).files]

    def copies(self, id: str) -> list[Place]:
        """Every file that holds the session with that id, the one at the top first."""
        paths = self._copies_in(self._inventory if self.for_command and self._inventory else self._look(), id)
        return [Place(path, self.label_of(path)) for path in paths]

    def copies_at_hand(self, id: str) -> list[str]:
        """The paths of `copies` at a bounded cost: a large store is listed once, and after that only probed."""
        if self._has_no_other_copies():
            return self._copy_at_top(id)
        known = self._inventory
        inventory = known if known and len(known.files) > _FEW_FILES else self._look()
        probed = [os.path.join(folder, id + SUFFIX) for folder in (self.folder, *inventory.folders)]
        return [path for path in dict.fromkeys([*probed, *inventory.copies.get(id, ())]) if self._exists(path)]

    def copies_named(self, session: str) -> list[Place]:
        """Every copy of the session that a ref names. A path names just that file."""
        if refs.is_path(session):
            return [self.resolve(session)]
        return self.copies(refs.unquote(session)) or self.copies(self.id_of(self.resolve(session).path))

    def fullest(self, paths: list[str]) -> list[str]:
        """Of the copies of one session, those that no other holds whole."""
        if len(paths) < 2:
            return paths
        from .copies import fullest

        return fullest(self.disk, paths)

    def _look(self, required: bool = False, on_skipped: OnError | None = None) -> Inventory:
        files: list[str] = []
        status, is_nested = self.disk.status(self.folder), False
        for folder in self.folders:
            try:
                found, is_nested = session_files(self.disk, folder, on_skipped or self._skip)
                files += found
            except OSError as error:
                if required or self.required or not isinstance(error, FileNotFoundError):
                    raise as_smith_error(error, f"cannot read the store {folder}") from None
        if len(self.folders) > 1:
            files = list(dict.fromkeys(files))  # one folder may lie inside another
        self._inventory = inventory = Inventory(self.disk, self._prefix, files)
        self._plain_at = status.st_mtime_ns if status and not (is_nested or inventory.copies) else None
        self.aliases = {
            path: refs.quote(id if len(paths) == 1 or path == self.path_of(id) else path)
            for id, paths in inventory.copies.items()
            for path in paths
        }
        return inventory

    def _has_no_other_copies(self) -> bool:
        """Whether each session may be taken to have just its file at the top, which spares a listing.

        A folder with two links has no sub-folder. It may hold conflict copies, so only a large one is spared.
        """
        status = self.disk.status(self.folder) if len(self.folders) == 1 else None
        if status is None:
            return False
        return status.st_mtime_ns == self._plain_at or (status.st_size > _LARGE_FOLDER and status.st_nlink == 2)

    def _skip(self, error: SmithError) -> None:
        if str(error) not in self._skipped:
            self._skipped.add(str(error))
            self._on_skipped(error)

    def _shown(self, inventory: Inventory) -> list[str]:
        if not inventory.copies:
            return inventory.files
        single = [path for path in inventory.files if path not in inventory.ids]
        return single + [path for paths in inventory.copies.values() for path in self.fullest(paths)]

    def _copy_at_top(self, id: str) -> list[str]:
        """Its path, or nothing if there is none."""
        path = self.path_of(id)
        return [path] if self._exists(path) else []

    def _copies_in(self, inventory: Inventory, id: str) -> list[str]:
        return inventory.copies.get(id) or self._copy_at_top(id)

    def open(self, place: tuple[str, str], on_damage: Callable[[DamageError], None] = raise_error) -> Reader:
        path, label = place
        try:
            return Reader.open(self.disk, path, label, on_damage)
        except OSError as error:
            raise as_smith_error(error, label) from None

    def resolve(self, session: str, numbered: bool = False) -> Place:
        """Find a session by path, id, the source tool's id, name or, for a command, its id's prefix, in that order.

        Entry numbers are local to a file, so an id that is `numbered` means the copy at the top, else the only one.
        Any other means the fullest copy.
        """
        if "\0" in session:
            raise NotFoundError(f"{session}: no such session")
        spellings = list(dict.fromkeys((session, refs.unquote(session))))
        for spelling in spellings:
            if refs.is_path(session) and self._exists(spelling):
                return Place(spelling, self.label_of(spelling))
            if (
                not refs.is_path(spelling)
                and (numbered or self._has_no_other_copies())
                and self._exists(path := self.path_of(spelling))
            ):
                return Place(path, refs.quote(spelling))
        path = self._find(self._inventory, spellings, numbered) if self.for_command and self._inventory else ""
        if not path and (self._exists(self.folder) or not refs.is_path(session)):
            path = self._find(self._look(), spellings, numbered)
        if not path:
            raise NotFoundError(f"{session}: no such {'file' if refs.is_path(session) else 'session'}")
        return Place(path, self.label_of(path))

    def _find(self, inventory: Inventory, spellings: list[str], numbered: bool) -> str:
        """The file that a ref other than a path means; empty if there is none."""
        for id in spellings:
            if not refs.is_path(id) and (paths := self._copies_in(inventory, id)):
                return self._choose(id, paths, numbered)
        from .survey import find_by_label, rows

        if inventory.rows is None:
            inventory.rows = list(rows(self.disk, self._shown(inventory), self.label_of, lambda _: None))
        row = find_by_label(inventory.rows, spellings[0])
        id = self.id_of(row.path) if row else self._completed(inventory, spellings[0])
        if row and not numbered:
            return row.path
        return self._choose(id, self._copies_in(inventory, id), numbered) if id else ""

    def _completed(self, inventory: Inventory, typed: str) -> str:
        """The one id that starts so; empty if there is none, or no prefix is to be taken."""
        if not self.for_command or len(typed) < _SHORTEST_PREFIX:
            return ""
        prefix = typed.lower()
        ids = sorted({id for path in inventory.files if (id := self.id_of(path)).startswith(prefix)})
        if len(ids) > 1:
            raise _ambiguous(typed, ids)
        return ids[0] if ids else ""

    def _choose(self, id: str, copies: list[str], numbered: bool) -> str:
        copies = copies if numbered else self.fullest(copies)
        if len(copies) > 1 and self.path_of(id) not in copies:
            raise _ambiguous(id, copies)
        return self.path_of(id) if len(copies) != 1 else copies[0]


def _ambiguous(session: str, candidates: list[str]) -> NotFoundError:
    listed = ", ".join(map(refs.quote, candidates[:_CANDIDATES_SHOWN]))
    more = f" and {len(candidates) - _CANDIDATES_SHOWN} more" if len(candidates) > _CANDIDATES_SHOWN else ""
    return NotFoundError(f"{session}: ambiguous, it could be {listed}{more}")
