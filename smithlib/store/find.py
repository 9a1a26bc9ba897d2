"""Ranking sessions by how well they answer a few remembered words.

A first pass scores every session by the term counts at its file's end. Words that few conversations hold are then
looked for in all text, as smith-grep would. Last, the best few sessions are read, and their best entries add to
their scores.
"""

from __future__ import annotations

from itertools import chain, islice

from ..core.model import Ref, Value, iso_time
from ..search import ranking, termcounts
from ..search.passages import Passage, add_spelt, best_passages, entries_score, passages_with_terms
from ..search.question import Question
from ..search.ranking import Candidate
from ..search.scan import Query, scan_session
from ..search.snippet import snippet
from ..search.termcounts import TermCounts, conversation
from ..storage import NeedsReader
from .filters import Filter
from .grep import Search
from .survey import inspect_all, survey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ..core.errors import SmithError
    from ..search.question import Word
    from ..storage import FileEnd, Reader, Summary
    from .catalog import Catalog, OnError

_SHORTLIST = 12
_FORK_SHARE = 0.75


class Found(Value):
    """A session that answers a query, with its best entry. `marks` are the spans of the words in `snippet`."""

    __match_args__ = ("session", "entry", "source_id", "score", "time_ms", "cwd", "source", "title", "snippet", "marks")
    __slots__ = __match_args__

    def __init__(self, session: str, summary: Summary, passage: Passage, score: float) -> None:
        self.session = session
        self.entry = passage.entry
        self.source_id = summary.source_id
        self.score = round(score, 4)
        self.time_ms = passage.time_ms
        self.cwd = summary.cwd
        self.source = summary.source
        self.title = summary.title or summary.name
        self.snippet, self.marks = snippet(passage.text, passage.counts)

    @property
    def ref(self) -> Ref:
        return Ref(self.session, self.entry)

    def to_json(self) -> dict[str, object]:
        return {
            "ref": str(self.ref),
            "session": self.session,
            "source_id": self.source_id,
            "score": self.score,
            "time": iso_time(self.time_ms),
            "cwd": self.cwd,
            "source": self.source,
            "title": self.title,
            "snippet": self.snippet,
        }


class _Answer:
    """A session that was read, and its standing within its family."""

    def __init__(self, family: str, found: Found, is_fork: bool) -> None:
        self.family = family
        self.found = found
        # A fork holds all that its origin said, so it stands for both only if it adds something.
        self.standing = found.score * (_FORK_SHARE if is_fork else 1)


class Ranking:
    """One query over some sessions. `ranges` has, by path, the entries to go by in sessions not taken whole."""

    def __init__(
        self,
        catalog: Catalog,
        ranges: dict[str, list[tuple[int, int]]],
        words: str | Sequence[str],
        where: Filter | None,
        on_error: OnError,
    ) -> None:
        self._catalog = catalog
        self._ranges = ranges
        self._question = Question([words] if isinstance(words, str) else list(words))
        self._where = where or Filter()
        self._on_error = on_error
        self._reported: set[str] = set()
        self._spelt: dict[str, dict[Word, Query]] = {}  # by path, the words whose spelling a session holds

    def best(self, paths: Sequence[str], limit: int) -> list[Found]:
        """Return the best sessions, and only the best of each family of forks and subagents."""
        catalog = self._catalog
        candidates = survey(catalog.disk, paths, catalog.label_of, self._report, self._skim, self._inspect)
        by_path = {candidate.path: candidate for candidate in candidates}
        ranking.score(candidates, self._question.words, limit, lambda word: self._look_up(word, list(by_path)))

        def read(reader: Reader) -> _Answer | None:
            return self._answer(by_path[reader.path], reader)

        shortlist = (candidate.path for candidate in ranking.shortlist(candidates, catalog.id_of))
        answers: dict[str, _Answer] = {}
        while len(answers) < limit and (batch := list(islice(shortlist, max(_SHORTLIST, limit + 2)))):
            for answer in inspect_all(catalog.disk, batch, catalog.label_of, self._report, read):
                if answer.family not in answers or answer.standing > answers[answer.family].standing:
                    answers[answer.family] = answer
        return sorted((answer.found for answer in answers.values()), key=lambda found: -found.score)[:limit]

    def _report(self, error: SmithError) -> None:
        """Pass an error on once, though each pass may meet it."""
        if str(error) not in self._reported:
            self._reported.add(str(error))
            self._on_error(error)

    def _skim(self, end: FileEnd) -> Candidate | None:
        if self._where and not self._where.admits(end):
            return None
        terms = TermCounts(end.digest(termcounts.NAME))
        if terms.entries < end.count or end.path in self._ranges:
            raise NeedsReader
        return self._candidate(end, terms)

    def _inspect(self, reader: Reader) -> Candidate | None:
        if self._where and not self._where.admits(reader):
            return None
        terms, uncounted = self._stored_counts(reader)
        if terms.entries < reader.count:
            terms.add(reader, uncounted)
        return self._candidate(reader, terms)

    def _candidate(self, file: FileEnd | Reader, terms: TermCounts) -> Candidate:
        candidate = Candidate(file.path, file.updated, file.summary, terms, self._question)
        if file.path not in self._ranges:
            candidate.count_labels(file.summary, self._question)
        return candidate

    def _stored_counts(self, reader: Reader) -> tuple[TermCounts, Iterator[int]]:
        """Return the counts that the file holds, and the entries that they leave out."""
        terms = TermCounts(None if reader.path in self._ranges else reader.digest(termcounts.NAME))
        ranges = self._ranges.get(reader.path, [(terms.entries + 1, reader.count)])
        return terms, (n for first, last in ranges for n in range(max(first, 1), min(last, reader.count) + 1))

    def _look_up(self, word: Word, paths: list[str]) -> set[str]:
        """Find the sessions in whose text, of whatever kind, the word's spelling occurs."""
        search = Search(
            self._catalog,
            paths,
            self._ranges,
            word.spelling,
            self._report,
            ignore_case=True,
            fixed=True,
            word_start=word.is_short,
        )
        query = Query(search.matcher, since=self._where.since, until=self._where.until)
        found = set(search.paths())
        for path in found:
            self._spelt.setdefault(path, {})[word] = query
        return found

    def _answer(self, candidate: Candidate, reader: Reader) -> _Answer | None:
        passages = self._passages(reader)
        if not passages and candidate.has_word_in_labels and reader.count:
            entry, text = next(conversation(reader, range(1, reader.count + 1)), None) or (reader.entry(1), "")
            passages = [Passage(entry.number, entry.kind, entry.time_ms, text, {})]
        if not passages:
            return None
        best = max(passages, key=lambda passage: (passage.phrases, passage.score))
        found = Found(reader.id, reader.summary, best, candidate.score + candidate.share * entries_score(passages))
        return _Answer(candidate.family, found, is_fork=bool(reader.summary.origin))

    def _passages(self, reader: Reader) -> list[Passage]:
        terms, uncounted = self._stored_counts(reader)
        every = passages_with_terms(reader, chain(terms.numbers, uncounted), self._question)
        passages = best_passages(each for each in every if self._where.since <= each.time_ms <= self._where.until)
        ranges = self._ranges.get(reader.path, [(1, reader.count)])
        spelt = self._spelt.get(reader.path, {})
        for word in [word for word in spelt if word.is_exact or not passages]:
            hits = (hit for first, last in ranges for hit in scan_session(reader, spelt[word], max(first, 1), last))
            add_spelt(passages, word, hits, self._question)
        return list(passages.values())
