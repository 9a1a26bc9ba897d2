"""Rewrite the table and the chart in docs/performance.md from the rows that a run saved."""

from __future__ import annotations

import itertools
import json
import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt

from .harness import Row

DOCS = Path(__file__).resolve().parent.parent / "docs"


def _table(rows: list[Row]) -> str:
    lines = []
    for suite, group in itertools.groupby(rows, lambda row: row.suite):
        lines += ["", f"### {suite}", "", "| work | smith | beside | result | target |", "|---|--:|---|---|---|"]
        for row in group:
            target = row.target + (" **missed**" if row.met is False else "")
            cells = row.work, row.smith, row.against, row.result, target
            lines.append("| " + " | ".join(re.sub(r"([|\\])", r"\\\1", cell) for cell in cells) + " |")
    return "\n".join(lines) + "\n\n"


def _chart(rows: list[Row]) -> None:
    """Every comparison with a peer that has a target."""
    rows = [row for row in rows if row.speedup and row.target]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "smith", "font.size": 9})
    figure, axes = plt.subplots(figsize=(8.5, 0.28 * len(rows) + 1), layout="constrained")
    labels = [f"{row.work} ({row.against.partition(':')[0]})" for row in rows]
    colours = ["#2a7f62" if row.met else "#c8553d" for row in rows]
    bars = axes.barh(labels, [row.speedup - 1 for row in rows], left=1, color=colours)
    axes.bar_label(bars, [f"{row.speedup:.1f}x" for row in rows], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.margins(x=0.1, y=0.01)
    axes.invert_yaxis()
    axes.set_xlabel("times as fast as the peer; red misses its target")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "performance.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    rows = [Row(**row) for row in json.loads(Path(sys.argv[1]).read_text())]
    page = DOCS / "performance.md"
    pattern = r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)"
    page.write_text(re.sub(pattern, lambda _: _table(rows), page.read_text(), flags=re.DOTALL))
    _chart(rows)


if __name__ == "__main__":
    main()
