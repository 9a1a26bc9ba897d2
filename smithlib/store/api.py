"""Store, the one public door. Each operation loads only the code that it needs."""

from __future__ import annotations

import os

from ..core.errors import InputError, SmithError, as_smith_error, raise_error
from ..core.model import Ref
from ..core.refs import is_url, parse_ref
from ..core.xdg import user_path
from ..storage import LOCAL
from .catalog import Catalog

TYPE_CHECKING = False
if TYPE_CHECKING:
    import builtins
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import Any, TypeVar

    from ..changes.gitpatch import Patch
    from ..core.errors import DamageError
    from ..masking import Masker
    from ..storage import Disk, Reader
    from .audit import Finding
    from .blaming import BlamedLine
    from .catalog import OnError, Place
    from .filters import Filter
    from .find import Found
    from .grep import Match, Search
    from .listing import SessionInfo
    from .removal import Removal
    from .resuming.launch import Launch
    from .session import Session
    from .totals import Totals

    RefLike = Ref | str | os.PathLike[str]
    Item = TypeVar("Item")
    Folder = str | os.PathLike[str]
    Ranges = list[tuple[int, int]]


def _located(folder: str | os.PathLike[str]) -> str:
    if not (named := os.fspath(folder)):
        raise InputError("the store's path is empty")
    return named.rstrip("/") if is_url(named) else os.path.abspath(os.path.expanduser(named))


def _warn(error: SmithError) -> None:
    import warnings

    warnings.warn(str(error), stacklevel=2)


class Store:
    """The sessions in a folder and its sub-folders: `path`, else $SMITH_DIR, else $XDG_DATA_HOME/smith.

    `path` may be a list of folders, of which the first takes the writes, and to read, a folder may be an fsspec URL.
    A folder that is not read goes to `on_skipped`. With `for_command`, an id's prefix is a ref too.
    Operations on many sessions pass each failure to `on_error` and go on; by default it is raised.
    """

    def __init__(
        self,
        path: Folder | Sequence[Folder] | None = None,
        *,
        disk: Disk = LOCAL,
        for_command: bool = False,
        on_skipped: OnError = _warn,
    ) -> None:
        named = [path] if isinstance(path, str | os.PathLike) else [*(path or filter(None, [os.getenv("SMITH_DIR")]))]
        folders = [*dict.fromkeys(map(_located, named or [user_path("data", "smith")]))]
        self.path = folders[0]
        self.catalog = Catalog(disk, folders, bool(named), for_command, on_skipped)

    def create(
        self,
        name: str | None = None,
        *,
        masker: Masker | None = None,
        id: str | None = None,
        created: int | None = None,
        staged: bool = False,
        reveal: bool = True,
        **labels: str | None,
    ) -> Session:
        """A new session; `labels` are those of `Session.describe`. A `staged` one appears only when closed."""
        from .writing import create

        return create(self.catalog, {"name": name, **labels}, masker, id, created, staged, reveal)

    def session(self, name: str, *, masker: Masker | None = None, reveal: bool = True, wait: float = 10) -> Session:
        """Open the session of exactly this name to write, creating it if there is none. Any string is a name.

        If another writer holds it, wait for at most `wait` seconds.
        """
        from .writing import open_named

        return open_named(self.catalog, name, masker, reveal, wait)

    def resume(self, ref: RefLike, *, masker: Masker | None = None, reveal: bool = True) -> Session:
        """Open a session to write, repairing a torn tail. With a ref to an entry, the next one branches there.

        A session in a sub-folder goes on in a copy at the top, or in a fork if the copy there has diverged from it.
        """
        from .writing import check_writable, resume

        ref = _single(ref)
        place = self.locate(ref)
        if ref.entry is not None:
            with self.catalog.open(place) as reader:
                reader.check_number(ref.entry)  # before anything is written
        if self.catalog.is_foreign(place.path):
            from .adoption import adopt

            check_writable(self.path)
            if not (adopted := adopt(self.catalog, place)):
                return self.resume(self.fork(ref), masker=masker, reveal=reveal)
            place = adopted
        session = resume(self.catalog, place, masker, reveal)
        if ref.entry is not None:
            session.branch_at(ref.entry)
        return session

    def locate(self, ref: RefLike) -> Place:
        """The file that a ref means."""
        ref = parse_ref(ref)
        return self.catalog.resolve(ref.session, numbered=ref.entry is not None)

    def open(
        self, ref: RefLike, *, reveal: bool = False, on_damage: Callable[[DamageError], None] = raise_error
    ) -> Reader:
        """Open a session to read. Secrets are placeholders unless `reveal` asks for their sealed values."""
        reader = self.catalog.open(self.locate(ref), on_damage)
        if not reveal:
            return reader
        from ..masking import revealing

        return revealing(reader)

    def read(self, refs: RefLike | Iterable[RefLike], *, reveal: bool = False, **options: Any) -> str:
        """What smith-cat prints for the refs. The options are those of `transcripts.read`."""
        from .transcripts import read

        return read(lambda ref, on_damage: self.open(ref, reveal=reveal, on_damage=on_damage), refs, **options)

    def info(self, ref: RefLike) -> SessionInfo:
        from .listing import SessionInfo
        from .survey import row_of

        with self.open(ref) as reader:
            return SessionInfo(row_of(reader))

    def list(
        self,
        refs: Iterable[RefLike] | None = None,
        *,
        where: Filter | None = None,
        subagents: bool = False,
        children: RefLike | None = None,
        limit: int | None = None,
        on_error: OnError = raise_error,
    ) -> builtins.list[SessionInfo]:
        """Newest activity first. Subagents' sessions come only if named, asked for, orphaned, or as `children`."""
        from .listing import list_sessions

        parent = None if children is None else self.catalog.id_of(self.locate(children).path)
        paths = None if refs is None else [place.path for place in self._select(refs, on_error)[0]]
        return list_sessions(self.catalog, paths, where, subagents, parent, limit, on_error)

    def grep(
        self, pattern: str | Sequence[str], refs: Iterable[RefLike] | None = None, **options: Any
    ) -> Iterator[Match]:
        """Yield the matching lines, newest session first. Takes the options of `search`."""
        return self.search(pattern, refs, **options).matches()

    def search(
        self,
        pattern: str | Sequence[str],
        refs: Iterable[RefLike] | None = None,
        *,
        exclude: Iterable[RefLike] = (),
        on_error: OnError = raise_error,
        **options: Any,
    ) -> Search:
        """Prepare a search, which can then give lines, counts or sessions. `options` are those of `Search`."""
        from .grep import Search

        return Search(self.catalog, *self._scope(refs, exclude, on_error), pattern, on_error, **options)

    def find(
        self,
        words: str | Sequence[str],
        refs: Iterable[RefLike] | None = None,
        *,
        limit: int = 10,
        where: Filter | None = None,
        exclude: Iterable[RefLike] = (),
        on_error: OnError = raise_error,
    ) -> builtins.list[Found]:
        """The sessions that best answer some words, best first. A string with a space is first tried as a phrase."""
        from .find import Ranking

        paths, ranges = self._scope(refs, exclude, on_error)
        return Ranking(self.catalog, ranges, words, where, on_error).best(paths, limit)

    def diff(
        self,
        refs: Iterable[RefLike] | None = None,
        *,
        path: str | os.PathLike[str] | None = None,
        where: Filter | None = None,
        reveal: bool = False,
        on_error: OnError = raise_error,
    ) -> Iterator[Patch]:
        """The changes that sessions or entries made to files, subagents included, in the order in which they apply."""
        from .diffing import Differ

        places, ranges = (self.catalog.places(), {}) if refs is None else self._select(refs, on_error)
        differ = Differ(self.catalog, reveal, on_error)
        return differ.patches(places, ranges, None if path is None else os.fspath(path), where)

    def file_at(self, ref: RefLike, path: str | os.PathLike[str], *, reveal: bool = False) -> str:
        """A file's text after an entry, or as a session last had it. NotFoundError if the history does not say."""
        from .diffing import Differ

        ref = parse_ref(ref)
        return Differ(self.catalog, reveal).file_at(self.locate(ref), ref, os.fspath(path))

    def blame(
        self,
        path: str | os.PathLike[str],
        first: int = 1,
        last: int | None = None,
        *,
        where: Filter | None = None,
        on_error: OnError = raise_error,
    ) -> builtins.list[BlamedLine]:
        """The lines of a file, from `first` to `last`, that a recorded change wrote."""
        from .blaming import blame

        return blame(self.catalog, os.fspath(path), first, last, where, on_error)

    def stat(
        self,
        by: str | Sequence[str] = (),
        refs: Iterable[RefLike] | None = None,
        *,
        total: bool = False,
        where: Filter | None = None,
        on_error: OnError = raise_error,
    ) -> builtins.list[Totals]:
        """What sessions did and used, for each group. With `total`, a last row sums the groups."""
        from .totals import totals

        paths = self.catalog.paths() if refs is None else [place.path for place in self._select(refs, on_error)[0]]
        return totals(self.catalog, paths, by.split(",") if isinstance(by, str) else by, total, where, on_error)

    def fork(self, ref: RefLike, *, before: bool = False, name: str | None = None, scrub: Sequence[str] = ()) -> str:
        """Copy the branch up to an entry, or up to the selected leaf, into a new session. Returns its id."""
        from .copying.fork import fork

        ref = _single(ref)
        with self.open(ref) as reader:
            leaf = reader.leaf if ref.entry is None else ref.entry
            if leaf is not None:
                reader.check_number(leaf)
            if before:
                leaf = next((number for number in reader.ancestors(leaf) if number != leaf), None)
            return fork(self.catalog, reader, leaf or 0, name, scrub)

    def restore(
        self, ref: RefLike, *, cwd: Folder | None = None, budget: int | None = None, reveal: bool = True
    ) -> Launch:
        """Put back what a session's tool has purged, and return the command that resumes it there.

        If the tool cannot have the session under its own id, it gets a new one, of at most `budget` bytes.
        """
        from .resuming.launch import Launcher

        if (ref := parse_ref(ref)).entry is not None:
            raise InputError(f"{ref}: only a whole session can be restored; hand_off takes a branch")
        with self.open(ref) as reader:
            return Launcher(self.catalog, reader, cwd, budget).restore(reveal)

    def hand_off(
        self, ref: RefLike, tool: str | None = None, *, cwd: Folder | None = None, budget: int | None = None
    ) -> Launch:
        """Write a branch as a new session of a tool, by default its own, and return the command that resumes it."""
        from .resuming.launch import Launcher

        ref = _single(ref)
        with self.open(ref) as reader:
            return Launcher(self.catalog, reader, cwd, budget).hand_off(tool, ref.entry)

    def salvage(
        self,
        ref: RefLike,
        *,
        name: str | None = None,
        scrub: Sequence[str] = (),
        on_gap: Callable[[DamageError], None] = lambda _: None,
    ) -> str:
        """Copy every intact entry of a damaged session into a new one, with the same numbers."""
        from .copying.salvage import salvage

        with self.open(ref, on_damage=lambda _: None) as reader:
            return salvage(self.catalog, reader, name, scrub, on_gap)

    def scrub(self, ref: RefLike, secrets: Sequence[str]) -> str:
        """Mask the strings in every copy of a session, keeping its id, branches and numbers."""
        from .copying.scrub import scrub_in_place

        places = self.catalog.copies_named(parse_ref(ref).session)
        for place in places:
            try:
                scrub_in_place(self.catalog, place, secrets)
            except OSError as error:
                raise as_smith_error(error, place.label) from None
        return places[0].label

    def remove(
        self,
        refs: Iterable[RefLike],
        *,
        where: Filter | None = None,
        confirm: Callable[[builtins.list[Removal]], bool] = lambda _: True,
        on_error: OnError = raise_error,
    ) -> builtins.list[Removal]:
        """Remove sessions for good, with their subagents, so that no import brings them back. Returns what went.

        `confirm` is shown the whole plan first, and nothing is removed unless it agrees.
        """
        from .removal import remove

        given = [refs] if isinstance(refs, str | Ref | os.PathLike) else refs
        return remove(self.catalog, map(parse_ref, given), where, confirm, on_error)

    def verify(
        self,
        refs: Iterable[RefLike] | None = None,
        *,
        where: Filter | None = None,
        deep: bool = False,
        secrets: Sequence[str] = (),
        notes: bool = False,
        on_error: OnError = raise_error,
    ) -> builtins.list[Finding]:
        """Check every copy of the sessions. Finds nothing if all is healthy, unless `notes` asks for a word on each."""
        from .audit import Audit

        if isinstance(secrets, str):
            raise InputError("give the secrets as a list of strings")
        if refs is None:  # a folder that is not read must fail the check, whatever the reason
            places = sorted(self.catalog.every_copy(lambda error: on_error(SmithError(str(error)))))
        else:
            named = _resolved(refs, lambda ref: self.catalog.copies_named(ref.session), on_error)
            places = [*{place.label: place for _, copies in named for place in copies}.values()]
        return [*Audit(self.catalog.disk, where, deep, secrets, notes).run(places, on_error)]

    def _scope(
        self, refs: Iterable[RefLike] | None, exclude: Iterable[RefLike], on_error: OnError
    ) -> tuple[builtins.list[str], dict[str, Ranges]]:
        """The files to search, and the ranges of those that are named only in part."""
        places, ranges = self._select(() if refs is None else refs, on_error)
        paths = self.catalog.paths() if refs is None else [place.path for place in places]
        if excluded := {self.catalog.id_of(place.path) for place in self._select(exclude, on_error)[0]}:
            paths = [path for path in paths if self.catalog.id_of(path) not in excluded]
        return paths, ranges

    def _select(self, refs: Iterable[RefLike], on_error: OnError) -> tuple[builtins.list[Place], dict[str, Ranges]]:
        """Each session once, and the merged ranges of those that are named only in part."""
        places: dict[str, Place] = {}
        parts: dict[str, Ranges] = {}
        whole = set()
        for ref, found in _resolved(refs, self.locate, on_error):
            place = places.setdefault(found.label, found)
            if ref.entry is None:
                whole.add(place.path)
            else:
                parts.setdefault(place.path, []).append((ref.entry, ref.last or ref.entry))
        return [*places.values()], {path: _merged(spans) for path, spans in parts.items() if path not in whole}


def _resolved(refs: Iterable[RefLike], find: Callable[[Ref], Item], on_error: OnError) -> Iterator[tuple[Ref, Item]]:
    """Each ref with what `find` makes of its session. That is asked, and a failure reported, once for a session."""
    known: dict[tuple[str, bool], Item | None] = {}
    for given in [refs] if isinstance(refs, str | Ref | os.PathLike) else refs:
        try:
            ref = parse_ref(given)
            key = ref.session, ref.entry is None
            if key not in known:
                known[key] = None
                known[key] = find(ref)
        except SmithError as error:
            on_error(error)
            continue
        if found := known[key]:
            yield ref, found


def _single(given: RefLike) -> Ref:
    ref = parse_ref(given)
    if ref.last is not None:
        raise InputError(f"{ref}: name one entry, not a range")
    return ref


def _merged(spans: Ranges) -> Ranges:
    merged: Ranges = []
    for first, last in sorted(spans):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(merged[-1][1], last)
        else:
            merged.append((first, last))
    return merged
