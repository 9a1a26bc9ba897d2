"""smith-run: talk to an agent, record a command, observe a session, or serve RPC."""

from __future__ import annotations

import sys

from ..core.errors import InputError
from ..core.refs import typed_name
from ..store.api import Store
from . import inputs
from .console import Console
from .flags import Arguments, Command, Flag, count
from .runner import run

_SESSION_FLAGS = ("--name", "--resume", "--continue", "--id-file", "--no-stdin", "--json")
_AGENT_FLAGS = ("--model", "--base-url", "--mock", "--yes", "--max-turns", "--context-window")


def _positive(text: str) -> int:
    if not (number := count(text)):
        raise InputError("it must be at least 1")
    return number


COMMAND = Command(
    "smith-run",
    "run an agent or a command in a recorded session",
    ["[OPTION...] [PROMPT]", "[OPTION...] -- COMMAND [ARG...]", "--observe [SESSION]", "--rpc"],
    [
        Flag("--name", "name the session", "NAME", parse=typed_name),
        Flag("--resume", "continue this session; SESSION:N branches at entry N", "REF"),
        Flag("-c --continue", "continue the newest session of this folder"),
        Flag("--cwd", "the folder to work in (default: the resumed session's, else the current one)", "DIR"),
        Flag("--observe", "watch this session, read-only; without one, pick it from a list", "SESSION", implied="-"),
        Flag("--model", "the model, such as anthropic/NAME or openai/NAME (default: $SMITH_MODEL)", "PROVIDER/MODEL"),
        Flag("--base-url", "the address of a compatible server", "URL"),
        Flag("--mock", "a scripted model: one JSON reply to a line", "FILE"),
        Flag("-y --yes", "run tools without asking"),
        Flag("--max-turns", "at most N requests to the model for each prompt (default: 200)", "N", parse=_positive),
        Flag("--context-window", "the model takes N tokens (default: as its server says)", "N", parse=_positive),
        Flag("--compact", "summarise the older context of the resumed session first"),
        Flag("--pty", "give the command a terminal even if standard output is none"),
        Flag("--no-stdin", "do not read standard input"),
        Flag("--id-file", "write the session's id to this file", "FILE"),
        Flag("--json", "print entries as JSON as they are committed"),
        Flag("--rpc", "serve JSON-RPC 2.0 on stdin and stdout"),
        Flag("--hot", "with --rpc: keep at most N sessions expanded in memory", "N", parse=count),
        Flag("--cold-bytes", "with --rpc: keep at most N bytes of encoded sessions in memory", "N", parse=count),
    ],
    operand="",
    keeps_rest=True,
)


def execute(arguments: Arguments, console: Console) -> int:
    if arguments.rest is not None:
        _allow_only(arguments, "when recording a command", "--pty", *_SESSION_FLAGS)
        from .run_command import execute as mode
    elif arguments.observe is not None:
        _allow_only(arguments, "with --observe", "--observe", prompt=False)
        from .run_observer import execute as mode
    elif arguments.rpc:
        _allow_only(arguments, "with --rpc", "--rpc", "--hot", "--cold-bytes", *_AGENT_FLAGS, prompt=False)
        from .run_rpc import execute as mode
    else:
        if arguments.pty:
            raise InputError("--pty needs a command: smith-run --pty -- COMMAND")
        _allow_only(arguments, "without --rpc", "--compact", "--cwd", *_SESSION_FLAGS, *_AGENT_FLAGS)
        if arguments.compact and arguments.resume is None and not getattr(arguments, "continue"):
            raise InputError("--compact needs --resume or --continue")
        from .run_agent import execute as mode
    inputs.at_most_one(arguments, "--resume", "--continue")
    inputs.at_most_one(arguments, "--mock", "--model")
    inputs.at_most_one(arguments, "--mock", "--base-url")
    # prompt_toolkit draws through sys.stdout, which under PYTHONUNBUFFERED drops what a signal cuts off a write.
    sys.stdout = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    store = Store(arguments.dir) if arguments.rpc else inputs.open_store(arguments, console)
    return mode(store, arguments, console)


def _allow_only(arguments: Arguments, mode: str, *names: str, prompt: bool = True) -> None:
    """Refuse any other flag, since it would be ignored in this mode."""
    for flag in COMMAND.flags:
        value, name = getattr(arguments, flag.attribute), flag.names[-1]
        if value is not None and value is not False and name not in (*names, "--dir"):
            raise InputError(f"{name} cannot be used {mode}")
    if arguments.operands and not prompt:
        raise InputError(f"a prompt cannot be given {mode}")


def main() -> None:
    run(COMMAND, execute)
