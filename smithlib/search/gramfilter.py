"""A whole session's Bloom filter: one bit for each run of four bytes in its words, with case folded.

It rules most sessions out of a search in a quarter of the bytes that their vocabularies take.
"""

from __future__ import annotations

from ..storage import fold_case, segment_texts, vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..storage import Digest, Reader, SegmentText

NAME = "grams"

_GRAM = 4
_GRAMS_PER_BYTE = 2  # sets about a fifth of the bits
_MOST_WORD_BYTES = 512 << 10  # past this a filter is no short read, and the segments' vocabularies serve
_MOST_TEXT_BYTES = 4 << 20


def grams_of(words: bytes) -> set[int]:
    data = memoryview(fold_case(words))
    grams: set[int] = set()
    for start in range(min(_GRAM, len(data))):
        grams.update(data[start : len(data) - (len(data) - start) % _GRAM].cast("I"))
    return grams


def may_hold(filter: bytes, grams: Iterable[int]) -> bool:
    """Whether words with all these grams can be in the session. An empty filter says nothing."""
    bits = 8 * len(filter) - 1
    for gram in grams if filter else ():
        bit = gram % bits
        if not filter[bit >> 3] >> (bit & 7) & 1:
            return False
    return True


def build(reader: Reader, previous: Digest | None) -> bytes:
    """Make the filter anew, since its size follows the number of grams."""
    words = b""
    for segment in segment_texts(reader, 1, reader.count):
        more = segment.vocabulary() or _words_of_entries(reader, segment)
        if more is None or len(words := words + more) > _MOST_WORD_BYTES:
            return b""
    grams = grams_of(words)
    size = len(grams) // _GRAMS_PER_BYTE + 8
    bits, digits = 8 * size - 1, bytearray(b"0") * (8 * size)
    for gram in grams:
        digits[gram % bits] = 0x31
    return int(digits[::-1], 2).to_bytes(size, "little")


def _words_of_entries(reader: Reader, segment: SegmentText) -> bytes | None:
    """List the words of a segment that has no vocabulary, unless it is huge or a word may run on in another entry."""
    texts: list[bytes] = []
    size = 0
    for entry in map(reader.entry, range(segment.first, segment.last + 1)):
        size += entry.size
        if entry.ends_mid_line or size > _MOST_TEXT_BYTES:
            return None
        texts += entry.pieces()
    return vocabulary(b"".join(texts))
