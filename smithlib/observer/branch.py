"""The branches of a session, learnt from its index only as far as they are asked for."""

from __future__ import annotations

from bisect import bisect_right
from math import inf

from ..storage import Reader
from .frame import Position

_STRIDE = 4096  # entries traced in one step


class Branch:
    """The entries from a root to `leaf`; 0 is the empty branch. It is traced from the leaf backward.

    Its numbers rise, except for the entries that a later import inserted before older ones.
    """

    def __init__(self, reader: Reader, leaf: int) -> None:
        self._reader = reader
        self.leaf = leaf
        self._runs: list[range] = []
        self.untraced = leaf  # the newest entry that is not in the runs yet
        self._read_insertions()

    def _read_insertions(self) -> None:
        self._inserted = _insertions(self._reader)
        self._stands_before = {number: old for old, numbers in self._inserted.items() for number in numbers}

    def order(self, position: Position) -> tuple[object, ...]:
        """A key by which positions sort in reading order."""
        place = [position.entry, inf]
        while place[0] in self._stands_before:
            place.insert(0, self._stands_before[int(place[0])])
        return place, *position[1:]

    def trace(self) -> None:
        runs = self._reader.branch_runs(self.untraced, max(self.untraced - _STRIDE, 1), inserted=False)
        self.untraced = self._reader.link(runs[0].start)[0] or 0
        self._runs = _joined(runs, self._runs)

    def _run_at(self, number: int) -> int:
        """The index of the last run that starts at or before the number."""
        while self.untraced and self.untraced >= number:
            self.trace()
        return bisect_right(self._runs, number, key=lambda run: run.start) - 1

    def _is_inserted(self, number: int) -> bool:
        return number in self._stands_before and self._stands_before[number] in self

    def __contains__(self, number: int) -> bool:
        if number == self.leaf or self._is_inserted(number):
            return number > 0
        return 0 < number < self.leaf and (index := self._run_at(number)) >= 0 and number in self._runs[index]

    def after(self, number: int) -> int | None:
        """The entry that is read after this one: `after(0)` is the first."""
        following = self._stored_after(number)
        if self._is_inserted(number):
            old = self._stands_before[number]
            if (following := next((n for n in self._inserted[old] if n > number), None)) is None:
                return old
        while following in self._inserted:
            following = self._inserted[following][0]
        return following

    def _stored_after(self, number: int) -> int | None:
        if number >= self.leaf:
            return None
        index = self._run_at(number + 1)
        return number + 1 if index >= 0 and number + 1 in self._runs[index] else self._runs[index + 1].start

    def before(self, number: int) -> int | None:
        """The entry that is read before one of the branch's, found without tracing."""
        if number in self._inserted:
            return self._inserted[number][-1]
        if number <= self.untraced or number in self._stands_before:
            return self._reader.link(number)[0]
        index = self._run_at(number)
        if number > self._runs[index].start:
            return number - 1
        return self._runs[index - 1][-1] if index else self.untraced or None

    def move_to(self, leaf: int) -> None:
        """Ends the branch at another leaf, keeping what is traced if it only grew."""
        grew = self._runs and self.leaf < leaf <= self.leaf + _STRIDE
        runs = self._reader.branch_runs(leaf, self.leaf, inserted=False) if grew else []
        if runs and runs[0].start == self.leaf:
            self._runs = _joined(self._runs, runs)
        elif leaf != self.leaf:
            self._runs, self.untraced = [], leaf
        self.leaf = leaf
        self._read_insertions()

    def parting_from(self, other: Branch) -> int:
        """The first entry that the other branch lacks, or else the leaf."""
        first = self.leaf
        for number in self._reader.ancestors(self.leaf):
            if number in other:
                break
            first = number
        return first


def _insertions(reader: Reader) -> dict[int, list[int]]:
    """For an entry, the later-numbered ones that are read just before it, in their order."""
    inserted: dict[int, list[int]] = {}
    for old, number in reader.insertions.items():
        while number > old:
            inserted.setdefault(old, []).insert(0, number)
            number = reader.link(number)[0] or 0
    return inserted


def _joined(earlier: list[range], later: list[range]) -> list[range]:
    if later and earlier[-1].stop >= later[0].start:
        return [*earlier[:-1], range(earlier[-1].start, later[0].stop), *later[1:]]
    return earlier + later


def newest_leaf_below(reader: Reader, ancestor: int) -> int:
    ancestor = next((old for old, numbers in _insertions(reader).items() if ancestor in numbers), ancestor)
    descends = bytearray(reader.count + 1)
    descends[ancestor] = True
    for number, parent in reader.parents(ancestor):
        if parent < number <= reader.count and descends[parent]:
            descends[number] = True
    return max(number for number in reader.leaves() if descends[number])
