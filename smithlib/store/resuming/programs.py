"""The programs that resume a session from a file: where each looks on this machine, and how it is started."""

import glob
import os
import re
import sqlite3
import time
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from ...core.model import iso_time
from ...formats.native import claude, codex, pi
from ...formats.native.handover import Handover, Thread
from ...formats.records import Record, parse_object
from ...formats.registry import TOOLS
from .. import homes
from .files import NewFiles, query, read_small

SAFE_ID = re.compile(r"\w[\w.-]{0,127}", re.ASCII)  # fit for a file's name and a command line
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LONGEST_FOLDER_NAME = 200


def _dashed(cwd: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", cwd)[:_LONGEST_FOLDER_NAME]


def fits(stored: str, layout: str) -> bool:
    """Whether a stored path, which anybody may have written, is one that the glob pattern describes."""
    path = PurePosixPath("/", stored)
    return not stored.startswith("/") and "\0" not in stored and ".." not in path.parts and path.match("/" + layout)


class Program:
    """`name` is that of the tool and its executable. `layout` is a glob pattern for a transcript, from `root`.

    The folder at the first star holds the files of a session, but for side files that fit one of `shared_layouts`.
    """

    name: str
    layout: str
    shared_layouts: tuple[str, ...] = ()
    write: Callable[[Handover], Iterable[bytes]]
    resumes_subagents = False

    def __init__(self) -> None:
        [tool] = [tool for tool in TOOLS if tool.name == self.name]
        self.root, self._chosen = homes.own_folder(self.name), homes.chosen_place(tool)

    def arguments(self, thread: Thread, path: str, is_moved: bool) -> list[str]:
        return ["--resume", thread.id]

    def new_path(self, thread: Thread) -> str:
        """Where the tool itself would put a transcript."""
        return f"{self.root}/{self.layout.format(id=thread.id).replace('*', _dashed(thread.cwd))}"

    def path(self, thread: Thread, stored: str, first: Record, is_moved: bool) -> str:
        """Where an archived transcript belongs. `first` is its first record."""
        is_fit = fits(stored, self.layout.format(id=thread.id))
        return os.path.join(self.root, stored) if is_fit and not is_moved else self.new_path(thread)

    def copies(self, thread: Thread, path: str) -> list[str]:
        """The tool's own files that stand for the transcript at `path`."""
        return self.glob(self.layout.format(id=thread.id))

    def glob(self, pattern: str) -> list[str]:
        return sorted(glob.glob(f"{glob.escape(self.root)}/{pattern}"))

    def project_folder(self, path: str) -> str:
        levels = self.layout.partition("*")[2].count("/")
        return str(PurePosixPath(path).parents[levels - 1])

    def subagent_path(self, parent: str, first: Record) -> str | None:
        """Where a subagent's transcript belongs whose own path is not known."""
        return None

    def named_files(self, data: bytes) -> Iterable[str]:
        """The side files that a part of a transcript names, from its folder."""
        return ()

    def prepare(self, thread: Thread, path: str, files: NewFiles) -> None:
        """Create whatever else the tool needs to find a transcript that was put back."""

    def new_id(self, created: int) -> str:
        """A UUID of version 7, which sorts by time."""
        return str(uuid.UUID(int=created << 80 | 7 << 76 | uuid.uuid4().int % 2**76))

    def take_over(self, handover: Handover, files: NewFiles) -> str:
        """Create the new session, and return its path."""
        files.create(path := self.new_path(handover.thread), self.write(handover))
        return path


class Claude(Program):
    name = "claude"
    layout = "projects/*/{id}.jsonl"
    write = staticmethod(claude.write)
    _SAVED = re.compile(rb'output saved to[^\n"]{0,2000}?/([\w-]+/tool-results/[\w.-]*\w)')

    def arguments(self, thread: Thread, path: str, is_moved: bool) -> list[str]:
        return ["--resume", thread.id if _UUID.fullmatch(thread.id) else path]

    def subagent_path(self, parent: str, first: Record) -> str | None:
        agent = str(first.get("agentId") or "")
        return f"{parent.removesuffix('.jsonl')}/subagents/agent-{agent}.jsonl" if SAFE_ID.fullmatch(agent) else None

    def named_files(self, data: bytes) -> Iterable[str]:
        return map(os.fsdecode, self._SAVED.findall(data))

    def new_id(self, created: int) -> str:
        return str(uuid.uuid4())


class Codex(Program):
    name = "codex"
    layout = "sessions/*/*/*/rollout-*.jsonl"
    write = staticmethod(codex.write)
    resumes_subagents = True
    _NAME = re.compile(r"rollout-(\d{4})-(\d\d)-(\d\d)T[\w-]+\.jsonl", re.ASCII)

    def arguments(self, thread: Thread, path: str, is_moved: bool) -> list[str]:
        return ["resume", thread.id, *(["--cd", thread.cwd] if is_moved else [])]

    def new_path(self, thread: Thread) -> str:
        name = time.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S", time.localtime(thread.created // 1000))
        return f"{self.root}/sessions/{name}-{thread.id}.jsonl"

    def path(self, thread: Thread, stored: str, first: Record, is_moved: bool) -> str:
        name = self._NAME.fullmatch(os.path.basename(stored))
        is_fit = name and thread.id in name[0]
        path = "/".join([self.root, "sessions", *name.groups(), name[0]]) if name and is_fit else self.new_path(thread)
        return self._indexed_path(thread.id, self._rollout(thread, path)) or path

    def _rollout(self, thread: Thread, path: str) -> str:
        """The end of a name. After a revert it has the id of the new file as well as the thread's."""
        return thread.id + path.rpartition(thread.id)[2]

    def _indexed_path(self, id: str, ending: str) -> str | None:
        """If Codex's index still has a path for the thread, it looks nowhere else."""
        for database in self.glob("state_*.sqlite")[-1:]:
            with suppress(sqlite3.Error):  # then Codex does without it too
                for row in query(database, "SELECT rollout_path FROM threads WHERE id = ?", id):
                    path = os.path.relpath(os.path.realpath(str(row["rollout_path"])), os.path.realpath(self.root))
                    if fits(path, self.layout) and path.endswith(ending):
                        return os.path.join(self.root, path)
        return None

    def copies(self, thread: Thread, path: str) -> list[str]:
        return self.rollouts(self._rollout(thread, path))

    def rollouts(self, ending: str) -> list[str]:
        folders = "sessions/*/*/*", "archived_sessions"
        found = [path for folder in folders for path in self.glob(f"{folder}/rollout-*{glob.escape(ending)}*")]
        return [path for path in found if path.endswith((ending, ending + ".zst"))]

    def project_folder(self, path: str) -> str:
        return os.path.dirname(path)


class Pi(Program):
    name = "pi"
    layout = "sessions/*/*_{id}.jsonl"
    write = staticmethod(pi.write)

    def arguments(self, thread: Thread, path: str, is_moved: bool) -> list[str]:
        return ["--session", path]  # by its id, a session of another folder would be forked

    def new_path(self, thread: Thread) -> str:
        project = re.sub(r"[/\\:]", "-", thread.cwd[1:])[:_LONGEST_FOLDER_NAME]
        name = f"{re.sub('[:.]', '-', iso_time(thread.created))}_{thread.id}.jsonl"
        return f"{self._chosen}/{name}" if self._chosen else f"{self.root}/sessions/--{project}--/{name}"

    def path(self, thread: Thread, stored: str, first: Record, is_moved: bool) -> str:
        return super().path(thread, stored, first, is_moved or bool(self._chosen))

    def copies(self, thread: Thread, path: str) -> list[str]:
        chosen = glob.glob(f"{glob.escape(self._chosen)}/*_{thread.id}.jsonl") if self._chosen else []
        return chosen + super().copies(thread, path)


class Gemini(Program):
    """A project's folder has whatever name was free on the machine, and a marker that says whose it is."""

    name = "gemini"
    layout = ".gemini/tmp/*/chats/session-*.json*"
    _MARKER = ".project_root"

    def path(self, thread: Thread, stored: str, first: Record, is_moved: bool) -> str:
        name = os.path.basename(stored)
        if not (SAFE_ID.fullmatch(name) and fits(name, "session-*.json*")):
            minute = iso_time(thread.created)[:16].replace(":", "-")
            name = f"session-{minute}-{thread.id[:8]}.{'json' if 'messages' in first else 'jsonl'}"
        return f"{self._project(thread.cwd)}/chats/{name}"

    def _project(self, cwd: str) -> str:
        listed = parse_object(read_small(f"{self.root}/.gemini/projects.json")).get("projects")
        listed = listed if isinstance(listed, dict) else {}
        markers = self.glob(f".gemini/tmp/*/{self._MARKER}")
        owners = {marker.split("/")[-2]: os.fsdecode(read_small(marker)).strip() for marker in markers}
        owners = {name: root for root, name in listed.items() if SAFE_ID.fullmatch(str(name))} | owners
        slug = re.sub("[^a-z0-9]+", "-", os.path.basename(cwd).lower()).strip("-") or "project"
        free = (name for name in [slug, *[f"{slug}-{n + 1}" for n in range(len(owners))]] if name not in owners)
        return f"{self.root}/.gemini/tmp/{next((it for it in owners if owners[it] == cwd), None) or next(free)}"

    def copies(self, thread: Thread, path: str) -> list[str]:
        return glob.glob(glob.escape(path.removesuffix("l")) + "*")[::-1]

    def prepare(self, thread: Thread, path: str, files: NewFiles) -> None:
        if not os.path.lexists(marker := f"{self.project_folder(path)}/{self._MARKER}"):
            files.create(marker, [os.fsencode(thread.cwd)])


class Copilot(Program):
    name = "copilot"
    layout = "session-state/{id}/events.jsonl"

    def arguments(self, thread: Thread, path: str, is_moved: bool) -> list[str]:
        return [f"--resume={thread.id}"]

    def project_folder(self, path: str) -> str:
        return os.path.dirname(path)


class Qwen(Program):
    name = "qwen"
    layout = "projects/*/chats/{id}.jsonl"
    shared_layouts = "tmp/*/*.output", "tmp/*/tool-results/*"

    def __init__(self) -> None:
        super().__init__()
        self.root = self._chosen or self.root  # it has the same layout

    def copies(self, thread: Thread, path: str) -> list[str]:
        return glob.glob(glob.escape(path))  # it looks only among the chats of its folder


class Droid(Program):
    name = "droid"
    layout = ".factory/sessions/*/{id}.jsonl"
