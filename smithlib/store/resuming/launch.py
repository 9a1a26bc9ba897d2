"""Deciding how a session goes on, and writing what its tool needs for that."""

import os
import shlex
import shutil
import sys
from dataclasses import dataclass, field, replace
from typing import Any

from ...context.messages import paired, well_formed
from ...core.errors import DamageError, InputError, NotFoundError
from ...core.model import now_ms
from ...core.refs import is_path, is_url
from ...formats.native.handover import Handover, Thread
from ...formats.steps import time_of
from ...masking import Masker, revealing
from ...storage import Reader
from ..catalog import Catalog
from ..copying.fork import fork
from ..imported import last_selected
from ..writing import check_writable
from .briefing import Briefing, brief
from .files import NewFiles
from .opencode import Opencode, RowRestorer
from .programs import Claude, Codex, Copilot, Droid, Gemini, Pi, Program, Qwen
from .restoring import CannotRestore, Restorer, records, thread_of
from .rollouts import RolloutRestorer

BUDGET = 400_000  # bytes, or about 100,000 tokens, which leaves room in a window of 200,000
HAND_OFF_TOOLS = ("claude", "codex", "opencode", "pi", "smith")
_SMALLEST_BUDGET = 4000
_PROGRAMS = {program.name: program for program in (Claude, Codex, Copilot, Droid, Gemini, Opencode, Pi, Qwen)}
_RESTORERS: dict[str, type[Restorer[Any]]] = {"codex": RolloutRestorer, "opencode": RowRestorer}
_OWN_SOURCES = (None, "smith", "openai-agents", "claude-sdk")
_ELSEWHERE = f"choose a tool with --in: {', '.join(HAND_OFF_TOOLS)}"


@dataclass
class Launch:
    """The command that continues a session, the folder to run it in, and what was done to prepare for it."""

    tool: str
    id: str  # of the session, in that tool
    action: str  # "kept" if the tool had it all, "restored", or "created" for a new session
    command: list[str]
    cwd: str
    files: list[str] = field(default_factory=list)
    placeholders: int = 0
    missing: list[str] = field(default_factory=list)  # side files
    is_cut: bool = False  # to fit the budget
    reason: str | None = None  # why a session that was to be restored is a new one

    @property
    def shell_command(self) -> str:
        return f"cd {shlex.quote(self.cwd)} && {shlex.join(self.command)}"


class Launcher:
    """Prepares one session. `cwd` replaces the folder that it worked in."""

    def __init__(
        self, catalog: Catalog, reader: Reader, cwd: str | os.PathLike[str] | None, budget: int | None
    ) -> None:
        self._catalog, self._reader = catalog, reader
        self._budget = BUDGET if budget is None else budget
        if self._budget < _SMALLEST_BUDGET:
            raise InputError(f"the budget must be at least {_SMALLEST_BUDGET} bytes")
        self._source = "smith" if reader.summary.source in _OWN_SOURCES else str(reader.summary.source)
        self._cwd = os.path.abspath(cwd or reader.summary.cwd or ".")
        if not os.path.isdir(self._cwd):
            gone = f"{reader.id}: its folder {reader.summary.cwd} is not here; name another with --cwd"
            raise NotFoundError(f"{cwd}: no such folder" if cwd else gone)
        self._is_moved = self._cwd != reader.summary.cwd

    def restore(self, reveal: bool) -> Launch:
        reader, summary = self._reader, self._reader.summary
        if self._source == "smith":
            return self._in_smith(reader.id, "kept")
        program = self._program(self._source)
        is_as_imported = self._is_as_imported()
        try:
            if summary.parent_session and not program.resumes_subagents:
                raise CannotRestore("it is a subagent's session")
            if not is_as_imported:
                raise CannotRestore("it has gone on in smith since it was imported")
            return self._put_back(program, reveal)
        except DamageError as error:
            raise error.advising("--in writes a new session from its entries, if those are intact") from None
        except CannotRestore as error:
            if program.name not in HAND_OFF_TOOLS:
                raise CannotRestore(f"{reader.id}: {error}; {_ELSEWHERE}") from None
            # The tool's provider has seen only the secrets that came from it.
            reveal = reveal and is_as_imported and bool(reader.cursor)
            return replace(self._create(program, self._leaf(None), reveal), reason=str(error))

    def _is_as_imported(self) -> bool:
        """Whether the selected branch ends where the transcript does. Of a salvaged copy only the times tell."""
        reader = self._reader
        if reader.cursor or not reader.leaf:
            return (reader.leaf or 0) == last_selected(reader.cursor)
        times = (time_of(record) or 0 for record in records(reader.source()))
        return reader.entry(reader.leaf).time_ms <= max(times, default=0)

    def hand_off(self, tool: str | None, entry: int | None) -> Launch:
        tool, leaf = tool or self._source, self._leaf(entry)
        if tool not in HAND_OFF_TOOLS:
            raise InputError(f"smith cannot write a new session for {tool}; {_ELSEWHERE}")
        if tool != "smith":
            return self._create(self._program(tool), leaf, reveal=False)
        check_writable(self._catalog.folder)
        self._briefing(leaf, reveal=False)  # there must be something to go on from
        return self._in_smith(fork(self._catalog, self._reader, leaf, None, ()), "created")

    def _leaf(self, entry: int | None) -> int:
        if entry is not None:
            self._reader.check_number(entry)
        return entry or self._reader.leaf or 0

    def _briefing(self, leaf: int, reveal: bool) -> Briefing:
        reader, masker = (revealing(self._reader), Masker.off()) if reveal else (self._reader, Masker())
        return brief(reader, leaf, self._budget, masker)

    def _program(self, name: str) -> Program:
        if name not in _PROGRAMS:
            raise InputError(f"{self._reader.id}: smith cannot resume a session in {name}; {_ELSEWHERE}")
        if not shutil.which(name):
            raise NotFoundError(f"{name} is not installed, or not on the PATH; install it, or {_ELSEWHERE}")
        return _PROGRAMS[name]()

    def _put_back(self, program: Program, reveal: bool) -> Launch:
        thread = thread_of(self._reader, self._cwd)
        with NewFiles() as files:
            restorer = _RESTORERS.get(program.name, Restorer)(self._catalog, program, files, self._cwd, reveal)
            path = restorer.restore(self._reader)
        launch = self._launch(program, thread, path, "restored" if files.count else "kept", files)
        launch.missing = [it for it in dict.fromkeys(map(os.path.normpath, restorer.missing)) if not os.path.exists(it)]
        return launch

    def _create(self, program: Program, leaf: int, reveal: bool) -> Launch:
        reader, (items, is_cut) = self._reader, self._briefing(leaf, reveal)
        created = now_ms()
        thread = Thread(program.new_id(created), self._cwd, created)
        origin, title = f"{self._catalog.id_of(reader.path)}:{leaf}", reader.summary.title or reader.summary.name or ""
        with NewFiles() as files:
            path = program.take_over(Handover(thread, origin, well_formed(title), paired(items)), files)
        return replace(self._launch(program, thread, path, "created", files), is_cut=is_cut)

    def _launch(self, program: Program, thread: Thread, path: str, action: str, files: NewFiles) -> Launch:
        command = [program.name, *program.arguments(thread, path, self._is_moved and action != "created")]
        return Launch(program.name, thread.id, action, command, self._cwd, files.paths, files.placeholders)

    def _in_smith(self, ref: str, action: str) -> Launch:
        beside = os.path.join(os.path.dirname(sys.executable), "smith-run")
        stores = [word for folder in self._catalog.folders for word in ("--dir", folder)]
        if is_path(ref) and not is_url(ref):
            ref = os.path.abspath(self._reader.path)  # the command runs in another folder
        command = ["smith-run" if shutil.which("smith-run") else beside, *stores, "--cwd", self._cwd, "--resume", ref]
        return Launch("smith", ref, action, command, self._cwd)
