"""smith-stat: totals of what sessions did and used."""

from __future__ import annotations

import os

from ..store.totals import GROUPINGS, PERIODS
from ..usage.counts import COUNTS
from . import inputs
from .flags import Command, Flag
from .hints import advise_if_empty
from .runner import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..store.totals import Totals
    from .console import Console
    from .flags import Arguments

COMMAND = Command(
    "smith-stat",
    "total the sessions, prompts, tool calls, tokens and cost",
    ["[OPTION...] [REF...]"],
    [
        Flag(
            "--by",
            f"one row for each {', '.join(GROUPINGS[:-1])} or {GROUPINGS[-1]}",
            "GROUP",
            choices=GROUPINGS,
            commas=True,
        ),
        *inputs.FILTER_FLAGS,
        Flag("--json", "print one JSON object for each group"),
    ],
)

_LONGEST_BAR = 30


def _short(count: int) -> str:
    power = 0
    while count >= 999.5 * 1000**power and power < 4:
        power += 1
    scaled = count / 1000**power
    return f"{scaled:.{int(power > 0 and scaled < 99.95)}f}{' kMGT'[power]}".rstrip()


def _cells(row: Totals, is_terminal: bool) -> list[str]:
    from ..render.safe import one_line

    home = os.path.expanduser("~")
    names = [one_line(name or "-") for name in row.group.values()]
    if is_terminal:
        names = ["~" + name[len(home) :] if name.startswith(home + "/") else name for name in names]
    tokens = [(_short if is_terminal else str)(getattr(row, name)) for name in COUNTS[2:]]
    cost = "-" if row.cost is None else f"{'>' * bool(row.unpriced)}${row.cost:.2f}"
    return [*names, str(row.sessions), str(row.prompts), str(row.tool_calls), *tokens, cost]


def _weights(rows: list[Totals], by: list[str]) -> list[float]:
    """What the bars show: calls for tools, else the cost, or the output where a model has no price."""
    if "tool" in by:
        return [row.tool_calls for row in rows]
    return [row.output if any(row.cost is None for row in rows) else row.cost or 0 for row in rows]


def _print_table(rows: list[Totals], total: Totals | None, by: list[str], console: Console) -> None:
    from ..render.text import paint

    weighted = list(zip(_weights(rows, by), rows, strict=True))
    if by and by[0] not in PERIODS:
        weighted.sort(key=lambda pair: -pair[0])
    table = [[*by, "sessions", *COUNTS, "cost"], *(_cells(row, console.is_terminal) for _, row in weighted)]
    if total:
        table.append(["total", *[""] * (len(by) - 1), *_cells(total, console.is_terminal)])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    room = os.get_terminal_size().columns - sum(widths) - 2 * len(widths) if console.is_terminal and by else 0
    scale = max(min(room, _LONGEST_BAR), 0) / (max((weight for weight, _ in weighted), default=0) or 1)
    bars = ["", *("█" * round(weight * scale) for weight, _ in weighted), ""]
    for index, (cells, bar) in enumerate(zip(table, bars, strict=False)):
        aligned = [(str.ljust if at < len(by) else str.rjust)(cell, widths[at]) for at, cell in enumerate(cells)]
        line = paint("  ".join(aligned), "1", console.colour and not 0 < index <= len(rows))
        console.line(f"{line}  {paint(bar, '36', console.colour)}" if bar else line)


def execute(arguments: Arguments, console: Console) -> None:
    by = [*dict.fromkeys(arguments.by)]
    store = inputs.open_store(arguments, console)
    report = store.stat(
        by,
        inputs.given_refs(arguments.operands, console),
        total=not arguments.json,
        where=inputs.chosen_filter(arguments),
        on_error=console.report,
    )
    if arguments.json:
        from ..render.jsonline import json_line

        console.write_all(json_line(row.to_json()) for row in report)
    elif report[-1].sessions or not advise_if_empty(store, console):
        _print_table(report[:-1] if by else report, report[-1] if by else None, by, console)


def main() -> None:
    run(COMMAND, execute)
