"""Histories of awkward shapes: very many, very often resumed, one huge entry, and text unlike code."""

from __future__ import annotations

import json
import random
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from smithlib import Store

from .. import histories
from ..harness import Bench, files_under, peak_mb
from ..histories import RARE_WORD, size_name
from .search import FEW_QUERIES, QUERIES, bare_reads, compare, ripgrep

_LONGER_SESSION = 800_000
_QUERIES = {label: QUERIES[label] for label in ("a rare word", "a regex with no literal")}


def _home(bench: Bench, name: str, sessions: Callable[[random.Random], Iterable[Iterable[str]]]) -> Path:
    """Transcripts in Claude Code's format, with one prompt for each text."""

    def build(home: Path) -> None:
        rng, folder = random.Random(0), home / ".claude" / "projects" / "-project"
        folder.mkdir(parents=True)
        for index, texts in enumerate(sessions(rng)):
            session, parent = str(uuid.UUID(int=rng.getrandbits(128))), None
            with (folder / f"{session}.jsonl").open("w") as file:
                for text in texts:
                    text += f" {RARE_WORD}" * (parent is None and index % 500 == 0)
                    record = {"parentUuid": parent, "isSidechain": False, "cwd": "/project", "sessionId": session}
                    parent = str(uuid.UUID(int=rng.getrandbits(128)))
                    record |= {"type": "user", "message": {"role": "user", "content": text}, "uuid": parent}
                    print(json.dumps(record | {"timestamp": "2026-01-01T00:00:00Z"}, ensure_ascii=False), file=file)

    return histories.built(bench.scratch / f"{name}-{bench.size}", build)


def _sessions_of(size: int, line: Callable[[random.Random], str]) -> Callable[[random.Random], Iterator[list[str]]]:
    def sessions(rng: random.Random) -> Iterator[list[str]]:
        for _ in range(max(size // 1_000_000, 1)):
            yield ["\n".join(line(rng) for _ in range(50)) for _ in range(200)]

    return sessions


def _cjk_line(rng: random.Random) -> str:
    return "".join(map(chr, rng.choices(range(0x4E00, 0x5A00), k=32))) + "。"


def _verify(bench: Bench, name: str, store: Path) -> None:
    ours, theirs = bench.seconds(["smith-verify", "--dir", store], f"cd {store}; sha256sum *", runs=2)
    bench.faster(f"{name}: verify", ours, "sha256sum", theirs)


def tiny_sessions(bench: Bench) -> None:
    count = bench.size // 50_000
    name = f"{count:,} tiny sessions"
    home = _home(bench, "tiny", lambda rng: ([f"please fix bug {rng.random()}", "thanks"] for _ in range(count)))
    compare(bench, name, home, _QUERIES, None)
    store = histories.imported(home)
    ours, theirs = bench.seconds(["smith-ls", "--dir", store], ["ls", "-lt", store], runs=3)
    bench.within(f"{name}: ls", ours, "ls -lt", theirs)
    bench.amount(f"{name}: memory of ls", peak_mb(["smith-ls", "--dir", store]), "MB")
    _verify(bench, name, store)


def longer_sessions(bench: Bench) -> None:
    """Sessions of 800 KB each, where the main history's files have the transcripts' own sizes."""
    size = bench.size // 2
    home = histories.jsonl_chained(bench, size, _LONGER_SESSION)
    name, store = f"{len(files_under(home))} sessions of 800 KB", histories.imported(home)
    compare(bench, name, home, FEW_QUERIES, None)
    works = ["smith-ls", "--dir", store], bare_reads(store), ripgrep(home, RARE_WORD)
    ours, floor, theirs = bench.seconds(*works, runs=3 * bench.runs)
    bench.within(f"{name}: ls", ours, "ripgrep's rare word", theirs, 0.6)
    bench.within("  the floor: Python reads 8 KiB of each file", floor, "ripgrep's rare word", theirs)


def often_resumed(bench: Bench) -> None:
    count = bench.size // 100_000

    def build(folder: Path) -> None:
        store = Store(folder)
        store.create(id="often").close()
        with store.create(id="once") as once:
            for number in range(count):
                with store.resume("often") as often:
                    for session in once, often:
                        session.append("user", f"turn {number}: what changed since the last one?")

    store = histories.built(bench.scratch / f"resumed-{count}-store", build)
    for command in ["cat", "--tail", "20"], ["grep", RARE_WORD]:
        often, once = bench.seconds(
            *([f"smith-{command[0]}", "--dir", store, *command[1:], id] for id in ("often", "once"))
        )
        bench.within(f"resumed {count:,} times: {command[0]}", often, "opened once", once)


def huge_entry(bench: Bench) -> None:
    size = bench.size // 2
    name = f"a {size_name(size)} entry"
    home = _home(
        bench, "entry", lambda _: [["".join(f"{n:09} lines of plain text\n" for n in range(1000)) * (size // 30_000)]]
    )
    compare(bench, name, home, _QUERIES, None)
    path = histories.only_session(histories.imported(home))
    ours, theirs = bench.seconds(["smith-cat", "--format", "raw", path], ["cat", *files_under(home)], runs=3)
    bench.within(f"{name}: cat --format raw", ours, "cat", theirs)
    peak = max(
        peak_mb([*command, path]) for command in (["smith-cat", "--json"], ["smith-grep", "zzz"], ["smith-verify"])
    )
    bench.amount(f"{name}: memory of cat, grep, verify", peak, "MB", 60)
    _verify(bench, name, path.parent)


def unusual_text(bench: Bench) -> None:
    size = bench.size // 5
    for name, line in ("CJK", _cjk_line), ("random hex", lambda rng: rng.randbytes(48).hex(" ", 8)):
        home = _home(bench, name.replace(" ", "-"), _sessions_of(size, line))
        compare(bench, f"{size_name(size)} of {name}", home, _QUERIES, None)


def run(bench: Bench) -> None:
    for shape in longer_sessions, tiny_sessions, often_resumed, huge_entry, unusual_text:
        shape(bench)
