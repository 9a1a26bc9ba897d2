"""Secrets that are known exactly: listed strings, their fingerprints, and values from the environment."""

from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.limits import TITLE_CHARACTERS
from . import assignments
from .heuristics import is_secret, is_setting, looks_random, name_kind
from .patterns import quote
from .spans import SCRUBBED, Span, decode, encode

_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\b": "\\b", "\f": "\\f"}
_IN_QUOTES = {ord(char): "\\" + char for char in '"$\\`'}
_IN_A_WORD = {ord(char): "\\" + char for char in " !\"$&'()*,;<>?[\\]^`{|}"}
_TELLING_START = 4
_NEVER_ESCAPED = bytes(byte if 32 <= byte < 127 and byte not in b'"\\/' else 0 for byte in range(256))


class Fingerprint(NamedTuple):
    """Recognises one spelling of a string. `anchor` is its first few bytes."""

    size: int
    anchor: bytes
    salt: bytes
    digest: bytes


def spellings(literal: str | bytes) -> list[bytes]:
    """List the string as it is, with other line ends or spacing, as shells quote it and as JSON escapes it."""
    text = literal if isinstance(literal, str) else decode(literal)
    if not text:
        raise InputError("an empty string cannot be masked")
    once = _escaped(text)
    quoted = [text.replace("'", "'\\''"), text.translate(_IN_QUOTES), text.translate(_IN_A_WORD)]
    forms = [text, text.replace("\r\n", "\n").replace("\n", "\r\n"), *once, *quoted, " ".join(text.split()) or text]
    forms += [twice for form in once for twice in _escaped(form)]
    found = [encode(form) for form in forms]
    try:
        found.append(text.encode("utf-8", "surrogateescape"))
    except UnicodeEncodeError:
        pass  # surrogates that stand for no byte
    return list(dict.fromkeys(found))


def _escaped(text: str) -> list[str]:
    if text.isascii() and text.isalnum():
        return []

    def units(char: str) -> str:
        return "\\u" + char.encode("utf-16-be", "surrogatepass").hex(" ", 2).replace(" ", "\\u")

    least = "".join(_SHORT_ESCAPES.get(char) or (units(char) if char < " " else char) for char in text)
    seven_bit = "".join(char if char.isascii() else units(char) for char in least)
    html_safe = "".join(units(char) if char in "<>&" else char for char in least)
    return list(dict.fromkeys([least, seven_bit, html_safe, seven_bit.replace("/", "\\/")]))


def cut_off_at(title: str, literal: str) -> int:
    """Return where a title that was cut to length ends in the start of the string, or -1."""
    if len(title) < TITLE_CHARACTERS and "[masked:" not in title:  # an earlier scrub may have shortened it
        return -1
    literal = " ".join(literal.split())
    starts = range(max(len(title) - len(literal), 0), len(title) - _TELLING_START + 1)
    return next((at for at in starts if literal.startswith(title[at:])), -1)


def fingerprint(literal: str | bytes, salt: bytes | str) -> dict[str, Any]:
    """Make a JSON value by which `Masker(fingerprints=...)` knows the string again without holding it."""
    salt = encode(salt) if isinstance(salt, str) else salt
    marks = [
        [len(form), form[: min(3, len(form) // 4)].hex(), _digest(salt, form).hex()] for form in spellings(literal)
    ]
    return {"salt": salt.hex(), "marks": marks}


def read_fingerprint(value: Any) -> list[Fingerprint]:
    try:
        salt = bytes.fromhex(value["salt"])
        marks = [Fingerprint(size, bytes.fromhex(head), salt, bytes.fromhex(sha)) for size, head, sha in value["marks"]]
    except (KeyError, TypeError, ValueError):
        marks = []
    if not marks or not all(isinstance(size, int) and size > 0 for size, *_ in marks):
        raise InputError("malformed fingerprint of a scrubbed string")
    return marks


def _digest(salt: bytes, data: bytes) -> bytes:
    return sha256(salt + data).digest()[:16]


def environment_secrets(environ: Mapping[str, str]) -> Iterator[str]:
    """Yield the values to mask wherever they appear, which rules out short ones and plain words."""
    for name, text in environ.items():
        kind = name_kind(encode(name))
        if kind is None and "@" not in text:
            continue
        values = [value := encode(text.strip())]
        if b"://" in value:
            values = [value[start:end] for start, end, _ in assignments.confirm(value, value.find(b"://"))[0]]
        elif kind is None or (kind == "hint" and not is_secret(kind, value, literal=True)):
            continue
        yield from (decode(value) for value in values if is_distinctive(value))


def is_distinctive(value: bytes) -> bool:
    return (looks_random(value) or len(value) >= (12 if value.isalpha() else 8)) and not is_setting(value)


class Literals:
    """Finds known strings, given with their kinds, and fingerprinted ones."""

    def __init__(self, kinds: Mapping[str | bytes, str], fingerprints: tuple[Fingerprint, ...]) -> None:
        self._forms = {form: kind for literal, kind in kinds.items() for form in spellings(literal)}
        self.fingerprints = fingerprints
        self.longest = max([0, *map(len, self._forms), *(mark.size for mark in fingerprints)])
        self.multiline = bool(fingerprints) or any(b"\n" in form or b"\r" in form for form in self._forms)

    def cues(self) -> list[bytes]:
        """Return, for each string, a part that reads the same inside JSON. Fingerprints have none."""
        parts = {max(form.translate(_NEVER_ESCAPED).split(b"\0"), key=len)[:24] for form in self._forms}
        return [quote(part) or b"(?:)" for part in sorted(parts)]

    def find(self, data: bytes) -> list[Span]:
        spans = []
        for form, kind in self._forms.items():
            at = data.find(form)
            while at >= 0:
                spans.append(Span(at, at + len(form), kind))
                at = data.find(form, at + len(form))
        for size, anchor, salt, digest in self.fingerprints:
            for at in _places(data, anchor, 0, len(data) - size):
                if _digest(salt, data[at : at + size]) == digest:
                    spans.append(Span(at, at + size, SCRUBBED))
        return spans

    def unfinished(self, data: bytes) -> int:
        """Return where one of the strings may have begun."""
        starts = [len(data)]
        for form in self._forms:
            places = _places(data, form[:1], len(data) - len(form) + 1, len(data) - 1)
            starts.append(next((at for at in places if form.startswith(data[at:])), len(data)))
        for size, anchor, _, _ in self.fingerprints:
            places = _places(data, anchor[:1], len(data) - size + 1, len(data) - 1)
            begun = (at for at in places if anchor.startswith(data[at : at + len(anchor)]))
            starts.append(next(begun, len(data)))
        return min(starts)


def _places(data: bytes, part: bytes, first: int, last: int) -> Iterator[int]:
    at = data.find(part, max(0, first))
    while 0 <= at <= last:
        yield at
        at = data.find(part, at + 1)
