"""opencode keeps its sessions in a database, so they go in through its own `import` command."""

import os
import re
import secrets
import subprocess

from ...core.errors import SmithError
from ...formats.native import opencode
from ...formats.native.handover import Handover, Thread
from .files import NewFiles, read_small
from .programs import Program

_CHOSEN_MODEL = re.compile(rb'^[^/\n]*?"model"\s*:\s*"([^"/]+/[^"]+)"', re.MULTILINE)  # the file may have comments
_RECENT_MODEL = re.compile(rb'"providerID"\s*:\s*"([^"]+)"\s*,\s*"modelID"\s*:\s*"([^"]+)"')


def _folder(variable: str, default: str) -> str:
    return os.path.join(os.path.abspath(os.environ.get(variable) or os.path.expanduser(default)), "opencode")


def _model(cwd: str) -> str:
    """The model that the person has set, or else used last. opencode would not replace one that it does not know."""
    for folder in cwd, _folder("XDG_CONFIG_HOME", "~/.config"):
        for name in "opencode.jsonc", "opencode.json":
            if chosen := _CHOSEN_MODEL.search(read_small(os.path.join(folder, name))):
                return os.fsdecode(chosen[1])
    recent = _RECENT_MODEL.search(read_small(_folder("XDG_STATE_HOME", "~/.local/state") + "/model.json"))
    return os.fsdecode(b"/".join(recent.groups())) if recent else "smith/<earlier>"


class Opencode(Program):
    name = "opencode"

    def __init__(self) -> None:
        self.root = _folder("XDG_DATA_HOME", "~/.local/share")

    def arguments(self, thread: Thread, path: str, is_moved: bool) -> list[str]:
        return ["--session", thread.id]

    def new_id(self, created: int) -> str:
        return opencode.ordered_id("ses", created, secrets.token_hex(7), descending=True)

    def take_over(self, handover: Handover, files: NewFiles) -> str:
        self.take_in(handover.thread, opencode.write(handover, _model(handover.thread.cwd)), files)
        return ""

    def take_in(self, thread: Thread, document: bytes, files: NewFiles) -> None:
        files.create(path := f"{self.root}/smith-{secrets.token_hex(6)}.json", [document])
        try:
            command = [self.name, "import", path]
            done = subprocess.run(command, cwd=thread.cwd, stdin=subprocess.DEVNULL, capture_output=True)
        finally:
            files.take_back()
        if done.returncode:
            complaint = " ".join(done.stderr.decode(errors="replace").split())[:300]
            raise SmithError(f"opencode import failed with status {done.returncode}: {complaint}")
