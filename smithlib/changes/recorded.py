"""The file changes that a session records: each call joined with its result and its notes."""

from __future__ import annotations

from ..core.model import ToolCall, ToolResult
from .calls import SCRIPT_TOOL, action_of, in_folder, kind_of_tool
from .model import RESULT_REACH, FileChange
from .patches import parse_hunks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from ..core.model import Entry
    from ..storage import Reader, StoredEntry

    Note = dict[str, Any]

_NEAR = 16  # most results are within this many entries of their call
_WITHOUT_RESULTS = ("cursor",)  # sources whose transcripts keep none
# What results say in words, where they do not say it otherwise.
_PATCH_APPLIED = "Success. Updated the following files"
_FAILED = ("apply_patch verification failed", "patch rejected", "aborted", "Failed to ", "Invalid patch")
_CREATED = ("File created successfully", "Successfully created", "Created file")


class RecordedChange:
    """A change that did not fail, with its paths taken from the session's folder.

    `entry` holds the `call`, and `result` is the number of the entry that answers it. Without a result, a change
    is not `is_applied`: it may be waiting for permission. `asked` is the change as the arguments have it.
    """

    __slots__ = ("asked", "call", "change", "entry", "is_applied", "note", "result")

    def __init__(self, entry: Entry, call: ToolCall, outcome: Outcome, asked: FileChange, note: Note) -> None:
        self.entry = entry
        self.call = call
        self.result = outcome.number
        self.is_applied = outcome.is_known
        self.asked = asked
        self.note = note
        self.change = _with_note(asked, note) if note else asked
        if self.change.action == "write" and outcome.text.startswith(_CREATED):
            self.change = self.change.replace(action="create")


class Outcome:
    """What became of a call: its result, if it has one, and the notes on it."""

    def __init__(self, reader: Reader, entry: Entry, call: ToolCall) -> None:
        self.number: int | None = None
        self.text, self.is_error = "", False
        self.notes: list[Note] = []
        near = entry.number + _NEAR
        self._read_on(reader, range(entry.number + 1, near), call.id)
        if self.number is None:  # Claude Code may write a quick result before its call, though with the later time
            for earlier in reader.entries(entry.number - _NEAR, entry.number - 1):
                if earlier.kind == "tool" and earlier.time_ms > entry.time_ms:
                    self._take(earlier, call.id)
        if self.number is None:
            self._read_on(reader, range(near, entry.number + RESULT_REACH), call.id)
        self.is_known = bool(self.number or self.notes) or reader.summary.source in _WITHOUT_RESULTS

    def _read_on(self, reader: Reader, numbers: range, call: str) -> None:
        """Read as far as the result, and through the events that directly follow it."""
        for number in range(numbers.start, min(numbers.stop, reader.count + 1)):
            kind = reader.link(number)[1]
            if self.number and kind != "event":
                return
            for later in reader.read([number] if kind in ("tool", "event") else ()):
                self._take(later, call)

    def _take(self, entry: Entry, call: str) -> None:
        if isinstance(notes := entry.meta.get("changes"), list):
            self.notes += [note for note in notes if _text(note, "path") and note.get("call", call) == call]
        for block, pieces in entry.stream():
            if isinstance(block, ToolResult) and block.id == call:
                self.number, self.text, self.is_error = entry.number, next(iter(pieces), ""), block.error

    @property
    def has_failed(self) -> bool:
        # A command may fail after its patch was applied.
        return _PATCH_APPLIED not in self.text and (self.is_error or self.text.startswith(_FAILED))


def calls_in(reader: Reader, numbers: Iterable[int], with_commands: bool) -> Iterator[tuple[Entry, ToolCall]]:
    """The calls in some entries that may record a change, and if asked for all commands too."""
    for entry in reader.read(reader.of_kinds(numbers, ["assistant"])):
        names = entry.tool_names
        kinds = [*map(kind_of_tool, names)]
        if "change" in kinds or ("command" in kinds and (with_commands or _may_patch(entry, names))):
            yield from ((entry, block) for block in entry.blocks if isinstance(block, ToolCall))


def _may_patch(entry: StoredEntry, tools: list[str]) -> bool:
    """A test of the stored text, which spares decoding the arguments of most commands."""
    return SCRIPT_TOOL in tools or b"apply_patch" in b"".join(entry.pieces())


def recorded_changes(reader: Reader, numbers: Iterable[int]) -> Iterator[RecordedChange]:
    """The changes of the calls in some entries, without those that were refused or failed."""
    for entry, call in calls_in(reader, numbers, with_commands=False):
        yield from changes_of_call(reader, entry, call)


def changes_of_call(reader: Reader, entry: Entry, call: ToolCall) -> list[RecordedChange]:
    changes = action_of(call).changes
    if not changes and call.name != SCRIPT_TOOL:
        return []
    outcome = Outcome(reader, entry, call)
    folder = _text(entry.meta, "cwd") or reader.summary.cwd
    asked = [in_folder(change, folder) for change in changes]
    if outcome.notes:  # they say what happened, also where a script computed its patch
        pairs = [(_asked_for(note, asked, folder), note) for note in outcome.notes if not note.get("failed")]
    else:
        pairs = [] if outcome.has_failed else [(change, {}) for change in asked]
    return [RecordedChange(entry, call, outcome, *pair) for pair in pairs]


def _text(note: object, name: str) -> str | None:
    return text if isinstance(note, dict) and isinstance(text := note.get(name), str) else None


def _asked_for(note: Note, asked: list[FileChange], folder: str | None) -> FileChange:
    """The change among `asked` that a note is about, under the note's own paths."""
    noted = in_folder(FileChange(note["path"], "edit", moved_to=_text(note, "moved_to")), folder)
    same = [change for change in asked if change.path == noted.path] or asked
    if len(same) != 1:
        return noted
    return same[0].replace(path=noted.path, moved_to=noted.moved_to or same[0].moved_to)


def _with_note(asked: FileChange, note: Note) -> FileChange:
    before, after, diff = (_text(note, name) for name in ("before", "after", "diff"))
    after = asked.after if after is None else after
    if asked.action == "edit" and asked.after is not None:  # deleted and added again, which is noted as either
        return asked.replace(before=before)
    if note.get("action") in ("create", "delete"):
        return FileChange(asked.path, note["action"], before, after)
    hunks = parse_hunks(diff[diff.find("@@") :]) if diff and "@@" in diff else ()
    action = "edit" if hunks or before is not None else asked.action
    return FileChange(asked.path, action, before, after, hunks or asked.replacements, asked.moved_to)
