"""smith-cat: print sessions and entries."""

from __future__ import annotations

from ..core.errors import InputError
from ..render.formats import FORMATS
from . import inputs
from .flags import Command, Flag, byte_count, count
from .printing import SOURCE, Printer
from .quotes import quoting_batches
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .console import Console
    from .flags import Arguments

_FORMAT_NAMES = (*FORMATS, SOURCE)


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
        Flag("--brief", "only the prompts and replies, and one line for each tool call"),
        Flag("--full", "fold nothing, and show injected text too"),
        Flag("--max-bytes", "cut each entry's text to N bytes", "N", parse=byte_count),
        Flag("--budget", "fit the whole output in this many bytes, such as 8000 or 8k", "BYTES", parse=byte_count),
        Flag("--reveal", "show the values that were masked, which takes the key that sealed them"),
        Flag("-f --follow", "go on printing new entries until the writer ends"),
        Flag("-F --follow-forever", "follow across writers, until interrupted"),
        Flag(
            "--format",
            f"{', '.join(FORMATS)} or {SOURCE} (default: pretty on a terminal, else text)",
            "FORMAT",
            choices=_FORMAT_NAMES,
        ),
        Flag("--json", "the same as --format json"),
    ],
)


def _chosen_format(arguments: Arguments, console: Console) -> str:
    if arguments.format != "json":
        inputs.at_most_one(arguments, "--json", "--format")
    default = "pretty" if console.is_terminal and not arguments.tree else "text"
    format: str = "json" if arguments.json else arguments.format or default
    if arguments.tree and format != "text":
        raise InputError("--tree is drawn only as text")
    return format


def execute(arguments: Arguments, console: Console) -> None:
    inputs.at_most_one(arguments, "--all", "--leaf", "--tree", "--effective")
    inputs.at_most_one(arguments, "--follow", "--follow-forever", "--tree", "--budget")
    inputs.at_most_one(arguments, "--brief", "--full", "--tree")
    format = _chosen_format(arguments, console)
    printer = Printer(arguments, format, console)
    reading, has_budget = printer.reading, arguments.budget is not None
    if (arguments.tree or format == SOURCE) and (reading.selection.is_partial or arguments.brief or has_budget):
        raise InputError("a tree or a source is of a whole session, so its entries cannot be chosen")
    operands = inputs.operands_or_stdin(arguments, COMMAND.name)
    if has_budget or reading.may_hide_lines:
        batches = quoting_batches(operands, console, reading.quotes)
    else:
        batches = inputs.ref_batches(operands, console)
    if arguments.follow or arguments.follow_forever:
        refs = [ref for batch in batches for ref in batch]
        if len({ref.session for ref in refs}) > 1 or format == SOURCE:
            raise InputError("only the entries of one session can be followed")
        printer.print(refs)
        printer.follow()
    else:
        if format != SOURCE and FORMATS[format].is_paged:
            console.page()
        if has_budget:
            from ..store.budget import fit

            printer.emit(fit(reading, [ref for batch in batches for ref in batch], arguments.budget))
            return
        for batch in batches:
            printer.print(batch)
            console.flush()
            for ref in batch if reading.quotes else ():
                reading.quotes.pop(ref, None)
    console.write(reading.closing())


def main() -> None:
    run(COMMAND, execute)
