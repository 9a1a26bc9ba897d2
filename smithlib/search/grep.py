"""Searching many sessions, newest first, on every core.

A first pass reads each file's end: when it was last active, and whether its vocabulary rules it out.
A second scans what is left, in order, in tasks of similar size.
"""

from __future__ import annotations

from .. import parallel
from ..catalog import as_smith_error
from ..errors import NotFoundError, SmithError
from ..storage.reader import Reader
from .scan import scan_segment, scan_session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from ..catalog import OnError, Place
    from ..filters import Filter
    from ..storage.disk import Disk
    from .scan import Hit, Query

    Ranges = list[tuple[int, int]]
    Candidate = tuple[int, str, str, int, int]  # minus the time of last activity, label, path, entries, bytes
    Share = tuple[str, str, int, int]  # path, label, and the entries at which its segments may start
    Present = Callable[[str, list[Hit]], Any]

_FILES_PER_TASK = 256
_TASK_BYTES = 4 << 20
_LINES_PER_BATCH = 2048


class Search:
    """`ranges` holds, by path, the entries to search in sessions that are not searched whole."""

    def __init__(
        self,
        disk: Disk,
        query: Query,
        where: Filter | None,
        ranges: dict[str, Ranges],
        per_session: int | None,
    ) -> None:
        self._disk = disk
        self._query = query
        self._where = where or None
        self._ranges = ranges
        self._per_session = per_session

    def run(self, places: Sequence[Place], present: Present, on_error: OnError) -> Iterator[tuple[str, int, Any]]:
        """Batches of hits: the session, how many lines, and what `present` made of them in a worker."""
        candidates: list[Candidate] = []
        tasks = parallel.batches(places, _FILES_PER_TASK)
        for found, errors in parallel.in_order(self._survey, tasks, self._disk.workers):
            candidates += found
            for message in errors:
                on_error(SmithError(message))
        candidates.sort()
        self._query.matcher.expect(sum([candidate[4] for candidate in candidates]))
        shares = self._plan(candidates)
        scanning = parallel.in_order(lambda task: self._scan(task, present), shares, self._disk.workers)
        for label, lines, result in scanning:
            if lines:
                yield label, lines, result
            else:
                on_error(SmithError(result))

    def _survey(self, places: Sequence[Place]) -> Iterator[tuple[list[Candidate], list[str]]]:
        found: list[Candidate] = []
        errors: list[str] = []
        disk, where, rules_out = self._disk, self._where, self._query.rules_out

        def report(error: Exception) -> None:
            errors.append(str(error))

        for path, label in places:
            try:
                with Reader.open(disk, path, label, report) as reader:
                    state = reader.state
                    for first, _ in self._ranges.get(path, ()):
                        try:
                            reader.link(first)
                        except NotFoundError as error:
                            report(error)
                    if not state.entries or (where and not where.admits_labels(reader)):
                        continue
                    only = reader.index.newest_sealed()
                    if only and only.count == state.entries and rules_out(reader, only):
                        continue
                    size = only.end - only.start if only and only.count == state.entries else state.end
                    found.append((-state.updated, label, path, state.entries, size))
            except FileNotFoundError:
                pass  # removed since the folder was read
            except (SmithError, OSError) as error:
                report(as_smith_error(error, label))
        yield found, errors

    def _plan(self, candidates: list[Candidate]) -> list[list[Share]]:
        tasks: list[list[Share]] = []
        room = 0
        for _, label, path, entries, size in candidates:
            parts = 1 if path in self._ranges else min(entries, size // _TASK_BYTES + 1)
            for part in range(parts):
                if room <= 0:
                    tasks.append([])
                    room = _TASK_BYTES
                tasks[-1].append((path, label, entries * part // parts + 1, entries * (part + 1) // parts))
                room -= size // parts + 16384
        return tasks

    def _scan(self, shares: list[Share], present: Present) -> Iterator[tuple[str, int, Any]]:
        for share in shares:
            label = share[1]
            errors: list[Exception] = []
            batch: list[Hit] = []
            lines = total = 0
            try:
                for hit in self._hits(share, errors.append):
                    batch.append(hit)
                    lines += len(hit[3])
                    if self._per_session is not None and total + lines >= self._per_session:
                        break
                    if lines >= _LINES_PER_BATCH:
                        yield label, lines, present(label, batch)
                        batch, lines, total = [], 0, total + lines
            except FileNotFoundError:
                pass
            except (SmithError, OSError) as error:
                errors.append(as_smith_error(error, label))
            if lines:
                yield label, lines, present(label, batch)
            for problem in errors:
                yield label, 0, str(problem)

    def _hits(self, share: Share, on_damage: Callable[[Exception], None]) -> Iterator[Hit]:
        path, label, first, last = share
        with Reader.open(self._disk, path, label, lambda _: None) as reader:  # a flaw was reported in the survey
            reader.on_damage = on_damage
            if path in self._ranges:
                for first, last in self._ranges[path]:
                    yield from scan_session(reader, self._query, max(first, 1), last)
                return
            for segment in reader.index.segments(first, min(last, reader.count)):
                if segment.first >= first:
                    yield from scan_segment(reader, self._query, segment, checked=segment.count == reader.count)
