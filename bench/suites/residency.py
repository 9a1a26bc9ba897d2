"""The memory of many resident sessions, each case in a process of its own, on events from real transcripts."""

from __future__ import annotations

import itertools
import json
import os
import resource
import statistics
import sys
import time
from pathlib import Path

from smithlib import Store
from smithlib.residency import Residency
from smithlib.residency.pool import COLD_BYTES, HOT_SESSIONS

from .. import histories
from ..harness import Bench, duration, output

_SESSIONS, _EVENTS, _MANY = 512, 128, 10_000
_CASES = {"all Hot": _SESSIONS, "all Cold": 0, "Cold and 100 Hot": 100}


def run(bench: Bench) -> None:
    store = histories.built(bench.scratch / "resident", lambda path: _fill(bench, path))
    for case, hot in _CASES.items():
        found = _in_own_process(store, hot, None)
        work = f"{_SESSIONS} sessions of {_EVENTS} events, {case}"
        bench.amount(f"{work}: RSS", found["rss"] / 1e6, "MB")
        bench.amount(f"{work}: peak", found["peak"] / 1e6, "MB")
        if not hot:
            ratio = (found["rss"] - found["idle"]) / found["cold_payload_bytes"]
            above, encoded = (
                f"{(found['rss'] - found['idle']) / 1e6:.1f} MB",
                f"{found['cold_payload_bytes'] / 1e6:.1f} MB",
            )
            bench.add("Cold memory above idle", above, f"encoded: {encoded}", f"{ratio:.2f}x", "≤ 1.25x", ratio <= 1.25)
            bench.add("one expansion", duration(found["expand"]), "", "")
            bench.add("one expansion, every event decoded", duration(found["decode"]), "", "")
    many = histories.built(bench.scratch / "resident-many", lambda path: _multiply(store, path))
    found = _in_own_process(many, HOT_SESSIONS, COLD_BYTES)
    assert found["hot_sessions"] + found["active_cold_sessions"] + found["paged_out_sessions"] == _MANY
    bench.amount(f"{_MANY:,} sessions, the default targets: peak", found["peak"] / 1e6, "MB", 150)


def _fill(bench: Bench, path: Path) -> None:
    source = Store(histories.imported(histories.jsonl_history(bench, 20_000_000)))
    events = []
    for info in source.list(subagents=True):
        with source.open(info.session) as reader:
            events += [entry for entry in reader.entries() if entry.kind != "compaction"]
    stream = itertools.cycle(events)
    for _ in range(_SESSIONS):
        with Store(path).create() as session, session.batch():
            for entry in itertools.islice(stream, _EVENTS):
                session.append(entry.kind, entry.blocks, meta=entry.meta)


def _multiply(store: Path, path: Path) -> None:
    """Hard links, each a session of its own to a reader. The first 512, among them the Hot ones, are distinct."""
    for number, file in zip(range(_MANY), itertools.cycle(sorted(store.iterdir())), strict=False):
        os.link(file, path / f"{number:05}.smith")


def _in_own_process(store: Path, hot: int, cold_bytes: int | None) -> dict[str, float]:
    return json.loads(output([sys.executable, "-m", __name__, json.dumps([str(store), hot, cold_bytes])]))


def _memory(field: str) -> int:
    fields = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(fields[field].split()[0]) * 1024


def _decode(sessions: Residency, id: str) -> None:
    with sessions.view(id) as view:
        for entry in view.entries():
            _ = entry.blocks, entry.meta


def _expand(sessions: Residency, id: str) -> None:
    with sessions.view(id) as view:
        view.tail(1)


def _measure(path: str, hot: int, cold_bytes: int | None) -> dict[str, float]:
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
    ids = sorted(file.stem for file in Path(path).iterdir())
    with Residency(Store(path), hot=hot, cold_bytes=cold_bytes) as sessions:
        found: dict[str, float] = {"idle": _memory("VmRSS")}
        sessions.restore()
        for id in ids[:hot]:
            with sessions.edit(id):
                pass
            _decode(sessions, id)
        found |= {"rss": _memory("VmRSS"), "peak": _memory("VmHWM"), **sessions.status()}
        for name, query in (("expand", _expand), ("decode", _decode)):
            times = []
            for id in ids[-100:]:
                start = time.perf_counter()
                query(sessions, id)
                times.append(time.perf_counter() - start)
            found[name] = statistics.median(times)
    return found


if __name__ == "__main__":
    print(json.dumps(_measure(*json.loads(sys.argv[1]))))
