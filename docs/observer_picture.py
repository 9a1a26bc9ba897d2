"""Draw docs/observer.svg from the observer's real screen: python -m docs.observer_picture"""

import html
import itertools
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyte

from smithlib import Store
from smithlib.core.model import Text, Thinking, ToolCall, ToolResult
from tests.pty.terminal import Terminal

CELL, LINE, MARGIN = 8.4, 18, 10
PALETTE = {
    "background": "1d1f21",
    "default": "d8dadc",
    "black": "1d1f21",
    "red": "d65555",
    "green": "8fc46b",
    "brown": "e6c06c",
    "blue": "74a8e8",
    "magenta": "c594d6",
    "cyan": "6cc5c0",
    "brightwhite": "ffffff",
}

FAILURE = (
    """tests/test_dates.py ..F.
FAILED test_end_of_month - ValueError: day is out of range for month
    return start.replace(month=start.month + 1)
1 failed, 3 passed in 0.04s
"""
    + "a line of the traceback\n" * 14
)
ENTRIES = [
    ("user", [Text("Invoices dated 31 January crash the export. Find out why, and fix it.")]),
    (
        "assistant",
        [
            Thinking("February has no 31st, so adding a month is the likely cause."),
            ToolCall("1", "bash", {"command": "pytest -q tests/test_dates.py"}),
        ],
    ),
    ("tool", [ToolResult("1", FAILURE, error=True)]),
    (
        "assistant",
        [
            Text("The due date keeps the day of the month. I will clamp it to the last day."),
            ToolCall("2", "edit", {"path": "billing/dates.py", "old": "start.day", "new": "min(start.day, last)"}),
        ],
    ),
    ("tool", [ToolResult("2", "edited billing/dates.py")]),
]


def record_screen():
    with tempfile.TemporaryDirectory() as folder, Store(folder).create("due-dates", id="k3x9m2ab7q") as session:
        for index, (kind, blocks) in enumerate(ENTRIES):
            session.append(kind, blocks, time=datetime(2026, 3, 9, 10, 4, tzinfo=UTC) + timedelta(seconds=7 * index))
        with Terminal("smith-run", "--dir", folder, "--observe", session.id, rows=25, env={"TZ": "UTC"}) as terminal:
            terminal.wait_for("READ-ONLY")
            terminal.send("F")
            terminal.wait_for("FOLLOWING", "q quit")
            return bytes(terminal.output), terminal.screen


def with_faint_text(output, screen):
    """pyte drops the faint attribute, so the output is played again with blinking in its place."""
    screen.reset()
    screen.write_process_input = lambda _: None
    pyte.ByteStream(screen).feed(output.replace(b";2m", b";5m").replace(b";2;", b";5;"))
    return screen


def svg(screen, palette):
    width, height = screen.columns * CELL + 2 * MARGIN, screen.lines * LINE + 2 * MARGIN
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height}" width="{width:g}" font-size="14"'
    yield ' font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" xml:space="preserve">'
    yield f'<rect width="100%" height="100%" rx="6" fill="#{palette["background"]}"/>'
    for y in range(screen.lines):
        x, top = MARGIN, MARGIN + y * LINE
        cells = (screen.buffer[y][column] for column in range(screen.columns))
        for look, run in itertools.groupby(cells, lambda cell: cell._replace(data="")):
            text = "".join(cell.data for cell in run)
            ink, paper = palette[look.fg], palette["background" if look.bg == "default" else look.bg]
            ink, paper = (paper, ink) if look.reverse else (ink, paper)
            if paper != palette["background"]:
                yield f'<rect x="{x:g}" y="{top}" width="{len(text) * CELL:g}" height="{LINE}" fill="#{paper}"/>'
            if shown := text.rstrip():
                style = ' font-weight="bold"' * look.bold + ' font-style="italic"' * look.italics
                style += ' opacity=".6"' * look.blink
                place = f'x="{x:g}" y="{top + 14}" textLength="{len(shown) * CELL:g}"'
                yield f'<text {place} fill="#{ink}"{style}>{html.escape(shown)}</text>'
            x += len(text) * CELL
    yield "</svg>\n"


if __name__ == "__main__":
    Path(__file__).with_name("observer.svg").write_text("\n".join(svg(with_faint_text(*record_screen()), PALETTE)))
