"""The branches of a session, learnt from its index only as far as they are asked for."""

from __future__ import annotations

from bisect import bisect_right

from ..storage import Reader

_STRIDE = 4096  # entries traced in one step


class Branch:
    """The entries from a root to `leaf`; 0 is the empty branch. It is traced from the leaf backward."""

    def __init__(self, reader: Reader, leaf: int) -> None:
        self._reader = reader
        self.leaf = leaf
        self._runs: list[range] = []
        self.untraced = leaf  # the newest entry that is not in the runs yet

    def trace(self) -> None:
        runs = self._reader.branch_runs(self.untraced, max(self.untraced - _STRIDE, 1))
        self.untraced = self._reader.link(runs[0].start)[0] or 0
        self._runs = _joined(runs, self._runs)

    def _run_at(self, number: int) -> int:
        """The index of the last run that starts at or before the number."""
        while self.untraced and self.untraced >= number:
            self.trace()
        return bisect_right(self._runs, number, key=lambda run: run.start) - 1

    def __contains__(self, number: int) -> bool:
        if number == self.leaf:
            return number > 0
        return 0 < number < self.leaf and (index := self._run_at(number)) >= 0 and number in self._runs[index]

    def after(self, number: int) -> int | None:
        """The branch's first entry past any number: `after(0)` is its root."""
        if number >= self.leaf:
            return None
        index = self._run_at(number + 1)
        return number + 1 if index >= 0 and number + 1 in self._runs[index] else self._runs[index + 1].start

    def before(self, number: int) -> int | None:
        """The parent of one of the branch's entries, found without tracing."""
        if number <= self.untraced:
            return self._reader.link(number)[0]
        index = self._run_at(number)
        if number > self._runs[index].start:
            return number - 1
        return self._runs[index - 1][-1] if index else self.untraced or None

    def move_to(self, leaf: int) -> None:
        """Ends the branch at another leaf, keeping what is traced if it only grew."""
        grew = self._runs and self.leaf < leaf <= self.leaf + _STRIDE
        runs = self._reader.branch_runs(leaf, self.leaf) if grew else []
        if runs and runs[0].start == self.leaf:
            self._runs = _joined(self._runs, runs)
        elif leaf != self.leaf:
            self._runs, self.untraced = [], leaf
        self.leaf = leaf

    def parting_from(self, other: Branch) -> int:
        """The first entry that the other branch lacks, or else the leaf."""
        first = self.leaf
        for number in self._reader.ancestors(self.leaf):
            if number in other:
                break
            first = number
        return first


def _joined(earlier: list[range], later: list[range]) -> list[range]:
    if later and earlier[-1].stop >= later[0].start:
        return [*earlier[:-1], range(earlier[-1].start, later[0].stop), *later[1:]]
    return earlier + later


def leaves(reader: Reader) -> list[int]:
    """The entries that have no child, in file order."""
    childless: dict[int, None] = {}
    for number, parent in reader.parents(1):
        childless.pop(parent, None)
        childless[number] = None
    return list(childless)


def newest_leaf_below(reader: Reader, ancestor: int) -> int:
    descends = bytearray(reader.count + 1)
    descends[ancestor] = True
    for number, parent in reader.parents(ancestor):
        if parent < number <= reader.count and descends[parent]:
            descends[number] = True
    return descends.rindex(True)
