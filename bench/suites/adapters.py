"""The OpenAI Agents back end beside the SDK's SQLiteSession. Both sync once for each append."""

from __future__ import annotations

import asyncio
import importlib.util
import itertools
import json
import os
import shutil
import statistics
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from smithlib import Store
from smithlib.residency import Residency

from ..harness import Bench

_TEXT = "The build fails in parser.py because the header is read before its length is checked. " * 3
_PROMPT = {"role": "user", "content": _TEXT}
_TURN = [
    _PROMPT,
    {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "read", "arguments": '{"path":"parser.py"}'},
    {"type": "function_call_output", "call_id": "call_1", "output": _TEXT * 4},
    {
        "type": "message",
        "id": "msg_1",
        "role": "assistant",
        "status": "completed",
        "content": [{"type": "output_text", "text": _TEXT, "annotations": [], "logprobs": []}],
    },
]
_BURST = 40


def run(bench: Bench) -> None:
    if importlib.util.find_spec("agents") is None:
        bench.add("OpenAI Agents back end", "", "", "skipped: openai-agents is not installed")
        return
    folder = bench.scratch / "adapters"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with Residency(Store(folder)) as sessions:
        asyncio.run(_compare(bench, folder, sessions))


async def _seconds(bursts: int, *works: Callable[[], Awaitable[object]]) -> list[float]:
    """The time of one call: the mean over a burst, and the median over bursts that take turns."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(bursts):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            for _ in range(_BURST):
                await work()
            taken.append((time.perf_counter() - start) / _BURST)
    return [statistics.median(taken) for taken in times]


async def _compare(bench: Bench, folder: Path, sessions: Residency) -> None:
    from agents import SQLiteSession, set_tracing_disabled

    from smithlib.adapters.openai_agents import SmithSession

    set_tracing_disabled(True)
    ours, theirs = SmithSession("chat", sessions), SQLiteSession("chat", folder / "sqlite.db")
    bare = os.open(folder / "bare", os.O_WRONLY | os.O_CREAT)

    async def add_bare(items: list[object]) -> None:
        os.write(bare, json.dumps(items).encode())
        os.fdatasync(bare)

    def adding(add: Callable[..., Awaitable[None]], items: list[dict]) -> Callable[[], Awaitable[None]]:
        cycle = itertools.cycle(items)
        return lambda: add([next(cycle)])

    for work, items in (("a message", [_PROMPT]), ("tool turn items", _TURN)):
        # A new database grows its log, as a session file always does. An old one overwrites it, which syncs faster.
        rounds = []
        for round in range(bench.runs):
            pair = SmithSession(f"{work} {round}", sessions), SQLiteSession("chat", folder / f"{work} {round}.db")
            rounds.append(await _seconds(5, *(adding(session.add_items, items) for session in pair)))
            pair[1].close()
        first, peer = map(statistics.median, zip(*rounds, strict=True))
        bench.faster(f"OpenAI session: append {work}, first 200", first, "SQLiteSession", peer, 2)
        adders = (adding(add, items) for add in (ours.add_items, theirs.add_items, add_bare))
        steady, peer, floor = await _seconds(5 * bench.runs, *adders)
        bench.faster(f"OpenAI session: append {work}, long run", steady, "SQLiteSession", peer, 2)
        bench.faster("  the floor: a bare write and fdatasync", floor, "SQLiteSession", peer)
    assert await ours.get_items(50) == await theirs.get_items(50)
    for state, step in (("Hot", lambda: None), ("Cold", ours.close), ("paged out", sessions.close)):
        step()
        times = await _seconds(bench.runs, lambda: ours.get_items(50), lambda: theirs.get_items(50))
        bench.faster(f"OpenAI session: last 50 items, {state}", times[0], "SQLiteSession", times[1], 1)
    theirs.close()
    os.close(bare)
