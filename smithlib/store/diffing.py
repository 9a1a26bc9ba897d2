"""The changes of sessions as patches, and a file as those changes left it."""

from __future__ import annotations

import heapq

from ..changes.calls import kind_of_tool, strings_in
from ..changes.copies import is_copy
from ..changes.gitpatch import PatchSeries
from ..changes.paths import PathPattern, Project
from ..changes.recorded import calls_in, changes_of_call
from ..changes.workspace import Workspace
from ..core.errors import InputError, NotFoundError, SmithError, raise_error
from ..core.limits import LATEST_MS
from ..core.model import ToolCall
from .catalog import Place
from .survey import rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from ..changes.gitpatch import Patch
    from ..core.model import Entry, Ref
    from ..storage import Reader
    from .catalog import Catalog, OnError
    from .filters import Filter

    Ranges = Sequence[tuple[int, int]]


class _Step:
    """A call that may have changed files. One that is not wanted only leads up to those that are."""

    __slots__ = ("call", "changes", "entry", "is_copy", "is_wanted")

    def __init__(self, reader: Reader, entry: Entry, call: ToolCall, ranges: Ranges | None) -> None:
        self.entry = entry
        self.call = call
        self.changes = changes_of_call(reader, entry, call)
        self.is_copy = is_copy(reader, entry)
        numbers = [entry.number, *(recorded.result or 0 for recorded in self.changes)]
        self.is_wanted = ranges is None or any(first <= n <= last for first, last in ranges for n in numbers)


class Differ:
    """Replays the calls of sessions and their subagents in the order of time. It serves one request."""

    def __init__(self, catalog: Catalog, reveal: bool, on_error: OnError = raise_error) -> None:
        self._catalog = catalog
        self._reveal = reveal
        self._on_error = on_error
        self._created: dict[str, int] = {}
        self._children: dict[str | None, list[Place]] = {}
        self._named: dict[str, Ranges | None] = {}  # by path; None stands for a whole session
        self._visited: set[str] = set()
        self._shown: set[tuple[str, str]] = set()  # calls' ids with paths, by which a fork's copies are known
        self._series = PatchSeries()
        self._workspace = Workspace()
        for row in rows(catalog.disk, catalog.paths(), catalog.label_of, lambda _: None):
            summary = row.summary()
            self._created[row.path] = summary.created
            self._children.setdefault(summary.parent_session, []).append(Place(row.path, row.session))

    def patches(
        self, places: Sequence[Place], ranges: Mapping[str, Ranges], path: str | None, where: Filter | None
    ) -> Iterator[Patch]:
        """Oldest session first, so that the patches apply in order. `ranges` limit some sessions, by their paths."""
        self._named = {place.path: ranges.get(place.path) for place in places}
        pattern = None if path is None else PathPattern(path)
        subagents = {child.path for place in places for child in self._subagents(place.path)}
        for place in sorted(places, key=lambda each: (each.path in subagents, self._created.get(each.path, 0), each)):
            if place.path in self._visited:
                continue
            try:
                with self._open(place) as reader:
                    if not where or where.admits_labels(reader):
                        yield from self._patches_of(reader, pattern, where)
            except SmithError as error:
                self._on_error(error)

    def _patches_of(self, reader: Reader, pattern: PathPattern | None, where: Filter | None) -> Iterator[Patch]:
        project = Project(reader.summary.cwd)
        for step in self._steps(reader, self._named[reader.path], with_commands=False):
            entry = step.entry
            is_wanted = step.is_wanted and (not where or where.since <= entry.time_ms <= where.until)
            for recorded in step.changes:
                key = step.call.id, recorded.change.path
                if not recorded.is_applied or (step.is_copy and key in self._shown):
                    continue
                change, flaw = self._workspace.apply(recorded)
                if is_wanted and (not pattern or any(project.holds(pattern, path) for path in change.paths)):
                    self._shown.add(key)
                    patch = self._series.add(entry.ref, entry.time_ms, change, project.relative, flaw)
                    if patch.diff or patch.inexact:
                        yield patch

    def file_at(self, place: Place, ref: Ref, path: str) -> str:
        """The file's text after an entry, or at the session's end the last text that it had."""
        workspace, last = self._workspace, ref.last or ref.entry
        with self._open(place) as reader:
            project = Project(reader.summary.cwd)
            until = None if last is None else reader.entry(last).time_ms
            for step in self._steps(reader, None if last is None else [(1, last)], with_commands=True):
                if until is None or step.entry.session == reader.id or step.entry.time_ms <= until:
                    workspace.replay(step.entry.ref, step.call, step.changes)
        pattern = PathPattern(path)
        names = [name for name in workspace.files if pattern.is_file(name)]
        names = [name for name in names if pattern.is_exactly(name) or project.relative(name) == pattern.path] or names
        if not names:
            raise NotFoundError(f"{path}: no change to it is recorded in {ref}" + " or before" * bool(last))
        if len(names) > 1:
            raise InputError(f"{path}: ambiguous, it could be {', '.join(sorted(names))}")
        file = workspace.files[names[0]]
        if file.deleted_by and last:
            raise NotFoundError(f"{path}: it had been deleted, in {file.deleted_by}")
        if file.doubt or file.text is None:
            raise NotFoundError(
                f"{path}: the history does not determine its text: {file.doubt or 'it is not recorded'}"
            )
        return file.text

    def _subagents(self, path: str) -> list[Place]:
        return self._children.get(self._catalog.id_of(path), [])

    def _open(self, place: Place) -> Reader:
        reader = self._catalog.open(place, self._on_error)
        if not self._reveal:
            return reader
        from ..masking import revealing

        return revealing(reader)

    def _steps(self, reader: Reader, ranges: Ranges | None, with_commands: bool) -> Iterator[_Step]:
        """The steps of a session up to the end of `ranges`, among those of its subagents."""
        self._visited.add(reader.path)
        for first, _ in ranges or ():
            reader.check_number(first)
        last = min(max(last for _, last in ranges), reader.count) if ranges else reader.count
        until = reader.entry(last).time_ms if ranges else LATEST_MS
        tasks = _tasks(reader, ranges or ())
        sessions = []
        for place in self._subagents(reader.path):
            if place.path not in self._visited:
                with self._open(place) as child:
                    is_whole = ranges is None or _was_given(child, tasks)
                    steps = self._steps(child, None if is_whole else self._named.get(place.path, []), with_commands)
                    own_steps = (step for step in steps if not step.is_copy)
                    sessions.append([step for step in own_steps if step.is_wanted or step.entry.time_ms < until])
        calls = calls_in(reader, range(1, last + 1), with_commands)
        own = (_Step(reader, entry, call, ranges) for entry, call in calls)
        return heapq.merge(own, *sessions, key=lambda step: step.entry.time_ms)


def _tasks(reader: Reader, ranges: Ranges) -> list[str]:
    """What the calls in some entries asked of subagents."""
    blocks = (block for span in ranges for entry in reader.entries(*span) if entry.tool_names for block in entry.blocks)
    calls = (block for block in blocks if isinstance(block, ToolCall) and kind_of_tool(block.name) == "subagent")
    return [task for call in calls if (task := max(strings_in(call.arguments), key=len, default="").strip())]


def _was_given(subagent: Reader, tasks: list[str]) -> bool:
    numbers = (n for n in range(1, subagent.count + 1) if subagent.link(n)[1] in ("user", "system"))
    return bool(tasks) and any(task in entry.text for entry in subagent.read(numbers) for task in tasks)
