"""smith-blame: the change that wrote each line of a file."""

from __future__ import annotations

import os

from ..core.errors import InputError
from . import inputs
from .flags import Command, Flag
from .hints import advise_if_empty
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..store.blaming import BlamedLine
    from .console import Console
    from .flags import Arguments

COMMAND = Command(
    "smith-blame",
    "show which change wrote each line of a file",
    ["[OPTION...] FILE[:N[-M]]"],
    [*inputs.FILTER_FLAGS, Flag("--json", "print one JSON object for each line")],
    operand="FILE",
)


def _parse_operand(operand: str) -> tuple[str, int, int | None]:
    """The path, and the first and last line. A file whose name looks like a range is still that file."""
    path, _, lines = operand.removesuffix(":").rpartition(":")
    first, dash, last = lines.partition("-")
    if os.path.lexists(operand) or not path:
        return operand, 1, None
    if first.isdecimal() and (last.isdecimal() or not last) and len(lines) < 40:
        return path, int(first), int(last) if last else None if dash else int(first)
    if os.path.lexists(path):
        raise InputError(f"{operand}: give the lines as N or N-M")
    return operand, 1, None


def _print_lines(lines: list[BlamedLine], console: Console) -> None:
    from ..render.safe import harmless
    from ..render.text import local_time, paint

    ref_width, number_width = max(len(str(line.ref)) for line in lines), len(str(lines[-1].line))
    console.page()
    for line in lines:
        ref = paint(str(line.ref).ljust(ref_width), "35", console.colour)
        date = paint(local_time(line.time_ms, "%Y-%m-%d"), "2", console.colour)
        text = harmless(line.text.replace("\r", "^M"))
        console.line(f"{ref}  {date}  {line.line:{number_width}}  {text}".rstrip())


def execute(arguments: Arguments, console: Console) -> int:
    if len(arguments.operands) != 1:
        raise InputError(f"name one file (see {COMMAND.name} --help)")
    path, first, last = _parse_operand(arguments.operands[0])
    where = inputs.chosen_filter(arguments)
    store = inputs.open_store(arguments, console)
    lines = store.blame(path, first, last, where=where, on_error=console.report)
    if arguments.json:
        from ..render.jsonline import json_line

        console.write_all(json_line(line.to_json()) for line in lines)
    elif lines:
        _print_lines(lines, console)
    else:
        advise_if_empty(store, console)
    return 0 if lines else 1


def main() -> None:
    run(COMMAND, execute)
