"""The agent: resuming a huge compacted session, and what the loop adds to a tool's own time."""

from __future__ import annotations

import itertools
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from smithlib import Store
from smithlib.core.model import ToolCall, ToolResult
from smithlib.store.session import Session

from ..harness import Bench, peak_mb
from ..histories import built, transcripts

_PIECE = 4000
_KEPT_EXCHANGES = 60  # about 80,000 tokens of effective context
_LINES = 5_000_000


def run(bench: Bench) -> None:
    _resuming(bench)
    _tool_output(bench)


def _resuming(bench: Bench) -> None:
    folder = built(bench.scratch / f"agent-{bench.size}", lambda folder: _build(bench, folder))
    script = _script(folder, {"text": "Done."})
    # Each run branches at the same entry, so that none sees a longer context than the one before.
    big, small = (
        [
            "smith-run",
            "--dir",
            folder,
            "--no-stdin",
            "--mock",
            script,
            "--resume",
            (folder / name).read_text(),
            "Go on.",
        ]
        for name in ("big.ref", "small.ref")
    )
    work = f"agent turn on a compacted {os.path.getsize(Store(folder).info('big').path) / 1e6:,.0f} MB session"
    ours, base = bench.seconds(big, small, runs=max(bench.runs, 15))
    bench.within(work, ours, "same context alone", base, 1.2)
    ours, base = peak_mb(big), peak_mb(small)
    bench.add(
        f"{work}: memory",
        f"{ours:.1f} MB",
        f"same context alone: {base:.1f} MB",
        f"{ours / base:.2f}x the memory",
        "≤ 1.2x",
        ours <= 1.2 * base,
    )


def _build(bench: Bench, folder: Path) -> None:
    for name, history in ("big", bench.size), ("small", 0):
        with Store(folder).create(name) as session:
            texts = _texts(bench)
            while os.path.getsize(session.path) < history:
                _exchanges(session, texts, 100)
                session.compact("An earlier summary.")
            kept = session.count + 1
            _exchanges(session, _texts(bench), _KEPT_EXCHANGES)
            (folder / f"{name}.ref").write_text(str(session.compact("The summary.", kept)))


def _texts(bench: Bench) -> Iterator[str]:
    for path in itertools.cycle(transcripts(bench)):
        text = path.read_text(errors="replace")
        yield from (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))


def _exchanges(session: Session, texts: Iterator[str], count: int) -> None:
    with session.batch(durable=False):
        for number in range(count):
            session.append("user", f"Read part {number}.")
            session.append("assistant", ToolCall(f"call_{number}", "read", {"path": f"part-{number}"}))
            session.append("tool", ToolResult(f"call_{number}", next(texts)))
            session.append("assistant", "I have read it.")


def _tool_output(bench: Bench) -> None:
    folder, command = bench.scratch / "agent-output", f"seq {_LINES}"
    folder.mkdir(parents=True, exist_ok=True)
    script = _script(folder, {"tool_calls": [{"name": "bash", "arguments": {"command": command}}]}, {"text": "Done."})
    store = ["smith-run", "--dir", folder]
    ours, base = bench.seconds(
        [*store, "--no-stdin", "--yes", "--mock", script, "Count."], [*store, "--", *command.split()]
    )
    bench.within(f"agent turn whose tool runs `{command}`", ours, "smith-run --", base)
    shutil.rmtree(folder)


def _script(folder: Path, *replies: object) -> Path:
    path = folder / "script.jsonl"
    path.write_text("".join(json.dumps(reply) + "\n" for reply in replies))
    return path
