"""The entries of a Cold payload, cut from it as they are asked for."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .held import HeldEntry, Shelf


class Packed(Mapping[int, HeldEntry]):
    """`offsets` divide `parts`: first a record for each of the sorted `numbers`, then perhaps a memo for each."""

    def __init__(
        self, shelf: Shelf, parts: memoryview, numbers: Sequence[int], offsets: Sequence[int], has_memos: bool
    ) -> None:
        self._shelf = shelf
        self._parts = parts
        self._numbers = numbers
        self._offsets = offsets
        self._has_memos = has_memos

    def part(self, index: int) -> bytes:
        return self._parts[self._offsets[index] : self._offsets[index + 1]].tobytes()

    def record(self, number: int) -> bytes:
        if (index := self._index(number)) is None:
            raise KeyError(number)
        return self.part(index)

    def memo(self, number: int) -> bytes:
        """Empty if there is none."""
        index = self._index(number) if self._has_memos else None
        return b"" if index is None else self.part(len(self._numbers) + index)

    def _index(self, number: int) -> int | None:
        index = bisect_left(self._numbers, number)
        return index if index < len(self._numbers) and self._numbers[index] == number else None

    def __getitem__(self, number: int) -> HeldEntry:
        entry = HeldEntry(self._shelf, self.record(number))
        entry.memo = self.memo(number)
        return entry

    def __contains__(self, number: Any) -> bool:
        return self._index(number) is not None

    def __iter__(self) -> Iterator[int]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)


NOTHING = Packed(Shelf(""), memoryview(b""), (), (), False)
