"""smith-rm: remove sessions for good."""

import os
from functools import partial

from ..core.errors import InputError
from ..render.jsonline import json_line
from ..render.safe import one_line
from ..store.removal import Removal
from . import inputs
from .console import Console, write_fully
from .flags import Arguments, Command, Flag
from .runner import run

COMMAND = Command(
    "smith-rm",
    "remove sessions for good",
    ["[OPTION...] [SESSION...]"],
    [
        Flag("-y --yes", "remove without asking"),
        *inputs.FILTER_FLAGS,
        Flag("--json", "print one JSON object for each session"),
    ],
    operand="SESSION",
)


def _confirm(arguments: Arguments, console: Console, plans: list[Removal]) -> bool:
    for plan in plans:
        for path in () if arguments.yes else plan.paths:
            console.say(f"to remove: {path}")
        for fork in plan.forks:
            console.say(f"{fork} is a fork of {plan.session}, and stays")
    if arguments.yes:
        return True
    if not os.isatty(2) or not (os.isatty(0) or "-" in (arguments.operands or ["-"])):
        raise InputError("nothing was removed: there is no terminal to ask on, so pass --yes")
    write_fully(2, b"Remove these files for good? [y/N] ")
    with open(0 if os.isatty(0) else "/dev/tty", "rb", closefd=not os.isatty(0)) as terminal:
        return terminal.readline().strip().lower() in (b"y", b"yes")


def execute(arguments: Arguments, console: Console) -> int:
    removed = inputs.open_store(arguments, console).remove(
        inputs.given_refs(inputs.operands_or_stdin(arguments, COMMAND.name), console) or (),
        where=inputs.chosen_filter(arguments),
        confirm=partial(_confirm, arguments, console),
        on_error=console.report,
    )
    for removal in removed:
        if arguments.json:
            console.write(json_line({"session": removal.session, "paths": removal.paths, "forks": removal.forks}))
        else:
            for path in removal.paths:
                console.line(one_line(path))
    return 0 if removed else 1


def main() -> None:
    run(COMMAND, execute)
