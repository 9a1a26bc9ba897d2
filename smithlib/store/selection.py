"""Which entries of a session a ref and a selection stand for."""

from __future__ import annotations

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
        tail: int | None = None,
        kinds: Sequence[str] = (),
        times: Filter | None = None,
    ) -> None:
        self.all = all
        self.leaf = leaf
        self.effective = effective
        self.context = context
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
        self._selected_runs: list[range] | None = None

    def entries(self, ref: Ref) -> Iterable[Entry]:
        reader, selection = self.reader, self._selection
        leaf = selection.leaf if ref.entry is None else ref.entry
        if leaf is not None:
            reader.check_number(leaf)
        if selection.effective:
            entries: list[Entry] = [
                each for each in reader.effective(leaf) if each.is_for_model and selection.admits(each)
            ]
            return entries if selection.tail is None else entries[max(len(entries) - selection.tail, 0) :]
        forward: Iterable[int]
        backward: Iterable[int]
        if ref.entry is not None or selection.all:
            named = range(ref.entry or 1, min(ref.last or ref.entry or reader.count, reader.count) + 1)
            numbers = self._with_neighbours(named) if selection.context and ref.entry else named
            forward, backward = numbers, reversed(numbers)
        else:
            forward, backward = self._branch(leaf), reader.ancestors(leaf or reader.leaf)
        if selection.tail is not None:
            forward = reversed([n for _, n in zip(range(selection.tail), self._admitted(backward), strict=False)])
        elif selection.kinds:
            forward = (number for number in forward if reader.link(number)[1] in selection.kinds)
        return filter(selection.admits, reader.read(forward)) if selection.times else reader.read(forward)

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
        reach = self._selection.context
        before = [n for _, n in zip(range(reach + 1), self.reader.ancestors(named[0]), strict=False)]
        numbers = [*before[:0:-1], *named]
        while len(numbers) < len(before) - 1 + len(named) + reach and (child := self._child(numbers[-1])):
            numbers.append(child)
        numbers = [number for number in numbers if number not in self._shown]
        self._shown.update(numbers)
        return numbers

    def _child(self, number: int) -> int | None:
        """The next entry on the selected branch, or off that branch the first child."""
        reader = self.reader
        if self._selected_runs is None:
            self._selected_runs = reader.branch_runs()
        for index, run in enumerate(runs := self._selected_runs):
            if number + 1 in run and number in run:
                return number + 1
            if number in run:
                return runs[index + 1].start if index + 1 < len(runs) else None
        return next((n for n in range(number + 1, reader.count + 1) if reader.link(n)[0] == number), None)
