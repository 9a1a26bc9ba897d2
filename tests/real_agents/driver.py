"""Runs a real agent with a scratch home, an empty environment and a made-up key, against the scripted server."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

from tests.agent.streams import Say

ENABLED = "SMITH_REAL_AGENTS"
PROGRAMS = Path(__file__).resolve().parents[2] / "build" / "agents"
KEY = "made-up"
SECONDS = 180  # only a failing test waits this long
_PATH = os.environ["PATH"]


def search_path(*names):
    """A PATH with these agents, their Node and smith's commands."""
    folders = [PROGRAMS / name / "node_modules/.bin" for name in (*names, "node")]
    return os.pathsep.join([*map(str, folders), str(Path(sys.executable).parent), _PATH])


def charged(reply, tokens):
    """A reply that says that its request had this many tokens, which can bring on a compaction."""

    def answer(request):
        request.usage["input"] = tokens
        return reply

    return answer


class Driver:
    """A subclass sets the four names below, and writes the methods that raise NotImplementedError."""

    name: str  # of the program
    package: str  # on npm
    source: str  # smith's name for its format
    id_pattern: str  # finds the session's id in what a turn prints
    keeps_large_output = True  # whether output that the model got in part is whole among the session's files
    resumes = forks = True  # whether it can do so without a terminal or a network
    side_text = "A scripted title"

    def __init__(self, root, server):
        self.server = server
        self.home, self.project = root / "home", root / "project"
        for folder in self.home, root / "tmp":
            folder.mkdir(exist_ok=True)
        subprocess.run(["git", "init", "-q", "-b", "trunk", self.project], check=True)
        self.environment = {"HOME": str(self.home), "PATH": search_path(self.name), "SMITH_DIR": str(root / "store")}
        self.environment |= {"TMPDIR": str(root / "tmp"), **self.configure()}

    def configure(self):
        """Write the settings that point the agent at the server and keep it quiet. Return its variables."""
        raise NotImplementedError

    def arguments(self, prompt, resume, fork):
        """The arguments of one turn without a terminal. `resume` is a session's id, or None."""
        raise NotImplementedError

    def shell(self, command):
        """The Call with which this agent's model runs a command."""
        raise NotImplementedError

    def write(self, name, text):
        """The Call that creates a file in the project."""
        raise NotImplementedError

    def edit(self, name, old, new):
        """The Call that replaces a whole line, given without its end, in a file of the project."""
        raise NotImplementedError

    def compact(self, session, summary, prompt, reply):
        """Run a turn with this prompt and reply, before or after which the agent compacts to this summary."""
        raise NotImplementedError

    def reads(self, name):
        """The Calls without which a resumed agent refuses to edit a file."""
        return []

    def delegate(self, task):
        """The Calls that give a task to a subagent and wait for it. A driver may do without."""
        raise NotImplementedError

    def side_reply(self, request):
        """The reply to a request that is no part of the conversation, such as one for a title. Else None."""
        return None if request.tools else Say(self.side_text)

    @classmethod
    def executable(cls):
        return PROGRAMS / cls.name / "node_modules/.bin" / cls.name

    def save(self, path, content):
        """Write a file under the home folder. Content that is not a string is written as JSON."""
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def prompt(self, text, *replies, resume=None, fork=False):
        """Run one turn, in which the model gives these replies, and return the session's id."""
        printed = self.play([self.name, *self.arguments(text, resume, fork)], *replies)
        return re.search(self.id_pattern, printed)[1]

    def play(self, argv, *replies):
        """Run a command that must ask for exactly these replies, and return its stdout."""
        self.server.load(replies, self.side_reply)
        printed = self.run(*argv)
        assert not self.server.script, f"{self.name} did not ask for {self.server.script}:\n{printed}"
        assert not self.server.unscripted, f"{self.name} asked for more: {self.server.unscripted[0].texts[-3:]}"
        return printed

    def run(self, *argv):
        """Run any command as the agent is run, and return its stdout."""
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "an agent may run only without a network"
        done = subprocess.run(
            argv,
            cwd=self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=SECONDS,
        )
        assert done.returncode == 0, f"{argv} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}"
        return done.stdout
