"""Finds the secrets in a run of bytes: one scan for cues, then a closer look at each."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..storage import unfinished_escape
from . import rules
from .escapes import ESC, Unescaped, without_colour, without_escapes
from .fingerprints import Fingerprint
from .literals import Fingerprinted, Literals
from .patterns import Cues, quote
from .rules import keyblocks, named, shapes
from .spans import ENVIRONMENT, SCRUBBED, Span, outside_placeholders
from .vault import BATCH

# A terminal's escape, raw or in JSON, or a character that a JSON writer spelled in an unusual way, may hide any cue.
# So may the compression with which Qwen Code keeps a copy of a long output.
DEFLATED = rb'"enc": ?"deflate", ?"data": ?"'
_DISGUISES = [rb"\x1b", rb"\\u00(?:1[bB]|[2-7]|[89]?[A-F])", DEFLATED]
_LONGEST_ESCAPE = 4096  # that is waited for


class Settings(NamedTuple):
    rules: bool
    environment: tuple[str, ...] = ()
    listed: tuple[str | bytes, ...] = ()  # strings to scrub
    fingerprints: tuple[Fingerprint, ...] = ()


class Finder:
    """Finds literal strings and, with `rules`, all other secrets. Maskers with the same settings share one."""

    scrubs: tuple[Fingerprint, ...] = ()
    known: tuple[str, ...] = ()

    def __init__(self, settings: Settings) -> None:
        kinds: dict[str | bytes, str] = dict.fromkeys(settings.environment, ENVIRONMENT)
        literals = Literals(kinds | dict.fromkeys(settings.listed, SCRUBBED))
        self._settings = settings
        self._literals: list[Literals | Fingerprinted] = [literals] if literals.longest else []
        rule_cues = rules.CUES if settings.rules else []
        self._scan = Cues([*rule_cues, *map(quote, filter(None, literals.cues)), *_DISGUISES])
        self._cues: list[Cues | Fingerprinted] = [self._scan]
        if settings.fingerprints:
            self._literals.append(fingerprinted := Fingerprinted(settings.fingerprints))
            self._cues.append(fingerprinted)
        self._has_no_cue = b"" in literals.cues  # a string that JSON may spell wholly in escapes
        self.rules = settings.rules
        self.has_listed = bool(settings.listed or settings.fingerprints)
        self.active = bool(self.rules or self._literals)

    def with_fingerprints(self, added: tuple[Fingerprint, ...]) -> Finder:
        return shared_finder(self._settings._replace(fingerprints=self._settings.fingerprints + added))

    def extended(self, scrubs: tuple[Fingerprint, ...], known: tuple[str, ...] = ()) -> Finder:
        """Return a finder that also finds scrubbed strings and `known` secrets."""
        if not (scrubs or known):
            return self
        finder = copy.copy(self.with_fingerprints(scrubs))
        finder.scrubs, finder.known = scrubs, known
        # These change often. They get scans of their own, of which only the small one for the newest is made anew.
        settled = len(known) - len(known) % BATCH
        for literals in map(_known_literals, filter(None, [known[:settled], known[settled:]])):
            finder._literals = [*finder._literals, literals]
            finder._cues = [*finder._cues, literals.scan]
            finder._has_no_cue |= b"" in literals.cues
            finder.active = True
        return finder

    def listed_only(self) -> Finder:
        """Return the finder of the strings to scrub, which are never sealed."""
        return shared_finder(self._settings._replace(rules=False, environment=()))

    def known_only(self) -> Finder:
        """Return the finder of the secrets that have been learned."""
        return shared_finder(Settings(rules=False)).extended((), self.known)

    def holds_listed(self, data: bytes) -> bool:
        return self.has_listed and bool(self.listed_only().find(data))

    @property
    def longest_literal(self) -> int:
        return max((literals.longest for literals in self._literals), default=0)

    def is_suspect(self, data: bytes) -> bool:
        """Whether the data may hold a secret, as plain text or as JSON. Most data is cleared by this alone."""
        for cues in self._cues if self.active else ():  # a generator costs a tenth of a small draft
            if cues.occur_in(data):
                return True
        return self._has_no_cue

    def suspects(self, data: bytes) -> Sequence[int]:
        """Return, in order, the places that may belong to a secret."""
        if self._has_no_cue:
            return range(len(data))
        return sorted(at for cues in self._cues for at in cues.places(data)) if self.active else ()

    def find(self, data: bytes, key: bytes = b"") -> list[Span]:
        """Return the secrets as ordered, disjoint spans. `key` is the JSON key whose value `data` is."""
        spans = named.keyed(key, data) if key and self.rules else []
        if self.is_suspect(data):
            spans += self.literals_in(data)
            if ESC not in data:
                spans += self._by_rule(data)
            else:
                view = without_colour(data)
                spans += view.back(self._by_rule(view.data) + self.literals_in(view.data))
                if ESC in view.data:
                    spans += self._across_escapes(without_escapes(data))
        return outside_placeholders(data, spans)

    def literals_in(self, data: bytes) -> list[Span]:
        return [span for literals in self._literals for span in literals.find(data)]

    def _across_escapes(self, view: Unescaped) -> list[Span]:
        """Moving the cursor may part two words, so only what is certain by itself counts across such escapes."""
        return view.back(self.literals_in(view.data) + (shapes.find(view.data) if self.rules else []))

    def _by_rule(self, data: bytes) -> list[Span]:
        return rules.find(data, self._scan) if self.rules else []

    def unfinished(self, data: bytes, *, whole_lines: bool) -> int:
        """Return where a secret may have begun that later bytes could complete."""
        if ESC not in data:
            return self._unfinished(data, whole_lines)
        end = unfinished_escape(data, max(0, len(data) - _LONGEST_ESCAPE))
        starts = [end]
        for view in without_colour(data[:end]), without_escapes(data[:end]):
            if (at := self._unfinished(view.data, whole_lines)) < len(view.data):
                starts.append(view.back([Span(at, at + 1, "")])[0].start)
        return min(starts)

    def _unfinished(self, data: bytes, whole_lines: bool) -> int:
        starts = [each.unfinished(data) for each in self._literals]
        if self.rules:
            starts.append(keyblocks.still_open(data))
        if self.rules and not whole_lines:
            starts.append(rules.unfinished(data, self._scan))
        return min(starts, default=len(data))


@lru_cache(maxsize=64)
def _known_literals(known: tuple[str, ...]) -> Literals:
    return Literals(dict.fromkeys(known, "secret"))


shared_finder = lru_cache(maxsize=64)(Finder)
