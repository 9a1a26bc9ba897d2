"""Bringing a store up to date with many sources. While none has changed, no writer or parser is loaded."""

from __future__ import annotations

from ..core.errors import SmithError, raise_error
from ..core.parallel import batches, cores, in_order
from ..core.refs import is_url
from ..formats.registry import TOOLS
from ..storage import Reader
from .discovery import Found, find, joint_stamp, stamp_at
from .outcome import BUSY, Outcome
from .skip_list import SkipList
from .versions import is_outdated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from ..store.api import Store
    from .discovery import OnError, OnVisit

_WORTH_A_PROCESS = 2 << 20
_SYNC_BOUND_BYTES = 256 << 10  # of an average file
_MOST_WORKERS = 16
_SURVEY_BATCH = 128
_INDEXES = {tool.index for tool in TOOLS}
_SURVEYED = frozenset(("tool", "mapping", "offset", "stamps", "watched", "offers", "ends"))  # of a cursor


def import_paths(
    store: Store,
    paths: Sequence[str] | None = None,
    *,
    workers: int | None = None,
    on_error: OnError = raise_error,
) -> list[Outcome]:
    """Import files and folders, by default the tools' usual ones. `workers=1` keeps it all in this process."""
    archive = Archive(store, paths, workers)
    outcomes = list(archive.take(archive.changed(on_error)))
    for problem in (problem for outcome in outcomes for problem in outcome.problems):
        on_error(SmithError(problem))
    return outcomes


class Archive:
    """A store, the places that it imports from, and which of their files it has already.

    Nobody hears of a hook's problems, so with `is_hook` the files that had some are not put on the skip list.
    """

    def __init__(
        self, store: Store, paths: Sequence[str] | None, workers: int | None = None, is_hook: bool = False
    ) -> None:
        if is_url(store.path):
            from ..store.writing import check_writable

            check_writable(store.path)
        self._store = store
        self._paths = paths
        self._workers = workers
        self._is_hook = is_hook
        self._skipped = SkipList(store.path)
        self._is_surveyed = False
        self._imported: dict[str, tuple[list[str], str]] = {}  # by a source's stamp: watched files, and their stamp
        self._last_stamps: dict[str, str] = {}  # of the sources imported here, by their first words
        self._outdated: list[Found] = []  # sessions to map again
        self._offers: dict[str, str] = {}  # titles, by the key of a record
        self._ends: dict[str, list[str]] = {}  # the keys of the last records, by the path of an untitled session
        self.found = 0  # files at the last look

    def changed(self, on_error: OnError, on_visit: OnVisit = lambda _: None) -> list[Found]:
        """The files that may hold something new."""
        found = find(self._paths, on_error, on_visit)
        self.found = len(found)
        if not self._is_surveyed:
            self._survey()
        changed = {file for file in found if not self._is_known(file.path, file.stamp, file.is_named)}
        return [file for file in found if file in changed or (changed and self._skipped.has_titles(file.stamp))]

    @property
    def outdated_bytes(self) -> int:
        return sum(file.size for file in self._outdated)

    def _is_known(self, path: str, stamp: str, is_named: bool = False) -> bool:
        if stamp in self._imported:
            watched, watched_stamp = self._imported[stamp]
            if joint_stamp(path, watched) == watched_stamp:
                return True
        return self._skipped.covers(stamp, is_named)

    def _survey(self) -> None:
        """Read what every session has imported. For a few named sources it is cheaper to look each one up."""
        self._is_surveyed = True
        catalog = self._store.catalog
        paths = catalog.own_paths()
        if self._paths is not None and len(paths) > 256 + 16 * self.found:
            return
        for cursors in in_order(self._read_cursors, batches(paths, _SURVEY_BATCH), self._workers):
            for path, cursor in cursors.items():
                if not is_outdated(cursor):
                    watched = cursor.get("watched", [])
                    self._imported |= {stamp: (watched, joint) for stamp, joint in cursor.get("stamps", ())}
                    self._note_titles(path, cursor.get("offers", {}), cursor.get("ends", []))
                elif self._paths is None and not self._skipped.covers(stamp_at(path)):
                    self._outdated.append(file := Found(path, None))
                    file.size = cursor.get("offset", 0)

    def _read_cursors(self, paths: Sequence[str]) -> Iterator[dict[str, dict[str, Any]]]:
        cursors = {}
        for path in paths:
            try:
                with Reader.open(self._store.catalog.disk, path, path) as reader:
                    cursors[path] = {name: value for name, value in reader.cursor.items() if name in _SURVEYED}
            except (SmithError, OSError):
                pass  # reported if a source leads to this session
        yield cursors

    def _note_titles(self, session_path: str | None, offers: dict[str, str], ends: list[str]) -> None:
        for key, title in offers.items():
            self._offers[key] = max(title, self._offers.get(key, ""))  # the same choice in any order
        if session_path and ends:
            self._ends[session_path] = ends

    def take(self, changed: Sequence[Found]) -> Iterator[Outcome]:
        """Import the files, then map again what is outdated still. A busy session is left for the next time."""
        if not (changed or self._outdated or any(key in self._offers for ends in self._ends.values() for key in ends)):
            return
        from ..storage import remove_abandoned
        from .importer import Importer

        try:
            remove_abandoned(self._store.catalog.disk, self._store.path)
        except OSError:
            pass  # there is no store yet, or writing to it will say what is wrong
        importer = Importer(self._store, self._is_known)
        outdated, self._outdated = self._outdated, []
        indexes = [file for file in changed if file.path.rpartition("/")[2] in _INDEXES]  # they title sessions
        sources = [file for file in changed if file not in indexes]
        try:
            for work, files in (importer.run, sources), (importer.map_again, outdated), (importer.run, indexes):
                for outcome in self._in_parallel(work, files):
                    self._note(outcome)
                    yield outcome
        finally:
            if not self._is_hook:
                self._skipped.save()
        for path, ends in list(self._ends.items()):
            titles = [self._offers[key] for key in ends if key in self._offers]
            if titles and importer.give_title(path, titles[-1]):
                del self._ends[path]

    def _note(self, outcome: Outcome) -> None:
        self._note_titles(
            outcome.session and self._store.catalog.path_of(outcome.session), outcome.offers, outcome.ends
        )
        if outcome.stamp and outcome.is_skipped:
            self._skipped.add(outcome)
        elif outcome.stamp and outcome.result != BUSY:
            file = outcome.stamp.partition(" ")[0]
            self._imported.pop(self._last_stamps.get(file, ""), None)  # or following would pile them up
            self._imported[outcome.stamp] = outcome.watched, outcome.watched_stamp
            self._last_stamps[file] = outcome.stamp

    def _in_parallel(self, work: Callable[[Found], list[Outcome]], files: Sequence[Found]) -> Iterator[Outcome]:
        def task(file: Found | None) -> Iterator[tuple[Found, list[Outcome]]]:
            if file:
                yield file, work(file)

        again = []
        for file, outcomes in in_order(task, *self._share_out(files)) if files else ():
            if outcomes[-1].result == BUSY and len(outcomes) == 1 and file.size:
                again.append(file)  # most likely another worker, or another import, had the same session
            else:
                outcomes[-1].size = file.size
                yield from outcomes
        for file in again:
            yield from work(file)

    def _share_out(self, files: Sequence[Found]) -> tuple[Sequence[Found | None], int]:
        """Tasks for `in_order`, and its workers. Dealt largest first, the shares come out even."""
        size = sum(file.size for file in files)
        # Each worker has to warm up. A second one on a core repays that only while the first waits for many syncs.
        per_core = 2 if size < len(files) * _SYNC_BOUND_BYTES else 1
        workers = min(self._workers or per_core * cores(), _MOST_WORKERS, len(files))
        if workers == 1 or size < _WORTH_A_PROCESS:
            return files, 1
        ordered = sorted(files, key=lambda file: -file.size)
        rounds = [ordered[at : at + workers] for at in range(0, len(ordered), workers)]
        # This process takes no share: it would have to wait for the others after every file.
        return [task for round in rounds for task in (None, *round)], workers + 1
