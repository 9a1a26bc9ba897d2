"""smith-diff: the changes that sessions made to files."""

from __future__ import annotations

from ..changes.gitpatch import PLACEHOLDER_START
from ..core.errors import InputError
from ..render.safe import harmless, one_line
from ..render.text import local_time, paint
from . import inputs
from .flags import Command, Flag
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from ..changes.gitpatch import Patch
    from .console import Console
    from .flags import Arguments

COMMAND = Command(
    "smith-diff",
    "print the changes that sessions made to files",
    ["[OPTION...] [REF...]", "--show PATH REF"],
    [
        Flag("--path", "only the changes to this file, or in this folder", "PATH"),
        Flag("--stat", "print how many lines were added to each file and removed from it"),
        Flag("--show", "print this file as it stood at the entry, or as the session last had it", "PATH"),
        Flag("--reveal", "put the secrets back in place of their placeholders"),
        *inputs.FILTER_FLAGS,
        Flag("--json", "print one JSON object for each change"),
    ],
)

_LINE_COLOURS = {"+": "32", "-": "31", "@": "36"}
_BAR_LENGTH = 40


def _write_text(text: str, console: Console) -> None:
    """Exact bytes for a file or a pipe, and nothing that a terminal would act on."""
    try:
        console.write((harmless(text) if console.is_terminal else text).encode("utf-8", "surrogateescape"))
    except UnicodeEncodeError:
        console.write(text.encode("utf-8", "surrogatepass"))


def _print_patch(patch: Patch, console: Console) -> None:
    remark = f"  {one_line(patch.path)} is inexact: {patch.inexact}" if patch.inexact else ""
    console.line(paint(f"# {patch.ref}  {local_time(patch.time_ms)}{remark}", "33", console.colour))
    if not console.colour:
        _write_text(patch.diff, console)
        return
    is_header = True
    for line in harmless(patch.diff).split("\n")[:-1]:
        is_header = is_header and not line.startswith("@@")
        console.line(paint(line, "1" if is_header else _LINE_COLOURS.get(line[:1], "0"), True))


def _print_stat(patches: Iterable[Patch], console: Console) -> None:
    files: dict[str, tuple[int, int]] = {}
    for patch in patches:
        added, removed = files.get(path := one_line(patch.path), (0, 0))
        files[path] = added + patch.added, removed + patch.removed
    if not files:
        return
    width, most = max(map(len, files)), max(map(sum, files.values()))
    for path, counts in sorted(files.items()):
        plus, minus = (-(-count * _BAR_LENGTH // max(most, _BAR_LENGTH)) for count in counts)
        bar = paint("+" * plus, "32", console.colour) + paint("-" * minus, "31", console.colour)
        console.line(f" {path:{width}} | {sum(counts):{len(str(most))}} {bar}".rstrip())
    added, removed = map(sum, zip(*files.values(), strict=True))
    lines = f"{_counted(added, 'insertion')}(+), {_counted(removed, 'deletion')}(-)"
    console.line(f" {_counted(len(files), 'file')} changed, {lines}")


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)


def _noting_inexact(patches: Iterable[Patch], console: Console) -> Iterator[Patch]:
    """Say once for each reason which patch is inexact. On a terminal the patches themselves say it."""
    reasons: dict[str, list[str]] = {}
    for patch in patches:
        if patch.inexact:
            reasons.setdefault(patch.inexact, []).append(f"{patch.ref} ({patch.path})")
        yield patch
    console.flush()
    for reason, (first, *more) in () if console.is_terminal else reasons.items():
        subject = f"the patch of {first} is" if not more else f"the patches of {first} and {len(more)} more are"
        console.say(f"{subject} inexact: {reason}")


def execute(arguments: Arguments, console: Console) -> None:
    inputs.at_most_one(arguments, "--stat", "--show", "--json")
    inputs.at_most_one(arguments, "--path", "--show")
    if "" in (arguments.path, arguments.show):
        raise InputError("the path is empty")
    store, where = inputs.open_store(arguments, console), inputs.chosen_filter(arguments)
    if arguments.show is not None:
        refs = [*dict.fromkeys(inputs.given_refs(inputs.operands_or_stdin(arguments, COMMAND.name), console) or ())]
        if len(refs) != 1 or where:
            raise InputError("--show takes one session or entry, and no filter")
        text = store.file_at(refs[0], arguments.show, reveal=arguments.reveal)
        _write_text(text, console)
        if PLACEHOLDER_START in text:
            console.say(f"{arguments.show} is inexact: a placeholder stands for a secret")
        return
    is_by_filter = where and not arguments.operands
    operands = () if is_by_filter else inputs.operands_or_stdin(arguments, COMMAND.name)
    patches = store.diff(
        inputs.given_refs(operands, console),
        path=arguments.path,
        where=where,
        reveal=arguments.reveal,
        on_error=console.report,
    )
    if arguments.json:
        from ..render.jsonline import json_line

        console.write_all(json_line(patch.to_json()) for patch in patches)
    elif arguments.stat:
        _print_stat(patches, console)
    else:
        console.page()
        for patch in _noting_inexact(patches, console):
            _print_patch(patch, console)


def main() -> None:
    run(COMMAND, execute)
