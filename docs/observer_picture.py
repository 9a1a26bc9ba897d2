"""Draw docs/observer.svg from the real screens of the picker and the observer: python -m docs.observer_picture"""

import html
import itertools
import re
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyte

from smithlib import Store
from smithlib.core.model import Text, ToolCall, ToolResult
from tests.pty.terminal import ENTER, Terminal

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

COLUMNS, QUERY = 100, "invoice export crash january"
FAILURE = """FAILED test_end_of_month - ValueError: day is out of range for month
1 failed, 3 passed in 0.04s"""
EDIT = {
    "file_path": "/work/billing/dates.py",
    "old_string": "def due(start):\n    return start.replace(month=start.month + 1)",
    "new_string": "def due(start):\n    return start + relativedelta(months=1)",
}
ANSWER = """**Fixed.** `due()` kept the day of the month, and February has no 31st.

| invoice dated | now due |
|---|---|
| 31 January | 28 February |
| 15 January | 15 February |"""
FIX = [
    ("user", [Text("Invoices dated 31 January crash the export. Find out why, and fix it.")]),
    ("assistant", [ToolCall("1", "Bash", {"command": "pytest -q tests/test_dates.py"})]),
    ("tool", [ToolResult("1", FAILURE, error=True)]),
    ("assistant", [ToolCall("2", "Read", {"file_path": EDIT["file_path"]})]),
    ("tool", [ToolResult("2", "a line\n" * 84)]),
    ("assistant", [ToolCall("3", "Edit", EDIT)]),
    ("tool", [ToolResult("3", "done")]),
    ("assistant", [Text(ANSWER)]),
]
# Made-up sessions: id, project, tool, title and entries.
SESSIONS = [
    ("k3x9m2ab7q", "billing", "claude", "Fix due dates at month end", FIX),
    ("p7c2w8dn4t", "billing", "codex", "Speed up the CSV export", [("user", "Exporting invoices takes a minute.")]),
    ("f5h1r6ye9s", "shop", "gemini", "Checkout fails on Safari", [("user", "The page crashes after paying.")]),
    ("b8v4n0qj2z", "reports", "pi", "Quarterly totals", [("user", "January is missing from the first quarter.")]),
]


def make_store(folder):
    for age, (id, project, source, title, entries) in enumerate(SESSIONS):
        start = datetime(2026, 3, 9, 10, 4, tzinfo=UTC) - timedelta(days=11 * age)
        labels = {"cwd": f"/work/{project}", "source": source, "title": title}
        with Store(folder).create(id=id, created=round(start.timestamp() * 1000), **labels) as session:
            for kind, content in entries:
                session.append(kind, content, time=start)


def record_screen(folder, rows, keys, *awaited):
    with Terminal("smith-run", "--dir", folder, "--observe", rows=rows, columns=COLUMNS, env={"TZ": "UTC"}) as terminal:
        terminal.wait_for("session 1 of")
        terminal.send(keys)
        terminal.wait_for(*awaited, gone=["searching"])
        return with_faint_text(bytes(terminal.output), terminal.screen)


def with_faint_text(output, screen):
    """pyte drops the faint attribute, so the output is played again with blinking in its place."""
    screen.reset()
    screen.write_process_input = lambda _: None
    pyte.ByteStream(screen).feed(output.replace(b";2m", b";5m").replace(b";2;", b";5;"))
    return screen


def drawn(screen, top):
    """One screen as a window whose upper edge is at `top`."""
    background = PALETTE["background"]
    yield f'<rect y="{top}" width="100%" height="{height_of(screen)}" rx="6" fill="#{background}"/>'
    for row in range(screen.lines):
        x, y = MARGIN, top + MARGIN + row * LINE
        cells = (screen.buffer[row][column] for column in range(screen.columns))
        for look, run in itertools.groupby(cells, lambda cell: cell._replace(data="")):
            text = "".join(cell.data for cell in run)
            ink, paper = PALETTE[look.fg], background if look.bg == "default" else PALETTE[look.bg]
            ink, paper = (paper, ink) if look.reverse else (ink, paper)
            if paper != background:
                yield f'<rect x="{x:g}" y="{y}" width="{len(text) * CELL:g}" height="{LINE}" fill="#{paper}"/>'
            style = ' font-weight="bold"' * look.bold + ' font-style="italic"' * look.italics
            style += ' opacity=".6"' * look.blink
            for words in re.finditer(r"\S+(?: \S+)*", text):  # a browser would drop other spaces
                place = f'x="{x + words.start() * CELL:g}" y="{y + 14}" textLength="{len(words[0]) * CELL:g}"'
                yield f'<text {place} fill="#{ink}"{style}>{html.escape(words[0])}</text>'
            x += len(text) * CELL


def height_of(screen):
    return screen.lines * LINE + 2 * MARGIN


def svg(upper, lower):
    width, height = COLUMNS * CELL + 2 * MARGIN, height_of(upper) + MARGIN + height_of(lower)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height}" width="{width:g}" font-size="14"'
    yield ' font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">'
    yield from drawn(upper, 0)
    yield from drawn(lower, height_of(upper) + MARGIN)
    yield "</svg>\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make_store(folder)
        picker = record_screen(folder, 12, QUERY, QUERY, "k3x9m2ab7q:1", "Find out why, and fix it.\n\n")
        observer = record_screen(folder, 24, QUERY + ENTER, "READ-ONLY", "q quit")
    Path(__file__).with_name("observer.svg").write_text("\n".join(svg(picker, observer)))
