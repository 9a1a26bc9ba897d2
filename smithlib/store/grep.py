"""Searching many sessions, newest first, on every core.

A first pass reads each file's end: when it was last active, and whether its vocabulary rules it out.
A second scans what is left, in order, in tasks of similar size.
"""

from __future__ import annotations

from itertools import groupby, islice

from ..core import parallel
from ..core.errors import NotFoundError, SmithError, as_smith_error
from ..core.model import Ref, Value, iso_time
from ..search.matcher import Matcher
from ..search.scan import Query, scan_segment, scan_session
from ..storage import NeedsReader, Reader, segment_texts
from .filters import Filter
from .survey import survey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import TypeVar

    from ..storage import FileEnd, Hit
    from .catalog import Catalog, OnError

    Result = TypeVar("Result")

_TASK_BYTES = 4 << 20
_OPENING_COST = 64 << 10  # opening a session takes as long as scanning this many bytes
_LINES_PER_BATCH = 2048


class Match(Value):
    """A line of search text that matched."""

    __slots__ = __match_args__ = ("session", "entry", "kind", "time_ms", "line")

    def __init__(self, session: str, entry: int, kind: str, time_ms: int, line: str) -> None:
        self.session = session
        self.entry = entry
        self.kind = kind
        self.time_ms = time_ms
        self.line = line

    @property
    def ref(self) -> Ref:
        return Ref(self.session, self.entry)

    def to_json(self) -> dict[str, object]:
        place = {"ref": str(self.ref), "session": self.session, "entry": self.entry}
        return {**place, "kind": self.kind, "time": iso_time(self.time_ms), "line": self.line}


def as_matches(hits: Iterable[Hit]) -> Iterator[Match]:
    for hit in hits:
        for line in hit.lines:
            yield Match(hit.session, hit.entry, hit.kind, hit.time_ms, line.decode("utf-8", "surrogateescape"))


class _Candidate:
    """A session that may match, with the bytes to scan in it. There are none if its vocabulary proved a match."""

    __slots__ = ("entries", "path", "session", "size", "updated")

    def __init__(self, session: str, file: FileEnd | Reader, size: int) -> None:
        self.session = session
        self.path = file.path
        self.updated = file.updated
        self.entries = file.count
        self.size = size


if TYPE_CHECKING:
    Task = list[tuple[_Candidate, range]]  # sessions, each with the entries at which its segments may start


class Search:
    """A search that is ready to run. `ranges` has, by path, the entries to search in sessions not searched whole."""

    def __init__(
        self,
        catalog: Catalog,
        paths: Sequence[str],
        ranges: dict[str, list[tuple[int, int]]],
        pattern: str | Sequence[str],
        on_error: OnError,
        *,
        ignore_case: bool = False,
        fixed: bool = False,
        word: bool = False,
        kinds: Iterable[str] = (),
        tool: str | Iterable[str] | None = None,
        where: Filter | None = None,
        per_session: int | None = None,
        limit: int | None = None,
    ) -> None:
        self.matcher = Matcher(_listed(pattern), ignore_case=ignore_case, fixed=fixed, word=word)
        self._where = where = where or Filter()
        self._query = Query(
            self.matcher, kinds=_listed(kinds), tools=_listed(tool or ()), since=where.since, until=where.until
        )
        self._catalog = catalog
        self._paths = () if 0 in (per_session, limit) else paths
        self._ranges = ranges
        self._per_session = per_session
        self._limit = limit
        self._on_error = on_error

    def matches(self) -> Iterator[Match]:
        for hits in self.map(list):
            yield from as_matches(hits)

    def map(self, convert: Callable[[list[Hit]], Result]) -> Iterator[Result]:
        """Yield what `convert` makes of each batch of hits. Without a limit, it runs on the core that found them."""
        if self._limit is None:
            return self._map(convert, self._per_session)
        batches = self._map(list, min(self._limit, self._per_session or self._limit))
        return (convert([hit]) for hit in _first_lines((hit for hits in batches for hit in hits), self._limit))

    def counts(self) -> Iterator[tuple[str, int]]:
        """Yield each matching session with its number of lines. The limit counts sessions."""
        batches = self._map(lambda hits: [(hit.session, len(hit.lines)) for hit in hits], self._per_session)
        by_session = groupby((count for counts in batches for count in counts), lambda count: count[0])
        return islice(((session, sum(n for _, n in counts)) for session, counts in by_session), self._limit)

    def sessions(self) -> Iterator[str]:
        """Yield each matching session. The limit counts sessions."""

        def work(task: Task) -> Iterator[str | SmithError]:
            errors: list[SmithError] = []
            for candidate, starts in task:
                if not candidate.size or any(self._hits(candidate, starts, errors.append)):
                    yield candidate.session
            yield from errors

        tasks = self._plan(self._survey(proving=not self._query.is_narrowed), splitting=False)
        return islice(parallel.in_order(work, tasks, self._catalog.disk.workers, self._on_error), self._limit)

    def _map(self, convert: Callable[[list[Hit]], Result], per_session: int | None) -> Iterator[Result]:
        def work(task: Task) -> Iterator[Result | SmithError]:
            errors: list[SmithError] = []
            batch: list[Hit] = []
            lines = 0
            for candidate, starts in task:
                for hit in _first_lines(self._hits(candidate, starts, errors.append), per_session):
                    batch.append(hit)
                    lines += len(hit.lines)
                    if lines >= _LINES_PER_BATCH:
                        yield convert(batch)
                        batch, lines = [], 0
            if batch:
                yield convert(batch)
            yield from errors

        tasks = self._plan(self._survey(proving=False), splitting=per_session is None)
        return parallel.in_order(work, tasks, self._catalog.disk.workers, self._on_error)

    def _survey(self, proving: bool) -> list[_Candidate]:
        catalog, matcher = self._catalog, self.matcher

        def skim(end: FileEnd) -> _Candidate | None:
            size = end.size
            if end.path in self._ranges:
                raise NeedsReader
            if matcher.uses_vocabulary:
                vocabulary = next(filter(matcher.may_match, end.vocabularies()), None)
                if vocabulary is None:
                    return None
                size = 0 if proving and matcher.must_match(vocabulary) else size
            if self._where:
                raise NeedsReader
            return _Candidate(catalog.label_of(end.path), end, size)

        def inspect(reader: Reader) -> _Candidate | None:
            is_wanted = not self._where or self._where.admits_labels(reader)
            return _Candidate(reader.id, reader, reader.size) if is_wanted else None

        candidates = survey(catalog.disk, self._paths, catalog.label_of, self._on_error, skim, inspect)
        self.matcher.expect(sum(candidate.size for candidate in candidates))
        return sorted(candidates, key=lambda candidate: (-candidate.updated, candidate.session))

    def _plan(self, candidates: list[_Candidate], splitting: bool) -> list[Task]:
        tasks: list[Task] = []
        room = 0
        for candidate in candidates:
            entries, size = candidate.entries, candidate.size
            parts = size // _TASK_BYTES + 1 if splitting and candidate.path not in self._ranges else 1
            for part in range(parts):
                if room <= 0:
                    tasks.append([])
                    room = _TASK_BYTES
                tasks[-1].append((candidate, range(entries * part // parts + 1, entries * (part + 1) // parts + 1)))
                room -= size // parts + _OPENING_COST if size else 0
        return tasks

    def _hits(self, candidate: _Candidate, starts: range, on_error: OnError) -> Iterator[Hit]:
        try:
            # A flaw of the whole file was reported by the survey.
            with Reader.open(self._catalog.disk, candidate.path, candidate.session, lambda _: None) as reader:
                reader.on_damage = on_error
                if candidate.path in self._ranges:
                    yield from self._hits_in_ranges(reader, on_error)
                    return
                for segment in segment_texts(reader, starts.start, starts.stop - 1):
                    if segment.first in starts:
                        yield from scan_segment(reader, self._query, segment)
        except FileNotFoundError:
            pass  # removed since the survey
        except (SmithError, OSError) as error:
            on_error(as_smith_error(error, candidate.session))

    def _hits_in_ranges(self, reader: Reader, on_error: OnError) -> Iterator[Hit]:
        for first, last in self._ranges[reader.path]:
            try:
                reader.check_number(first)
            except NotFoundError as error:
                on_error(error)
            yield from scan_session(reader, self._query, max(first, 1), last)


def _listed(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _first_lines(hits: Iterable[Hit], limit: int | None) -> Iterator[Hit]:
    """Yield the hits until they have had `limit` lines."""
    for hit in hits:
        if limit is not None:
            del hit.lines[limit:]
            limit -= len(hit.lines)
        yield hit
        if limit == 0:
            return
