"""Reading: start-up, selective reads at any size, whole-session output, verification and the codec."""

from __future__ import annotations

import shutil
import sys
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import cbor2

from smithlib import Store, Text, ToolCall, ToolResult
from smithlib.core.entryjson import block_from_json, entry_to_json
from smithlib.core.model import Draft
from smithlib.storage.disk import Disk
from smithlib.storage.entry import StoredEntry

from .. import histories
from ..harness import PYTHON, Bench, drop_cache, files_under, peak_mb
from ..histories import size_name
from .search import FEW_QUERIES, compare

_SMALL = 100_000


def session_of(bench: Bench, size: int) -> Path:
    return histories.only_session(histories.imported(histories.jsonl_session(bench, size)))


def start_up(bench: Bench) -> None:
    path = session_of(bench, _SMALL)
    commands = [["ls"], ["grep", "error"], ["grep", r"\w+Error"], ["cat", path], ["cat", "--json", path], ["verify"]]
    commands += [["find", "error"], ["diff", path], ["blame", Path(__file__)], ["stat"]]
    for name, *rest in [*commands, ["cat", "--help"], ["run", "--help"], ["import", "--help"]]:
        command = [f"smith-{name}", "--dir", path.parent, *rest]
        ours, bare = bench.seconds(command, [PYTHON, "-c", "pass"], runs=3 * bench.runs)
        shown = " ".join([name, *(word for word in rest if isinstance(word, str))])
        bench.within(f"small store: {shown}", ours, "python -c pass", bare, 2)


def selective(bench: Bench, size: int) -> None:
    """Appending goes to copies, so that every run starts from the same files."""
    name, paths = size_name(size), [session_of(bench, size), session_of(bench, _SMALL)]
    copies = [Path(shutil.copy(path, bench.scratch / f"copy-{index}.smith")) for index, path in enumerate(paths)]
    middles = [f"{path}:{Store(path.parent).info(path).entries // 2}" for path in paths]
    for work, commands in {
        "ls": [["smith-ls", "--dir", path.parent] for path in paths],
        "cat --tail 20": [["smith-cat", "--tail", "20", path] for path in paths],
        "cat ID:N": [["smith-cat", ref] for ref in middles],
        "reopen to append": [["smith-run", "--resume", copy, "--", "true"] for copy in copies],
    }.items():
        large, small = bench.seconds(*commands, runs=3 * bench.runs)
        bench.within(f"{name} session: {work}", large, "100 KB", small, 1.2)
    for work in ["grep", "error"], ["cat"], ["verify"]:
        bench.amount(
            f"{name} session: memory of {work[0]}", peak_mb([f"smith-{work[0]}", *work[1:], paths[0]]), "MB", 60
        )
    store = Store(paths[0].parent)
    reads: list[Callable[[], list[StoredEntry]]] = [
        lambda: store.open(paths[0]).tail(20),
        lambda: [store.open(paths[0]).entry(int(middles[0].rpartition(":")[2]))],
    ]
    bench.amount(f"{name} session: heap of a selective read", max(map(_heap_beyond_result, reads)) / 1024, "KiB", 64)
    bench.amount(f"{name} session: read to reopen after a kill", _read_after_kill(copies[0]) / 1024, "KiB", 2048)
    for copy in copies:
        copy.unlink()


def _heap_beyond_result(read: Callable[[], list[StoredEntry]]) -> int:
    read()
    tracemalloc.start()
    entries = read()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak - sum(sys.getsizeof(entry) + sys.getsizeof(entry.body) for entry in entries)


class _CountingDisk(Disk):
    total = 0

    def read(self, fd: int, length: int, offset: int) -> bytes:
        self.total += len(data := super().read(fd, length, offset))
        return data


def _read_after_kill(path: Path) -> int:
    """With the longest tail that a writer leaves unsealed."""
    store = Store(path.parent, disk=(disk := _CountingDisk()))
    session = store.resume(path)
    checkpoint = session.reader.state.checkpoint
    while session.reader.state.checkpoint == checkpoint:
        session.append("output", "a line of output\n" * 2000)
    for _ in range(30):
        session.append("output", "a line of output\n" * 2000)
    session.abandon()
    disk.total = 0
    session = store.resume(path)
    session.append("user", "go on")
    session.abandon()
    return disk.total


def whole(bench: Bench) -> None:
    size = bench.size // 5
    path, (source,) = session_of(bench, size), files_under(histories.jsonl_session(bench, size))
    ours, theirs = bench.seconds(["smith-cat", "--json", path], ["jq", "-c", ".", source], runs=2)
    bench.faster(f"{size_name(size)} session: cat --json", ours, "jq -c .", theirs, 2)
    forks = bench.scratch / "forks"
    forks.mkdir(exist_ok=True)
    ours, theirs = bench.seconds(
        ["smith-fork", "--dir", forks, path], f"cp {path} {forks}/copy; sync {forks}/copy", runs=2
    )
    bench.within(f"{size_name(size)} session: fork", ours, "cp and sync", theirs)
    shutil.rmtree(forks)
    for name, store in (
        (f"{size_name(size)} session", path.parent),
        (size_name(bench.size), histories.imported(histories.jsonl_history(bench, bench.size))),
    ):
        works = ["smith-verify", "--dir", store], ["sha256sum", *files_under(store)]
        ours, theirs = bench.seconds(*works, runs=3)
        bench.faster(f"{name}: verify", ours, "sha256sum", theirs, 2)
    ours, theirs = bench.seconds(*works, runs=1, before=lambda: drop_cache(store))
    bench.faster(f"{name}: verify, cold", ours, "sha256sum", theirs)


def codec(bench: Bench) -> None:
    path = session_of(bench, bench.size // 100)
    with Store(path.parent).open(path) as reader:
        entries = [entry for entry in reader.entries() if not entry.image_offsets()]
        log, bodies = reader.log, [entry.body for entry in entries]
        documents = [cbor2.dumps(entry_to_json(entry), canonical=True) for entry in entries]

        def typed() -> list[tuple[str, list[str]]]:
            return [((entry := StoredEntry(log, 0, body)).text, entry.tool_names) for body in bodies]

        def from_cbor() -> list[tuple[str, list[str]]]:
            found = []
            for value in map(cbor2.loads, documents):
                blocks = Draft(
                    value["kind"], [block_from_json(block) for block in value["blocks"]], value["meta"]
                ).blocks
                text = "\n".join([block.text for block in blocks if isinstance(block, Text | ToolResult)])
                found.append((text, [block.name for block in blocks if isinstance(block, ToolCall)]))
            return found

        if typed() != from_cbor():
            raise SystemExit("bench: the two decodings differ")
        texts = [body[entry.text_start :] for entry, body in zip(entries, bodies, strict=True)]
        ours, floor, theirs = bench.seconds(typed, lambda: [text.decode() for text in texts], from_cbor)
    bench.faster("text and names of one entry", ours / len(bodies), "from CBOR", theirs / len(bodies), 5)
    bench.faster("  the floor: decoding its UTF-8 alone", floor / len(bodies), "from CBOR", theirs / len(bodies))


def run(bench: Bench) -> None:
    start_up(bench)
    for size in bench.size // 5, bench.size * 2:
        selective(bench, size)
    compare(bench, f"{size_name(size)} session", histories.jsonl_session(bench, size), FEW_QUERIES, None)
    whole(bench)
    codec(bench)
