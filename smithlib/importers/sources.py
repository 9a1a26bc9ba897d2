"""Finding transcripts, and telling without reading one whether it has changed."""

from __future__ import annotations

import os

from ..core.errors import SmithError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    OnError = Callable[[SmithError], None]
    OnVisit = Callable[[str], None]
    Source = tuple[str, int, str]  # path, size and stamp

STDIN = "-"
_SUFFIXES = (".jsonl", ".jsonl.zst", ".ndjson")
_NOT_TRANSCRIPTS = ("journal.jsonl", "history.jsonl", "session_index.jsonl")


def usual_folders() -> list[str]:
    def setting(name: str, default: str) -> str:
        return os.path.expanduser(os.environ.get(name) or default)

    codex = setting("CODEX_HOME", "~/.codex")
    gemini = os.path.join(setting("GEMINI_CLI_HOME", "~"), ".gemini", "tmp")
    projects = sorted(os.listdir(gemini)) if os.access(gemini, os.R_OK) and os.path.isdir(gemini) else []
    folders = [
        os.path.join(setting("CLAUDE_CONFIG_DIR", "~/.claude"), "projects"),
        os.path.join(codex, "sessions"),
        os.path.join(codex, "archived_sessions"),
        setting("PI_CODING_AGENT_SESSION_DIR", os.path.join(setting("PI_CODING_AGENT_DIR", "~/.pi/agent"), "sessions")),
        *[os.path.join(gemini, project, "chats") for project in projects],
    ]
    return [folder for folder in folders if os.path.isdir(folder)]


def stamp(status: os.stat_result) -> str:
    """Differs after any change to a file: unlike the time of modification, ctime cannot be set back."""
    return f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"


def _is_transcript(name: str, folder: str) -> bool:
    name = name.lower()
    if name.endswith(".json"):
        return name.startswith("session-") or os.path.basename(folder) == "chats"
    return name.endswith(_SUFFIXES) and name not in _NOT_TRANSCRIPTS and not name.startswith("._")


def find(paths: Sequence[str], on_error: OnError, on_visit: OnVisit) -> list[Source]:
    """The named files and the transcripts in named folders, each once. `on_visit` comes before each look."""
    found: dict[str, Source] = {}
    visited: set[str] = set()
    for path in paths:
        try:
            if path == STDIN:
                found[path] = path, 0, ""
            elif os.path.isdir(path):
                found.update({source[2]: source for source in _walk(path, visited, on_error, on_visit)})
            else:
                on_visit(path)
                status = os.stat(path)
                found[stamp(status)] = path, status.st_size, stamp(status)
        except OSError as error:
            on_error(SmithError(f"{path}: {error.strerror}"))
    return sorted(found.values())


def _walk(top: str, visited: set[str], on_error: OnError, on_visit: OnVisit) -> Iterator[Source]:
    folders = [top]
    while folders:
        folder = folders.pop()
        try:
            status = os.stat(folder)
            if (identity := f"{status.st_dev} {status.st_ino}") in visited:
                continue  # links may run in a circle
            visited.add(identity)
            on_visit(folder)
            with os.scandir(folder) as listing:
                entries = list(listing)
        except FileNotFoundError:
            continue  # the tools purge their own files
        except OSError as error:
            on_error(SmithError(f"{folder}: {error.strerror}"))
            continue
        for entry in entries:
            try:
                if entry.is_dir():
                    folders.append(entry.path)
                elif _is_transcript(entry.name, folder) and entry.is_file() and (status := entry.stat()).st_size:
                    yield entry.path, status.st_size, stamp(status)
            except FileNotFoundError:
                pass
            except OSError as error:
                on_error(SmithError(f"{entry.path}: {error.strerror}"))
