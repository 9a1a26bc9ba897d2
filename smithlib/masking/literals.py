"""Finds secrets that are known exactly, by their value or by a fingerprint."""

from collections.abc import Iterable, Iterator, Mapping

from .fingerprints import Fingerprint
from .spans import SCRUBBED, Span
from .spellings import spellings

_NEVER_ESCAPED = bytes(byte if 32 <= byte < 127 and byte not in b'"\\/' else 0 for byte in range(256))
_CUE_BYTES = 12


class Literals:
    """`kinds` maps each string to the kind of its placeholder.

    Any text that holds one of the strings holds one of the `cues`, also if JSON has escaped it.
    """

    def __init__(self, kinds: Mapping[str | bytes, str], fingerprints: tuple[Fingerprint, ...] = ()) -> None:
        self._forms = {form: kind for literal, kind in kinds.items() for form in spellings(literal)}
        self._fingerprints = fingerprints
        self.longest = max([0, *map(len, self._forms), *(each.size for each in fingerprints)])
        self.multiline = bool(fingerprints) or any(b"\n" in form or b"\r" in form for form in self._forms)
        self.cues = sorted({*map(_cue, self._forms), *(each.anchor.split(b"\n")[0] for each in fingerprints)})

    def find(self, data: bytes) -> list[Span]:
        spans = []
        for form, kind in self._forms.items():
            at = data.find(form)
            while at >= 0:
                spans.append(Span(at, at + len(form), kind))
                at = data.find(form, at + len(form))
        for each in self._fingerprints:
            places = _places(data, each.anchor, 0, len(data) - each.size)
            spans += [Span(at, at + each.size, SCRUBBED) for at in places if each.matches(data[at : at + each.size])]
        return spans

    def unfinished(self, data: bytes) -> int:
        """Return where one of the strings may have begun."""
        starts = [_begun(data, form, len(form)) for form in self._forms]
        return min([len(data), *starts, *(_begun(data, each.anchor, each.size) for each in self._fingerprints)])


def _cue(form: bytes) -> bytes:
    return max(form.translate(_NEVER_ESCAPED).split(b"\0"), key=len)[:_CUE_BYTES]


def _begun(data: bytes, head: bytes, size: int) -> int:
    """Return the first place at which a string of `size` bytes that starts with `head` could run past the end."""
    places: Iterable[int] = _places(data, head[:1], len(data) - size + 1, len(data) - 1)
    return next((at for at in places if head.startswith(data[at : at + len(head)])), len(data))


def _places(data: bytes, part: bytes, first: int, last: int) -> Iterator[int]:
    at = data.find(part, max(0, first))
    while 0 <= at <= last:
        yield at
        at = data.find(part, at + 1)
