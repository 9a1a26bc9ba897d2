"""Which entries of a session a ref and a selection stand for."""

from __future__ import annotations

from itertools import islice, pairwise

from ..core.errors import DamageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from ..core.model import Entry, Ref
    from ..storage import Reader
    from .filters import Filter


class Selection:
    """The entries that are wanted: by default the selected branch. `context` adds neighbours to those named."""

    def __init__(
        self,
        *,
        all: bool = False,
        leaf: int | None = None,
        effective: bool = False,
        context: int = 0,
        is_brief: bool = False,
        tail: int | None = None,
        kinds: Sequence[str] = (),
        times: Filter | None = None,
    ) -> None:
        self.all = all
        self.leaf = leaf
        self.effective = effective
        self.context = context
        self.is_brief = is_brief
        self.tail = tail
        self.kinds = kinds
        self.times = times or None
        self.is_partial = bool(kinds or times or effective or context or tail is not None or leaf is not None)

    def admits(self, entry: Entry) -> bool:
        if self.kinds and entry.kind not in self.kinds:
            return False
        return not self.times or self.times.since <= entry.time_ms <= self.times.until


class Selector:
    """Applies a selection to the refs that name one session in a row."""

    def __init__(self, reader: Reader, selection: Selection) -> None:
        self.reader = reader
        self._selection = selection
        self._shown: set[int] = set()
        self._runs: list[range] = []  # of the selected branch, by their first numbers
        self._after_run: dict[int, int] = {}
        self._later_children: dict[int, int] = {}  # each first child that is not the very next entry
        self._scanned_from = 0

    def entries(self, ref: Ref) -> Iterable[Entry]:
        return self.reader.read(self.numbers(ref))

    def numbers(self, ref: Ref) -> Iterable[int]:
        """The entries to print, in order."""
        reader, selection = self.reader, self._selection
        if (ref.last or ref.entry or 0) > reader.count and reader.refresh():
            self._runs, self._scanned_from = [], 0
        leaf = selection.leaf if ref.entry is None else ref.entry
        if leaf is not None:
            reader.check_number(leaf)
        forward: Iterable[int]
        backward: Iterable[int]
        if selection.effective:
            sent = [entry.number for entry in reader.effective(leaf) if entry.is_for_model]
            forward, backward = sent, reversed(sent)
        elif ref.entry is not None or selection.all:
            named = range(ref.entry or 1, min(ref.last or ref.entry or reader.count, reader.count) + 1)
            numbers = self._with_neighbours(named) if selection.context and ref.entry else named
            forward, backward = numbers, reversed(numbers)
        else:
            forward, backward = self._branch(leaf), reader.ancestors(leaf or reader.leaf)
        if selection.tail is not None:
            return reversed([*islice(self._admitted(backward), selection.tail)])
        return self._admitted(forward) if selection.kinds or selection.times else forward

    def _branch(self, leaf: int | None) -> Iterator[int]:
        for run in self.reader.branch_runs(leaf):  # not traced unless it is read forward
            yield from run

    def _admitted(self, numbers: Iterable[int]) -> Iterator[int]:
        reader, selection = self.reader, self._selection
        for number in numbers:
            try:
                if (not selection.kinds or reader.link(number)[1] in selection.kinds) and (
                    not selection.times or selection.admits(reader.entry(number))
                ):
                    yield number
            except DamageError:
                yield number  # reported when it is read

    def _with_neighbours(self, named: range) -> list[int]:
        """The named entries and their context, less those already shown, so that overlapping contexts join up."""
        before = self._within_reach(islice(self.reader.ancestors(named[0]), 1, None))
        numbers = [*reversed(before), *named, *self._within_reach(self._descendants(named[-1]))]
        numbers = [number for number in numbers if number not in self._shown]
        self._shown.update(numbers)
        return numbers

    def _within_reach(self, neighbours: Iterable[int]) -> list[int]:
        """The nearest neighbours. Brief output has no system entries, so there they do not count."""
        numbers, room = [], self._selection.context
        for number in neighbours:
            numbers.append(number)
            room -= not (self._selection.is_brief and self.reader.link(number)[1] == "system")
            if not room:
                break
        return numbers

    def _descendants(self, number: int) -> Iterator[int]:
        while child := self._child(number):
            yield (number := child)

    def _child(self, number: int) -> int | None:
        """The next entry on the selected branch, or off that branch the first child."""
        from bisect import bisect_right

        if not self._runs:
            runs = self.reader.branch_runs()
            self._after_run = {run[-1]: following.start for run, following in pairwise(runs)}
            self._runs = sorted(runs, key=_start) or [range(0)]
        if number in (run := self._runs[bisect_right(self._runs, number, key=_start) - 1]):
            return number + 1 if number + 1 in run else self._after_run.get(number)
        return self._first_child(number)

    def _first_child(self, number: int) -> int | None:
        reader = self.reader
        if number < reader.count and reader.link(number + 1)[0] == number:
            return number + 1
        if not 0 < self._scanned_from <= number:  # at most twice, in whatever order the refs come
            self._scanned_from, self._later_children = 1 if self._scanned_from else number, {}
            for child, parent in reader.parents(self._scanned_from):
                if parent != child - 1:
                    self._later_children.setdefault(parent, child)
        return self._later_children.get(number)


def _start(run: range) -> int:
    return run.start
