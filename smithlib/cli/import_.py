"""smith-import: bring other agents' transcripts into the store."""

from __future__ import annotations

import os

from ..core.errors import InputError, SmithError
from ..importers.archive import Archive
from ..importers.discovery import STDIN
from ..importers.outcome import BUSY, CREATED, EXTENDED, IGNORED, MAPPED_AGAIN
from .console import write_fully
from .flags import Command, Flag
from .inputs import open_store
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..importers.outcome import Outcome
    from .console import Console
    from .flags import Arguments

COMMAND = Command(
    "smith-import",
    "import the sessions of other coding agents",
    ["[OPTION...] [PATH...]", "--hook [JSON]"],
    [
        Flag("-f --follow", "keep importing as the transcripts grow"),
        Flag("--hook", "import, in the background, the transcript that an agent's hook names; never fail"),
        Flag("-q --quiet", "print nothing but problems"),
    ],
    operand="PATH",
)

_BAR_WIDTH = 20
_HOOK_INPUT_SECONDS = 0.2


class Progress:
    """A bar on stderr, over `total` bytes. With a total of 0 it stays hidden."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._done = 0
        self._shown = ""

    def advance(self, size: int) -> None:
        self._done += size
        if self._total:
            filled = _BAR_WIDTH * self._done // self._total
            self._show(f"[{'#' * filled:{_BAR_WIDTH}}] {self._done / 1e6:,.0f} of {self._total / 1e6:,.0f} MB")

    def clear(self) -> None:
        self._show("")

    def _show(self, text: str) -> None:
        if text != self._shown:
            write_fully(2, f"\r{text}\x1b[K".encode())
            self._shown = text


def _tell(outcomes: Iterable[Outcome], console: Console, quiet: bool, progress: Progress) -> dict[str, int]:
    """Print each id and notice once. Returns how many came to each result, and the entries added."""
    counts = dict.fromkeys((CREATED, EXTENDED, MAPPED_AGAIN, IGNORED, "entries"), 0)
    told = set()
    try:
        progress.advance(0)
        for outcome in outcomes:
            counts[outcome.result] = counts.get(outcome.result, 0) + 1
            counts["entries"] += outcome.entries
            news = outcome.session, outcome.result == BUSY
            is_news = outcome.result in (CREATED, EXTENDED, MAPPED_AGAIN, BUSY) and news not in told and not quiet
            if outcome.problems or is_news:
                progress.clear()
            for problem in outcome.problems:
                console.report(SmithError(problem))
            if is_news:
                told.add(news)
                if outcome.result == BUSY:
                    console.say(f"{outcome.session}: another writer holds it; left for later")
                else:
                    console.line(str(outcome.session))
                    console.flush()
            progress.advance(outcome.size)
    finally:
        progress.clear()
    return counts


def _hook_input() -> bytes:
    """What the agent writes to standard input. One that leaves the pipe open is not waited for."""
    from select import select

    event = b""
    while select([0], [], [], _HOOK_INPUT_SECONDS)[0] and (data := os.read(0, 1 << 16)):
        event += data
    return event


def _hook(arguments: Arguments, console: Console) -> None:
    """Return at once, silently and with status 0, since an agent waits for its hook and acts on what it says."""
    try:
        event = os.fsencode(arguments.operands[-1]) if arguments.operands else _hook_input()
        if os.fork():
            return
    except OSError:
        return
    try:
        os.setsid()
        for fd in 0, 1, 2:
            os.dup2(os.open(os.devnull, os.O_RDWR), fd)
        os.closerange(3, 1024)  # the agent waits for the end of any pipe that it passed on
        from ..importers.hook import import_turn

        import_turn(open_store(arguments, console), event)
    finally:
        os._exit(0)


def execute(arguments: Arguments, console: Console) -> None:
    if arguments.hook:
        _hook(arguments, console)
        return
    if arguments.follow and STDIN in arguments.operands:
        raise InputError("--follow watches files and folders, not standard input")
    archive = Archive(open_store(arguments, console), arguments.operands or None)
    if arguments.follow:
        from ..importers.following import follow

        _tell(follow(archive, console.report), console, arguments.quiet, Progress(0))
        return
    watched = os.isatty(2) and not arguments.quiet
    changed = archive.changed(console.report)
    total = sum(file.size for file in changed) + archive.outdated_bytes
    progress = Progress(total if watched and os.environ.get("TERM") != "dumb" else 0)
    counts = _tell(archive.take(changed), console, arguments.quiet, progress)
    if watched and not archive.found and not counts[MAPPED_AGAIN]:
        console.say("no transcripts found (man smith-import says where it looks)")
    elif watched:
        others = "".join(f", {counts[result]:,} {result}" for result in (MAPPED_AGAIN, IGNORED) if counts[result])
        console.say(
            f"transcripts: {archive.found:,}; sessions: {counts[CREATED]:,} new, {counts[EXTENDED]:,} extended"
            f"{others}; entries added: {counts['entries']:,}"
        )


def main() -> None:
    run(COMMAND, execute)
