"""smith-cat: print sessions and entries."""

from __future__ import annotations

from ..api import Store
from ..catalog import as_smith_error
from ..errors import DamageError, InputError, SmithError
from ..filters import Filter
from ..selection import Selector, View
from . import inputs
from .console import OutputError
from .flags import Command, Flag, count
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from ..model import Entry, Ref
    from ..render.cutting import Cutter
    from ..storage.reader import Reader
    from .console import Console
    from .flags import Arguments

    Render = Callable[[Entry, Cutter | None], Iterable[bytes]]

FORMATS = ("text", "json", "markdown", "raw", "source")

COMMAND = Command(
    "smith-cat",
    "print sessions and entries",
    ["[OPTION...] [REF...]"],
    [
        Flag("-a --all", "every branch, in file order"),
        Flag("--leaf", "the branch that ends at entry N", "N", parse=count),
        Flag("--tree", "draw the branches, one line to an entry"),
        Flag("--effective", "what the model would be sent"),
        Flag(
            "-C --context",
            "add N neighbours on the branch around each entry named",
            "N",
            parse=count,
            default=0,
        ),
        Flag("--tail", "only the last N entries", "N", parse=count),
        inputs.KIND_FLAG,
        *inputs.TIME_FLAGS,
        Flag("--max-bytes", "cut each entry's text after N bytes", "N", parse=count),
        Flag("-f --follow", "go on printing new entries until the writer ends"),
        Flag("-F --follow-forever", "follow across writers, until interrupted"),
        Flag(
            "--format",
            f"{', '.join(FORMATS[:-1])} or {FORMATS[-1]} (default: text)",
            "FORMAT",
            choices=FORMATS,
        ),
        Flag("--json", "the same as --format json"),
    ],
)


def _renderer(format: str, colour: bool) -> Render:
    if format == "json":
        from ..render.jsonline import render_json

        return render_json
    if format == "markdown":
        from ..render.markdown import render_markdown

        return render_markdown
    from ..render.text import render_raw, render_text

    return render_raw if format == "raw" else lambda entry, cutter: render_text(entry, cutter, colour)


class _Printer:
    def __init__(self, arguments: Arguments, console: Console) -> None:
        self.arguments = arguments
        self.console = console
        self.store = Store(arguments.dir)
        self.format = "json" if arguments.json else arguments.format or "text"
        self.render = _renderer(self.format, console.colour)
        self.view = View(
            all=arguments.all,
            leaf=arguments.leaf,
            effective=arguments.effective,
            context=arguments.context,
            tail=arguments.tail,
            kinds=inputs.chosen_kinds(arguments),
            times=Filter(since=arguments.since, until=arguments.until),
        )
        self.previous: Ref | None = None
        self.selector: Selector | None = None

    def print(self, ref: Ref) -> None:
        previous, self.previous = self.previous, ref
        try:
            if previous is None or ref.session != previous.session:
                self.selector = None  # stays so if opening fails, which is then reported once
                self.selector = Selector(self.store.open(ref, on_damage=self.console.report), self.view)
            elif self.selector is None or (ref.entry, ref.last) == (previous.entry, previous.last):
                return
            reader = self.selector.reader
            if (ref.last or ref.entry or 0) > reader.count:
                reader.refresh()
            if self.format == "source":
                self.print_source(reader)
            elif self.arguments.tree:
                from ..render.tree import render_tree

                self.console.write_all(render_tree(reader, self.console.colour))
            else:
                for entry in self.selector.entries(ref):
                    self.print_entry(entry)
        except (BrokenPipeError, OutputError):
            raise
        except (SmithError, OSError) as error:
            self.console.report(as_smith_error(error, ref.session))

    def print_entry(self, entry: Entry) -> None:
        cutter = None
        if self.arguments.max_bytes is not None:
            from ..render.cutting import Cutter

            cutter = Cutter(self.arguments.max_bytes)
        begun = False
        try:
            for piece in self.render(entry, cutter):
                self.console.write(piece)
                begun = True
        except DamageError as error:
            self.console.write(b"\n" * begun)
            self.console.report(error)

    def print_source(self, reader: Reader) -> None:
        from ..masking import count_placeholders

        masked = size = 0
        for piece in reader.source():
            self.console.write(piece)
            masked, size = masked + count_placeholders(piece), size + len(piece)
        if not size and not reader.cursor:
            raise InputError(f"{reader.id}: holds no imported source")
        if masked:
            self.console.say(f"{reader.id}: {masked} value{'s are' if masked > 1 else ' is'} masked in this copy")

    def follow(self) -> None:
        if self.selector is None:
            return
        self.console.flush()
        for entry in self.selector.reader.follow(across_writers=self.arguments.follow_forever):
            if self.view.admits(entry):
                self.print_entry(entry)
                self.console.flush()


def execute(arguments: Arguments, console: Console) -> None:
    inputs.at_most_one(arguments, "--all", "--leaf", "--tree", "--effective")
    inputs.at_most_one(arguments, "--follow", "--follow-forever", "--tree")
    if arguments.format != "json":
        inputs.at_most_one(arguments, "--json", "--format")
    printer = _Printer(arguments, console)
    if arguments.tree and printer.format != "text":
        raise InputError("--tree is drawn only as text")
    batches = inputs.ref_batches(inputs.operands_or_stdin(arguments, COMMAND.name), console)
    if arguments.follow or arguments.follow_forever:
        refs = [ref for batch in batches for ref in batch]
        if len({ref.session for ref in refs}) > 1 or printer.format == "source":
            raise InputError("only the entries of one session can be followed")
        for ref in refs:
            printer.print(ref)
        printer.follow()
        return
    if printer.format in ("text", "markdown"):
        console.page()
    for batch in batches:
        for ref in batch:
            printer.print(ref)
        console.flush()


def main() -> None:
    run(COMMAND, execute)
