"""smith-find: how often the right session comes first, and its time beside ripgrep's for one rare word."""

from __future__ import annotations

import csv
import statistics
from pathlib import Path

from smithlib import Store

from .. import histories
from ..harness import Bench, peak_mb
from ..histories import RARE_WORD, size_name
from .search import ripgrep

_TIMED_QUERIES = 10
_USUAL_QUERIES = ["flaky login test timeout", "why we dropped the cache", "review error handling pull request"]


def labelled_queries(bench: Bench) -> dict[str, str]:
    """Each query in the transcripts' queries.tsv, if there is one, with the source id of the session that it means."""
    path = bench.transcripts / "queries.tsv"
    if not path.is_file():
        return {}
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["query"]: row["session"] for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)}


def quality(bench: Bench, queries: dict[str, str]) -> None:
    store = Store(histories.imported(histories.original_home(bench)))
    answers = {query: [found.source_id for found in store.find(query.split())] for query in queries}
    for label, places, target in ("first", 1, 85), ("in the first five", 5, 92):
        share = 100 * statistics.mean(right in answers[query][:places] for query, right in queries.items())
        work = f"right session {label}, {len(queries)} model-labelled queries"
        bench.add(work, "", "", f"{share:.0f}%", f"≥ {target}%", share >= target)


def _command(store: Path, query: str) -> list[str | Path]:
    return ["smith-find", "--dir", store, *query.split()]


def run(bench: Bench) -> None:
    if labelled := labelled_queries(bench):
        quality(bench, labelled)
    queries = list(labelled)[:_TIMED_QUERIES] or _USUAL_QUERIES
    home, name = histories.mixed_history(bench, bench.size), size_name(bench.size)
    store, larger = histories.imported(home), histories.imported(histories.mixed_history(bench, 10 * bench.size))
    times = [
        bench.seconds(
            _command(store, query),
            ["smith-find", "--dir", store, query],
            lambda query=query: Store(store).find(query.split()),
            _command(larger, query),
            ripgrep(home, RARE_WORD),
            runs=3,
        )
        for query in queries
    ]
    ours, as_phrase, in_python, at_ten_times, theirs = map(statistics.median, zip(*times, strict=True))
    bench.within(f"{name}: a typical query", ours, "ripgrep's rare word", theirs, 2)
    bench.within(f"{name}: the same as a phrase", as_phrase, "ripgrep's rare word", theirs)
    bench.within(f"{name}: the same, Python API", in_python, "ripgrep's rare word", theirs)
    bench.amount(f"{name}: memory", max(peak_mb(_command(store, query)) for query in queries), "MB", 80)
    bench.within(f"{size_name(10 * bench.size)}: a typical query", at_ten_times, name, ours, 5)
