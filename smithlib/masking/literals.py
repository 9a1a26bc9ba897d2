"""Finds secrets that are known exactly, by their value or by a fingerprint."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from stringzilla import find

from .escapes import unwrapped
from .fingerprints import Fingerprint
from .patterns import Cues, quote
from .spans import SCRUBBED, Span
from .spellings import spellings

_NEVER_ESCAPED = bytes(byte if 32 <= byte < 127 and byte not in b'"\\/' else 0 for byte in range(256))
_CUE_BYTES = 10
_FEW_CUES = 16  # a search for each of so few is quicker than one for all
_WRAPPABLE = 2 * _CUE_BYTES  # a line break leaves one end of such a string whole
_TELLING_START = 6


class Literals:
    """`kinds` maps each string to the kind of its placeholder.

    Any text that holds one of the strings holds one of the `cues`, also if JSON has escaped it. An empty cue stands
    for a string that has none.
    """

    def __init__(self, kinds: Mapping[str | bytes, str]) -> None:
        self._kinds = {form: kind for literal, kind in kinds.items() for form in spellings(literal)}
        self._wrappable = {form for literal in kinds if len(form := spellings(literal)[0]) >= _WRAPPABLE}
        self._by_cue: dict[bytes, list[bytes]] = defaultdict(list)
        self._by_start: dict[bytes, list[bytes]] = defaultdict(list)
        for form in self._kinds:
            for cue in {_cue(form), _cue(form[-_CUE_BYTES:] if form in self._wrappable else form)}:
                self._by_cue[cue].append(form)
            for start in {form[:1], form[:2]}:
                self._by_start[start].append(form)
        self.longest = max(map(len, self._kinds), default=0)
        self.cues = sorted(self._by_cue)
        self.scan = Cues([quote(cue) for cue in self.cues if cue])

    def find(self, data: bytes) -> list[Span]:
        forms = {form for cue in self._cues_in(data) for form in self._by_cue.get(cue, ())}
        spans = [*self._occurrences(data, forms)]
        if wrapped := [form for form in forms & self._wrappable if _has_a_loose_end(data, form)]:
            view = unwrapped(data)
            spans += view.back([*self._occurrences(view.data, wrapped)])
        return spans

    def _cues_in(self, data: bytes) -> Iterable[bytes]:
        if len(self._by_cue) <= _FEW_CUES:
            return [cue for cue in self._by_cue if find(data, cue) >= 0 or not cue]
        return {b"", *(data[at : at + size + 1] for at in self.scan.places(data) for size in range(_CUE_BYTES))}

    def _occurrences(self, data: bytes, forms: Iterable[bytes]) -> Iterator[Span]:
        for form in forms:
            at = find(data, form)
            while at >= 0:
                yield Span(at, at + len(form), self._kinds[form])
                at = find(data, form, at + len(form))

    def unfinished(self, data: bytes) -> int:
        """Return where one of the strings may have begun, also one that the last line break has wrapped."""
        starts = [len(data), *(at for at, _ in self._begun(data))]
        if (line := data.rstrip(b"\r\n")) != data:
            begun = self._begun(line)
            starts += [at for at, form in begun if form in self._wrappable and len(line) - at >= _TELLING_START]
        return min(starts)

    def _begun(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        """Yield each form whose start ends the data, with that place."""
        for at in range(max(0, len(data) - self.longest + 1), len(data)):
            for form in self._by_start.get(data[at : at + 2], ()):
                if len(form) > len(data) - at and form.startswith(data[at:]):
                    yield at, form


class Fingerprinted:
    """Finds strings by their fingerprints. It is its own scan for cues, since an anchor alone may be common."""

    def __init__(self, fingerprints: tuple[Fingerprint, ...]) -> None:
        self._by_anchor: dict[bytes, list[Fingerprint]] = defaultdict(list)
        for each in fingerprints:
            self._by_anchor[each.anchor].append(each)
        self._sizes = set(map(len, self._by_anchor))
        self._scan = Cues([*map(quote, self._by_anchor)])
        self.longest = max(each.size for each in fingerprints)

    def _anchored(self, data: bytes) -> Iterator[tuple[int, Fingerprint]]:
        for at in range(len(data)) if 0 in self._sizes else self._scan.places(data):
            for size in self._sizes:
                yield from ((at, each) for each in self._by_anchor.get(data[at : at + size], ()))

    def find(self, data: bytes) -> list[Span]:
        found = ((at, each) for at, each in self._anchored(data) if each.matches(data[at : at + each.size]))
        return [Span(at, at + each.size, SCRUBBED) for at, each in found]

    def places(self, data: bytes) -> Iterator[int]:
        """Yield where a string is, or may be behind more escapes than its spellings have."""
        for at, each in self._anchored(data):
            if b"\\" in (text := data[at : at + each.size]) or each.matches(text):
                yield at

    def occur_in(self, data: bytes) -> bool:
        return next(self.places(data), None) is not None

    def unfinished(self, data: bytes) -> int:
        """Return where one of the strings may have begun."""
        starts = [len(data)]
        for anchor, fingerprints in self._by_anchor.items():
            at = max(0, len(data) - max(each.size for each in fingerprints) + 1)
            while (at := data.find(anchor[:1], at)) >= 0 and not anchor.startswith(data[at : at + len(anchor)]):
                at += 1
            starts += [at] if at >= 0 else []
        return min(starts)


def _cue(form: bytes) -> bytes:
    return max(form.translate(_NEVER_ESCAPED).split(b"\0"), key=len)[:_CUE_BYTES]


def _has_a_loose_end(data: bytes, form: bytes) -> bool:
    return data.count(form[:_CUE_BYTES]) + data.count(form[-_CUE_BYTES:]) > 2 * data.count(form)
