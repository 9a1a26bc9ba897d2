"""The entries of one session that best answer a question."""

from __future__ import annotations

from itertools import islice

from .question import saturated
from .termcounts import KIND_WEIGHTS, conversation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from ..storage import Hit, Reader
    from .question import Question, Word

_USUAL_CHARACTERS = 600
_OTHER_KINDS_WEIGHT = 0.5
_HITS_READ = 30
_PASSAGES_KEPT = 200
_BEST_ENTRY_WEIGHTS = (0.5, 0.3, 0.2)


class Passage:
    """The text of a prompt or reply, or the matching lines of any entry, with the count of each word in it."""

    def __init__(self, entry: int, kind: str, time_ms: int, text: str, counts: dict[Word, int]) -> None:
        self.entry = entry
        self.time_ms = time_ms
        self.text = text
        self.counts = counts
        self._weight = KIND_WEIGHTS.get(kind, _OTHER_KINDS_WEIGHT)

    @property
    def score(self) -> float:
        length = len(self.text) / _USUAL_CHARACTERS
        words = [word for word in self.counts if not word.is_phrase]
        return sum([word.weight * saturated(self._weight * self.counts[word], length) for word in words])

    @property
    def phrases(self) -> int:
        return sum([word.is_phrase for word in self.counts])


def best_passages(passages: Iterable[Passage]) -> dict[int, Passage]:
    """Keep the best of however many passages, by their entries."""
    kept: list[Passage] = []
    for passage in passages:
        kept.append(passage)
        if len(kept) == 2 * _PASSAGES_KEPT:
            kept = sorted(kept, key=lambda each: -each.score)[:_PASSAGES_KEPT]
    return {passage.entry: passage for passage in kept}


def passages_with_terms(reader: Reader, numbers: Iterable[int], question: Question) -> Iterator[Passage]:
    """Yield the prompts, replies and summaries among these entries that hold a term of the question."""
    for entry, text in conversation(reader, numbers):
        if counts := question.count_in(text):
            yield Passage(entry.number, entry.kind, entry.time_ms, text, counts)


def add_spelt(passages: dict[int, Passage], word: Word, hits: Iterable[Hit], question: Question) -> None:
    """Add the first lines in which a word's spelling was found to the passages of their entries."""
    for hit in islice(hits, _HITS_READ):
        passage = passages.setdefault(hit.entry, Passage(hit.entry, hit.kind, hit.time_ms, "", {}))
        line = hit.lines[0].decode(errors="replace")
        if line.strip("…") not in passage.text:
            passage.text += "\n" + line
            passage.counts = question.count_in(line) | passage.counts
        passage.counts.setdefault(word, 1)


def entries_score(passages: Iterable[Passage]) -> float:
    """Say what a session's best few passages add to its score."""
    scores = sorted((passage.score for passage in passages), reverse=True)
    return sum(weight * score for weight, score in zip(_BEST_ENTRY_WEIGHTS, scores, strict=False))
