"""All that the observer knows, and the commands that change it. Only the worker's thread comes here."""

from bisect import bisect_left, bisect_right

from ..core.errors import DamageError, InputError
from ..core.model import Ref
from ..core.refs import typed_name
from ..render.about import labels_of
from ..render.safe import one_line
from ..search.matcher import Matcher
from ..storage import Follower, Reader
from ..store.api import Store
from .branch import Branch, newest_leaf_below
from .export import export
from .frame import Frame, Position
from .landmarks import Landmark
from .layout import INJECTED, Layout
from .search import compile_pattern, find, matches_in
from .viewport import Viewport


class Viewer:
    """The state of one observed session. Its branch moves with the writer's only while it is following."""

    def __init__(self, store: Store, reader: Reader, columns: int, height: int) -> None:
        self._store = store
        self.follower = Follower(reader)
        self.layout = Layout(reader, columns)
        self.viewport = Viewport(self.layout, height)
        self.following = False
        self.notice = ""
        self.receipts: list[str] = []  # to be printed once the screen is gone
        self._seen = reader.count
        self._match: Position | None = None
        self._existing_file = ""
        reader.on_damage = self._note_damage
        if reader.flaw:
            self._note_damage(reader.flaw)

    @property
    def reader(self) -> Reader:
        return self.follower.reader

    def _note_damage(self, error: DamageError) -> None:
        self.notice = str(error)

    def open_at(self, number: int | None, matcher: Matcher | None = None) -> None:
        """Starts at the end or at an entry: at its first match, if there is something to mark."""
        self.catch_up(touched=False)
        self.layout.matcher = matcher
        if number is None:
            self._take_selection()
        elif matcher and (found := next(matches_in(self.layout, matcher, number, None, 1), None)):
            self._show_match(found)
        else:
            self.jump(number)

    def frame(self) -> Frame:
        return Frame(
            self.viewport.rows,
            self.viewport.cursor,
            one_line(self._title()),
            self._writer(),
            self.following,
            self._whereabouts(),
            one_line(self.notice),
            question=self._existing_file and f"Overwrite? (y/n) {one_line(self._existing_file)} exists",
        )

    def _whereabouts(self) -> str:
        cursor, count = self.viewport.cursor, self.reader.count
        text = f"entry {cursor} of {count}" if cursor else "no entry is selected" if count else "empty"
        if count > self._seen:
            return f"{text}, {count - self._seen} new"
        return text if self.viewport.branch.leaf == (self.reader.leaf or 0) else f"{text}, not the selected branch"

    def _title(self) -> str:
        labels = labels_of(self.reader)
        return f"{self.reader.id} {labels.name or labels.title or ''}"

    def _writer(self) -> str:
        if self.follower.has_writer and (pid := self.reader.writer_pid) is not None:
            writer = f"pid {pid} is writing" if pid else "a writer is starting"
        else:
            writer = "the writer has exited" + ("" if self.reader.is_closed else " without closing")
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
        """Forgets all that was read, after entries were taken back or rewritten."""
        reader, viewport = self.reader, self.viewport
        self.layout.reader = reader
        self.layout.forget()
        self._seen, self._match = min(self._seen, reader.count), None
        leaf = viewport.branch.leaf
        self.layout.branch = Branch(reader, leaf if leaf <= reader.count else reader.leaf or 0)
        if viewport.is_at_end or viewport.top.entry not in viewport.branch:
            viewport.to_end()
        else:
            viewport.settle(viewport.top)

    def _take_selection(self) -> None:
        if (leaf := self.reader.leaf or 0) != self.viewport.branch.leaf:
            self.viewport.branch.move_to(leaf)
            self.layout.forget()
        self._seen = self.reader.count
        self.viewport.to_end()

    def resize(self, columns: int, height: int) -> None:
        self.layout.columns, self.viewport.height = columns, height
        self.viewport.redraw()

    def toggle_follow(self) -> None:
        self.following = not self.following
        if self.following:
            self._take_selection()

    def scroll(self, rows: int = 0, screens: float = 0) -> None:
        rows += round(screens * self.viewport.height)
        self.following &= rows >= 0
        self.viewport.scroll(rows)

    def step(self, direction: int) -> None:
        self.following &= direction > 0
        self.viewport.step(direction)

    def point_at(self, number: int) -> None:
        if any(row.position.entry == number for row in self.viewport.rows):
            self.following, self.viewport.cursor = False, number

    def to_start(self) -> None:
        self.following = False
        self.viewport.to_start()

    def to_end(self) -> None:
        """Goes to the end, taking in what has been added to the branch."""
        leaf = self.viewport.branch.leaf
        if not leaf or leaf in Branch(self.reader, self.reader.leaf or 0):
            self._take_selection()
        else:
            self.viewport.to_end()

    def jump(self, number: int) -> None:
        self.reader.check_number(number)
        self._show(Position(number))

    def seek(self, landmark: Landmark, direction: int) -> None:
        """Goes to the next or the previous prompt or change on the branch."""
        self.following = False
        found = (number for number in self.viewport.onward(direction) if landmark.is_at(self.reader, number))
        if number := next(found, None):
            self.viewport.show(Position(number))
        else:
            self.notice = f"there is no {'later' if direction > 0 else 'earlier'} {landmark.name}"

    def _show(self, position: Position, lead: int = 0) -> None:
        if not self.layout.has_rows(position.entry):
            self._unfold(position.entry)
        if position.entry not in self.viewport.branch:
            branch = Branch(self.reader, self.reader.leaf or 0)
            if position.entry not in branch:
                branch = Branch(self.reader, newest_leaf_below(self.reader, position.entry))
            self._switch(branch, position, lead)
        else:
            self.viewport.show(position, lead)
        self.following = False

    def _switch(self, branch: Branch, position: Position, lead: int) -> None:
        self.viewport.switch(branch, position, lead)
        self.following, self._seen = False, self.reader.count

    def change_branch(self, direction: int) -> None:
        ends, current = self.reader.leaves(), self.viewport.branch
        if ends in ([], [current.leaf]):
            self.notice = "there is no other branch"
            return
        index = (bisect_right(ends, current.leaf) if direction > 0 else bisect_left(ends, current.leaf) - 1) % len(ends)
        branch = Branch(self.reader, ends[index])
        self._switch(branch, Position(branch.parting_from(current)), self.viewport.height // 3)
        self.notice = f"branch {index + 1} of {len(ends)}, which ends at entry {branch.leaf}"

    def toggle_fold(self) -> None:
        self.viewport.toggle_fold()

    def toggle_folds(self, group: str) -> None:
        self.layout.folded ^= {group}
        self.layout.unfolded.clear()
        self.viewport.redraw()
        closed, opened = ("hidden", "shown") if group == INJECTED else ("folded", "unfolded")
        self.notice = f"{group} is {closed if group in self.layout.folded else opened}"

    def search(self, pattern: str = "", step: int = 1) -> None:
        """Goes to the next match of the pattern, or without one of the last pattern."""
        layout, viewport = self.layout, self.viewport
        if pattern:
            layout.matcher, self._match = compile_pattern(pattern), None
            viewport.redraw()
        if layout.matcher is None:
            raise InputError("nothing to look for yet: type / and a pattern")
        origin = self._search_origin()
        if not self.reader.count or not (found := find(layout, layout.matcher, origin, step)):
            self.notice = "no match"
            return
        was_on_show = found.entry in viewport.branch
        self._show_match(found)
        if not was_on_show:
            self.notice = f"found at entry {found.entry}, beyond the branch that was on show"
        elif found <= origin if step > 0 else found >= origin:
            self.notice = f"the search went on from the {'start' if step > 0 else 'end'}"

    def _search_origin(self) -> Position:
        """The last match while it is on the screen, and else the place just above the screen."""
        top, last = self.viewport.top, self._match
        if last and any(row.position.entry == last.entry and row.position >= last for row in self.viewport.rows):
            return last
        return max(top._replace(at=top.at - 1), Position(1, at=-2))

    def _show_match(self, found: Position) -> None:
        if not any(row.starts_match and row.position == found for row in self.layout.rows(*found[:3])):
            self._unfold(found.entry)
        self._show(found, self.viewport.height // 3)
        self._match = found

    def _unfold(self, number: int) -> None:
        self.layout.unfolded[number] = True
        self.layout.forget()

    def clear_search(self) -> None:
        if self.layout.matcher:
            self.layout.matcher = None
            self.viewport.redraw()

    def export(self, name: str, replace: bool = False) -> None:
        try:
            self.notice = export(self.reader, self.viewport.branch.leaf, name, replace)
        except FileExistsError:
            self._existing_file, self.notice = name, f"nothing was exported: {name} exists"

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
        if not (number := self.viewport.cursor):
            raise InputError("there is no entry to fork at")
        for result in self.viewport.onward(1):  # a result that is not shown stays with its call
            if self.reader.link(result)[1] != "tool" or self.layout.has_rows(result):
                break
            number = result
        store = Store(self._store.path, disk=self.reader.disk)  # through which the worker can cancel it
        id = store.fork(Ref(self.reader.path, number), name=typed_name(name) or None)
        self.notice = f"forked at entry {number}; go on with: smith-run --resume {id}"
        self.receipts.append(self.notice)
