"""smith-resume: continue a session in the tool that made it, or in another."""

import os
import signal
from contextlib import suppress
from dataclasses import asdict
from typing import NoReturn

from ..core.errors import InputError
from ..core.model import Ref
from ..render.jsonline import json_line
from ..render.safe import one_line
from ..store.resuming.launch import HAND_OFF_TOOLS, Launch
from . import inputs
from .console import Console
from .flags import Arguments, Command, Flag, byte_count
from .runner import run

COMMAND = Command(
    "smith-resume",
    "continue a session in its own tool, or in another",
    ["[OPTION...] [REF] [-- ARG...]"],
    [
        Flag("--in", f"write a new session for this tool: {', '.join(HAND_OFF_TOOLS)}", "TOOL", choices=HAND_OFF_TOOLS),
        Flag("--print", "write the files, and print the command instead of running it"),
        Flag("--cwd", "the folder to go on in (default: the session's)", "DIR"),
        Flag("--budget", "fit a new session's history in this many bytes (default: 400k)", "BYTES", parse=byte_count),
        Flag("--placeholders", "put files back with placeholders, not with the sealed values"),
        Flag("--json", "like --print, but print a JSON object"),
    ],
    keeps_rest=True,
)


def execute(arguments: Arguments, console: Console) -> int:
    refs = set(inputs.given_refs(inputs.operands_or_stdin(arguments, COMMAND.name), console) or ())
    if console.status:
        return console.status
    if len(refs) != 1:
        raise InputError(f"name one session or entry, not {len(refs)}" if refs else "no ref was given on stdin")
    launch = _prepare(refs.pop(), arguments, console)
    launch.command += arguments.rest or []
    _tell(launch, console)
    if arguments.json:
        console.write(json_line(asdict(launch)))
    elif arguments.print:
        command = launch.shell_command
        console.write(os.fsencode(one_line(command) if console.is_terminal else command) + b"\n")
    else:
        _become(launch, has_used_stdin=arguments.operands in ([], ["-"]))
    return 0


def _prepare(ref: Ref, arguments: Arguments, console: Console) -> Launch:
    store, tool = inputs.open_store(arguments, console), getattr(arguments, "in")
    if tool or ref.entry is not None:
        return store.hand_off(ref, tool, cwd=arguments.cwd, budget=arguments.budget)
    return store.restore(ref, cwd=arguments.cwd, budget=arguments.budget, reveal=not arguments.placeholders)


def _tell(launch: Launch, console: Console) -> None:
    if launch.action == "created":
        because = f", since {launch.reason}" if launch.reason else ""
        console.say(f"wrote the new {launch.tool} session {launch.id}{because}")
    elif launch.action == "restored":
        console.say(f"put back the {launch.tool} session {launch.id}")
    if launch.is_cut:
        console.say("its older part was cut to fit; --budget allows more")
    if launch.placeholders:
        console.say(f"placeholders that stand for secrets in it: {launch.placeholders}")
    for path in launch.missing:
        console.say(f"a side file is not in the archive: {path}")


def _become(launch: Launch, has_used_stdin: bool) -> NoReturn:
    if has_used_stdin:
        with suppress(OSError):  # there may be no terminal to give the tool instead
            os.dup2(os.open(os.ttyname(2), os.O_RDWR), 0)
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores them, and so would the tool
        signal.signal(number, signal.SIG_DFL)
    os.chdir(launch.cwd)
    os.execvpe(launch.command[0], launch.command, {**os.environ, "PWD": launch.cwd})


def main() -> None:
    run(COMMAND, execute)
