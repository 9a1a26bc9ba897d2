"""All that the observer knows, and the commands that change it. Only the worker's thread comes here."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from ..core.errors import DamageError, InputError
from ..core.model import Ref
from ..core.refs import typed_name
from ..render.safe import one_line
from ..storage.follow import Follower
from ..storage.reader import Reader
from ..store.api import Store
from .branch import Branch, leaves, newest_leaf_below
from .frame import Frame, Spot
from .layout import Layout
from .viewport import Viewport


class Viewer:
    """The branch on show is the viewer's own: it moves with the writer's only while following."""

    def __init__(self, store: Store, reader: Reader, columns: int, height: int) -> None:
        self._store = store
        self.follower = Follower(reader)
        self.layout = Layout(reader, columns)
        self.window = Viewport(self.layout, height)
        self.following = False
        self.notice = ""
        self.receipts: list[str] = []  # to be printed once the screen is gone
        self._seen = reader.count
        self._match: Spot | None = None
        self._existing_file = ""
        reader.on_damage = self._note_damage
        if reader.flaw:
            self._note_damage(reader.flaw)

    @property
    def reader(self) -> Reader:
        return self.follower.reader

    def _note_damage(self, error: DamageError) -> None:
        self.notice = str(error)

    def open_at(self, number: int | None) -> None:
        self.catch_up(touched=False)
        if number is None:
            self._take_selection()
        else:
            self.jump(number)

    def frame(self) -> Frame:
        window, count = self.window, self.reader.count
        position = (
            f"entry {window.cursor} of {count}" if window.cursor else "no entry is selected" if count else "empty"
        )
        if count > self._seen:
            position += f", {count - self._seen} new"
        if window.branch.leaf != (self.reader.leaf or 0) and count <= self._seen:
            position += ", not the selected branch"
        question = self._existing_file and f"Overwrite? (y/n) {one_line(self._existing_file)} exists"
        notice, title = one_line(self.notice), one_line(self._title())
        return Frame(window.rows, window.cursor, title, self._writer(), self.following, position, notice, "", question)

    def _title(self) -> str:
        try:
            summary = self.reader.summary
        except DamageError:
            return self.reader.id
        return f"{self.reader.id} {summary.name or summary.title or ''}"

    def _writer(self) -> str:
        state = self.reader.state
        if self.follower.has_writer:
            writer = "a writer is starting" if state.closed else f"pid {state.pid} is writing"
        else:
            writer = "the writer has exited" + ("" if state.closed else " without closing")
        return f"file removed; {writer}" if self.follower.is_removed else writer

    def catch_up(self, touched: bool) -> None:
        rewrites = self.follower.rewrites
        if not self.follower.catch_up(touched):
            return
        if self.follower.rewrites != rewrites:
            self._start_over()
        if self.following:
            self._take_selection()

    def _start_over(self) -> None:
        """Entries were taken back or rewritten, so nothing that was read can be trusted."""
        reader, window = self.reader, self.window
        self.layout.reader = reader
        self.layout.forget()
        self._seen, self._match = min(self._seen, reader.count), None
        leaf = window.branch.leaf
        self.layout.branch = Branch(reader, leaf if leaf <= reader.count else reader.leaf or 0)
        if window.is_at_end or window.top.entry not in window.branch:
            window.to_end()
        else:
            window.settle(window.top)

    def _take_selection(self) -> None:
        if (leaf := self.reader.leaf or 0) != self.window.branch.leaf:
            self.window.branch.move_to(leaf)
            self.layout.forget()
        self._seen = self.reader.count
        self.window.to_end()

    def resize(self, columns: int, height: int) -> None:
        self.layout.columns, self.window.height = columns, height
        self.window.redraw()

    def toggle_follow(self) -> None:
        self.following = not self.following
        if self.following:
            self._take_selection()

    def scroll(self, rows: int = 0, screens: float = 0) -> None:
        rows += round(screens * self.window.height)
        self.following &= rows >= 0
        self.window.scroll(rows)

    def step(self, direction: int) -> None:
        self.following &= direction > 0
        self.window.step(direction)

    def point_at(self, number: int) -> None:
        if any(row.spot.entry == number for row in self.window.rows):
            self.following, self.window.cursor = False, number

    def to_start(self) -> None:
        self.following = False
        self.window.to_start()

    def to_end(self) -> None:
        """Takes in what has been added to the branch since."""
        leaf = self.window.branch.leaf
        if not leaf or leaf in Branch(self.reader, self.reader.leaf or 0):
            self._take_selection()
        else:
            self.window.to_end()

    def jump(self, number: int) -> None:
        self.reader.link(number)  # raises if there is no such entry
        self._show(Spot(number))

    def _show(self, spot: Spot, lead: int = 0) -> None:
        if spot.entry not in self.window.branch:
            branch = Branch(self.reader, self.reader.leaf or 0)
            if spot.entry not in branch:
                branch = Branch(self.reader, newest_leaf_below(self.reader, spot.entry))
            self._switch(branch, spot, lead)
        else:
            self.window.show(spot, lead)
        self.following = False

    def _switch(self, branch: Branch, spot: Spot, lead: int) -> None:
        self.window.switch(branch, spot, lead)
        self.following, self._seen = False, self.reader.count

    def change_branch(self, direction: int) -> None:
        ends, current = leaves(self.reader), self.window.branch
        if ends in ([], [current.leaf]):
            self.notice = "there is no other branch"
            return
        index = (bisect_right(ends, current.leaf) if direction > 0 else bisect_left(ends, current.leaf) - 1) % len(ends)
        branch = Branch(self.reader, ends[index])
        self._switch(branch, Spot(branch.parting_from(current)), self.window.height // 3)
        self.notice = f"branch {index + 1} of {len(ends)}, which ends at entry {branch.leaf}"

    def toggle_fold(self) -> None:
        self.window.toggle_fold()

    def toggle_folds(self, group: str) -> None:
        self.layout.folded ^= {group}
        self.layout.unfolded.clear()
        self.window.redraw()
        self.notice = f"{group} is {'folded' if group in self.layout.folded else 'unfolded'}"

    def search(self, pattern: str = "", step: int = 1) -> None:
        """Without a pattern, go on with the last."""
        from .finding import compile_pattern, find

        layout, window = self.layout, self.window
        if pattern:
            layout.matcher, self._match = compile_pattern(pattern), None
            window.redraw()
        if layout.matcher is None:
            raise InputError("nothing to look for yet: type / and a pattern")
        in_view = self._match and window.rows and Spot(window.top.entry) <= self._match <= window.rows[-1].spot
        origin = self._match if self._match and in_view else window.top._replace(at=window.top.at - 1)
        origin = max(origin, Spot(1, at=-2))
        if not self.reader.count or not (found := find(layout, layout.matcher, origin, step)):
            self.notice = "no match"
            return
        if not any(row.starts_match and row.spot == found for row in layout.rows(*found[:3])):
            layout.unfolded[found.entry] = True
            layout.forget()
        was_on_show = found.entry in window.branch
        self._show(found, window.height // 3)
        self._match = found
        if not was_on_show:
            self.notice = f"found at entry {found.entry}, beyond the branch that was on show"
        elif found <= origin if step > 0 else found >= origin:
            self.notice = f"the search went on from the {'start' if step > 0 else 'end'}"

    def clear_search(self) -> None:
        if self.layout.matcher:
            self.layout.matcher = None
            self.window.redraw()

    def export(self, name: str, replace: bool = False) -> None:
        from .export import export

        try:
            written, damaged = export(self.reader, self.window.branch.leaf, name, replace)
        except FileExistsError:
            self._existing_file, self.notice = name, f"nothing was exported: {name} exists"
            return
        gaps = f", without {damaged} damaged," if damaged else ""
        self.notice = f"exported {written} entr{'y' if written == 1 else 'ies'}{gaps} to {name}"

    def answer(self, overwrite: bool) -> None:
        name, self._existing_file = self._existing_file, ""
        if name and overwrite:
            self.export(name, replace=True)
        elif name:
            self.notice = f"nothing was exported; {name} is as it was"

    def hold_cursor(self) -> None:
        """Keep the cursor from moving on while a question about its entry is open."""
        self.following = False

    def fork(self, name: str) -> None:
        if not (number := self.window.cursor):
            raise InputError("there is no entry to fork at")
        store = Store(self._store.path, disk=self.reader.log.disk)  # through which the worker can cancel it
        id = store.fork(Ref(self.reader.path, number), name=typed_name(name) or None)
        self.notice = f"forked at entry {number}; go on with: smith-run --resume {id}"
        self.receipts.append(self.notice)
