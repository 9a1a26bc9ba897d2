"""The observer's first paint, jumps and memory at any size, the cost of following, and the picker."""

from __future__ import annotations

import os
import re
import select
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import pexpect
import pyte

from smithlib import Store
from smithlib.observer.viewer import Viewer

from ..harness import BIN, Bench, duration
from ..histories import built, imported, jsonl_session, only_session, original_home

_SMALL = 100  # entries
_IDLE_SECONDS = 4
_COMMITS = 200
_MANY_SESSIONS = 3000
_QUERY = "push fails with too many refs"
_NO_WATCHES = (
    "import inotify_simple, smithlib.cli.cat\n"
    "def refuse(*_): raise OSError(28, 'No space left on device')\n"
    "inotify_simple.INotify.add_watch = refuse\n"
    "smithlib.cli.cat.main()"
)


class _Observer:
    """Times are those at which the bytes arrived, so that the emulator's own work is not counted."""

    def __init__(self, *arguments: Path | str) -> None:
        self._screen = pyte.Screen(80, 24)
        self._stream = pyte.ByteStream(self._screen)
        self.started = time.perf_counter()
        environment = {**os.environ, "TERM": "xterm-256color"}
        self.process = pexpect.spawn(str(BIN / "smith-run"), ["--observe", *map(str, arguments)], env=environment)
        self.process.delaybeforesend = None

    def answered(self, expected: str) -> float:
        """When the status line, which is drawn last, came to match."""
        while True:
            data = self.process.read_nonblocking(1 << 16, 60)
            arrived = time.perf_counter()
            self._stream.feed(data)
            if re.match(expected, self._screen.display[-1]):
                return arrived

    def press(self, key: str, expected: str) -> float:
        sent = time.perf_counter()
        self.process.send(key)
        return self.answered(expected) - sent


def _visit(path: Path, ends: tuple[str, str]) -> dict[str, float]:
    start, end = ends
    observer = _Observer(path)
    times = {"first paint": observer.answered("entry") - observer.started}
    observer.process.send("g")
    times["launch, then at once a jump to the start"] = observer.answered(start) - observer.started
    observer.press("G", end)
    jumps = [(observer.press("g", start), observer.press("G", end)) for _ in range(3)]
    times["jump to the start"], times["jump to the end"] = map(statistics.median, zip(*jumps, strict=True))
    times["memory"] = _peak_mb(observer.process.pid)
    observer.process.close(force=True)
    return times


def _ends(path: Path) -> tuple[str, str]:
    """What the status line says at the first and the last entry that show anything."""
    store = Store(path.parent)
    with store.open(path) as reader:
        viewer = Viewer(store, reader, 80, 22)
        viewer.open_at(None)
        last = viewer.frame().cursor
        viewer.to_start()
        return f"entry {viewer.frame().cursor} of", f"entry {last} of"


def _peak_mb(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def _copy_ends(path: Path, folder: Path) -> None:
    """A small session with the same first and last screens, since drawing costs what is drawn."""
    with Store(path.parent).open(path) as reader, Store(folder).create() as session, session.batch():
        for entry in [*islice(reader.branch(), _SMALL // 2), *reader.tail(_SMALL // 2)]:
            session.append(entry.kind, entry.blocks, time=entry.time_ms)


def _painting(bench: Bench) -> None:
    whole = only_session(imported(jsonl_session(bench, bench.size)))
    paths = [whole, only_session(built(bench.scratch / f"ends-{bench.size}", lambda folder: _copy_ends(whole, folder)))]
    ends = [_ends(path) for path in paths]
    rounds = [[*map(_visit, paths, ends)] for _ in range(4 * bench.runs + 1)][1:]
    large, small = (
        {name: statistics.median(each[side][name] for each in rounds) for name in rounds[0][0]} for side in (0, 1)
    )
    size = f"{bench.size / 1e6:,.0f} MB"
    for name in [*large][:-1]:
        bench.within(f"{name}, {size}", large[name], f"{_SMALL} entries", small[name], at_most=1.2)
    bench.amount(f"observer's peak memory, {size}", large["memory"], "MB", at_most=80)


def _endless_line(bench: Bench) -> None:
    size = bench.size // 2

    def build(folder: Path) -> None:
        with Store(folder).create() as session:
            session.append("user", "first")
            session.append("output", b"no line end " * (size // 12) + b"needle")

    observer = _Observer(only_session(built(bench.scratch / f"endless-line-{size}", build)))
    work = f"one line of {size / 1e6:,.0f} MB"
    bench.add(f"first paint, {work}", duration(observer.answered("entry") - observer.started), "", "")
    observer.press("g", "entry 1 of")
    bench.add(f"search to the end of {work}", duration(observer.press("/needle\r", "entry 2 of")), "", "")
    bench.amount(f"observer's peak memory, {work}", _peak_mb(observer.process.pid), "MB", at_most=80)
    observer.process.close(force=True)


@contextmanager
def _running(*argv: str | Path) -> Iterator[subprocess.Popen[bytes]]:
    """Yields once the process has printed what was there, and has had time to start waiting."""
    with subprocess.Popen(argv, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            process.stdout.readline()
            time.sleep(0.3)
            yield process
        finally:
            process.kill()


def _delay(process: subprocess.Popen[bytes], write: Callable[[], object]) -> float:
    """From the start of a write to its output."""
    written = time.perf_counter()
    write()
    select.select([process.stdout], [], [], 60)
    delay = time.perf_counter() - written
    process.stdout.readline()
    time.sleep(0.005)
    return delay


def _cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def _following(bench: Bench) -> None:
    plain = bench.scratch / "followed.txt"
    plain.write_text("ready\n")
    with Store(bench.scratch / "followed").create() as session, plain.open("ab", buffering=0) as file:
        session.append("user", "ready")

        def commit() -> None:
            with session.batch(durable=False):  # like the write that tail follows
                session.append("user", "a line")

        arguments = ("-f", "--format", "raw", session.path)
        with _running(BIN / "smith-cat", *arguments) as cat, _running("tail", "-f", plain) as tail:
            delays = [(_delay(cat, commit), _delay(tail, lambda: file.write(b"a line\n"))) for _ in range(_COMMITS)]
            ours, theirs = map(statistics.median, zip(*delays, strict=True))
            ratio, met = f"{ours / theirs:.2f}x the time", ours <= 2 * theirs or ours < 0.01
            against = f"tail -f: {duration(theirs)}"
            bench.add("commit to output, smith-cat -f", duration(ours), against, ratio, "≤ 2x or 10 ms", met)
            observer = _Observer(session.path)
            observer.answered("entry")
            observer.process.send("F")
            with _running(sys.executable, "-c", _NO_WATCHES, *arguments) as polling:
                pids = {"smith-cat -f": cat.pid, "without watches": polling.pid, "observer": observer.process.pid}
                _idling(bench, pids)
            observer.process.close(force=True)
    os.remove(session.path)


def _idling(bench: Bench, pids: dict[str, int]) -> None:
    before = {name: _cpu_seconds(pid) for name, pid in pids.items()}
    time.sleep(_IDLE_SECONDS)
    for name, pid in pids.items():
        share = 100 * (_cpu_seconds(pid) - before[name]) / _IDLE_SECONDS
        bench.amount(f"idle following, {name}", share, "% of a core", at_most=1)


def _many_sessions(bench: Bench) -> Path:
    """A store of thousands of sessions, which are links to the real ones."""
    real = sorted(imported(original_home(bench)).glob("*.smith"))

    def build(folder: Path) -> None:
        for number, path in zip(range(_MANY_SESSIONS), cycle(real)):
            (folder / f"{number:012}.smith").hardlink_to(path)

    return built(bench.scratch / f"linked-{_MANY_SESSIONS}", build)


def _picking(bench: Bench) -> None:
    folder, work = _many_sessions(bench), f"picker, {_MANY_SESSIONS:,} sessions"
    listing, finding = bench.seconds(["smith-ls", "--dir", folder], ["smith-find", "--dir", folder, *_QUERY.split()])
    rounds = []
    for _ in range(bench.runs):
        picker = _Observer("--dir", folder)
        listed = picker.answered("session 1 of") - picker.started
        sent = time.perf_counter()
        echoed = picker.press(_QUERY, "searching")
        rounds.append((listed, echoed, picker.answered(r"session 1 of \d\d? ") - sent))
        picker.process.close(force=True)
    listed, echoed, ranked = map(statistics.median, zip(*rounds, strict=True))
    bench.within(f"{work}: first list", listed, "smith-ls", listing)
    bench.amount(f"{work}: typing to its echo", echoed * 1e3, "ms", at_most=50)
    bench.within(f"{work}: typing to the ranking", ranked, "smith-find", finding, at_most=2.5)


def run(bench: Bench) -> None:
    _picking(bench)
    _following(bench)
    _endless_line(bench)
    _painting(bench)
