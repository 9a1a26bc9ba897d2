"""smith-import: bring other agents' transcripts into the store."""

from __future__ import annotations

from ..api import Store
from ..errors import SmithError
from ..importers import outcome
from ..importers.archive import Archive
from .flags import Command, Flag
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .console import Console
    from .flags import Arguments

COMMAND = Command(
    "smith-import",
    "import the transcripts of Claude Code, Codex, pi and Gemini CLI",
    ["[OPTION...] [PATH...]"],
    [Flag("-q --quiet", "print nothing but problems")],
    operand="PATH",
)


def execute(arguments: Arguments, console: Console) -> None:
    archive = Archive(Store(arguments.dir), arguments.operands)
    for done in archive.take(archive.changed(console.report)):
        for problem in done.problems:
            console.report(SmithError(problem))
        if done.result in (outcome.CREATED, outcome.EXTENDED) and not arguments.quiet:
            console.line(str(done.session))


def main() -> None:
    run(COMMAND, execute)
