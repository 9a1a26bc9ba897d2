"""smith-cat: print sessions and entries."""

from __future__ import annotations

from ..core.errors import InputError
from ..render.formats import FORMATS
from . import inputs
from .flags import Command, Flag, count
from .printing import Printer
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .console import Console
    from .flags import Arguments

_FORMAT_NAMES = (*FORMATS, "source")

COMMAND = Command(
    "smith-cat",
    "print sessions and entries",
    ["[OPTION...] [REF...]"],
    [
        Flag("-a --all", "every branch, in file order"),
        Flag("--leaf", "the branch that ends at entry N", "N", parse=count),
        Flag("--tree", "draw the branches, one line to an entry"),
        Flag("--effective", "what the model would be sent"),
        Flag("-C --context", "add N neighbours on the branch around each entry named", "N", parse=count, default=0),
        Flag("--tail", "only the last N entries", "N", parse=count),
        inputs.KIND_FLAG,
        *inputs.TIME_FLAGS,
        Flag("--max-bytes", "cut each entry's text after N bytes", "N", parse=count),
        Flag("-f --follow", "go on printing new entries until the writer ends"),
        Flag("-F --follow-forever", "follow across writers, until interrupted"),
        Flag(
            "--format",
            f"{', '.join(_FORMAT_NAMES[:-1])} or {_FORMAT_NAMES[-1]} (default: text)",
            "FORMAT",
            choices=_FORMAT_NAMES,
        ),
        Flag("--json", "the same as --format json"),
    ],
)


def execute(arguments: Arguments, console: Console) -> None:
    inputs.at_most_one(arguments, "--all", "--leaf", "--tree", "--effective")
    inputs.at_most_one(arguments, "--follow", "--follow-forever", "--tree")
    if arguments.format != "json":
        inputs.at_most_one(arguments, "--json", "--format")
    printer = Printer(arguments, console)
    if arguments.tree and printer.format != "text":
        raise InputError("--tree is drawn only as text")
    if (arguments.tree or printer.format == "source") and printer.selection.is_partial:
        raise InputError("a tree or a source is of a whole session, so its entries cannot be chosen")
    batches = inputs.ref_batches(inputs.operands_or_stdin(arguments, COMMAND.name), console)
    if arguments.follow or arguments.follow_forever:
        refs = [ref for batch in batches for ref in batch]
        if len({ref.session for ref in refs}) > 1 or printer.format == "source":
            raise InputError("only the entries of one session can be followed")
        printer.print(refs)
        printer.follow()
        return
    if printer.format in FORMATS and FORMATS[printer.format].is_paged:
        console.page()
    for batch in batches:
        printer.print(batch)
        console.flush()


def main() -> None:
    run(COMMAND, execute)
