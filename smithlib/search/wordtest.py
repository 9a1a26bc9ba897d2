"""Telling from a session's filter or a segment's vocabulary whether its text can match a pattern."""

from __future__ import annotations

import stringzilla

from ..storage import has_odd_case, spaced_words
from .gramfilter import Probe

_LOWER_CASE = bytes(range(256)).lower()
_MOST_NEEDLES = 8


def lower(text: bytes) -> bytes:
    """Do what `text.lower()` does, at vector speed."""
    lowered: bytes = stringzilla.translate(text, _LOWER_CASE)
    return lowered


class WordTest:
    """A match holds a literal of each of the `clauses`, and any of the `proofs` is a match.

    If the pattern `folds` case, they are in lower case. A space before one stands for the start of a word.
    """

    def __init__(self, clauses: list[list[bytes]], proofs: list[bytes], folds: bool) -> None:
        self._needles = [[_needles(literal) for literal in clause] for clause in clauses]
        self._probes = [[Probe(needles) for needles in clause] for clause in self._needles]
        self.proofs = proofs
        self._folds = folds
        self._has_odd_letters = any(b"s" in literal or b"k" in literal for clause in clauses for literal in clause)
        self.can_rule_out = any(all(clause) for clause in self._needles)

    def passes_filter(self, filter: bytes) -> bool:
        for clause in self._probes:
            for probe in clause:
                if probe.passes(filter):
                    break
            else:
                return False
        return True

    def may_match(self, vocabulary: bytes) -> bool:
        if self._folds:
            if self._has_odd_letters and has_odd_case(vocabulary):
                return True
            vocabulary = lower(vocabulary)
        holds = stringzilla.Str(vocabulary).contains
        return all(any(all(map(holds, needles)) for needles in clause) for clause in self._needles)

    def must_match(self, vocabulary: bytes) -> bool:
        """Whether the vocabulary alone proves a match, as it does if the pattern is part of one of its words."""
        return any(map(stringzilla.Str(lower(vocabulary) if self._folds else vocabulary).contains, self.proofs))


def _needles(literal: bytes) -> list[bytes]:
    """List what the vocabulary must hold. Where the literal shows a word's edge, the word must end there too."""
    pieces = spaced_words(literal).split(b" ")
    last = len(pieces) - 1
    needles = {b" " * (index > 0) + word + b" " * (index < last) for index, word in enumerate(pieces) if word}
    return sorted(needles, key=len, reverse=True)[:_MOST_NEEDLES]
