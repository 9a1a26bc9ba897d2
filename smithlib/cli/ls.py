"""smith-ls: one line for each session."""

from __future__ import annotations

import os

from ..core import refs
from ..core.times import to_ms
from . import inputs
from .flags import Command, Flag, count
from .hints import advise_if_empty
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..store.listing import SessionInfo
    from .console import Console
    from .flags import Arguments

COMMAND = Command(
    "smith-ls",
    "list sessions, newest activity first",
    ["[OPTION...] [REF...]"],
    [
        Flag("-a --all", "include subagents' sessions"),
        Flag("--children", "only the subagents' sessions of this one", "REF"),
        Flag("-n --limit", "at most N sessions", "N", parse=count),
        Flag("--idle", "only sessions with no writer and no activity since then, such as 90d", "WHEN", parse=to_ms),
        *inputs.FILTER_FLAGS,
        Flag("--ids", "print only ids"),
        Flag("--names", "print only names, each once; the id where a name is missing or would not pass as a ref"),
        Flag("--paths", "print only the files' paths"),
        Flag("-0 --null", "end ids or paths with NUL and leave them unescaped, for xargs -0"),
        Flag("--json", "print one JSON object for each session"),
    ],
)


def _name_as_ref(info: SessionInfo) -> str:
    """A name that the next command would cut short, or take for a flag, gives way to the id."""
    return info.name if info.name and info.name[0] != "-" and refs.quote(info.name) == info.name else info.session


def execute(arguments: Arguments, console: Console) -> None:
    inputs.at_most_one(arguments, "--ids", "--names", "--paths", "--json")
    inputs.at_most_one(arguments, "--null", "--names", "--json")
    store = inputs.open_store(arguments, console)
    infos = store.list(
        inputs.given_refs(arguments.operands, console),
        where=inputs.chosen_filter(arguments),
        subagents=arguments.all,
        children=arguments.children,
        limit=arguments.limit if arguments.idle is None else None,
        on_error=console.report,
    )
    if arguments.idle is not None:
        # A damaged file's age is unknown, and this list is what people remove.
        infos = [info for info in infos if info.updated <= arguments.idle and info.state in ("idle", "interrupted")]
    infos = infos[: arguments.limit]
    if arguments.json:
        from ..render.jsonline import json_line

        console.write_all(json_line(info.to_json()) for info in infos)
    elif arguments.null:
        console.write_all(os.fsencode(info.path if arguments.paths else info.session) + b"\0" for info in infos)
    elif arguments.ids or arguments.paths:
        for info in infos:
            console.line(refs.quote(info.path) if arguments.paths else info.session)
    elif arguments.names:
        for name in dict.fromkeys(map(_name_as_ref, infos)):
            console.line(name)
    elif infos:
        from .tables import plain_lines, terminal_lines

        if console.is_terminal:
            lines = terminal_lines(infos, os.get_terminal_size().columns or 80, console.colour)
        else:
            lines = plain_lines(infos)
        console.line("\n".join(lines))
    else:
        advise_if_empty(store, console)


def main() -> None:
    run(COMMAND, execute)
