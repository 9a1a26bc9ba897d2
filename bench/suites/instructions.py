"""Instruction counts under callgrind, against recorded budgets: these show a regression on a noisy machine too.

The budgets are for CPython 3.11 on x86-64, about 5% above the counts when they were last set.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from smithlib import Store, Text, ToolCall

from ..harness import BIN, Bench

BUDGETS = {
    "start-up": 28.5,
    "encoding 1,000 entries": 84,
    "decoding 1,000 entries": 81,
    "forking 1,000 entries": 309,
    "128 batched pings": 3.9,
}

_CODEC = """
import sys
from smithlib import Store
from smithlib.core.model import Draft
from smithlib.storage.encoder import encode_entry
from smithlib.storage.entry import StoredEntry
entries = list(Store(sys.argv[1]).open("s").entries())
drafts = [Draft(entry.kind, entry.blocks, entry.meta) for entry in entries]
if sys.argv[2] == "encode":
    for draft in drafts:
        encode_entry(draft, id)
if sys.argv[2] == "decode":
    for entry in entries:
        again = StoredEntry(entry._log, 0, entry.body)
        again.blocks, again.meta
"""


def _millions(*argv: str | Path, input: str = "") -> float:
    environment = {"PYTHONHASHSEED": "0", "PATH": os.environ["PATH"]}
    # A first run caches the bytecode.
    subprocess.run([sys.executable, *argv], env=environment, input=input, capture_output=True, text=True)
    done = subprocess.run(
        ["valgrind", "--tool=callgrind", f"--callgrind-out-file={os.devnull}", sys.executable, *argv],
        env=environment,
        input=input,
        capture_output=True,
        text=True,
        check=True,
    )
    return int(re.findall(r"Collected : (\d+)", done.stderr)[0]) / 1e6


def run(bench: Bench) -> None:
    if not shutil.which("valgrind"):
        bench.add("instruction counts", "", "", "skipped: no valgrind")
        return
    folder = bench.scratch / "instructions"
    shutil.rmtree(folder, ignore_errors=True)
    with Store(folder).create(id="s", cwd="/project") as session, session.batch():
        for number in range(1000):
            blocks = [
                Text(f"step {number} " * 20),
                ToolCall(f"c{number}", "bash", {"command": "make test", "timeout": 60}),
            ]
            session.append("assistant", blocks, meta={"model": "m"}, time=number)
    store, codec = ("--dir", folder), _millions("-c", _CODEC, folder, "")
    pings = [{"jsonrpc": "2.0", "id": number, "method": "ping"} for number in range(129)]
    one, all = (_millions(BIN / "smith-run", *store, "--rpc", input=json.dumps(pings[:n]) + "\n") for n in (1, 129))
    counts = {
        "start-up": _millions(BIN / "smith-ls", *store) - _millions("-c", "pass"),
        "encoding 1,000 entries": _millions("-c", _CODEC, folder, "encode") - codec,
        "decoding 1,000 entries": _millions("-c", _CODEC, folder, "decode") - codec,
        "forking 1,000 entries": _millions(BIN / "smith-fork", *store, "s")
        - _millions(BIN / "smith-fork", *store, "s:1"),
        "128 batched pings": all - one,
    }
    for work, count in counts.items():
        bench.amount(f"instructions: {work}", count, "million", BUDGETS[work])
