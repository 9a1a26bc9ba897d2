"""The sessions of a store: their files, which copies stand for each, and which file a ref means."""

from __future__ import annotations

import os

from ..core import refs
from ..core.errors import DamageError, NotFoundError, SmithError, as_smith_error, raise_error
from ..core.refs import SUFFIX
from ..storage import Reader
from .folders import session_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ..storage import Disk
    from .survey import Row

    OnError = Callable[[SmithError], None]

_SHORTEST_PREFIX = 4
_CANDIDATES_SHOWN = 20
_LARGE_FOLDER = 64 * 1024  # the size of a folder with about 2,000 sessions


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


class _Listing:
    """What one look at the folders found. `copies` has, by id, the sessions that are not just one file at the top."""

    def __init__(self, files: list[str], copies: dict[str, list[str]]) -> None:
        self.files = files
        self.copies = copies
        self.ids = {path: id for id, paths in copies.items() for path in paths}
        self.folders = sorted({os.path.dirname(path) for path in self.ids})
        self.rows: list[Row] | None = None


class Catalog:
    """Lists the files of a store's folders and resolves refs to them. Writes go to the top of the first, `folder`.

    Unless `required`, a missing folder is an empty store. A `typed` catalog serves one command line: it takes the
    prefix of an id as a ref, and resolves all refs from one listing. Folders that are not read go to `on_skipped`.
    """

    def __init__(self, disk: Disk, folders: Sequence[str], required: bool, typed: bool, on_skipped: OnError) -> None:
        self.disk = disk
        self.folders = folders
        self.folder = folders[0]
        self.required = required
        self.typed = typed
        self._on_skipped = on_skipped
        self._skipped: set[str] = set()
        self._prefix = os.path.join(self.folder, "")
        self._listing: _Listing | None = None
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
        known = self._listing and self._listing.ids.get(path)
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
        paths = self._copies_in(self._listing if self.typed and self._listing else self._look(), id)
        return [Place(path, self.label_of(path)) for path in paths]

    def copies_elsewhere(self, id: str) -> list[str]:
        """A session's files in the other folders that the last listing found, which spares a new listing."""
        status = self.disk.status(self.folder)
        if len(self.folders) == 1 and (status is None or status.st_nlink == 2):
            return []
        folders = (self._listing or self._look()).folders
        paths = (os.path.join(folder, id + SUFFIX) for folder in folders if folder != self.folder)
        return [path for path in paths if self._exists(path)]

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

    def _look(self, required: bool = False, on_skipped: OnError | None = None) -> _Listing:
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
        self._listing = listing = _Listing(files, self._group(files))
        self._plain_at = status.st_mtime_ns if status and not (is_nested or listing.copies) else None
        self.aliases = {
            path: refs.quote(id if len(paths) == 1 or path == self.path_of(id) else path)
            for id, paths in listing.copies.items()
            for path in paths
        }
        return listing

    def _is_plain(self) -> bool:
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

    def _group(self, files: list[str]) -> dict[str, list[str]]:
        """By id, the copies of each session that has one elsewhere than at the top under its own name."""
        start = len(self._prefix)
        strays = [path for path in files if not (path[start:-6].isalnum() and path.startswith(self._prefix))]
        if not strays:
            return {}
        names = {path: path.rpartition("/")[2].removesuffix(SUFFIX) for path in files}
        known, groups = set(names.values()), dict[str, list[str]]()
        for path in sorted(strays, key=lambda path: not names[path].isalnum()):
            id = self._id_by_name(path, names[path], known)
            top = self.path_of(id)
            group = groups.setdefault(id, [top] if top in names else [])
            group += [path] if path != top else []
        return groups

    def _id_by_name(self, path: str, name: str, known: set[str]) -> str:
        """A sync tool names a conflict copy by adding words to the id, as in "ID (conflicted copy)"."""
        id = name[: next((at for at, char in enumerate(name) if not char.isalnum()), None)]
        if id != name and id in known:
            from .copies import stored_id

            if stored_id(self.disk, path) in (id, None):
                return id
        return name

    def _shown(self, listing: _Listing) -> list[str]:
        if not listing.copies:
            return listing.files
        single = [path for path in listing.files if path not in listing.ids]
        return single + [path for paths in listing.copies.values() for path in self.fullest(paths)]

    def _copies_in(self, listing: _Listing, id: str) -> list[str]:
        return listing.copies.get(id) or [path for path in [self.path_of(id)] if self._exists(path)]

    def open(self, place: tuple[str, str], on_damage: Callable[[DamageError], None] = raise_error) -> Reader:
        path, label = place
        try:
            return Reader.open(self.disk, path, label, on_damage)
        except OSError as error:
            raise as_smith_error(error, label) from None

    def resolve(self, session: str, numbered: bool = False) -> Place:
        """Find a session by path, id, the source tool's id, name or, if typed, a prefix of its id, in that order.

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
                and (numbered or self._is_plain())
                and self._exists(path := self.path_of(spelling))
            ):
                return Place(path, refs.quote(spelling))
        path = self._find(self._listing, spellings, numbered) if self.typed and self._listing else ""
        if not path and (self._exists(self.folder) or not refs.is_path(session)):
            path = self._find(self._look(), spellings, numbered)
        if not path:
            raise NotFoundError(f"{session}: no such {'file' if refs.is_path(session) else 'session'}")
        return Place(path, self.label_of(path))

    def _find(self, listing: _Listing, spellings: list[str], numbered: bool) -> str:
        """The file that a ref other than a path means; empty if there is none."""
        for id in spellings:
            if not refs.is_path(id) and (paths := self._copies_in(listing, id)):
                return self._choose(id, paths, numbered)
        from .survey import find_by_label, rows

        if listing.rows is None:
            listing.rows = list(rows(self.disk, self._shown(listing), self.label_of, lambda _: None))
        row = find_by_label(listing.rows, spellings[0])
        id = self.id_of(row.path) if row else self._completed(listing, spellings[0])
        if row and not numbered:
            return row.path
        return self._choose(id, self._copies_in(listing, id), numbered) if id else ""

    def _completed(self, listing: _Listing, typed: str) -> str:
        """The one id that starts so; empty if there is none, or no prefix is to be taken."""
        if not self.typed or len(typed) < _SHORTEST_PREFIX:
            return ""
        prefix = typed.lower()
        ids = sorted({id for path in listing.files if (id := self.id_of(path)).startswith(prefix)})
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
