"""Finds the secrets in a run of bytes: one scan for cues, then a closer look at each."""

from __future__ import annotations

from functools import lru_cache

from smithlib.masking import assignments, keyblocks, shapes
from smithlib.masking.exact import Exact, Mark
from smithlib.masking.patterns import Cues, regex
from smithlib.masking.spans import ENVIRONMENT, SCRUBBED, Span, is_in_placeholder, settle
from smithlib.masking.views import ESC, UNFINISHED_COLOUR, without_colour

_RULE_CUES = [shapes.CUE, keyblocks.CUE, *assignments.CUES]
# A colour, raw or in JSON, or an ASCII character that a JSON writer spelled out, may hide any cue.
_DISGUISES = [rb"\x1b", rb"\\u00(?:1[bB]|[2-7])"]
_rule_cues = Cues(_RULE_CUES)


class Finder:
    """Immutable, and shared by all maskers with the same settings. Without `rules`, only exact strings."""

    def __init__(self, rules: bool, exact: Exact) -> None:
        self.rules = rules
        self.exact = exact
        self.active = rules or exact.longest > 0
        self._cues = Cues([*(_RULE_CUES if rules else ()), *exact.cues(), *_DISGUISES])

    def suspect(self, data: bytes, start: int = 0) -> int:
        """The next place that may belong to a secret, in plain text or in JSON. -1 proves that none does."""
        if self.exact.marks:
            return start if start < len(data) else -1
        return self._cues.find(data, start) if self.active else -1

    def find(self, data: bytes, key: bytes = b"") -> list[Span]:
        """Ordered, disjoint spans. `key` is the JSON key whose value this is."""
        spans = assignments.keyed(key, data) if key and self.rules else []
        if self.suspect(data) >= 0:
            spans += self.exact.find(data)
            if ESC in data:
                view = without_colour(data)
                spans += view.back(self._by_rule(view.data) + self.exact.find(view.data))
            else:
                spans += self._by_rule(data)
        return settle(data, spans)

    def _by_rule(self, data: bytes) -> list[Span]:
        spans: list[Span] = []
        shapes_from = names_from = 0
        for at in _rule_cues.places(data) if self.rules else ():
            if at >= shapes_from and (span := shapes.confirm(data, at) or keyblocks.confirm(data, at)):
                spans.append(span)
                # A token glued to this one has lost its prefix to it, and must be found from there.
                shapes_from = max(at, span[1] - 32)
            elif at >= names_from and not is_in_placeholder(data, at):
                found, names_from = assignments.confirm(data, at)
                spans += found
        return spans

    def unfinished(self, data: bytes, *, whole_lines: bool) -> int:
        """Where a secret may have begun that later bytes could complete. What lies before is decided."""
        end = len(data)
        if ESC not in data:
            return self._unfinished(data, whole_lines)
        if partial := regex(UNFINISHED_COLOUR).search(data, max(0, end - 64)):
            end = partial.start()
        view = without_colour(data[:end])
        at = self._unfinished(view.data, whole_lines)
        return view.back([(at, at + 1, "")])[0][0] if at < len(view.data) else end

    def _unfinished(self, data: bytes, whole_lines: bool) -> int:
        starts = [len(data)]
        if self.exact.multiline or not whole_lines:
            starts.append(self.exact.unfinished(data))
        if self.rules:
            starts.append(keyblocks.still_open(data))
        if self.rules and not whole_lines:
            line = line_start(data, len(data))
            starts += (line + rule.unfinished(data[line:]) for rule in (shapes, keyblocks, assignments))
        return min(starts)


def line_start(data: bytes, at: int) -> int:
    newline = data.rfind(b"\n", 0, at)
    return max(newline, data.rfind(b"\r", newline + 1, at)) + 1


@lru_cache(maxsize=64)
def shared_finder(
    rules: bool, values: tuple[str, ...], literals: tuple[str | bytes, ...], marks: tuple[Mark, ...]
) -> Finder:
    known = (*((value, ENVIRONMENT) for value in values), *((literal, SCRUBBED) for literal in literals))
    return Finder(rules, Exact(known, marks))
