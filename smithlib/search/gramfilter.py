"""A whole session's Bloom filter: one bit for each run of four bytes in its words, with case folded.

It rules most sessions out of a search in a fifth of the bytes that their vocabularies take. Where hashes or
Chinese text would swamp it, it is made of the plain words alone, and says so in its last byte.
"""

from __future__ import annotations

from ..storage import fold_case, segment_texts, vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..storage import Digest, Reader

NAME = "filter"

_ALL_WORDS, _PLAIN_WORDS = range(2)
_GRAM = 4
_GRAMS_PER_BYTE = 2  # sets about a fifth of the bits
_MOST_WORD_BYTES = 384 << 10  # past this a filter is no short read
_MOST_READ_BYTES = 2 << 20  # past this it takes too long to make, and the segments' vocabularies serve
_HEX_DIGITS = b"0123456789abcdef "
_ASCII_ONLY = bytes(range(128)) + b" " * 128


def _is_plain(word: bytes) -> bool:
    return word.isascii() and bool(word.strip(_HEX_DIGITS))


def _grams(words: Iterable[bytes]) -> set[int]:
    grams: set[int] = set()
    for word in words:
        data = memoryview(word)
        for start in range(min(_GRAM, len(data))):
            grams.update(data[start : len(data) - (len(data) - start) % _GRAM].cast("I"))
    return grams


class Probe:
    """Asks filters whether their session can hold all of some words, or parts of words."""

    def __init__(self, words: Iterable[bytes]) -> None:
        folded = [fold_case(word) for word in words]
        self._grams = {_ALL_WORDS: _grams(folded), _PLAIN_WORDS: _grams(filter(_is_plain, folded))}

    def passes(self, body: bytes) -> bool:
        if len(body) < 2:
            return True
        bits = 8 * (len(body) - 1) - 1
        for gram in self._grams.get(body[-1], ()):
            bit = gram % bits
            if not body[bit >> 3] >> (bit & 7) & 1:
                return False
        return True


def build(reader: Reader, previous: Digest | None) -> bytes:
    """Make the filter anew, since its size follows the number of grams. An empty one says nothing."""
    if (words := _words_of(reader)) is None:
        return b""
    words, coverage = fold_case(words), _ALL_WORDS
    if len(words) > _MOST_WORD_BYTES:
        plain = dict.fromkeys(filter(_is_plain, words.translate(_ASCII_ONLY).split()))
        words, coverage = b" %b " % b" ".join(plain), _PLAIN_WORDS
    if len(words) > _MOST_WORD_BYTES:
        return b""
    grams = _grams([words])
    size = len(grams) // _GRAMS_PER_BYTE + 8
    bits, digits, one = 8 * size - 1, bytearray(b"0") * (8 * size), ord("1")
    for gram in grams:
        digits[gram % bits] = one
    return int(digits[::-1], 2).to_bytes(size, "little") + bytes([coverage])


def _words_of(reader: Reader) -> bytes | None:
    """Join the session's vocabularies, and make those that it lacks, unless a word may run on into another entry."""
    parts, room = [], _MOST_READ_BYTES
    for segment in segment_texts(reader, 1, reader.count):
        stored = segment.vocabulary()
        room -= len(stored) if stored else segment.size
        if room < 0:
            return None
        if stored is None:
            entries = list(map(reader.entry, range(segment.first, segment.last + 1)))
            if any(entry.ends_mid_line or entry.size > segment.size for entry in entries):
                return None
            stored = vocabulary(b"".join(piece for entry in entries for piece in entry.pieces()))
        parts.append(stored)
    return b"".join(parts)
