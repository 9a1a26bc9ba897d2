"""smith-cat's ways to read less or more pleasantly, each beside its plain text; and context on a wide tree."""

from __future__ import annotations

from pathlib import Path

from smithlib import Store

from ..harness import Bench, peak_mb
from ..histories import built, imported, jsonl_session, only_session, original_home, size_name

_WIDE = 40_000  # children of one entry
_SMALL = 1_000_000  # bytes


def _formats(bench: Bench) -> None:
    path = only_session(imported(original_home(bench)))
    for options in "--brief", "--budget 8k", "--format markdown", "--format html", "--format pretty":
        ours, plain = bench.seconds(["smith-cat", *options.split(), path], ["smith-cat", path])
        bench.within(f"largest real session: cat {options}", ours, "cat", plain)


def _budget(bench: Bench) -> None:
    commands = [
        ["smith-cat", "--budget", "8k", only_session(imported(jsonl_session(bench, size)))]
        for size in (bench.size, _SMALL)
    ]
    large, small = bench.seconds(*commands)
    bench.within(f"{size_name(bench.size)} session: cat --budget 8k", large, size_name(_SMALL), small)
    bench.amount(f"{size_name(bench.size)} session: memory of cat --budget 8k", peak_mb(commands[0]), "MB", 60)


def _context(bench: Bench) -> None:
    def pipeline(shape: str) -> str:
        def build(folder: Path) -> None:
            with Store(folder).create() as session, session.batch():
                for number in range(_WIDE):
                    parent = min(number, 1) if shape == "wide" else number
                    session.append("user", "hay" if number % 20 else "needle", parent=parent or None)

        folder = built(bench.scratch / f"{shape}-tree-{_WIDE}", build)
        return f"smith-grep --dir '{folder}' needle | smith-cat --dir '{folder}' -C 2"

    wide, straight = bench.seconds(pipeline("wide"), pipeline("straight"))
    bench.within(f"grep | cat -C 2, {_WIDE:,} branches", wide, "one branch", straight, at_most=1.5)


def run(bench: Bench) -> None:
    _formats(bench)
    _budget(bench)
    _context(bench)
