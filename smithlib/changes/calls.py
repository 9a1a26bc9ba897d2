"""What a tool call does, in terms that are the same for every agent."""

from __future__ import annotations

from ..core.model import Value
from .model import EVERYWHERE, LINES, ONCE, WITH_NEWLINE, FileChange, Replacement
from .patches import parse_patch, patches_in_script
from .paths import absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..core.model import ToolCall

# Each agent's names for its tools, in lower case.
_TOOLS = {
    "command": "bash shell shell_command local_shell exec exec_command execute powershell run_shell_command "
    "run_terminal_cmd run_terminal_command_v2",
    "read": "read read_file read_file_v2 readfile read_many_files view view_image notebookread",
    "change": "write write_file create edit multiedit notebookedit notebook_edit editnotebook replace strreplace "
    "str_replace search_replace edit_file edit_file_v2 str_replace_editor str_replace_based_edit_tool insert "
    "delete delete_file apply_patch applypatch patch",
    "subagent": "task task_v2 agent subagent spawn_agent invoke_agent delegate_to_agent",
}
_KINDS = {name: kind for kind, names in _TOOLS.items() for name in names.split()}

# Each agent's names for the arguments, the most telling first.
_PATH = (
    "file_path",
    "path",
    "absolute_path",
    "filePath",
    "notebook_path",
    "target_file",
    "target_notebook",
    "relativeWorkspacePath",
)
_SUBJECT = ("command", "cmd", "pattern", "glob_pattern", *_PATH[:4], "directory_path", "query", "url", "description")
_OLD = ("old_string", "old_text", "old_str", "oldString", "oldText")
_NEW = ("new_string", "new_text", "new_str", "newString", "newText")
_CONTENT = ("content", "contents", "file_text")
_EVERYWHERE = ("replace_all", "replaceAll", "change_all", "allow_multiple")

SCRIPT_TOOL = "exec"  # Codex's tool that runs JavaScript, which calls the others
TEXT_ARGUMENTS = frozenset((*_OLD, *_NEW, *_CONTENT))  # those that a diff shows


class Action(Value):
    """The meaning of a call.

    `kind` is "command", "read", "change", "subagent" or "other". `subject` is the argument that best tells one
    call of the tool from another, or empty. `changes` are those that the call asks for, which may yet fail.
    """

    __slots__ = __match_args__ = ("kind", "subject", "changes")

    def __init__(self, kind: str, subject: str, changes: tuple[FileChange, ...] = ()) -> None:
        self.kind = kind
        self.subject = subject
        self.changes = changes


def action_of(call: ToolCall) -> Action:
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    kind = kind_of_tool(call.name)
    changes = _edits(call.name, arguments) if kind == "change" else ()
    if not changes and kind in ("change", "command"):
        changes = _patches(call, is_command=kind == "command")
    if changes:
        return Action("change", _text(arguments, _SUBJECT) or changes[0].path, changes)
    return Action("read" if arguments.get("command") == "view" else kind, _text(arguments, _SUBJECT) or "")


def kind_of_tool(name: str) -> str:
    """The kind of a tool's usual calls. A command may yet turn out to be a change."""
    return _KINDS.get(name.lower(), "other")


def ordered_arguments(arguments: dict[Any, Any]) -> list[tuple[Any, Any]]:
    """Names and values for showing. They are stored sorted, which would put an edit's new text above its old."""
    return sorted(arguments.items(), key=lambda item: str(item[0]).startswith("new"))


def _text(arguments: dict[str, Any], names: tuple[str, ...]) -> str | None:
    return next((text for name in names if isinstance(text := arguments.get(name), str)), None)


def _edits(tool: str, arguments: dict[str, Any]) -> tuple[FileChange, ...]:
    """The change of a tool that takes a path and texts."""
    if not (path := _text(arguments, _PATH)) or arguments.get("command") == "view":
        return ()
    if tool.lower().startswith("delete"):
        return (FileChange(path, "delete"),)
    edits = arguments.get("edits") or arguments.get("changes")
    listed = [edit for edit in edits if isinstance(edit, dict)] if isinstance(edits, list) else []
    replacements = tuple(filter(None, (_replacement(tool, edit) for edit in [arguments, *listed])))
    if not replacements and (content := _text(arguments, _CONTENT)) is not None:
        return (FileChange(path, "write", after=content),)
    if len(replacements) == 1 and replacements[0].match != LINES and not replacements[0].old:
        return (FileChange(path, "write", after=replacements[0].new),)  # how several agents make a new file
    return (FileChange(path, "edit", replacements=replacements),)


def _replacement(tool: str, edit: dict[str, Any]) -> Replacement | None:
    old, new = _text(edit, _OLD), _text(edit, _NEW)
    if new is not None and type(above := edit.get("insert_line")) is int:
        return Replacement("", new.removesuffix("\n") + "\n", LINES, line=above + 1)
    if old is None or new is None:
        return None
    is_repeated = any(edit.get(name) is True for name in _EVERYWHERE) or edit.get("expected_replacements", 1) != 1
    is_claudes_deletion = tool in ("Edit", "MultiEdit") and edit.get("new_string") == "" and not old.endswith("\n")
    return Replacement(old, new, EVERYWHERE if is_repeated else WITH_NEWLINE if is_claudes_deletion else ONCE)


def _patches(call: ToolCall, is_command: bool) -> tuple[FileChange, ...]:
    """The changes of a patch, which goes to a tool of its own or to apply_patch in a shell or a script."""
    strings = list(strings_in(call.arguments))
    if is_command and not any("apply_patch" in text for text in strings):
        return ()
    folder = _text(call.arguments, ("workdir",)) if isinstance(call.arguments, dict) else None
    if call.name == SCRIPT_TOOL:
        strings = [patch for text in strings for patch in patches_in_script(text)]
    changes = []
    for text in strings:
        if text.startswith("cd ") and " && " in (first_line := text.partition("\n")[0]):
            folder = absolute(first_line[3:].partition(" && ")[0].strip("'\" "), folder)
        changes += [in_folder(change, folder) if folder else change for change in parse_patch(text)]
    return tuple(changes)


def in_folder(change: FileChange, folder: str | None) -> FileChange:
    """The change with its relative paths taken from `folder`."""
    moved_to = change.moved_to and absolute(change.moved_to, folder)
    return change.replace(path=absolute(change.path, folder), moved_to=moved_to)


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
