"""A pattern, ready to rule out vocabularies and to find its lines in a buffer by the cheapest means."""

from __future__ import annotations

import stringzilla

from ..core import limits
from ..core.errors import InputError
from ..storage import has_odd_case, is_irregular, spaced_words
from . import literals, syntax
from .syntax import ANCHOR, CHAR, CHOICE, MATCH, SEQUENCE, SET
from .wordtest import WordTest, lower

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .confirm import Confirmer
    from .prefilter import Prefilter

_FEW_LITERALS = 6
_MANY_LITERALS = 64  # too many to look for one by one
_HEAD_BYTES = 6
# Loading Hyperscan pays off past this much text or, with a literal to go by, once this many lines were confirmed.
_PREFILTER_BYTES = 64 << 10
_PREFILTER_LINES = 4000
_NOT_WORD: syntax.Node = (SET, True, (r"\w",), False)
_OUTSIDE_WORDS: syntax.Node = (SET, False, ((0, 47), (58, 64), (91, 96), (123, 127)), False)


class Matcher:
    """Matches a line if any of the patterns does. Not for several threads at once.

    With `word_start`, a match must begin a run of letters and digits.
    """

    def __init__(
        self,
        patterns: Sequence[str],
        *,
        ignore_case: bool = False,
        fixed: bool = False,
        word: bool = False,
        word_start: bool = False,
    ) -> None:
        body = _parsed(patterns, fixed, ignore_case)
        self._tree: syntax.Node = (MATCH, body)
        if word:
            before, after = ((CHOICE, [(ANCHOR, anchor), _NOT_WORD]) for anchor in "^$")
            self._tree = (SEQUENCE, [before, self._tree, after])
        elif word_start:
            self._tree = (SEQUENCE, [(CHOICE, [(ANCHOR, "^"), _OUTSIDE_WORDS]), self._tree])
        try:
            clauses, exact = literals.required(body), literals.exact(body)
        except UnicodeEncodeError:
            raise InputError("a pattern cannot hold a lone surrogate") from None
        cases = {leaf[2] for leaf in literals.leaves(body) if leaf[0] == CHAR}
        self._folds = True in cases
        if self._folds:
            clauses = [[text.lower() for text in clause] for clause in clauses]
        self._literals = literals.strongest(clauses)
        heads = [text[:_HEAD_BYTES] for text in self._literals] if len(self._literals) <= _FEW_LITERALS else []
        self._starts = heads + [head[:at] + b"\x1b" for head in heads for at in range(1, len(head))]

        is_literal = bool(exact and all(exact) and not word and len(cases) == 1 and b"\r" not in b"".join(exact))
        self.is_exact = is_literal and not word_start  # finding one of its literals then needs no confirming
        edge = b" " if word_start and exact else b""
        self.words = WordTest(
            [[edge + text for text in clause] for clause in clauses if len(clause) <= _MANY_LITERALS],
            [edge + text for text in self._literals if is_literal and b" " not in spaced_words(text)],
            self._folds,
        )
        self._confirmer: Confirmer | None = None
        self._prefilter: Prefilter | None = None
        self._may_load_prefilter = True
        self._expected = self._confirmed = 0
        if not is_literal:
            self._confirming()  # so that a bad pattern fails now

    def _confirming(self) -> Confirmer:
        if self._confirmer is None:
            from .confirm import Confirmer

            self._confirmer = Confirmer(self._tree)
        return self._confirmer

    def expect(self, size: int) -> None:
        """Prepare to scan this many more bytes."""
        self._expected += size
        if self._may_load_prefilter:
            guided = 0 < len(self._literals) <= _FEW_LITERALS
            if self._confirmed >= _PREFILTER_LINES if guided else self._expected >= _PREFILTER_BYTES:
                from .prefilter import compile_literals, compile_prefilter

                is_list = len(self._literals) > _MANY_LITERALS and min(map(len, self._literals)) > 1
                made = compile_literals(self._literals, self._folds) if is_list else compile_prefilter(self._tree)
                self._prefilter, self._may_load_prefilter = made, False

    def candidates(self, text: bytes, irregular: bool = False) -> dict[int, bytes]:
        """Return the lines that may match, in order and by their starts. `text` ends in LF."""
        self.expect(len(text))
        if irregular and self._folds and is_irregular(text):
            return lines_with(text, b"\n")
        if self._prefilter:
            ends, rfind = self._prefilter.line_ends(text), stringzilla.Str(text).rfind
            return {(start := rfind(b"\n", 0, end) + 1): text[start:end].rstrip(b"\r") for end in ends}
        if not self._literals:
            return lines_with(text, b"\n")
        searched = lower(text) if self._folds else text
        if len(self._literals) == 1:
            return lines_with(text, self._literals[0], searched)
        return dict(sorted(line for literal in self._literals for line in lines_with(text, literal, searched).items()))

    def may_hide_match(self, text: bytes) -> bool:
        """Whether text may match without its escape sequences: a literal's start is there, whole or up to an ESC."""
        if not self._starts or (self._folds and has_odd_case(text)):
            return True
        if self._folds:
            text = lower(text)
        return any(stringzilla.contains(text, start) for start in self._starts)

    def find(self, line: bytes, cut_before: bool = False, cut_after: bool = False) -> tuple[int, int] | None:
        """Return the span of the first match in a line of search text, or in a part of one."""
        if not self.is_exact or len(self._literals) > _MANY_LITERALS or (self._folds and is_irregular(line)):
            self._confirmed += 1
            return self._confirming().find(line, cut_before, cut_after)
        if self._folds:
            line = line.lower()
        found = [(at, at + len(text)) for text in self._literals if (at := stringzilla.find(line, text)) >= 0]
        return min(found, default=None)


def _parsed(patterns: Sequence[str], fixed: bool, ignore_case: bool) -> syntax.Node:
    if sum(map(len, patterns)) > limits.PATTERN_BYTES:
        raise InputError(f"the pattern is longer than the limit of {limits.PATTERN_BYTES} characters")
    if any("\n" in pattern for pattern in patterns):
        raise InputError("a pattern cannot hold a line end: give each line its own -e")
    read = syntax.literal if fixed else syntax.parse
    return CHOICE, [read(pattern, ignore_case) for pattern in patterns]


def lines_with(text: bytes, literal: bytes, searched: bytes = b"") -> dict[int, bytes]:
    """Return the lines that hold the literal, by their starts. It may be `searched` for in a lower-case copy."""
    view = stringzilla.Str(searched or text)
    lines, find, rfind, end = {}, view.find, view.rfind, -1
    while (at := find(literal, end + 1)) >= 0 and (end := find(b"\n", at)) >= 0:
        start = rfind(b"\n", 0, at) + 1
        lines[start] = text[start:end].rstrip(b"\r")
    return lines
