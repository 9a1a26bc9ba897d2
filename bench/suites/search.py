"""smith-grep beside ripgrep, which has every core and the same history as JSONL."""

from __future__ import annotations

import random
import re
import statistics
import sys
from pathlib import Path

from smithlib import Store

from .. import histories
from ..harness import Bench, drop_cache, files_under, output, peak_mb
from ..histories import RARE_WORD

QUERIES = {
    "a rare word": [RARE_WORD],
    "the same with -i": ["-i", RARE_WORD],
    "a phrase": ["permission denied"],
    "alternatives": ["deadlock|segfault|timed out"],
    r"\w+Error: \w{4}": [r"\w+Error: \w{4}"],
    "a regex with no literal": [r"[A-Z]{3}\d{3}[a-z]{2}"],
    "error": ["error"],
    "-l error": ["-l", "error"],
}
FEW_QUERIES = {label: QUERIES[label] for label in ("a rare word", "a regex with no literal", "error")}

# The least that any Python program pays to look at the end of each file, on every core.
_BARE_READS = """
import os, sys
os.chdir(sys.argv[1])
names, cores = os.listdir(), len(os.sched_getaffinity(0))
share = next((share for share in range(1, cores) if not os.fork()), 0)
for name in names[share::cores]:
    fd = os.open(name, os.O_RDONLY)
    os.pread(fd, 8192, max(os.lseek(fd, 0, os.SEEK_END) - 8192, 0))
    os.close(fd)
for _ in range(0 if share else cores - 1):
    os.wait()
os._exit(0)
"""


def bare_reads(store: Path) -> list[str | Path]:
    return [sys.executable, "-c", _BARE_READS, store]


def ripgrep(home: Path, *query: str) -> list[str | Path]:
    return ["rg", "--no-config", "--no-ignore", *query, *histories.tool_folders(home)]


def compare(bench: Bench, name: str, home: Path, queries: dict[str, list[str]], target: float | None) -> list[float]:
    store, ratios = histories.imported(home), []
    for label, query in queries.items():
        ours, theirs = bench.seconds(["smith-grep", "--dir", store, *query], ripgrep(home, *query), runs=2 * bench.runs)
        ratios.append(bench.faster(f"{name}: {label}", ours, "ripgrep", theirs, target))
    return ratios


def eight_queries(bench: Bench, size: int, rare_target: float, mean_target: float) -> None:
    home, name = histories.mixed_history(bench, size), histories.size_name(size)
    rare, *others = QUERIES.items()
    ratios = compare(bench, name, home, dict([rare]), rare_target) + compare(bench, name, home, dict(others), 1)
    mean = statistics.geometric_mean(ratios)
    result, target = f"{mean:.2f}x as fast", f"≥ {mean_target:g}x"
    bench.add(f"{name}: geometric mean of the above", "", "", result, target, mean >= mean_target)


def many_words(home: Path) -> list[str]:
    """Arguments for 2,000 of a history's own longer words, most of them rare."""
    text = b"".join(path.read_bytes() for path in sorted(files_under(home))[:40])
    words = sorted(set(re.findall(rb"\b[A-Za-z]{8,14}\b", text)))
    return ["-F", *(f"-e{word.decode()}" for word in random.Random(0).sample(words, min(len(words), 2000)))]


def run(bench: Bench) -> None:
    bench.add("the peer", "", output(["rg", "--version"]).partition("\n")[0].partition(" (")[0], "")
    eight_queries(bench, bench.size, 2, 2.5)
    home = histories.mixed_history(bench, bench.size)
    store, name = histories.imported(home), histories.size_name(bench.size)

    floor, theirs = bench.seconds(bare_reads(store), ripgrep(home, RARE_WORD), runs=3 * bench.runs)
    bench.faster("  the floor: Python reads 8 KiB of each file", floor, "ripgrep", theirs)

    grep = ["smith-grep", "--dir", store]
    ours, theirs = bench.seconds(
        [*grep, RARE_WORD], ripgrep(home, RARE_WORD), runs=3, before=lambda: drop_cache(home, store)
    )
    bench.faster(f"{name}: a rare word, cold", ours, "ripgrep", theirs, 5)
    ours, theirs = bench.seconds(lambda: list(Store(store).grep(RARE_WORD)), ripgrep(home, RARE_WORD))
    bench.faster(f"{name}: a rare word, Python API", ours, "ripgrep", theirs)
    stored, original = (sum(path.stat().st_size for path in files_under(folder)) for folder in (store, home))
    bench.amount(f"{name}: store size, sources included", 100 * stored / original, "% of JSONL", 45)
    bench.amount(f"{name}: memory of grep error", peak_mb([*grep, "error"]), "MB", 60)

    compare(bench, name, home, {"2,000 fixed words": many_words(home)}, None)

    found = bench.scratch / "found"
    alone, cat, first = bench.seconds(
        f"smith-grep --dir {store} error > {found}",
        f"smith-cat --dir {store} < {found}",
        f"set +o pipefail; smith-grep --dir {store} error | smith-cat --dir {store} | head -1",
    )
    bench.within(f"{name}: cat of what grep error found", cat, "the grep", alone, 3)
    bench.within(f"{name}: first line of grep error | cat", first, "the grep", alone)

    for size in bench.size // 10, bench.size // 100:
        compare(bench, histories.size_name(size), histories.mixed_history(bench, size), FEW_QUERIES, None)
    tenth = histories.imported(histories.mixed_history(bench, bench.size // 10))
    bench.amount(
        f"{histories.size_name(bench.size // 10)}: memory of grep error",
        peak_mb(["smith-grep", "--dir", tenth, "error"]),
        "MB",
        60,
    )
    eight_queries(bench, 10 * bench.size, 10, 8)
