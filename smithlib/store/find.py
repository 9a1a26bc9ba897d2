"""Ranking sessions by how well they answer a few remembered words.

A first pass scores every session by the term counts at its file's end. Words that few conversations hold are then
looked for in all text, as smith-grep would. Last, the best few sessions are read, and their best entries add to
their scores.
"""

from __future__ import annotations

from itertools import islice

from ..core.model import Ref, Value, iso_time
from ..search import termcounts
from ..search.passages import Passage, passages, snippet
from ..search.question import Question, saturated
from ..search.scan import Query
from ..search.termcounts import TermCounts, conversation
from ..storage import NeedsReader, Reader
from .filters import Filter
from .grep import Search
from .survey import inspect_all, survey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ..core.errors import SmithError
    from ..search.question import Word
    from ..storage import FileEnd, Summary
    from .catalog import Catalog, OnError

_TITLE_WEIGHT = 6
_BEST_ENTRY_WEIGHTS = (0.5, 0.3, 0.2)
# The count that a word's spelling is worth in a session whose conversation lacks its term.
_EXACT_COUNT, _OUTPUT_COUNT = 6, 0.5
_SUBAGENT_SHARE = _FORK_SHARE = 0.75
_RARE = 10  # a word in fewer conversations than this may be looked for in all text
_MOST_LOOKUPS = 12
_SHORTLIST = 12
_READ_PER_FAMILY = 3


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
        self.snippet, self.marks = snippet(passage)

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


class _Candidate:
    """A session, with its count of each of the question's words. `parent` is the session that it came from."""

    def __init__(self, path: str, updated: int, summary: Summary, length: int, counts: list[int]) -> None:
        self.path = path
        self.updated = updated
        self.length = length
        self.counts = counts
        self.parent = summary.parent_session or (summary.origin or "").partition(":")[0]
        self.share = _SUBAGENT_SHARE if summary.parent_session else 1
        self.is_labelled = False  # whether its title or the like holds a word
        self.family = ""
        self.score = 0.0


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
        candidates = self._survey(paths)
        self._score(candidates, limit)
        shortlist = self._shortlist(candidates)
        answers: dict[str, _Answer] = {}
        while len(answers) < limit and (batch := list(islice(shortlist, max(_SHORTLIST, limit + 2)))):
            for answer in self._read(batch):
                if answer.family not in answers or answer.standing > answers[answer.family].standing:
                    answers[answer.family] = answer
        return sorted((answer.found for answer in answers.values()), key=lambda found: -found.score)[:limit]

    def _report(self, error: SmithError) -> None:
        """Pass an error on once, though each pass may meet it."""
        if str(error) not in self._reported:
            self._reported.add(str(error))
            self._on_error(error)

    def _survey(self, paths: Sequence[str]) -> list[_Candidate]:
        words = self._question.words

        def candidate(file: FileEnd | Reader, summary: Summary, counts: TermCounts) -> _Candidate:
            made = _Candidate(file.path, file.updated, summary, counts.length, [counts.count(w.key) for w in words])
            labels = "" if file.path in self._ranges else _labels(summary)
            for word, count in self._question.count_in(labels).items():
                made.counts[words.index(word)] += _TITLE_WEIGHT * count
                made.is_labelled = True
            return made

        def skim(end: FileEnd) -> _Candidate | None:
            if self._where and not self._where.admits(end):
                return None
            counts = TermCounts(end.digest(termcounts.NAME))
            if counts.entries < end.count or end.path in self._ranges:
                raise NeedsReader
            return candidate(end, end.summary, counts)

        def inspect(reader: Reader) -> _Candidate | None:
            if self._where and not self._where.admits(reader):
                return None
            counts, uncounted = self._stored_counts(reader)
            counts.add(reader, uncounted)
            return candidate(reader, reader.summary, counts)

        return survey(self._catalog.disk, paths, self._catalog.label_of, self._report, skim, inspect)

    def _stored_counts(self, reader: Reader) -> tuple[TermCounts, Iterator[int]]:
        """Return the counts that the file holds, and the entries that they leave out."""
        counts = TermCounts(None if reader.path in self._ranges else reader.digest(termcounts.NAME))
        ranges = self._ranges.get(reader.path, [(counts.entries + 1, reader.count)])
        return counts, (n for first, last in ranges for n in range(max(first, 1), min(last, reader.count) + 1))

    def _score(self, candidates: list[_Candidate], limit: int) -> None:
        words = self._question.words
        holders = {word: {each for each in candidates if each.counts[index]} for index, word in enumerate(words)}
        spellers = {word: self._look_up(word, candidates) for word in _worth_looking_up(holders, candidates, limit)}
        for word in words:
            word.weigh(len(holders[word].union(spellers.get(word, ()))), len(candidates))
        # A phrase outweighs all that the other words could add up to.
        phrase_weight = 1 + 3 * sum(word.weight for word in words if not word.is_phrase)
        usual_length = sum(candidate.length for candidate in candidates) / max(len(candidates), 1) or 1
        for index, word in enumerate(words):
            word.weight = phrase_weight if word.is_phrase else word.weight
            for candidate in holders[word]:
                candidate.score += word.weight * saturated(candidate.counts[index], candidate.length / usual_length)
        for word, found in spellers.items():
            worth = saturated(_EXACT_COUNT if word.is_exact or not holders[word] else _OUTPUT_COUNT)
            for candidate in set(found) - holders[word]:
                candidate.score += worth * sum(
                    each.weight for each in (word, *word.parts) if candidate not in holders[each]
                )
        for candidate in candidates:
            candidate.score *= candidate.share

    def _look_up(self, word: Word, candidates: list[_Candidate]) -> list[_Candidate]:
        """Find the sessions in whose text, of whatever kind, the word's spelling occurs."""
        by_path = {candidate.path: candidate for candidate in candidates}
        search = Search(
            self._catalog,
            list(by_path),
            self._ranges,
            word.spelling,
            self._report,
            ignore_case=True,
            fixed=True,
            word_start=word.is_short,
        )
        query = Query(search.matcher, since=self._where.since, until=self._where.until)
        paths = list(search.paths())
        for path in paths:
            self._spelt.setdefault(path, {})[word] = query
        return [by_path[path] for path in paths]

    def _shortlist(self, candidates: list[_Candidate]) -> Iterator[_Candidate]:
        """Yield the sessions that are worth reading, best first, and name the family of each."""
        id_of = self._catalog.id_of
        parents = {id_of(candidate.path): candidate.parent for candidate in candidates if candidate.parent}
        taken: dict[str, int] = {}
        matching = [candidate for candidate in candidates if candidate.score]
        for candidate in sorted(matching, key=lambda each: (-each.score, -each.updated, each.path)):
            lineage = [id_of(candidate.path)]
            while (parent := parents.get(lineage[-1])) and parent not in lineage:
                lineage.append(parent)
            candidate.family = family = lineage[-1]
            taken[family] = taken.get(family, 0) + 1
            if taken[family] <= _READ_PER_FAMILY or not candidate.parent:
                yield candidate

    def _read(self, candidates: list[_Candidate]) -> list[_Answer]:
        catalog, by_path = self._catalog, {candidate.path: candidate for candidate in candidates}
        return inspect_all(
            catalog.disk,
            list(by_path),
            catalog.label_of,
            self._report,
            lambda reader: self._answer(by_path[reader.path], reader),
        )

    def _answer(self, candidate: _Candidate, reader: Reader) -> _Answer | None:
        counts, uncounted = self._stored_counts(reader)
        numbers = [*counts.numbers(), *uncounted]
        ranges = self._ranges.get(reader.path, [(1, reader.count)])
        found = passages(reader, self._question, numbers, self._spelt.get(reader.path, {}), ranges)
        found = [passage for passage in found if self._where.since <= passage.time_ms <= self._where.until]
        if not found and candidate.is_labelled and reader.count:
            entry, text = next(conversation(reader, numbers), None) or (reader.entry(1), "")
            found = [Passage(entry.number, entry.kind, entry.time_ms, text, {})]
        if not found:
            return None
        scores = sorted((passage.score for passage in found), reverse=True)
        best = max(found, key=lambda passage: (passage.phrases, passage.score))
        score = candidate.score + candidate.share * sum(map(float.__mul__, _BEST_ENTRY_WEIGHTS, scores))
        return _Answer(candidate.family, Found(reader.id, reader.summary, best, score), bool(reader.summary.origin))


def _worth_looking_up(holders: dict[Word, set[_Candidate]], candidates: list[_Candidate], limit: int) -> list[Word]:
    """Choose the words to look for in all text, such as tool output.

    There a plain word says little about a session's topic. It is looked for only if no conversation holds it,
    or if too few sessions would be found without it.
    """
    enough = max(_RARE, limit)
    is_scant = sum(any(candidate.counts) for candidate in candidates) < enough
    rare = [word for word in holders if word.spelling and len(holders[word]) < enough]
    chosen = [word for word in rare if word.is_exact or is_scant or not holders[word]]
    chosen.sort(key=lambda word: (not word.is_phrase, len(holders[word]), not word.is_exact, -len(word.spelling)))
    return chosen[:_MOST_LOOKUPS]


def _labels(summary: Summary) -> str:
    project = (summary.cwd or "").replace("\\", "/").rpartition("/")[2]
    return " ".join(filter(None, (summary.name, summary.title, summary.branch, project)))
