"""Restoring and handing over a small and a very large session, each beside printing its transcript."""

from __future__ import annotations

import shutil
from functools import partial
from pathlib import Path

from .. import histories
from ..harness import BIN, Bench, peak_mb

_SIZES = 1_000_000, 200_000_000


def _stand_ins(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name in "claude", "codex":
        (folder / name).touch(0o755)  # --print only looks for it
    return folder


def run(bench: Bench) -> None:
    tools, programs = bench.scratch / "resume/tools", _stand_ins(bench.scratch / "resume/programs")
    environment = ["env", f"PATH={programs}:{BIN}", f"CLAUDE_CONFIG_DIR={tools}", f"CODEX_HOME={tools}"]
    purge = partial(shutil.rmtree, tools, ignore_errors=True)
    for size in (min(size, bench.size) for size in _SIZES):
        session = histories.only_session(histories.imported(histories.jsonl_session(bench, size)))
        resume = [*environment, "smith-resume", "--print", "--cwd", bench.scratch, "--dir", session.parent, session]
        source, name = ["smith-cat", "--format", "source", session], histories.size_name(size)
        works = [
            ("restore", resume, purge),
            ("find it whole", resume, None),
            ("hand over", [*resume, "--in=codex"], None),
        ]
        for label, command, before in works:
            ours, theirs = bench.seconds(command, source, before=before)
            bench.within(f"{name}: {label}", ours, "smith-cat --format source", theirs)
        purge()
        bench.amount(f"{name}: memory of a restore", peak_mb(resume), "MB")
    purge()
