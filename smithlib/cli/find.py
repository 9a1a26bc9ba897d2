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

_PROJECT_COLUMNS = 16
_OTHER_COLUMNS = 18  # the date and the gaps


def _print_table(found: list[Found], console: Console) -> None:
    """Print a line for each session. On a terminal the columns line up, and the snippet gets the room that is left."""
    from ..render.about import project_of
    from ..render.safe import one_line
    from ..render.text import local_time, paint

    columns = os.get_terminal_size().columns if console.is_terminal else 0
    refs = [str(each.ref) for each in found]
    projects = [one_line(project_of(each.cwd)) or "-" for each in found]
    titles = [one_line(each.title or "-") for each in found]
    ref_width = max(map(len, refs))
    project_width = min(max(map(len, projects)), _PROJECT_COLUMNS)
    room = columns - ref_width - project_width - _OTHER_COLUMNS
    title_width = max(min(max(map(len, titles)), room // 3), 1)
    for each, ref, project, title in zip(found, refs, projects, titles, strict=True):
        snippet = _marked(each, console.colour)
        if columns:
            project, title = _column(project, project_width), _column(title, title_width)
            snippet = _column(snippet, max(room - title_width, 1))
        ref, date = paint(ref.ljust(ref_width), "35", console.colour), local_time(each.time_ms, "%Y-%m-%d")
        cells = ref, date, paint(project, "36", console.colour), paint(title, "1", console.colour), snippet
        console.line("  ".join(cells).rstrip())


def _column(text: str, columns: int) -> str:
    from wcwidth import clip, ljust, width

    return ljust(text, columns) if width(text) <= columns else clip(text, 0, columns - 1) + "…"


def _marked(found: Found, colour: bool) -> str:
    from ..render.safe import harmless
    from ..render.text import paint

    text, done = "", 0
    for start, end in found.marks:
        text += harmless(found.snippet[done:start]) + paint(harmless(found.snippet[start:end]), "1;31", colour)
        done = end
    return text + harmless(found.snippet[done:])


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
