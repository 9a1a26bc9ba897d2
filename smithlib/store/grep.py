"""Searching many sessions, newest first, on every core.

A first pass reads each file's end: when it was last active, and whether its filter or vocabulary rules it out.
A second scans what is left, in order, in tasks of similar size.
"""

from __future__ import annotations

from itertools import groupby, islice

from ..core import parallel
from ..core.errors import InputError, NotFoundError, SmithError, as_smith_error
from ..core.model import Ref, Value, iso_time
from ..search.matcher import Matcher
from ..search.scan import Query, scan_segment, scan_session
from ..storage import Reader, segment_texts
from . import grep_plan
from .filters import Filter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import TypeVar

    from ..storage import Hit
    from .catalog import Catalog, OnError
    from .grep_plan import Part

    Result = TypeVar("Result")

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
        self._where = where or None
        where = where or Filter()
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

        def work(task: list[Part]) -> Iterator[str | SmithError]:
            errors: list[SmithError] = []
            for part in task:
                if part.candidate.is_proven or any(self._hits(part, errors.append)):
                    yield part.candidate.path
            yield from errors

        tasks = self._tasks(proving=not self._query.is_narrowed)
        return islice(parallel.in_order(work, tasks, self._catalog.disk.workers, self._on_error), self._limit)

    def _map(
        self, convert: Callable[[list[Hit]], Result], per_session: int | None, context: tuple[int, int] | None
    ) -> Iterator[Result]:
        def work(task: list[Part]) -> Iterator[Result | SmithError]:
            errors: list[SmithError] = []
            batch: list[Hit] = []
            lines = 0
            for part in task:
                for hit in self._hits(part, errors.append, per_session, context):
                    batch.append(hit)
                    lines += len(hit.lines)
                    if lines >= _LINES_PER_BATCH:
                        yield convert(batch)
                        batch, lines = [], 0
            if batch:
                yield convert(batch)
            yield from errors

        tasks = self._tasks(splitting=per_session is None and not context)
        return parallel.in_order(work, tasks, self._catalog.disk.workers, self._on_error)

    def _tasks(self, proving: bool = False, splitting: bool = False) -> list[list[Part]]:
        found = grep_plan.candidates(
            self._catalog, self._paths, self._ranges, self.matcher.words, self._where, self._on_error, proving
        )
        self.matcher.expect(sum(candidate.size for candidate in found))
        return grep_plan.tasks(found, splitting and not self._ranges)

    def _hits(
        self, part: Part, on_error: OnError, limit: int | None = None, context: tuple[int, int] | None = None
    ) -> Iterator[Hit]:
        candidate = part.candidate
        try:
            # A flaw of the whole file was reported by the survey.
            with Reader.open(self._catalog.disk, candidate.path, candidate.session, lambda _: None) as reader:
                reader.on_damage = on_error
                hits = self._scan(reader, part.starts, on_error)
                hits = hits if limit is None else _first_lines(hits, limit)
                if context:
                    from ..search.context import with_context

                    hits = with_context(reader, self.matcher, hits, *context)
                yield from hits
        except FileNotFoundError:
            pass  # removed since the survey
        except (SmithError, OSError) as error:
            on_error(as_smith_error(error, candidate.session))

    def _scan(self, reader: Reader, starts: range, on_error: OnError) -> Iterator[Hit]:
        if reader.path not in self._ranges:
            for segment in segment_texts(reader, starts.start, starts.stop - 1):
                if segment.first in starts:
                    yield from scan_segment(reader, self._query, segment)
        for first, last in self._ranges.get(reader.path, ()):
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
