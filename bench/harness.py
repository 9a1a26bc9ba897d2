"""Measuring things side by side, and reporting each ratio against its target."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# A list is run directly, a string by bash, and a function in this process.
Work = Sequence[str | Path] | str | Callable[[], object]

# The commands that are timed. `make bench` installs them as a user would, apart from the tools of development.
BIN = Path(os.environ.get("SMITH_BENCH_BIN") or Path(sys.executable).parent)
PYTHON = BIN / "python"


@dataclass
class Row:
    suite: str
    work: str
    smith: str
    against: str
    result: str
    target: str
    met: bool | None
    speedup: float | None = None


@dataclass
class Bench:
    """`scratch` is kept between runs, so that histories are built once. `size` is the main history's, in bytes."""

    scratch: Path
    transcripts: Path
    size: int
    runs: int
    suite: str = ""
    rows: list[Row] = field(default_factory=list)

    def seconds(self, *works: Work, runs: int | None = None, before: Callable[[], object] | None = None) -> list[float]:
        """The median time of each. They take turns, so that a noisy spell hits all alike."""
        times: list[list[float]] = [[] for _ in works]
        for round in range((runs or self.runs) + 1):
            for work, taken in zip(works, times, strict=True):
                if before:
                    before()
                start = time.perf_counter()
                run(work)
                if round or runs == 1:  # the first round warms the caches
                    taken.append(time.perf_counter() - start)
            if runs == 1:
                break
        return [statistics.median(taken) for taken in times]

    def faster(self, work: str, smith: float, peer: str, theirs: float, at_least: float | None = None) -> float:
        ratio = theirs / smith
        target, met = ("", None) if at_least is None else (f"≥ {at_least:g}x", ratio >= at_least)
        self.add(work, duration(smith), f"{peer}: {duration(theirs)}", f"{ratio:.2f}x as fast", target, met, ratio)
        return ratio

    def within(self, work: str, smith: float, peer: str, theirs: float, at_most: float | None = None) -> None:
        ratio = smith / theirs
        target, met = ("", None) if at_most is None else (f"≤ {at_most:g}x", ratio <= at_most)
        self.add(work, duration(smith), f"{peer}: {duration(theirs)}", f"{ratio:.2f}x the time", target, met)

    def amount(self, work: str, value: float, unit: str, at_most: float | None = None) -> None:
        target, met = ("", None) if at_most is None else (f"≤ {at_most:g} {unit}", value <= at_most)
        self.add(work, "", "", f"{value:,.{2 if value < 10 else 0}f} {unit}", target, met)

    def add(
        self,
        work: str,
        smith: str,
        against: str,
        result: str,
        target: str = "",
        met: bool | None = None,
        speedup: float | None = None,
    ) -> None:
        self.rows.append(Row(self.suite, work, smith, against, result, target, met, speedup))
        verdict = {None: "", True: "ok", False: "MISSED"}[met]
        print(f"  {work:52} {smith:>9}  {against:32} {result:18} {target:12} {verdict}".rstrip(), flush=True)


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.3g} µs"


def _argv(work: Sequence[str | Path] | str) -> list[str]:
    return ["bash", "-o", "pipefail", "-c", work] if isinstance(work, str) else [str(word) for word in work]


def _environment() -> dict[str, str]:
    return {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def run(work: Work) -> None:
    """Output goes down a pipe and is dropped: given /dev/null, some tools skip their work. Status 1 is no match."""
    if callable(work):
        work()
        return
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(_argv(work), env=_environment(), **streams) as process:
        last = b""
        while data := os.read(process.stdout.fileno(), 1 << 20):
            last = data
    if process.returncode not in (0, 1):
        raise SystemExit(f"bench: {work} ended with status {process.returncode}: {last[-500:]!r}")


def output(work: Sequence[str | Path] | str) -> str:
    return subprocess.run(_argv(work), env=_environment(), check=True, stdout=subprocess.PIPE, text=True).stdout


def peak_mb(work: Sequence[str | Path] | str) -> float:
    """The peak RSS of the largest process. A bare interpreter starts it, since a child inherits its parent's peak."""
    probe = (
        "import os, sys; null = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)];"
        "print(os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=null), 0)[2].ru_maxrss)"
    )
    return int(output([sys.executable, "-S", "-c", probe, *_argv(work)])) * 1024 / 1e6


def files_under(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def drop_cache(*folders: Path) -> None:
    for path in (path for folder in folders for path in files_under(folder)):
        fd = os.open(path, os.O_RDONLY)
        os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
        os.close(fd)
