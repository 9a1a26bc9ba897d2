"""A window on the rows of one branch, with a cursor on one of the entries in it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from .branch import Branch
from .frame import Row, Spot
from .layout import Layout

_PAST_EVERY_BLOCK = 1 << 20


class Viewport:
    """Each move ends in `settle`, after which `rows` is what is on the screen."""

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
    def top(self) -> Spot:
        return self.rows[0].spot if self.rows else self._end

    @property
    def _end(self) -> Spot:
        return Spot(self.branch.leaf, _PAST_EVERY_BLOCK)

    def _walk(self, spot: Spot, step: int) -> Iterator[Row]:
        """Rows in either direction, from the far edge of the page that holds the spot."""
        number: int | None = spot.entry
        start: tuple[int, int] | None = spot[1:3]
        while number:
            for part in self.layout.parts(number, start, step):
                yield from self.layout.rows(number, *part)[::step]
            number, start = self.branch.after(number) if step > 0 else self.branch.before(number), None

    def _from(self, spot: Spot, skip: int, count: int) -> list[Row]:
        return [*islice((row for row in self._walk(spot, 1) if row.spot >= spot), skip, skip + count)]

    def _before(self, spot: Spot, count: int) -> list[Row]:
        return [*islice((row for row in self._walk(spot, -1) if row.spot < spot), count)][::-1]

    def settle(self, top: Spot) -> None:
        """Start at `top`, or earlier if that would leave the window part empty."""
        rows = self._from(top, 0, self.height + 1)
        self.is_at_end = len(rows) <= self.height
        if len(rows) < self.height:
            rows[:0] = self._before(top, self.height - len(rows))
        self.rows = tuple(rows[: self.height])
        if self.rows:
            self.cursor = min(max(self.cursor, self.rows[0].spot.entry), self.rows[-1].spot.entry)
        else:
            self.cursor = 0

    def redraw(self) -> None:
        """After a change of size or folding. A window at the end stays there."""
        self.layout.forget()
        self.settle(self._end if self.is_at_end else self.top)

    def to_start(self) -> None:
        self.cursor = 0
        self.settle(Spot(self.branch.after(0) or 0))

    def to_end(self) -> None:
        self.cursor = self.branch.leaf
        self.settle(self._end)

    def show(self, spot: Spot, lead: int = 0) -> None:
        """Put the cursor there, with `lead` rows above it."""
        self.cursor = spot.entry
        above = self._before(spot, min(lead, self.height - 1))
        self.settle(above[0].spot if above else spot)

    def switch(self, branch: Branch, spot: Spot, lead: int) -> None:
        """Show a spot on another branch, or if that is cancelled stay on this one."""
        before, self.layout.branch = (self.branch, self.cursor), branch
        self.layout.forget()
        try:
            self.show(spot, lead)
        except BaseException:
            self.layout.branch, self.cursor = before
            self.layout.forget()
            raise

    def scroll(self, count: int) -> None:
        """Where the window can go no further, the cursor does."""
        before = self.top
        rows = self._from(before, count, 1) if count > 0 else self._before(before, -count)
        self.settle(rows[0].spot if rows else self._end if count > 0 else before)
        if self.top == before:
            self.step(1 if count > 0 else -1)

    def step(self, direction: int) -> None:
        """Move the cursor to the next or the previous entry."""
        number = self.cursor and (self.branch.after if direction > 0 else self.branch.before)(self.cursor)
        if not number:
            return
        if self.top <= Spot(number) and (self.is_at_end or number < self.rows[-1].spot.entry):
            self.cursor = number
        else:
            self.show(Spot(number), self.height // 2 if direction > 0 else 0)

    def toggle_fold(self) -> None:
        if self.cursor:
            self.layout.unfolded[self.cursor] = self.layout.is_folded(self.cursor)
            self.layout.forget()
            self.settle(min(self.top, Spot(self.cursor)))
