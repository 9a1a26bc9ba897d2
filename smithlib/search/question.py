"""What a person asked smith-find for, as weighted words, and how well a count of them answers it (BM25)."""

from __future__ import annotations

from math import log

from ..core.errors import InputError
from .termcounts import key_of
from .terms import terms_in, terms_of, tokens_with

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

LONGEST_QUERY = 4000  # characters

_SATURATION = 1.5
_LENGTH_EFFECT = 0.9
_SHORTEST_STEM = 5  # a shorter one begins too many other words to be looked for as it is spelt
_PUNCTUATION = "\"'`*“”‘’«»,;:!?()[]{}<>。，、？！「」"


class Word:
    """One thing to look for: a `term` in the conversation, a `spelling` in all text, or both.

    The spelling of an `is_exact` word means much wherever it stands. Such are phrases, paths, identifiers, codes,
    and words that no conversation holds.
    """

    def __init__(self, term: str = "", spelling: str = "", weight: float = 1, is_exact: bool = False) -> None:
        self.term = term
        self.key = key_of(term)
        self.spelling = spelling
        self.weight = weight
        self.is_exact = is_exact
        self.is_phrase = " " in spelling
        self.parts: list[Word] = []
        # Every form of the word holds this. A stem may end in a letter that they lack, as "retri" does.
        self.root = term[:-1] if len(term) > 3 and term.isascii() else term

    @property
    def is_short(self) -> bool:
        """Whether the spelling is so short that it counts only at the start of a word."""
        return len(self.spelling) <= _SHORTEST_STEM and self.spelling.isascii() and self.spelling.isalnum()

    def weigh(self, holders: int, sessions: int) -> None:
        """Make the word count for more, the fewer sessions hold it."""
        self.weight *= log(1 + (sessions - holders + 0.5) / (holders + 0.5))


def saturated(count: float, relative_length: float = 1) -> float:
    """Say what a count is worth. It rises ever more slowly, and less in a longer text."""
    return count * (_SATURATION + 1) / (count + _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length))


class Question:
    """The distinct words of some arguments. An argument with a space in it is also a phrase."""

    def __init__(self, arguments: Sequence[str]) -> None:
        if sum(map(len, arguments)) > LONGEST_QUERY:
            raise InputError(f"the query is longer than the limit of {LONGEST_QUERY} characters")
        self._by_name: dict[str, Word] = {}
        typed = [argument.split() for argument in arguments]
        for texts in typed:
            for text in texts:
                self._add_typed(text)
            if len(texts) > 1:
                self._add(Word(spelling=" ".join(texts).strip('"'), is_exact=True))
        if not self._by_name:  # there are only stop words, which at least can be found side by side
            if not (spelling := " ".join(text for texts in typed for text in texts)):
                raise InputError("give some words to look for")
            self._add(Word(spelling=spelling, is_exact=True))
        self.words = list(self._by_name.values())
        self._roots = [word.root.encode() for word in self.words if word.term]

    def _add(self, word: Word) -> Word:
        known = self._by_name.setdefault(word.term or " " + word.spelling.lower(), word)
        known.weight, known.spelling = max(known.weight, word.weight), known.spelling or word.spelling
        return known

    def _add_typed(self, typed: str) -> None:
        text = typed.rstrip(_PUNCTUATION + ".").lstrip(_PUNCTUATION).removesuffix("'s").removesuffix("’s") or typed
        terms = terms_in(text)
        if not terms and text.replace("'", "").replace("’", "").isalpha() and len(text) < 10:
            return  # a stop word
        if len(terms) == 1 and text.isalnum():
            stem = terms[0] if text.lower().startswith(terms[0]) else terms[0][:-1]
            is_spelt = len(stem) >= _SHORTEST_STEM and text.lower().startswith(stem)
            is_code = text.isupper() or not text.isalpha()
            self._add(Word(terms[0], stem if is_spelt else text, is_exact=is_code))
            return
        is_identifier = terms and text.isascii() and text.replace("_", "").replace("-", "").isalnum()
        whole = self._add(Word(terms.pop(0) if is_identifier else "", text, is_exact=True))
        whole.parts = [self._add(Word(term, weight=1 / len(terms))) for term in terms]

    def count_in(self, text: str) -> dict[Word, int]:
        """Count the words whose terms occur in the text."""
        counts: dict[Word, int] = {}
        for token in tokens_with(text, self._roots):
            for term in terms_of(token):
                if word := self._by_name.get(term):
                    counts[word] = counts.get(word, 0) + 1
        return counts
