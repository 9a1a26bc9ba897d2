"""A home folder, a project, and stand-ins for the agents that print how they were started."""

import json
import os
import shlex
import shutil

from tests.formats.transcripts import SESSION, lines, take, write

STAND_IN = """#!/bin/sh
if [ "$1" = import ]; then cp "$2" "$HOME/imported.json"; exit "${IMPORT_STATUS:-0}"; fi
echo "$(basename "$0") $* in $(pwd -P)"
"""
PATHS = {
    "claude": f".claude/projects/-work-app/{SESSION}.jsonl",
    "codex": f".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{SESSION}.jsonl",
    "pi": f".pi/agent/sessions/--work-app--/2026-01-01T00-00-00-000Z_{SESSION}.jsonl",
    "gemini": f".gemini/tmp/app/chats/session-2026-01-01T00-00-{SESSION[:8]}.jsonl",
}


class Machine:
    def __init__(self, root, monkeypatch, store, sh):
        self.home, self.project, self.programs = root / "home", root.resolve() / "app", root / "programs"
        self.store, self.sh = store, sh
        self.project.mkdir()
        for name in "claude", "codex", "pi", "gemini", "opencode", "copilot", "qwen", "droid":
            write(self.programs / name, STAND_IN.encode()).chmod(0o755)
        smiths = os.environ["PATH"].partition(os.pathsep)[0]
        monkeypatch.setenv("PATH", os.pathsep.join([str(self.programs), smiths, os.defpath]))

    def write(self, path, records):
        """Write a file under the home folder, with this machine's project in place of the usual one."""
        data = records if isinstance(records, bytes) else lines(records)
        return write(self.home / path, data.replace(b"/work/app", os.fsencode(self.project)))

    def archive(self):
        """Import everything, and return the files as they are."""
        take(self.store, self.home)
        return self.files()

    def purge(self):
        shutil.rmtree(self.home)
        self.home.mkdir()

    def files(self):
        return {str(path.relative_to(self.home)): path.read_bytes() for path in self.home.rglob("*") if path.is_file()}

    def resume(self, *arguments):
        return json.loads(self.sh(shlex.join(["smith-resume", "--json", *map(str, arguments)])).stdout)

    def refusal(self, *arguments):
        """The one line with which the command fails, having written nothing."""
        before = sorted(self.home.rglob("*")), self.files()
        done = self.sh(shlex.join(["smith-resume", *map(str, arguments)]), status=2)
        assert (sorted(self.home.rglob("*")), self.files()) == before and not done.stdout
        [line] = done.stderr.splitlines()
        return line
