"""Searching many sessions, newest first, on every core.

A first pass reads each file's end: when it was last active, and whether its vocabulary rules it out.
A second scans what is left, in order, in tasks of similar size.
"""

from __future__ import annotations

from ..core import parallel
from ..core.errors import NotFoundError, SmithError, as_smith_error
from ..search.scan import scan_segment, scan_session
from ..storage.layout import NOT_SCANNABLE
from ..storage.reader import Reader
from ..storage.skim import SPANS, VOCABULARY, checked_spans, skim

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from ..search.scan import Hit, Query
    from ..storage.skim import Span
    from .catalog import Catalog, OnError
    from .filters import Filter

    Ranges = list[tuple[int, int]]
    # Minus the time of last activity, label, path, entries, bytes, and any spans that are worth a first look.
    Candidate = tuple[int, str, str, int, int, list[Span]]
    Share = tuple[str, str, int, int, list[Span]]  # path, label, the entries at which its segments may start
    Present = Callable[[str, list[Hit]], Any]

_FILES_PER_TASK = 320
_TASK_BYTES = 4 << 20
_OPENING_COST = 64 << 10  # as long as scanning this many bytes
_LINES_PER_BATCH = 2048
_PROVEN = 0  # in place of a size or an entry: the session is known to match


def _gathered(results: Iterator[tuple[str, int, Any]]) -> Iterator[list[tuple[str, int, Any]]]:
    """Small results travel between processes together."""
    gathered, lines = [], 0
    for result in results:
        gathered.append(result)
        if (lines := lines + result[1]) >= _LINES_PER_BATCH:
            yield gathered
            gathered, lines = [], 0
    yield gathered


class Search:
    """`ranges` holds, by path, the entries to search in sessions that are not searched whole."""

    def __init__(
        self,
        catalog: Catalog,
        query: Query,
        where: Filter | None,
        ranges: dict[str, Ranges],
        per_session: int | None,
    ) -> None:
        self._catalog = catalog
        self._disk = catalog.disk
        self._query = query
        self._where = where or None
        self._ranges = ranges
        self._per_session = per_session

    def run(self, paths: Sequence[str], present: Present | None, on_error: OnError) -> Iterator[tuple[str, int, Any]]:
        """Batches of hits: the session, how many lines, and what `present` made of them in a worker.

        Without `present` hits are only counted.
        """
        # To know only which sessions match, a vocabulary can be enough.
        proving = present is None and self._per_session == 1 and self._query.is_plain
        candidates: list[Candidate] = []
        tasks, workers = parallel.batches(paths, _FILES_PER_TASK), self._disk.workers
        for found, errors in parallel.in_order(lambda task: self._survey(task, proving), tasks, workers):
            candidates += found
            for message in errors:
                on_error(SmithError(message))
        candidates.sort()
        self._query.matcher.expect(sum([candidate[4] for candidate in candidates]))
        shares = self._plan(candidates)
        for results in parallel.in_order(lambda task: _gathered(self._scan(task, present)), shares, workers):
            for label, lines, result in results:
                if lines:
                    yield label, lines, result
                else:
                    on_error(SmithError(result))

    def _survey(self, paths: Sequence[str], proving: bool) -> Iterator[tuple[list[Candidate], list[str]]]:
        found: list[Candidate] = []
        errors: list[str] = []
        matcher, label_of = self._query.matcher, self._catalog.label_of
        for path, skimmed in skim(self._disk, paths, VOCABULARY if matcher.uses_vocabulary else SPANS):
            if skimmed is None or path in self._ranges:
                found += self._look_closer(path, errors)
            elif matcher.may_match(skimmed[3]):
                updated, entries, spans, vocabulary = skimmed
                if entries and (not self._where or self._look_closer(path, errors)):
                    certain = matcher.must_match(vocabulary)
                    size = _PROVEN if proving and certain else sum([span[1] - span[0] for span in spans])
                    if certain or size >= _TASK_BYTES or any([span[3] & NOT_SCANNABLE for span in spans]):  # noqa: C419
                        spans = []
                    found.append((-updated, label_of(path), path, entries, size, spans))
        yield found, errors

    def _look_closer(self, path: str, errors: list[str]) -> list[Candidate]:
        """The session, if it is to be scanned."""
        label = self._catalog.label_of(path)
        try:
            with Reader.open(self._disk, path, label, lambda error: errors.append(str(error))) as reader:
                for first, _ in self._ranges.get(path, ()):
                    try:
                        reader.link(first)
                    except NotFoundError as error:
                        errors.append(str(error))
                state, only = reader.state, reader.index.newest_sealed()
                if not state.entries or (self._where and not self._where.admits_labels(reader)):
                    return []
                if only and only.count == state.entries and self._query.rules_out(reader, only):
                    return []
                return [(-state.updated, label, path, state.entries, state.end, [])]
        except FileNotFoundError:
            pass  # removed since the folder was read
        except (SmithError, OSError) as error:
            errors.append(str(as_smith_error(error, label)))
        return []

    def _plan(self, candidates: list[Candidate]) -> list[list[Share]]:
        tasks: list[list[Share]] = []
        room = 0
        for _, label, path, entries, size, spans in candidates:
            parts = 1 if size < _TASK_BYTES or path in self._ranges else min(entries, size // _TASK_BYTES + 1)
            for part in range(parts):
                if room <= 0:
                    tasks.append([])
                    room = _TASK_BYTES
                if size == _PROVEN:
                    tasks[-1].append((path, label, _PROVEN, _PROVEN, []))
                else:
                    tasks[-1].append((path, label, entries * part // parts + 1, entries * (part + 1) // parts, spans))
                    room -= size // parts + _OPENING_COST
        return tasks

    def _scan(self, shares: list[Share], present: Present | None) -> Iterator[tuple[str, int, Any]]:
        present = present or (lambda *_: None)
        for share in shares:
            label = share[1]
            if share[2] == _PROVEN:
                yield label, 1, None
                continue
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
        path, label, first, last, spans = share
        # Most sessions that a vocabulary lets through hold no match, and need no Reader to show it.
        has_match = self._query.matcher.has_match
        if spans and not any(span is None or has_match(span) for span in checked_spans(self._disk, path, spans)):
            return
        with Reader.open(self._disk, path, label, lambda _: None) as reader:  # a flaw was reported in the survey
            reader.on_damage = on_damage
            if path in self._ranges:
                for first, last in self._ranges[path]:
                    yield from scan_session(reader, self._query, max(first, 1), last)
                return
            for segment in reader.index.segments(first, min(last, reader.count)):
                if segment.first >= first:
                    yield from scan_segment(reader, self._query, segment, checked=segment.count == reader.count)
