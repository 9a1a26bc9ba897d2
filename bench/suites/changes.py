"""Blame, totals and --touched, each beside ripgrep's search of the same history for one rare word."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from smithlib import Store

from .. import histories
from ..harness import Bench, peak_mb
from ..histories import RARE_WORD
from .search import ripgrep

_SIZE = 400_000_000
_LINES = 1000


def _most_changed_file(store: Path, folder: Path) -> Path:
    """A file at the path that was changed most often, made of the lines that were last added to it."""
    patches = [patch for patch in Store(store).diff() if not patch.path.startswith("/")]
    [(path, _)] = Counter(patch.path for patch in patches).most_common(1)
    lines: list[str] = []
    for diff in dict.fromkeys(patch.diff for patch in reversed(patches) if patch.path == path):
        lines += [line[1:] for line in diff.partition("\n@@")[2].split("\n")[1:] if line.startswith((" ", "+"))]
    (folder / ".git").mkdir(parents=True, exist_ok=True)
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    (folder / path).write_text("".join(line + "\n" for line in lines[:_LINES]))
    return folder / path


def run(bench: Bench) -> None:
    size = min(bench.size, _SIZE)
    home = histories.jsonl_history(bench, size)
    store, name = histories.imported(home), histories.size_name(size)
    file = _most_changed_file(store, bench.scratch / "project")
    works: list[tuple[str, list[str | Path], float | None]] = [
        (f"blame of {len(file.read_text().splitlines()):,} lines", ["smith-blame", file], 3),
        ("stat by day", ["smith-stat", "--by", "day"], 3),
        ("stat by project and model", ["smith-stat", "--by", "project,model"], None),
        ("ls --touched", ["smith-ls", "--touched", file.name], 1.5),
        ("diff of the largest session", ["smith-diff", "--stat", histories.only_session(store)], None),
    ]
    for label, command, target in works:
        ours, theirs = bench.seconds([*command, "--dir", store], ripgrep(home, RARE_WORD), runs=2 * bench.runs)
        bench.within(f"{name}: {label}", ours, "ripgrep", theirs, target)
    for label, command, _ in works[:2]:
        bench.amount(f"{name}: memory of {label}", peak_mb([*command, "--dir", store]), "MB")
