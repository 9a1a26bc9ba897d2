"""smith-find: the sessions that best answer a few remembered words."""

from __future__ import annotations

import os

from . import hints, inputs
from .flags import Command, Flag, count
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..store.find import Found
    from .console import Console
    from .flags import Arguments

COMMAND = Command(
    "smith-find",
    "find sessions from a few words, best first",
    ["[OPTION...] WORD..."],
    [
        Flag("-n --limit", "at most N sessions (default: 10)", "N", parse=count, default=10),
        Flag("--in", "look only in these sessions or entries; - reads refs from stdin", "REF", commas=True),
        Flag("--exclude", "leave out these sessions", "SESSION", commas=True),
        *inputs.FILTER_FLAGS,
        Flag("--json", "print one JSON object for each session"),
    ],
    operand="WORD",
)

_DATE_AND_GAPS = 18


def _print_table(found: list[Found], console: Console) -> None:
    """Print a line for each session. On a terminal the columns line up, and the snippet gets the room that is left."""
    from ..render.about import project_of
    from ..render.columns import aligned, width_of
    from ..render.safe import one_line
    from ..render.text import local_time, paint

    columns = os.get_terminal_size().columns if console.is_terminal else 0
    refs = aligned([str(each.ref) for each in found])
    projects = [one_line(project_of(each.cwd)) or "-" for each in found]
    titles = [one_line(each.title or "-") for each in found]
    room = None
    if columns:
        projects = aligned(projects, columns // 8)
        room = columns - width_of(refs[0] + projects[0]) - _DATE_AND_GAPS
        titles = aligned(titles, max(room // 3, 1))
        room = max(room - width_of(titles[0]), 1)
    for each, ref, project, title in zip(found, refs, projects, titles, strict=True):
        cells = (
            paint(ref, "35", console.colour),
            local_time(each.time_ms, "%Y-%m-%d"),
            paint(project, "36", console.colour),
            paint(title, "1", console.colour),
            _snippet(each, room, console.colour),
        )
        console.line("  ".join(cells).rstrip())


def _snippet(found: Found, room: int | None, colour: bool) -> str:
    """Mark the words in the snippet. Where it must be cut to the `room`, it starts close to the first of them."""
    from ..render.columns import ELLIPSIS, fitted
    from ..render.safe import harmless
    from ..render.text import paint

    edges = [0, *[edge for mark in found.marks for edge in mark], len(found.snippet)]
    pieces = [harmless(found.snippet[start:end]) for start, end in zip(edges, edges[1:], strict=False)]  # noqa: RUF007
    if room and found.marks and len(pieces[0]) > room // 3:
        pieces[0] = ELLIPSIS + pieces[0][len(pieces[0]) - room // 4 :].split(" ", 1)[-1]
    text = fitted("".join(pieces), room) if room else "".join(pieces)
    shown = ""
    for index, piece in enumerate(pieces):
        piece, text = text[: len(piece)], text[len(piece) :]
        shown += paint(piece, "1;31", colour and index % 2 == 1 and bool(piece))
    return shown


def execute(arguments: Arguments, console: Console) -> int:
    store = inputs.open_store(arguments, console)
    found = store.find(
        [inputs.as_utf8(word) for word in arguments.operands],
        inputs.given_refs(getattr(arguments, "in"), console),
        limit=arguments.limit,
        where=inputs.chosen_filter(arguments),
        exclude=arguments.exclude,
        on_error=console.report,
    )
    if not found:
        hints.advise_if_empty(store, console)
    elif arguments.json:
        from ..render.jsonline import json_line

        console.write_all(json_line(each.to_json()) for each in found)
    else:
        _print_table(found, console)
    return 0 if found else 1


def main() -> None:
    run(COMMAND, execute)
