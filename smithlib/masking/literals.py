"""Finds secrets that are known exactly, by their value or by a fingerprint."""

from collections.abc import Iterable, Iterator, Mapping

from .escapes import unwrapped
from .fingerprints import Fingerprint
from .spans import SCRUBBED, Span
from .spellings import spellings

_NEVER_ESCAPED = bytes(byte if 32 <= byte < 127 and byte not in b'"\\/' else 0 for byte in range(256))
_CUE_BYTES = 10
_TELLING_START = 6


class Literals:
    """`kinds` maps each string to the kind of its placeholder.

    Any text that holds one of the strings holds one of the `cues`, also if JSON has escaped it.
    """

    def __init__(self, kinds: Mapping[str | bytes, str], fingerprints: tuple[Fingerprint, ...] = ()) -> None:
        self._forms = {form: kind for literal, kind in kinds.items() for form in spellings(literal)}
        self._fingerprints = fingerprints
        self.longest = max([0, *map(len, self._forms), *(each.size for each in fingerprints)])
        self._multiline = bool(fingerprints) or any(b"\n" in form or b"\r" in form for form in self._forms)
        # A terminal or a mail program may have wrapped a long string, which leaves one of its ends whole.
        self._long = {form: kind for text, kind in kinds.items() if len(form := spellings(text)[0]) >= 2 * _CUE_BYTES}
        ends = [form[-_CUE_BYTES:] for form in self._long]
        self.cues = sorted({*map(_cue, [*self._forms, *ends]), *(each.anchor for each in fingerprints)})

    def find(self, data: bytes) -> list[Span]:
        spans = [*_occurrences(data, self._forms)]
        if any(data.count(it[:_CUE_BYTES]) + data.count(it[-_CUE_BYTES:]) > 2 * data.count(it) for it in self._long):
            view = unwrapped(data)
            spans += view.back([*_occurrences(view.data, self._long)])
        for each in self._fingerprints:
            places = _places(data, each.anchor, 0, len(data) - each.size)
            spans += [Span(at, at + each.size, SCRUBBED) for at in places if each.matches(data[at : at + each.size])]
        return spans

    def unfinished(self, data: bytes, whole_lines: bool) -> int:
        """Return where one of the strings may have begun."""
        if whole_lines and not self._multiline:
            line = data.rstrip(b"\r\n")
            starts = [_begun(line, form, len(form)) for form in self._long]
            return min((at for at in starts if len(line) - at >= _TELLING_START), default=len(data))
        starts = [_begun(data, form, len(form)) for form in self._forms]
        return min([len(data), *starts, *(_begun(data, each.anchor, each.size) for each in self._fingerprints)])


def _occurrences(data: bytes, forms: Mapping[bytes, str]) -> Iterator[Span]:
    for form, kind in forms.items():
        at = data.find(form)
        while at >= 0:
            yield Span(at, at + len(form), kind)
            at = data.find(form, at + len(form))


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
