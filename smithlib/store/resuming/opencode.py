"""opencode keeps its sessions in a database, so they go in through its own `import` command."""

import os
import re
import secrets
import sqlite3
import subprocess
from functools import cached_property, partial

from ...core.errors import SmithError
from ...core.xdg import user_path
from ...formats.native import opencode
from ...formats.native.handover import Handover, Thread
from ...formats.opencode import storage
from ...formats.records import Record
from ...storage import Reader
from .files import NewFiles, query, read_small
from .programs import Program
from .restoring import CannotRestore, Restorer, records

_CHOSEN_MODEL = re.compile(
    rb'^(?![ \t]*//).*?"model"\s*:\s*"([^"/]+/[^"]+)"', re.MULTILINE
)  # the file may have comments
_RECENT_MODEL = re.compile(rb'"providerID"\s*:\s*"([^"]+)"\s*,\s*"modelID"\s*:\s*"([^"]+)"')


def _model(cwd: str) -> str:
    """The model that the person has set, or else used last. opencode would not replace one that it does not know."""
    for folder in cwd, user_path("config", "opencode"):
        for name in "opencode.jsonc", "opencode.json":
            if chosen := _CHOSEN_MODEL.search(read_small(os.path.join(folder, name))):
                return os.fsdecode(chosen[1])
    recent = _RECENT_MODEL.search(read_small(user_path("state", "opencode", "model.json")))
    return os.fsdecode(b"/".join(recent.groups())) if recent else "smith/<earlier>"


class Opencode(Program):
    name = "opencode"
    layout = "opencode/{id}.jsonl"  # as its rows are archived
    shared_layouts = "opencode/tool-output/*", "opencode/shell/*/*"
    resumes_subagents = True

    def arguments(self, thread: Thread, path: str, is_moved: bool) -> list[str]:
        return ["--session", thread.id]

    def new_id(self, created: int) -> str:
        return opencode.ordered_id("ses", created, secrets.token_hex(7), descending=True)

    def take_over(self, handover: Handover, files: NewFiles) -> str:
        self.take_in(handover.thread, opencode.write(handover, _model(handover.thread.cwd), self.version), files)
        return ""

    @cached_property
    def version(self) -> int:
        return 2 if re.match(rb"opencode v[2-9]", self._run("/", "--version").stdout) else 1

    def take_in(self, thread: Thread, document: bytes, files: NewFiles) -> None:
        words = ["import"] if self.version == 1 else ["session", "import", "--standalone"]
        with files.temporary(path := f"{self.root}/opencode/smith-{secrets.token_hex(6)}.json", [document]):
            done = self._run(thread.cwd, *words, path)
        if done.returncode:
            complaint = " ".join((done.stderr or done.stdout).decode(errors="replace").split())[:300]
            raise SmithError(f"opencode's import failed with status {done.returncode}: {complaint}")

    def _run(self, cwd: str, *words: str) -> subprocess.CompletedProcess[bytes]:
        environment = {**os.environ, "PWD": cwd}
        return subprocess.run([self.name, *words], cwd=cwd, env=environment, input=b"", capture_output=True)

    def own_rows(self, id: str) -> list[Record]:
        """The session as its database has it now, in the form in which it is archived."""
        for database in filter(os.path.isfile, [self._chosen] if self._chosen else self.glob("opencode/opencode*.db")):
            try:
                if found := list(storage.rows(partial(query, database), id)):
                    return found
            except sqlite3.Error as error:
                raise SmithError(f"{database}: {error}") from None
        return []


class RowRestorer(Restorer[Opencode]):
    """Restores a session from the rows that were last seen of it. Those that opencode had reverted stay out."""

    def restore(self, reader: Reader) -> str:
        archived = self._transcripts(reader)[-1]
        thread, file = archived.thread, archived.file._replace(versions=archived.file.versions[-1:])
        if file.path.endswith(".jsonl"):  # before the database, the side files were the messages
            self._side_files(reader, file.path, archived.path, f"{self._program.root}/opencode/tool-output")
        if own := self._program.own_rows(thread.id):
            if not {it.get("id") for it in records(file.read())} - {thread.id} <= {it.get("id") for it in own}:
                raise CannotRestore("opencode's copy lacks some of its messages")
        else:
            header, *messages = records(self.content(file))
            version = 1 if any("role" in message for message in messages) else 2
            if "info" not in header or header["messages"] or version != self._program.version:
                raise CannotRestore("this release of opencode cannot import it as it was archived")
            self._program.take_in(thread, opencode.document(thread, header["info"], messages, version), self._files)
        self._subagents(reader, "", "", "")
        return ""
