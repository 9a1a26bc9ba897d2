"""Bringing a store up to date with many transcripts. While none has changed, no writer or parser is loaded."""

from __future__ import annotations

from ..core.errors import SmithError, raise_error
from ..core.parallel import batches, cores, in_order
from ..core.refs import is_url
from . import discovery
from .outcome import BUSY, Outcome
from .titles import Titles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from ..store.api import Store
    from ..store.catalog import Place
    from .discovery import Found, OnError, OnVisit

_WORTH_A_PROCESS = 2 << 20
_MOST_WORKERS = 16
_SURVEY_BATCH = 128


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
    """A store, the places that it imports from, and which of their files it has already."""

    def __init__(self, store: Store, paths: Sequence[str] | None, workers: int | None = None) -> None:
        if is_url(store.path):
            from ..store.writing import check_writable

            check_writable(store.path)
        self._store = store
        self._paths = paths
        self._workers = workers
        self._seen: set[str] | None = None
        self._titles = Titles()
        self.found = 0  # sources at the last look

    def changed(self, on_error: OnError, on_visit: OnVisit = lambda _: None) -> list[Found]:
        """The sources that may hold something new."""
        found = discovery.find(discovery.usual_folders() if self._paths is None else self._paths, on_error, on_visit)
        self.found = len(found)
        if self._seen is None:
            self._seen = self._survey()
        self._seen &= {source.stamp for source in found}
        return [source for source in found if source.stamp not in self._seen]

    def _survey(self) -> set[str]:
        """The stamps of all that was imported. It pays only against many sources; each is checked again anyway."""
        catalog = self._store.catalog
        places = catalog.places() if self.found and catalog.disk.exists(catalog.folder) else []
        tasks = batches(places if len(places) < 256 + 16 * self.found else [], _SURVEY_BATCH)
        seen: set[str] = set()
        for cursors in in_order(self._read_cursors, tasks, self._workers):
            for session, stamps, titling in cursors:
                seen.update(stamps)
                self._titles.note(session, titling)
        return seen

    def _read_cursors(self, places: Sequence[Place]) -> Iterator[list[tuple[str, list[str], dict[str, Any]]]]:
        cursors = []
        for place in places:
            try:
                with self._store.catalog.open(place) as reader:
                    cursor = reader.cursor
                cursors.append((place.path, cursor.get("stamps", []), cursor.get("titling", {})))
            except (SmithError, OSError):
                pass  # reported if a source leads to this session
        yield cursors

    def take(self, changed: Sequence[Found]) -> Iterator[Outcome]:
        """Import the sources. A busy session is left for the next time."""
        for source, outcomes in self._import(changed) if changed else ():
            outcomes[-1].size = source.size
            if self._seen is not None and outcomes[-1].result != BUSY:
                self._seen.add(source.stamp)
            for outcome in outcomes:
                self._titles.note(outcome.session and self._store.catalog.path_of(outcome.session), outcome.titling)
                yield outcome
        self._titles.settle(self._store)

    def _import(self, changed: Sequence[Found]) -> Iterator[tuple[Found, list[Outcome]]]:
        from ..masking import Masker
        from .ignoring import IgnoreList
        from .importer import Importer

        importer = Importer(self._store, Masker(), IgnoreList(self._store.path))

        def work(source: Found | None) -> Iterator[tuple[Found, list[Outcome]]]:
            if source:
                yield source, importer.run(source.path)

        again = []
        for source, outcomes in in_order(work, *self._share_out(changed)):
            if outcomes[-1].result == BUSY and len(outcomes) == 1 and source.size:
                again.append(source)  # most likely another worker, or another import, had the same session
            else:
                yield source, outcomes
        for source in again:
            yield source, importer.run(source.path)

    def _share_out(self, changed: Sequence[Found]) -> tuple[Sequence[Found | None], int]:
        """Tasks for `in_order`, and its workers. Dealt largest first, the shares come out even."""
        workers = min(self._workers or 2 * cores(), _MOST_WORKERS, len(changed))  # half may be waiting for a sync
        if workers == 1 or sum(source.size for source in changed) < _WORTH_A_PROCESS:
            return changed, 1
        ordered = sorted(changed, key=lambda source: -source.size)
        rounds = [ordered[at : at + workers] for at in range(0, len(ordered), workers)]
        # This process takes no share: it would have to wait for the others after every file.
        return [task for round in rounds for task in (None, *round)], workers + 1
