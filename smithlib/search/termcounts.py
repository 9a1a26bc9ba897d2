"""How often each term occurs in a session's conversation: the digest by which sessions are ranked unread."""

from __future__ import annotations

import struct
from bisect import bisect_left

from xxhash import xxh3_64_intdigest as checksum

from .terms import terms_of, tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from ..storage import Digest, Reader, StoredEntry

NAME = "terms"
KIND_WEIGHTS = {"user": 3, "assistant": 1, "compaction": 1}

# The weighted number of terms, and how many entries have text. Their numbers follow, and then in ascending order
# a cell for each term: 24 bits of its hash above 8 of its weighted count. All of these have four bytes.
_HEAD = struct.Struct("<QI")
_MOST = 0xFF
_COUNTED_CHARACTERS = 200_000  # of one entry; the rest is found as tool output is


def key_of(term: str) -> int:
    return checksum(term.encode()) & 0xFFFFFF00


def conversation(reader: Reader, numbers: Iterable[int]) -> Iterator[tuple[StoredEntry, str]]:
    """Yield the prompts, replies and summaries among these entries, each with its text."""
    for entry in reader.read(reader.of_kinds(numbers, KIND_WEIGHTS)):
        if entry.size <= _COUNTED_CHARACTERS:
            text = entry.text
        else:
            text = "\n".join([next(iter(pieces), "") for _, pieces in entry.stream()])[:_COUNTED_CHARACTERS]
        if text:
            yield entry, text


class TermCounts:
    """A stored digest, or none, and the counts of the entries added since. It covers the first `entries`."""

    __slots__ = ("_added", "_cells", "entries", "length", "numbers")

    def __init__(self, digest: Digest | None) -> None:
        self.length = self.entries = 0
        self.numbers: Sequence[int] = ()  # of the entries that have text
        self._cells: Sequence[int] = ()
        self._added: dict[int, int] = {}
        if digest and len(digest.body) >= _HEAD.size and len(digest.body) % 4 == 0:
            self.length, with_text = _HEAD.unpack_from(digest.body)
            words = memoryview(digest.body)[_HEAD.size :].cast("I")
            self.numbers, self._cells, self.entries = words[:with_text], words[with_text:], digest.entries

    def count(self, key: int) -> int:
        cells = self._cells
        at = bisect_left(cells, key)
        stored = cells[at] - key if at < len(cells) and cells[at] <= key + _MOST else 0
        return min(stored + self._added[key], _MOST) if key in self._added else stored

    def add(self, reader: Reader, numbers: Iterable[int]) -> None:
        from collections import Counter

        counted = list(self.numbers)
        by_kind: dict[str, Counter[bytes]] = {kind: Counter() for kind in KIND_WEIGHTS}
        for entry, text in conversation(reader, numbers):
            counted.append(entry.number)
            by_kind[entry.kind].update(tokens(text))
        by_term: dict[str, int] = {}
        for kind, counts in by_kind.items():
            weight = KIND_WEIGHTS[kind]
            for terms, count in zip(map(terms_of, counts), counts.values(), strict=True):
                for term in terms:
                    by_term[term] = by_term.get(term, 0) + count * weight
        for key, count in zip(map(key_of, by_term), by_term.values(), strict=True):
            self._added[key] = self._added.get(key, 0) + count
        self.length += sum(by_term.values())
        self.numbers = counted

    def encode(self) -> bytes:
        counts = {cell & ~_MOST: cell & _MOST for cell in self._cells}
        for key, count in self._added.items():
            counts[key] = min(counts.get(key, 0) + count, _MOST)
        words = [*self.numbers, *sorted(map(sum, counts.items()))]
        return _HEAD.pack(self.length, len(self.numbers)) + struct.pack(f"<{len(words)}I", *words)


def build(reader: Reader, previous: Digest | None) -> bytes:
    counts = TermCounts(previous)
    counts.add(reader, range(counts.entries + 1, reader.count + 1))
    return counts.encode()
