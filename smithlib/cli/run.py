"""smith-run: talk to an agent, record a command, observe a session, or serve RPC."""

from __future__ import annotations

from ..api import Store
from . import inputs
from .flags import Command, Flag, count
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .console import Console
    from .flags import Arguments

COMMAND = Command(
    "smith-run",
    "run an agent or a command in a recorded session",
    ["[OPTION...] [PROMPT]", "[OPTION...] -- COMMAND [ARG...]", "--observe SESSION", "--rpc"],
    [
        Flag("--name", "name the session", "NAME"),
        Flag("--resume", "continue this session; SESSION:N branches at entry N", "REF"),
        Flag("--observe", "watch this session, read-only", "SESSION"),
        Flag("--model", "the model, such as anthropic/NAME or openai/NAME (default: $SMITH_MODEL)", "PROVIDER/MODEL"),
        Flag("--base-url", "the address of a compatible server", "URL"),
        Flag("--mock", "a scripted model: one JSON reply to a line", "FILE"),
        Flag("-y --yes", "run tools without asking"),
        Flag("--max-turns", "at most N requests to the model for each prompt", "N", parse=count),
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
    inputs.at_most_one(arguments, "--resume", "--observe", "--rpc")
    store = Store(arguments.dir)
    if arguments.rest is not None:
        from .run_command import execute as mode
    elif arguments.observe is not None:
        from .run_observer import execute as mode
    elif arguments.rpc:
        from .run_rpc import execute as mode
    else:
        from .run_agent import execute as mode
    return mode(store, arguments, console)


def main() -> None:
    run(COMMAND, execute)
