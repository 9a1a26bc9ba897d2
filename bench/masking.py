"""Counts what the masker hides in a folder of transcripts, and times it.

Usage: python -m bench.masking FOLDER [--hits]
--hits prints each distinct hit, secrets included, so that it can be judged.
"""

from __future__ import annotations

import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from smithlib.core.model import Draft, Text
from smithlib.masking import Masker
from smithlib.masking.finder import Settings, shared_finder
from smithlib.masking.source import find_in_json
from smithlib.masking.trees import gather

FIRST_USE = """
import time, smithlib.core.model as model
start = time.perf_counter()
from smithlib.masking import Masker
Masker().draft(model.Draft("user", [model.Text(%r)]))
print(time.perf_counter() - start)
"""


def transcripts(folder: Path) -> list[bytes]:
    return [path.read_bytes() for path in sorted(folder.rglob("*.json*")) if path.is_file()]


def records(data: bytes) -> Iterator[Any]:
    """The document, or else each line that is JSON."""
    try:
        yield json.loads(data)
    except ValueError:
        for line in data.split(b"\n"):
            try:
                yield json.loads(line)
            except ValueError:
                continue


def hits(files: list[bytes]) -> list[tuple[str, bytes, bytes]]:
    """Kind, masked bytes and what stands before them. The environment plays no part."""
    finder = shared_finder(Settings(rules=True))
    return [
        (kind, data[start:end], data[max(0, start - 50) : start])
        for data in files
        for start, end, kind in find_in_json(finder, data)
    ]


def best(work: Callable[[], object]) -> float:
    """Processor seconds, the least of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def streamed(masker: Masker, data: bytes) -> None:
    stream = masker.stream()
    for at in range(0, len(data), 65536):
        stream.feed(data[at : at + 65536])
    stream.finish()


def report_speed(files: list[bytes]) -> None:
    masker = Masker({"SERVICE_TOKEN": "q7Zp" * 6})
    size = sum(map(len, files))
    values = [record for data in files for record in records(data)]
    strings: list[str] = []
    gather(values, strings)
    text = "\n".join(strings).encode("utf-8", "replace")
    drafts = [Draft("tool", [Text(string)]) for string in strings if len(string) >= 100]
    drafted = sum(len(string) for string in strings if len(string) >= 100)
    yes, line = b"y\n" * 10_000_000, b"no end " * 3_000_000
    coloured = b"\x1b[32mPASSED\x1b[0m tests/test_parser.py::test_reads_a_line\n" * 200_000
    for name, count, work in (
        ("source", size, lambda: [masker.source(data) for data in files]),
        ("value, every record", size, lambda: [masker.value(value) for value in values]),
        ("draft, each string of 100 characters or more", drafted, lambda: list(map(masker.draft, drafts))),
        ("stream, the transcripts' text", len(text), lambda: streamed(masker, text)),
        ("stream, yes", len(yes), lambda: streamed(masker, yes)),
        ("stream, one endless line", len(line), lambda: streamed(masker, line)),
        ("stream, colour on every line", len(coloured), lambda: streamed(masker, coloured)),
    ):
        print(f"{name}: {count / best(work) / 1e6:.0f} MB/s")
    draft = Draft("user", [Text("Please fix the failing test in the parser. " * 4)], {"model": "mock"})
    print(f"small clean draft: {best(lambda: [masker.draft(draft) for _ in range(10_000)]) * 100:.1f} us")
    print(f"Masker(): {best(lambda: [Masker() for _ in range(1000)]) * 1000:.0f} us")
    for name, sample in (("clean", "hello"), ("with a secret", "DB_PASSWORD=" + "q7Zp" * 3)):
        runs = [float(subprocess.check_output([sys.executable, "-c", FIRST_USE % sample])) for _ in range(5)]
        print(f"import and first draft, {name}: {min(runs) * 1000:.1f} ms")


def main(arguments: list[str]) -> None:
    folders = [argument for argument in arguments if argument != "--hits"]
    files = transcripts(Path(folders[0])) if len(folders) == 1 else []
    if not files:
        sys.exit(__doc__)
    found = hits(files)
    distinct = {secret: (kind, before) for kind, secret, before in found}
    print(f"{len(files)} files, {sum(map(len, files)):,} bytes")
    print(f"{len(found)} hits, {len(distinct)} distinct, {sum(len(hit[1]) for hit in found):,} bytes")
    print(dict(Counter(kind for kind, _, _ in found)))
    if "--hits" in arguments:
        counts = Counter(secret for _, secret, _ in found)
        for secret, (kind, before) in distinct.items():
            print(counts[secret], kind, before, secret[:80], sep="\t")
    else:
        report_speed(files)


if __name__ == "__main__":
    main(sys.argv[1:])
