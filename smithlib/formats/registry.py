"""The tools whose transcripts smith reads, and where each keeps them.

A new tool is a module with a `Format` in it, and a line in TOOLS. An import that finds nothing new loads only this
module of the package, so it does without `dataclasses` and `typing`.
"""

from __future__ import annotations

import os
from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .base import Format

_SUFFIXES = (".jsonl", ".jsonl.zst", ".ndjson")
_NOT_TRANSCRIPTS = ("journal.jsonl", "history.jsonl", "session_index.jsonl")
_NOT_TRANSCRIPT_FOLDERS = frozenset(("tool-results", "tool-outputs", "model-calls", "subagent-artifacts"))
_OPENCODES_NOTES = ("/storage/session_diff", "/storage/session_share", "/storage/todo")  # named like its sessions


class Home:
    """A tool's own folder, which is `$variable` or else `default`.

    `folders` are glob patterns for the places in it that hold transcripts; without any, it holds them itself.
    `setting` names a JSON file in it, and the field of that file which may give one more place.
    A relative value of the variable starts from the folder `relative_to` in the tool's first home, if that is given.
    """

    def __init__(
        self,
        variable: str,
        default: str = "",
        *folders: str,
        setting: tuple[str, str] | None = None,
        relative_to: str = "",
    ) -> None:
        self.variable = variable
        self.default = default
        self.folders = folders or ("",)
        self.setting = setting
        self.relative_to = relative_to


class Tool:
    """`name` is also that of the tool's module. `index` is a file in its first home that holds titles, and
    `database` a glob pattern for the databases there.

    Raise `version` when the mapping changes: sessions that an earlier one made are then mapped again. The mappings of
    smith 0.1.0 are version 1.
    """

    def __init__(
        self,
        name: str,
        title: str,
        *homes: Home,
        version: int = 2,
        index: str | None = None,
        database: str | None = None,
    ) -> None:
        self.name = name
        self.title = title
        self.homes = homes
        self.version = version
        self.index = index
        self.database = database

    def format(self) -> type[Format]:
        format: type[Format] = getattr(import_module(f".{self.name}", __package__), self.name.capitalize())
        return format


_QWENS = ("projects/*/chats", "projects/*/subagents")
# A record belongs to the first tool that recognises it, so those with looser tests come later.
TOOLS = (
    Tool("gemini", "Gemini CLI", Home("GEMINI_CLI_HOME", "~", ".gemini/tmp/*/chats", ".cache/.gemini/tmp/*/chats")),
    Tool(
        "codex", "Codex", Home("CODEX_HOME", "~/.codex", "sessions", "archived_sessions"), index="session_index.jsonl"
    ),
    Tool(
        "pi",
        "pi",
        Home("PI_CODING_AGENT_DIR", "~/.pi/agent", "sessions", setting=("settings.json", "sessionDir")),
        Home("PI_CODING_AGENT_SESSION_DIR"),
    ),
    Tool(
        "opencode",
        "opencode",
        Home("XDG_DATA_HOME", "~/.local/share", "opencode/storage/session"),
        Home("OPENCODE_DB", relative_to="opencode"),
        database="opencode/opencode*.db",
    ),
    Tool(
        "copilot",
        "Copilot CLI",
        Home("COPILOT_HOME", "~/.copilot", "session-state/*/events.jsonl", "session-state/*.jsonl"),
    ),
    Tool("cursor", "Cursor", Home("CURSOR_DATA_DIR", "~/.cursor", "projects/*/agent-transcripts")),
    Tool("droid", "Factory Droid", Home("FACTORY_HOME_OVERRIDE", "~", ".factory/sessions")),
    Tool("qwen", "Qwen Code", Home("QWEN_HOME", "~/.qwen", *_QWENS), Home("QWEN_RUNTIME_DIR", "", *_QWENS)),
    Tool("claude", "Claude Code", Home("CLAUDE_CONFIG_DIR", "~/.claude", "projects")),
)


def tool_named(name: str) -> Tool | None:
    return next((tool for tool in TOOLS if tool.name == name), None)


def is_transcript(path: str) -> bool:
    """Whether a file that was found in a folder is worth opening, to judge by its path."""
    folder, name = os.path.split(path)
    name = name.lower()
    if not _NOT_TRANSCRIPT_FOLDERS.isdisjoint(folder.split(os.sep)[-2:]) or folder.endswith(_OPENCODES_NOTES):
        return False
    if name.endswith(".json"):
        is_chat = os.path.basename(folder) == "chats" and name.count(".") == 1  # Qwen Code keeps ID.title.json there
        return is_chat or name.startswith(("session-", "ses_"))
    is_excluded = name in _NOT_TRANSCRIPTS or name.startswith("._") or name.endswith(".ledger.jsonl")
    return name.endswith(_SUFFIXES) and not is_excluded
