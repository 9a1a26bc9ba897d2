"""Searching many sessions, newest first, on every core.

A first pass reads each file's end: when it was last active, and whether its filter or vocabulary rules it out.
A second scans what is left, in order, in tasks of similar size.
"""

from __future__ import annotations

from itertools import groupby, islice

from ..core import parallel
from ..core.errors import InputError, NotFoundError, SmithError, as_smith_error
from ..core.model import Ref, Value, iso_time
from ..search import gramfilter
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
    """A line of search text that matched, or if `is_context`, that stands beside one."""

    __slots__ = __match_args__ = ("session", "entry", "kind", "time_ms", "line", "is_context")

    def __init__(self, session: str, entry: int, kind: str, time_ms: int, line: str, is_context: bool = False) -> None:
        self.session = session
        self.entry = entry
        self.kind = kind
        self.time_ms = time_ms
        self.line = line
        self.is_context = is_context

    @property
    def ref(self) -> Ref:
        return Ref(self.session, self.entry)

    def to_json(self) -> dict[str, object]:
        place = {"ref": str(self.ref), "session": self.session, "entry": self.entry, "kind": self.kind}
        context = {"context": True} if self.is_context else {}
        return {**place, "time": iso_time(self.time_ms), "line": self.line, **context}


def as_matches(hits: Iterable[Hit]) -> Iterator[Match]:
    for hit in hits:
        for line in hit.lines:
            text = line.decode("utf-8", "surrogateescape")
            yield Match(hit.session, hit.entry, hit.kind, hit.time_ms, text, hit.is_context)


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
        word_start: bool = False,
        kinds: Iterable[str] = (),
        tool: str | Iterable[str] | None = None,
        where: Filter | None = None,
        before: int = 0,
        after: int = 0,
        per_session: int | None = None,
        limit: int | None = None,
    ) -> None:
        if min(before, after, per_session or 0, limit or 0) < 0:
            raise InputError("a number of lines cannot be negative")
        self.matcher = Matcher(_listed(pattern), ignore_case=ignore_case, fixed=fixed, word=word, word_start=word_start)
        self._where = where = where or Filter()
        self._query = Query(
            self.matcher, kinds=_listed(kinds), tools=_listed(tool or ()), since=where.since, until=where.until
        )
        self._catalog = catalog
        self._paths = () if 0 in (per_session, limit) else paths
        self._ranges = ranges
        self._context = (before, after) if before or after else None
        self._per_session = per_session
        self._limit = limit
        self._on_error = on_error

    def matches(self) -> Iterator[Match]:
        for hits in self.map(list):
            yield from as_matches(hits)

    def map(self, convert: Callable[[list[Hit]], Result]) -> Iterator[Result]:
        """Yield what `convert` makes of each batch of hits. Without a limit, it runs on the core that found them."""
        if self._limit is None:
            return self._map(convert, self._per_session, self._context)
        batches = self._map(list, min(self._limit, self._per_session or self._limit), self._context)
        return (convert([hit]) for hit in _first_lines((hit for hits in batches for hit in hits), self._limit))

    def counts(self) -> Iterator[tuple[str, int]]:
        """Yield each matching session with its number of lines. The limit counts sessions."""
        batches = self._map(lambda hits: [(hit.session, len(hit.lines)) for hit in hits], self._per_session, None)
        by_session = groupby((count for counts in batches for count in counts), lambda count: count[0])
        return islice(((session, sum(n for _, n in counts)) for session, counts in by_session), self._limit)

    def sessions(self) -> Iterator[str]:
        """Yield each matching session. The limit counts sessions."""
        return map(self._catalog.label_of, self.paths())

    def paths(self) -> Iterator[str]:
        """Yield the file of each matching session."""

        def work(task: Task) -> Iterator[str | SmithError]:
            errors: list[SmithError] = []
            for candidate, starts in task:
                if not candidate.size or any(self._hits(candidate, starts, errors.append)):
                    yield candidate.path
            yield from errors

        tasks = self._plan(self._survey(proving=not self._query.is_narrowed), splitting=False)
        return islice(parallel.in_order(work, tasks, self._catalog.disk.workers, self._on_error), self._limit)

    def _map(
        self, convert: Callable[[list[Hit]], Result], per_session: int | None, context: tuple[int, int] | None
    ) -> Iterator[Result]:
        def work(task: Task) -> Iterator[Result | SmithError]:
            errors: list[SmithError] = []
            batch: list[Hit] = []
            lines = 0
            for candidate, starts in task:
                for hit in self._hits(candidate, starts, errors.append, per_session, context):
                    batch.append(hit)
                    lines += len(hit.lines)
                    if lines >= _LINES_PER_BATCH:
                        yield convert(batch)
                        batch, lines = [], 0
            if batch:
                yield convert(batch)
            yield from errors

        tasks = self._plan(self._survey(proving=False), splitting=per_session is None and not context)
        return parallel.in_order(work, tasks, self._catalog.disk.workers, self._on_error)

    def _survey(self, proving: bool) -> list[_Candidate]:
        catalog, matcher, where = self._catalog, self.matcher, self._where or None

        def skim(end: FileEnd) -> _Candidate | None:
            if end.path in self._ranges:
                raise NeedsReader
            digest = end.digest(gramfilter.NAME) if matcher.uses_vocabulary else None
            filter = digest.body if digest and digest.entries == end.count else b""
            if not matcher.passes_filter(filter) or (where is not None and not where.admits_labels(end)):
                return None
            is_proven = False
            if matcher.uses_vocabulary and (proving or not filter):  # else the scan reads them, on every core
                vocabulary = next((words for words in end.vocabularies() if matcher.may_match(words)), None)
                if vocabulary is None:
                    return None
                is_proven = proving and matcher.must_match(vocabulary)
            return _Candidate(catalog.label_of(end.path), end, 0 if is_proven else end.size)

        def inspect(reader: Reader) -> _Candidate | None:
            is_wanted = where is None or where.admits_labels(reader)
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

    def _hits(
        self,
        candidate: _Candidate,
        starts: range,
        on_error: OnError,
        limit: int | None = None,
        context: tuple[int, int] | None = None,
    ) -> Iterator[Hit]:
        try:
            # A flaw of the whole file was reported by the survey.
            with Reader.open(self._catalog.disk, candidate.path, candidate.session, lambda _: None) as reader:
                reader.on_damage = on_error
                hits = (
                    self._scan_ranges(reader, on_error) if reader.path in self._ranges else self._scan(reader, starts)
                )
                hits = hits if limit is None else _first_lines(hits, limit)
                if context:
                    from ..search.context import with_context

                    hits = with_context(reader, self.matcher, hits, *context)
                yield from hits
        except FileNotFoundError:
            pass  # removed since the survey
        except (SmithError, OSError) as error:
            on_error(as_smith_error(error, candidate.session))

    def _scan(self, reader: Reader, starts: range) -> Iterator[Hit]:
        for segment in segment_texts(reader, starts.start, starts.stop - 1):
            if segment.first in starts:
                yield from scan_segment(reader, self._query, segment)

    def _scan_ranges(self, reader: Reader, on_error: OnError) -> Iterator[Hit]:
        for first, last in self._ranges[reader.path]:
            try:
                reader.check_number(first)
            except NotFoundError as error:
                on_error(error)
            yield from scan_session(reader, self._query, max(first, 1), last)


def _listed(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _first_lines(hits: Iterable[Hit], limit: int) -> Iterator[Hit]:
    """Yield the hits until they have had `limit` lines."""
    for hit in hits:
        del hit.lines[limit:]
        limit -= len(hit.lines)
        yield hit
        if limit == 0:
            return
