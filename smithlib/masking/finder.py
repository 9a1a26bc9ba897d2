"""Finds the secrets in a run of bytes: one scan for cues, then a closer look at each."""

from functools import lru_cache
from typing import NamedTuple

from . import assignments, keyblocks, shapes
from .escapes import ESC, UNFINISHED_COLOUR, without_colour
from .exact import Fingerprint, Literals
from .patterns import Cues, regex
from .spans import ENVIRONMENT, SCRUBBED, Span, is_in_placeholder, outside_placeholders

_RULE_CUES = [shapes.CUE, keyblocks.CUE, *assignments.CUES]
# A colour, raw or in JSON, or an ASCII character that a JSON writer spelled out, may hide any cue.
_DISGUISES = [rb"\x1b", rb"\\u00(?:1[bB]|[2-7])"]
_rule_cues = Cues(_RULE_CUES)


class Settings(NamedTuple):
    rules: bool
    values: tuple[str | bytes, ...] = ()  # secrets that are known by their value
    listed: tuple[str | bytes, ...] = ()  # strings to scrub
    fingerprints: tuple[Fingerprint, ...] = ()


class Finder:
    """Finds literal strings and, with `rules`, all other secrets. Maskers with the same settings share one."""

    def __init__(self, rules: bool, literals: Literals) -> None:
        self.rules = rules
        self.literals = literals
        self.active = rules or literals.longest > 0
        self._cues = Cues([*(_RULE_CUES if rules else ()), *literals.cues(), *_DISGUISES])

    def suspect(self, data: bytes, start: int = 0) -> int:
        """Return the next place that may belong to a secret, in plain text or in JSON, or -1 if none does."""
        if self.literals.fingerprints:
            return start if start < len(data) else -1
        return self._cues.find(data, start) if self.active else -1

    def find(self, data: bytes, key: bytes = b"") -> list[Span]:
        """Return the secrets as ordered, disjoint spans. `key` is the JSON key whose value `data` is."""
        spans = assignments.keyed(key, data) if key and self.rules else []
        if self.suspect(data) >= 0:
            spans += self.literals.find(data)
            if ESC in data:
                view = without_colour(data)
                spans += view.back(self._by_rule(view.data) + self.literals.find(view.data))
            else:
                spans += self._by_rule(data)
        return outside_placeholders(data, spans)

    def _by_rule(self, data: bytes) -> list[Span]:
        spans: list[Span] = []
        shapes_from = names_from = 0
        for at in _rule_cues.places(data) if self.rules else ():
            if at >= shapes_from and (span := shapes.confirm(data, at) or keyblocks.confirm(data, at)):
                spans.append(span)
                # A token glued to this one has lost its prefix to it, and must be found from there.
                shapes_from = max(at, span.end - 32)
            elif at >= names_from and not is_in_placeholder(data, at):
                found, names_from = assignments.confirm(data, at)
                spans += found
        return spans

    def unfinished(self, data: bytes, *, whole_lines: bool) -> int:
        """Return where a secret may have begun that later bytes could complete."""
        end = len(data)
        if ESC not in data:
            return self._unfinished(data, whole_lines)
        if partial := regex(UNFINISHED_COLOUR).search(data, max(0, end - 64)):
            end = partial.start()
        view = without_colour(data[:end])
        at = self._unfinished(view.data, whole_lines)
        return view.back([Span(at, at + 1, "")])[0].start if at < len(view.data) else end

    def _unfinished(self, data: bytes, whole_lines: bool) -> int:
        starts = [len(data)]
        if self.literals.multiline or not whole_lines:
            starts.append(self.literals.unfinished(data))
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
def shared_finder(settings: Settings) -> Finder:
    kinds = dict.fromkeys(settings.values, ENVIRONMENT) | dict.fromkeys(settings.listed, SCRUBBED)
    return Finder(settings.rules, Literals(kinds, settings.fingerprints))
