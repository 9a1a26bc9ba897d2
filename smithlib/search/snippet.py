"""The piece of a passage that shows why it matched."""

from __future__ import annotations

from itertools import islice

from ..storage import without_escapes
from .terms import fold_accents, terms_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .question import Word

_CHARACTERS = 160
_LEAD_IN = 24  # characters shown before the first mark
_MARKS_PER_WORD = 100


class _Mark:
    def __init__(self, start: int, end: int, word: Word) -> None:
        self.start = start
        self.end = end
        self.word = word


def snippet(text: str, words: Iterable[Word]) -> tuple[str, list[tuple[int, int]]]:
    """Return one line from where the words stand thickest, and the start and end of each of them in that line."""
    text = " ".join(without_escapes(text.encode(errors="replace")).decode().split())
    marks = sorted(_marks(text, words), key=lambda mark: mark.start)
    first = _thickest(marks)
    start = 0
    if first > _LEAD_IN:
        space = text.find(" ", first - _LEAD_IN, first)
        start = space + 1 if space >= 0 else first - _LEAD_IN // 2
    stop = start + _CHARACTERS
    before, after = "…" if start else "", "…" if stop < len(text) else ""
    shift = len(before) - start
    spans = [(mark.start + shift, min(mark.end, stop) + shift) for mark in marks if start <= mark.start < stop]
    return before + text[start:stop] + after, _merged(spans)


def _thickest(marks: list[_Mark]) -> int:
    """Return the start of the mark that has the most telling words close behind it."""
    best_start, best_worth = 0, 0.0
    for index, mark in enumerate(marks):
        stop = mark.start + _CHARACTERS // 2  # the rest may not fit on a terminal
        words = dict.fromkeys(near.word for near in marks[index : index + _CHARACTERS // 4] if near.start < stop)
        if (worth := sum(word.weight for word in words)) > best_worth:
            best_start, best_worth = mark.start, worth
    return best_start


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            start, earlier_end = merged.pop()
            end = max(end, earlier_end)
        merged.append((start, end))
    return merged


def _marks(text: str, words: Iterable[Word]) -> Iterator[_Mark]:
    folded = _folded(text)
    for word in words:
        spelling = _folded(word.spelling)
        for needle in filter(None, dict.fromkeys((word.root, spelling))):
            for start in islice(_places(folded, needle), _MARKS_PER_WORD):
                end = start + len(needle)
                while end < len(text) and text[end - 1].isalpha() and text[end].islower():
                    end += 1
                begins_word = not (start and folded[start - 1].islower() and text[start].islower())
                is_spelt = needle == spelling and (begins_word or not word.is_short)
                if is_spelt or not needle.isascii() or (begins_word and word.term in terms_in(text[start:end])):
                    yield _Mark(start, end, word)


def _folded(text: str) -> str:
    """Take case and accents away, and leave each character in its place."""
    if text.isascii():
        return text.lower()
    return text.translate({ord(char): (fold_accents(char).lower() or char)[0] for char in set(text)})


def _places(text: str, needle: str) -> Iterator[int]:
    at = -1
    while (at := text.find(needle, at + 1)) >= 0:
        yield at
