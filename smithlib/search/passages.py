"""The entries of one session that best answer a question, and the snippet that shows why."""

from __future__ import annotations

from itertools import islice

from ..storage import without_escapes
from .question import saturated
from .scan import scan_session
from .termcounts import KIND_WEIGHTS, conversation
from .terms import fold_accents, terms_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from ..storage import Reader
    from .question import Question, Word
    from .scan import Query

_USUAL_CHARACTERS = 600
_OTHER_KINDS_WEIGHT = 0.5
_HITS_READ = 30
_SNIPPET_CHARACTERS = 160
_LEAD_IN = 24  # characters shown before the first mark
_MARKS_PER_WORD = 100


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


def passages(
    reader: Reader, question: Question, numbers: Iterable[int], spelt: dict[Word, Query], ranges: list[tuple[int, int]]
) -> list[Passage]:
    """List those of the numbered entries that hold a term, and the entries in `ranges` that hold a `spelt` word."""
    found = {}
    for entry, text in conversation(reader, numbers):
        if counts := question.count_in(text):
            found[entry.number] = Passage(entry.number, entry.kind, entry.time_ms, text, counts)
    for word, query in spelt.items():
        hits = (hit for first, last in ranges for hit in scan_session(reader, query, first, last))
        for hit in islice(hits, _HITS_READ):
            passage = found.setdefault(hit.entry, Passage(hit.entry, hit.kind, hit.time_ms, "", {}))
            line = hit.lines[0].decode(errors="replace")
            if line.strip("…") not in passage.text:
                passage.text += "\n" + line
                passage.counts = question.count_in(line) | passage.counts
            passage.counts.setdefault(word, 1)
    return list(found.values())


def snippet(passage: Passage) -> tuple[str, list[tuple[int, int]]]:
    """Return one line from where the words stand thickest, and the start and end of each of them in it."""
    text = " ".join(without_escapes(passage.text.encode(errors="replace")).decode().split())
    marks = sorted(_marks(text, passage.counts), key=lambda mark: mark[:2])

    def worth(index: int) -> float:
        stop = marks[index][0] + _SNIPPET_CHARACTERS // 2  # the rest may not fit on a terminal
        return sum([word.weight for word in {word for start, _, word in marks[index : index + 30] if start < stop}])

    first = marks[max(range(len(marks)), key=worth)][0] if marks else 0
    start = 0 if first <= _LEAD_IN else text.find(" ", first - _LEAD_IN, first) + 1 or first - _LEAD_IN // 2
    stop = start + _SNIPPET_CHARACTERS
    before, after = "…" if start else "", "…" if stop < len(text) else ""
    spans: list[tuple[int, int]] = []
    for begin, end, _ in marks:
        if start <= begin < stop:
            begin, end = begin - start + len(before), min(end, stop) - start + len(before)
            if spans and begin <= spans[-1][1]:
                begin, end = spans[-1][0], max(end, spans.pop()[1])
            spans.append((begin, end))
    return before + text[start:stop] + after, spans


def _marks(text: str, words: Iterable[Word]) -> Iterator[tuple[int, int, Word]]:
    folded = _folded(text)
    for word in words:
        for needle in {word.root, _folded(word.spelling)} - {""}:
            for start in islice(_places(folded, needle), _MARKS_PER_WORD):
                end = start + len(needle)
                while needle.isascii() and folded[end : end + 1].islower() and not text[end].isupper():
                    end += 1
                begins_word = not (folded[start - 1 : start].islower() and text[start].islower())
                is_spelt = needle == _folded(word.spelling) and (begins_word or word.is_exact or not word.is_short)
                if is_spelt or not needle.isascii() or (begins_word and word.term in terms_in(text[start:end])):
                    yield start, end, word


def _folded(text: str) -> str:
    """Take case and accents away, and leave each character in its place."""
    if text.isascii():
        return text.lower()
    return text.translate({ord(char): (fold_accents(char).lower() or char)[0] for char in set(text)})


def _places(text: str, needle: str) -> Iterator[int]:
    at = -1
    while (at := text.find(needle, at + 1)) >= 0:
        yield at
