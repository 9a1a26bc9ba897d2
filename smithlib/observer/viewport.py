"""A window on the rows of one branch, with a cursor on one of the entries in it."""

from collections.abc import Iterator
from itertools import dropwhile, islice

from .branch import Branch
from .frame import Position, Row
from .layout import Layout

_PAST_EVERY_BLOCK = 1 << 20


class Viewport:
    """Holds the rows that are on the screen. Each move ends in `settle`, which sets them."""

    def __init__(self, layout: Layout, height: int) -> None:
        self.layout = layout
        self.height = height
        self.rows: tuple[Row, ...] = ()
        self.cursor = 0
        self.is_at_end = True

    @property
    def branch(self) -> Branch:
        return self.layout.branch

    @property
    def top(self) -> Position:
        return self.rows[0].position if self.rows else self._end

    @property
    def _end(self) -> Position:
        return Position(self.branch.leaf, _PAST_EVERY_BLOCK)

    def _walk(self, position: Position, step: int) -> Iterator[Row]:
        """Rows in either direction, from the far edge of the page that holds the position."""
        number: int | None = position.entry
        start: tuple[int, int] | None = position[1:3]
        while number:
            for part in self.layout.parts(number, start, step):
                yield from self.layout.rows(number, *part)[::step]
            number, start = self.branch.after(number) if step > 0 else self.branch.before(number), None

    def precedes(self, first: Position, second: Position) -> bool:
        return self.branch.order(first) < self.branch.order(second)

    def _from(self, position: Position, skip: int, count: int) -> list[Row]:
        rows = dropwhile(lambda row: self.precedes(row.position, position), self._walk(position, 1))
        return [*islice(rows, skip, skip + count)]

    def _before(self, position: Position, count: int) -> list[Row]:
        rows = dropwhile(lambda row: not self.precedes(row.position, position), self._walk(position, -1))
        return [*islice(rows, count)][::-1]

    def settle(self, top: Position) -> None:
        """Start at `top`, or earlier if that would leave the window part empty."""
        rows = self._from(top, 0, self.height + 1)
        self.is_at_end = len(rows) <= self.height
        if len(rows) < self.height:
            rows[:0] = self._before(top, self.height - len(rows))
        self.rows = tuple(rows[: self.height])
        shown = [row.position.entry for row in self.rows if row.spans or row.position.at >= 0]
        if self.cursor not in shown:
            cursor = Position(self.cursor)
            later = (number for number in shown if self.precedes(cursor, Position(number)))
            self.cursor = next(later, shown[-1] if shown else 0)

    def redraw(self) -> None:
        """Lays out again after a change of size or folding. A window at the end stays there."""
        self.layout.forget()
        self.settle(self._end if self.is_at_end else self.top)

    def to_start(self) -> None:
        self.cursor = 0
        self.settle(Position(self.branch.after(0) or 0))

    def to_end(self) -> None:
        self.cursor = self.branch.leaf
        self.settle(self._end)

    def show(self, position: Position, lead: int = 0) -> None:
        """Put the cursor there, with `lead` rows above it."""
        self.cursor = position.entry
        above = self._before(position, min(lead, self.height - 1))
        self.settle(above[0].position if above else position)

    def switch(self, branch: Branch, position: Position, lead: int) -> None:
        """Show a position on another branch, or if that is cancelled stay on this one."""
        before, self.layout.branch = (self.branch, self.cursor), branch
        self.layout.forget()
        try:
            self.show(position, lead)
        except BaseException:
            self.layout.branch, self.cursor = before
            self.layout.forget()
            raise

    def scroll(self, count: int) -> None:
        """Moves by rows. Where the window can go no further, the cursor does."""
        before = self.top
        rows = self._from(before, count, 1) if count > 0 else self._before(before, -count)
        self.settle(rows[0].position if rows else self._end if count > 0 else before)
        if self.top == before:
            self.step(1 if count > 0 else -1)

    def onward(self, direction: int) -> Iterator[int]:
        """The entries after or before the cursor, the nearest first."""
        number: int | None = self.cursor
        while number := number and (self.branch.after if direction > 0 else self.branch.before)(number):
            yield number

    def step(self, direction: int) -> None:
        """Moves the cursor to the next or the previous entry that shows anything."""
        if not (number := next(filter(self.layout.has_rows, self.onward(direction)), None)):
            return
        shown = [row.position.entry for row in self.rows]
        if number in shown and number != shown[0] and (self.is_at_end or number != shown[-1]):
            self.cursor = number
        else:
            self.show(Position(number), self.height // 2 if direction > 0 else 0)

    def toggle_fold(self) -> None:
        if self.cursor:
            self.layout.unfolded[self.cursor] = self.layout.is_folded(self.cursor)
            self.layout.forget()
            self.settle(min(self.top, Position(self.cursor), key=self.branch.order))
