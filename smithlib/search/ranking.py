"""Scoring sessions by their counts of a question's words, and choosing the few that are worth reading."""

from __future__ import annotations

from .question import saturated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from ..storage import Summary
    from .question import Question, Word
    from .termcounts import TermCounts

_LABEL_WEIGHT = 6
# The count that a word's spelling is worth in a session whose conversation lacks its term.
_EXACT_COUNT, _PLAIN_COUNT = 6, 0.5
_SUBAGENT_SHARE = 0.75
_RARE = 10  # a word in fewer conversations than this may be looked for in all text
_MOST_LOOKUPS = 12
_READ_PER_FAMILY = 3


class Candidate:
    """A session, with its count of each of the question's words. `parent` is the session that it came from."""

    def __init__(self, path: str, updated: int, summary: Summary, terms: TermCounts, question: Question) -> None:
        self.path = path
        self.updated = updated
        self.length = terms.length
        self.counts = [terms.count(word.key) for word in question.words]
        self.parent = summary.parent_session or (summary.origin or "").partition(":")[0]
        self.share = _SUBAGENT_SHARE if summary.parent_session else 1
        self.has_word_in_labels = False
        self.family = ""
        self.score = 0.0

    def count_labels(self, summary: Summary, question: Question) -> None:
        """Add the words in the session's name, title, branch and project."""
        project = (summary.cwd or "").replace("\\", "/").rpartition("/")[2]
        labels = " ".join(filter(None, (summary.name, summary.title, summary.branch, project)))
        for word, count in question.count_in(labels).items():
            self.counts[question.words.index(word)] += _LABEL_WEIGHT * count
            self.has_word_in_labels = True


def score(candidates: list[Candidate], words: list[Word], limit: int, look_up: Callable[[Word], set[str]]) -> None:
    """Weigh the words, and score the candidates. `look_up` gives the paths whose text holds a word's spelling."""
    holders = {word: {each.path for each in candidates if each.counts[index]} for index, word in enumerate(words)}
    spellers = {word: look_up(word) for word in _worth_looking_up(holders, max(_RARE, limit))}
    for word in words:
        word.is_exact = word.is_exact or not holders[word]
        word.weigh(len(holders[word].union(spellers.get(word, ()))), len(candidates))
    phrase_weight = 1 + 3 * sum(word.weight for word in words if not word.is_phrase)  # more than the rest can reach
    for word in words:
        word.weight = phrase_weight if word.is_phrase else word.weight
    usual_length = sum(candidate.length for candidate in candidates) / max(len(candidates), 1) or 1
    for candidate in candidates:
        path, length, total = candidate.path, candidate.length / usual_length, 0.0
        for word, count in zip(words, candidate.counts, strict=True):
            if count:
                total += word.weight * saturated(count, length)
            elif path in spellers.get(word, ()):
                weight = word.weight + sum(part.weight for part in word.parts if path not in holders[part])
                total += weight * saturated(_EXACT_COUNT if word.is_exact else _PLAIN_COUNT)
        candidate.score = candidate.share * total


def _worth_looking_up(holders: dict[Word, set[str]], enough: int) -> list[Word]:
    """Choose the words to look for in all text, such as tool output.

    There a plain word says little about a session's topic. It is looked for only if no conversation holds it,
    or if too few sessions would be found without it.
    """
    is_scant = len(set().union(*holders.values())) < enough
    rare = [word for word in holders if word.spelling and len(holders[word]) < enough]
    chosen = [word for word in rare if word.is_exact or is_scant or not holders[word]]
    chosen.sort(key=lambda word: (not word.is_phrase, len(holders[word]), not word.is_exact, -len(word.spelling)))
    return chosen[:_MOST_LOOKUPS]


def shortlist(candidates: list[Candidate], id_of: Callable[[str], str]) -> Iterator[Candidate]:
    """Yield the matching sessions, best first, but only a few of each family of forks and subagents."""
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
