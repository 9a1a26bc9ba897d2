"""The files of a session as its changes leave them, replayed in memory."""

from __future__ import annotations

import os

from ..core.model import Ref, ToolCall
from .calls import kind_of_tool, strings_in
from .commands import may_rewrite, removes, writes_to
from .model import FileChange
from .recorded import RecordedChange
from .replay import apply_change
from .tabs import restore_tabs, uses_tabs

_CHANGED_OTHERWISE = "the file was changed by other means before this"
_TABBED_FILES = (".go", "go.mod", "Makefile")


class FileState:
    """What is known of a file.

    `text` is None if it is unknown, and outlasts the file. `doubt` says why the real text may be another.
    """

    def __init__(self, text: str | None = None, doubt: str | None = None) -> None:
        self.text = text
        self.doubt = doubt
        self.deleted_by: Ref | None = None


class Workspace:
    """Takes changes and commands in order, and completes each change from what came before it."""

    def __init__(self) -> None:
        self.files: dict[str, FileState] = {}
        self._has_tabs: dict[str, bool] = {}  # by the extension of a file's name

    def replay(self, ref: Ref, call: ToolCall, changes: list[RecordedChange]) -> None:
        """Take in a call, and put in doubt the files that it may have changed without a record."""
        if kind_of_tool(call.name) == "command" and not changes:
            arguments = call.arguments if isinstance(call.arguments, dict) else {"input": call.arguments}
            self._run(ref, " ".join(strings_in([arguments.get(name) for name in ("command", "cmd", "input")])))
        for recorded in changes:
            if recorded.is_applied:
                self.apply(recorded)
            elif file := self.files.get(recorded.change.path):
                file.doubt = f"the call in {ref} has no result"

    def _run(self, ref: Ref, command: str) -> None:
        for path, file in self.files.items():
            name = os.path.basename(path)
            if not file.doubt and (writes_to(command, name) or (not file.deleted_by and may_rewrite(command, name))):
                file.doubt = f"the command in {ref} may have changed it"
            elif not file.deleted_by and removes(command, path):
                file.deleted_by = ref

    def apply(self, recorded: RecordedChange) -> tuple[FileChange, str | None]:
        """The change with its whole texts where they are known, and why it may not apply after those before it."""
        change, ref = recorded.change, recorded.entry.ref
        file = self.files.pop(change.path, None) or FileState()
        known = None if file.deleted_by else file.text
        flaw = None
        if change.action == "create" and known is not None:  # removed by a command, or written over
            change = FileChange(change.path, "edit", after=change.after)
        elif change.before is not None:
            flaw = None if known in (None, change.before) else _CHANGED_OTHERWISE
            file = FileState(change.before)
        elif file.deleted_by:
            file, change = FileState(), change.replace(action="create") if change.action == "write" else change
        elif recorded.note.get("follows"):
            file.doubt = None
        if recorded.note.get("tabs_expanded"):
            change, flaw = self._with_tabs(change, recorded.asked, file.text)

        before, after = file.text, change.after
        if before is not None and change.replacements and (fitted := _fit(change, before)) is not None:
            after = fitted if after is None else after
        elif before is not None and change.replacements:
            before, flaw = None, _CHANGED_OTHERWISE
        elif change.moved_to:
            after = before

        if change.action == "delete":
            file.deleted_by = ref
        elif after is None:
            file = FileState(doubt=f"the change in {ref} was made to a text that is not recorded")
        else:
            file = FileState(after, file.doubt if change.after is None else None)
        self.files[change.moved_to or change.path] = file
        if before is None or after is None:
            return change, flaw
        action = "edit" if change.action == "write" else change.action
        return FileChange(change.path, action, before, after, moved_to=change.moved_to), flaw

    def _with_tabs(self, change: FileChange, asked: FileChange, text: str | None) -> tuple[FileChange, str | None]:
        given = [part for each in asked.replacements for part in (each.old, each.new)]
        exact = "\n".join([text or "", asked.after or "", *given])
        extension = os.path.splitext(change.path)[1] or change.path
        has_tabs = uses_tabs(exact)
        if has_tabs is None:
            has_tabs = change.path.endswith(_TABBED_FILES) or self._has_tabs.get(extension)
        else:
            self._has_tabs[extension] = has_tabs
        is_unsure = has_tabs is None and any(uses_tabs(hunk.old) is False for hunk in change.replacements)
        flaw = "it is not recorded whether the lines around it start with tabs or spaces" if is_unsure else None
        return restore_tabs(change, exact, bool(has_tabs)), flaw


def _fit(change: FileChange, text: str) -> str | None:
    return apply_change(change.replace(after=None), text)
