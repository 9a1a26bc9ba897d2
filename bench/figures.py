"""Rewrite the figures and the chart in docs/performance.md from the rows that a run saved.

The page shows the rows that a user would ask about. The rest, and every target, are in the output of `make bench`.
"""

import json
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt

from .harness import Row

DOCS = Path(__file__).resolve().parent.parent / "docs"
# The page has a comment such as <!-- rows search: 400 MB --> before each table: a suite, and a pattern for its rows.
_TABLE = re.compile(r"((?:<!-- rows \w+: .* -->\n)+)(?:\n?\|.*\n)*")
_CHOICE = re.compile(r"<!-- rows (\w+): (.*) -->")
_CHARTED = "search", r"^[\d.]+ [MG]B: "


def _chosen(rows: list[Row], suite: str, pattern: str) -> list[Row]:
    chosen = [row for row in rows if row.suite == suite and re.search(pattern, row.work)]
    if not chosen:
        raise SystemExit(f"the run has no row of the suite {suite} that matches {pattern}")
    return chosen


def _table(rows: list[Row], choices: str) -> str:
    lines = ["", "| work | smith | beside | result |", "|---|--:|---|---|"]
    for suite, pattern in _CHOICE.findall(choices):
        for row in _chosen(rows, suite, pattern):
            cells = row.work.strip(), row.smith, row.against, row.result
            lines.append("| " + " | ".join(re.sub(r"([|\\])", r"\\\1", cell) for cell in cells) + " |")
    return choices + "\n".join(lines) + "\n"


def _chart(rows: list[Row]) -> None:
    """The searches that have a target, beside ripgrep."""
    rows = [row for row in _chosen(rows, *_CHARTED) if row.speedup and row.target]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "smith", "font.size": 9})
    figure, axes = plt.subplots(figsize=(8.5, 0.28 * len(rows) + 1), layout="constrained")
    labels = [row.work for row in rows]
    colours = ["#2a7f62" if row.speedup >= 1 else "#c8553d" for row in rows]
    bars = axes.barh(labels, [row.speedup - 1 for row in rows], left=1, color=colours)
    axes.bar_label(bars, [f"{row.speedup:.1f}x" for row in rows], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.margins(x=0.1, y=0.01)
    axes.invert_yaxis()
    axes.set_xlabel("times as fast as ripgrep over the same history as JSONL")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "performance.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    rows = [Row(**row) for row in json.loads(Path(sys.argv[1]).read_text())]
    page = DOCS / "performance.md"
    page.write_text(_TABLE.sub(lambda table: _table(rows, table[1]), page.read_text()))
    _chart(rows)


if __name__ == "__main__":
    main()
