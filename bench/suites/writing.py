"""Writing: recording beside script(1), and durable appends beside the bare system calls."""

from __future__ import annotations

import os
import shutil

from smithlib import Store

from .. import histories
from ..harness import Bench, files_under, peak_mb
from ..histories import RARE_WORD, size_name

_APPENDS = 1000


def recording(bench: Bench) -> None:
    store, log = bench.scratch / "recordings", bench.scratch / "typescript"
    size, text = bench.size // 10, bench.scratch / "transcript-text"
    session = histories.only_session(histories.imported(histories.jsonl_session(bench, bench.size // 5)))
    bench.seconds(
        f"set +o pipefail; smith-cat --format raw {session} {session}:1-{10**9} | head -c {size} > {text}", runs=1
    )
    for name, command in {
        f"{size_name(text.stat().st_size)} of transcript text": f"cat {text}",
        f"{size_name(size // 5)} of yes": f"yes | head -c {size // 5}",
        "a line at a time": f"i=0; while [ $i -lt {size // 500} ]; do echo compiling unit $i; i=$((i+1)); done",
    }.items():
        record = ["smith-run", "--dir", store, "--pty", "--", "sh", "-c", command]
        ours, theirs = bench.seconds(record, ["script", "-qec", command, log], runs=3)
        bench.within(f"recording {name}", ours, "script", theirs, 1.5)
        shutil.rmtree(store)
    bench.amount(
        f"recording {size_name(size)} of yes: memory", peak_mb([*record[:-1], f"yes | head -c {size}"]), "MB", 60
    )
    bench.seconds(f"set +o pipefail; yes | head -c {size} > {log}", runs=1)
    ours, theirs = bench.seconds(["smith-grep", RARE_WORD, *files_under(store)], ["rg", "--no-config", RARE_WORD, log])
    bench.faster("a rare word in that recording", ours, "ripgrep", theirs)
    shutil.rmtree(store)


def appending(bench: Bench) -> None:
    folder, text = bench.scratch / "appends", "a prompt of ordinary length, " * 10
    with Store(folder).create() as session, open(folder / "bare", "wb", buffering=0) as file:

        def ours() -> None:
            for _ in range(_APPENDS):
                session.append("user", text)

        def bare() -> None:
            for _ in range(_APPENDS):
                file.write(text.encode())
                os.fdatasync(file.fileno())

        appends, floor = bench.seconds(ours, bare)
    bench.within("a durable append, Python API", appends / _APPENDS, "write and fdatasync", floor / _APPENDS)
    shutil.rmtree(folder)


def run(bench: Bench) -> None:
    recording(bench)
    appending(bench)
