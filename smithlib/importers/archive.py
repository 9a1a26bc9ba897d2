"""Bringing a store up to date with many transcripts. While none has changed, no writer or parser is loaded."""

from __future__ import annotations

from ..errors import SmithError
from ..parallel import batches, in_order
from ..storage.reader import raise_error
from . import sources
from .outcome import BUSY, Outcome

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from ..api import Store
    from ..catalog import Place
    from .sources import OnError, Source

_WORTH_A_PROCESS = 2 << 20
_SURVEY_BATCH = 256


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
    def __init__(self, store: Store, paths: Sequence[str] | None, workers: int | None = None) -> None:
        self._store = store
        self._paths = paths
        self._workers = workers
        self._seen: set[str] | None = None

    def changed(self, on_error: OnError) -> list[Source]:
        """The sources that may hold something new."""
        found = sources.find(self._paths or sources.usual_folders(), on_error)
        if self._seen is None:
            # Asking every session pays only against many sources; `take` checks each one anyway.
            places = self._store.catalog.places() if self._store.catalog.disk.exists(self._store.path) else []
            tasks = batches(places if len(found) * 16 > len(places) else [], _SURVEY_BATCH)
            self._seen = {stamp for stamps in in_order(self._survey, tasks, self._workers) for stamp in stamps}
        self._seen &= {source[2] for source in found}
        return [source for source in found if source[2] not in self._seen]

    def _survey(self, places: Sequence[Place]) -> Iterator[list[str]]:
        stamps = []
        for place in places:
            try:
                with self._store.catalog.open(place) as reader:
                    stamps += reader.cursor.get("stamps", ())
            except (SmithError, OSError):
                pass  # reported if a source leads to this session
        yield stamps

    def take(self, changed: Sequence[Source]) -> Iterator[Outcome]:
        if not changed:
            return
        from ..masking import Masker
        from .ignoring import IgnoreList
        from .transcript import Importer

        importer = Importer(self._store, Masker(), IgnoreList(self._store.path))

        def work(source: Source) -> Iterator[dict[str, Any]]:
            return map(vars, importer.run(*source[:2]))

        workers = self._workers if sum(source[1] for source in changed) > _WORTH_A_PROCESS else 1
        again = []
        for outcome in map(Outcome.from_fields, in_order(work, changed, workers)):
            if outcome.result == BUSY and outcome.path != sources.STDIN:
                again.append(outcome)  # most likely another worker, or another import, had the same session
            else:
                yield outcome
        for outcome in again:
            yield from importer.run(outcome.path, outcome.size)
