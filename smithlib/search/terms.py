"""Turning text into terms: the stems of its words, whatever their case, accents or joints.

The stored term counts depend on these rules, so a change here needs a new name for that digest.
"""

from __future__ import annotations

from Stemmer import Stemmer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_STOP_WORDS = frozenset(
    "a about am an and are as at be been being but by can could did didn do does doesn don for from had has have he "  # noqa: SIM905
    "her his how i if in into is isn it its just let ll m me my of on or our please re s she should so t than that "
    "the their them then there these they this those to us ve was we were what when where which while who why will "
    "with would you your".split()
)
_TOKEN_BYTES = bytes(c if c > 127 or bytes([c]).isalnum() or c in b"._-" else 32 for c in range(256))
_NO_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_LONGEST_TERM = 64
_MOST_NUMBERS = 2  # an identifier with more is taken for a hash, whose parts mean nothing
_CACHED_TOKENS = 200_000
# The classes of characters. A token's shape has one of these in place of each.
_SEPARATOR, _JOINT, _DIGIT, _LOWER, _UPPER, _IDEOGRAPH = " _0aA+"
# Scripts that put no space between words: Thai and its neighbours, kana, Han and Hangul.
_UNSPACED = ((0x0E00, 0x109F), (0x1780, 0x17FF), (0x3040, 0x9FFF), (0xAC00, 0xD7AF), (0x20000, 0x323AF))


def tokens(text: str) -> list[bytes]:
    """Split text roughly and quickly. `terms_of` finishes the work, once for each distinct token."""
    return text.encode("utf-8", "replace").translate(_TOKEN_BYTES).split()


def tokens_with(text: str, roots: Iterable[bytes]) -> list[bytes]:
    """List only the tokens that hold one of the roots, once their case, accents and joints are taken away."""
    spaced = fold_accents(text).encode("utf-8", "replace").translate(_TOKEN_BYTES)
    plain = (spaced.lower() if spaced.isascii() else spaced.decode().casefold().encode()).translate(None, b"_-")
    indexes = set()
    for root in roots:
        index = done = 0
        while (at := plain.find(root, done)) >= 0:
            index += plain.count(b" ", done, at)
            indexes.add(index)
            done = at + len(root)
    return list(map(spaced.split(b" ").__getitem__, indexes)) if indexes else []


def terms_in(text: str) -> list[str]:
    return [term for token in tokens(text) for term in terms_of(token)]


class _Terms(dict[bytes, tuple[str, ...]]):
    """The terms of each token that was asked for."""

    def __missing__(self, token: bytes) -> tuple[str, ...]:
        if len(self) > _CACHED_TOKENS:
            self.clear()
        text = token.decode().strip("._-")
        is_plain = token.isascii() and (text.isdigit() or (text.isalpha() and (text[1:].islower() or text.isupper())))
        words = [text.lower()] if is_plain else _words(fold_accents(text))
        kept = [word for word in words if word not in _STOP_WORDS and len(word) <= _LONGEST_TERM]
        terms = self[token] = tuple(_stem_all(kept))
        return terms


_stem_all = Stemmer("english", 0).stemWords
terms_of = _Terms().__getitem__


def fold_accents(text: str) -> str:
    if text.isascii():
        return text
    from unicodedata import normalize

    apart = normalize("NFKD", text)
    data = apart.encode("utf-8", "replace")
    if b"\xcc" in data or b"\xcd" in data:  # with these bytes the accents begin, and most text has none
        apart = apart.translate(_NO_ACCENTS)
    return normalize("NFC", apart)


class _Shapes(dict[int, str]):
    """A translation table from each character to its class."""

    def __missing__(self, code: int) -> str:
        from unicodedata import category

        kind = category(chr(code))
        if kind[0] not in "LMN":
            shape = _JOINT if chr(code) in "_-" else "." if chr(code) == "." else _SEPARATOR
        elif any(low <= code <= high for low, high in _UNSPACED):
            shape = _IDEOGRAPH
        else:
            shape = _DIGIT if kind[0] == "N" else _UPPER if kind == "Lu" else _LOWER
        self[code] = shape
        return shape


_SHAPES = _Shapes()


def _words(text: str) -> list[str]:
    """Split a token into words. An identifier gives its parts, and itself without its joints."""
    # The dots of a version or an address stay inside the number.
    shape = text.translate(_SHAPES).replace("0.0", "000").replace("0.0", "000").replace(".", _SEPARATOR)
    if shape.isalnum() and shape.lower().count(_DIGIT + _LOWER) > _MOST_NUMBERS:
        return [text.casefold()]  # a hash, and there can be very many
    words: list[str] = []
    parts: list[str] = []
    start = 0
    while start < len(shape):
        kind, end = shape[start], _end_of_part(text, shape, start)
        part, start = text[start:end].casefold(), end
        if kind == _IDEOGRAPH:
            words += list(map(str.__add__, part, part[1:])) or [part]
        elif kind not in (_SEPARATOR, _JOINT):
            parts.append(part)
        if parts and shape[end : end + 1] in ("", _SEPARATOR, _IDEOGRAPH):
            words += _identifier(parts)
            parts = []
    return words


def _end_of_part(text: str, shape: str, start: int) -> int:
    """Find where a run of characters of one class ends. A capital goes with the small letters after it."""
    kind = _LOWER if shape.startswith(_UPPER + _LOWER, start) else shape[start]
    end = start + 1
    while shape.startswith(kind, end):
        end += 1
    if kind == _UPPER and shape.startswith(_LOWER, end):
        return end + 1 if text[end:] == "s" else end - 1  # URLs, but HTTP and Server
    return end


def _identifier(parts: list[str]) -> list[str]:
    if len(parts) == 1:
        return parts
    is_random = sum(map(str.isdigit, parts)) > _MOST_NUMBERS
    return ["".join(parts), *(() if is_random else (part for part in parts if len(part) > 1))]
