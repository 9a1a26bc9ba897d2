"""smith-import, and listing, searching and tailing, beside two tools that read the same transcripts.

search-clanker-history keeps no index and cannot list, so it is timed only where it does the job.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from smithlib import Store
from smithlib.importers.archive import import_paths

from .. import histories
from ..harness import Bench, Work, files_under, peak_mb
from ..harness import run as execute
from ..histories import RARE_WORD

READER, CLANKER = "agent-chat-reader", "search-clanker-history"
PEERS = (f"{READER}==0.1.7", f"{CLANKER}==0.3.0")
FILES = 3000
TURNS = 500


class Peers:
    """Each runs with the history as its home and no other setting, so it sees nothing of the user's."""

    def __init__(self, bench: Bench, home: Path) -> None:
        self.cache = bench.scratch / "peer-cache"
        self._settings = [f"HOME={home}", f"AGENT_CHAT_READER_CACHE_DIR={self.cache}"]
        self._settings += [f"PATH={Path(shutil.which('rg') or '/usr/bin/rg').parent}"]  # its fastest engine
        try:
            self._venv: Path | None = histories.built(bench.scratch / "peer-readers", self._install)
        except subprocess.CalledProcessError:
            self._venv = None

    @staticmethod
    def _install(venv: Path) -> None:
        subprocess.run([sys.executable, "-m", "venv", venv], check=True, capture_output=True)
        subprocess.run([venv / "bin" / "pip", "install", *PEERS], check=True, capture_output=True)

    def commands(self, arguments: dict[str, list[str]]) -> dict[str, Work]:
        if not self._venv:
            return {}
        prefix = ["env", "-i", *self._settings]
        return {name: [*prefix, self._venv / "bin" / name, *words] for name, words in arguments.items()}


def report(bench: Bench, work: str, ours: float, theirs: dict[str, float], target: float) -> None:
    if not theirs:
        bench.add(work, "", "", "skipped: the peers could not be installed")
        return
    fastest = min(theirs, key=theirs.__getitem__)
    bench.faster(work, ours, fastest, theirs[fastest], target)


def first_import(bench: Bench, home: Path, peers: Peers, name: str) -> None:
    store = bench.scratch / "import-store"
    command = ["smith-import", "-q", "--dir", store, home / ".claude" / "projects"]

    used = Path(tempfile.mkdtemp(dir=bench.scratch))

    def clear() -> None:
        """Nothing is removed yet: ext4 is slow to make files just after it has freed thousands."""
        for folder in filter(Path.exists, (store, peers.cache)):
            folder.rename(tempfile.mkdtemp(dir=used))
        os.sync()  # so that neither waits for what was written before it

    works = peers.commands({READER: ["--find", RARE_WORD]})
    ours, *theirs = bench.seconds(command, *works.values(), runs=3, before=clear)
    report(bench, f"{name}: first import, masking on", ours, dict(zip(works, theirs, strict=True)), 2)
    bench.amount(f"{name}: first import", sum(path.stat().st_size for path in files_under(home)) / 1e6 / ours, "MB/s")
    shutil.rmtree(store, ignore_errors=True)
    shutil.rmtree(used)


def reading(bench: Bench, home: Path, peers: Peers, name: str) -> None:
    store = histories.imported(home)
    largest = max(Store(store).list(), key=lambda info: info.bytes)
    id = str(largest.source_id)
    jobs = {
        "list": (["smith-ls"], {READER: ["--list"]}),
        "search for a rare word": (
            ["smith-grep", "-i", RARE_WORD],
            {READER: ["--find", RARE_WORD], CLANKER: [RARE_WORD]},
        ),
        "search prompts and replies for error": (
            ["smith-grep", "-i", "-k", "user,assistant", "error"],
            {READER: ["--find", "error", "--limit", "1000000"], CLANKER: ["error"]},
        ),
        "last 20 entries": (
            ["smith-cat", "--tail", "20", largest.session],
            {READER: [id, "--tail", "20"], CLANKER: [".", "-s", id, "-n", "20", "-C", "0", "--tools"]},
        ),
    }
    for job, (command, arguments) in jobs.items():
        works = peers.commands(arguments)
        ours, *theirs = bench.seconds([*command, "--dir", store], *works.values(), runs=3)
        report(bench, f"{name}: {job}", ours, dict(zip(works, theirs, strict=True)), 2)


def unchanged(bench: Bench) -> None:
    """The files are the openings of real transcripts: neither command reads more of a longer one."""

    def build(home: Path) -> None:
        originals = [path for path in histories.transcripts(bench) if not path.name.startswith("agent-")]
        heads = [b"".join(path.read_bytes().splitlines(keepends=True)[:30]) for path in originals]
        for n in range(FILES):
            target = home / ".claude" / "projects" / f"-project-{n // 50}" / f"{n:08}-0000-4000-8000-{n:012}.jsonl"
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(heads[n % len(heads)])

    home = histories.built(bench.scratch / f"files-{FILES}", build)
    store = histories.imported(home)
    again, listing = bench.seconds(["smith-import", "--dir", store, home / ".claude"], ["smith-ls", "--dir", store])
    bench.within(f"second import of {FILES:,} unchanged files", again, "smith-ls", listing, 2)


def memory(bench: Bench) -> None:
    store = bench.scratch / "import-store"
    for size in (bench.size // 50, bench.size // 5):
        command = ["smith-import", "-q", "--dir", store, histories.jsonl_session(bench, size) / ".claude"]
        bench.amount(f"memory to import one transcript of {histories.size_name(size)}", peak_mb(command), "MB")
        execute(["smith-verify", "--dir", store])
        shutil.rmtree(store)


def after_every_turn(bench: Bench) -> None:
    """The longest real transcript grows in 500 steps, as it does under an agent's hook."""
    original = max(histories.transcripts(bench), key=lambda path: path.stat().st_size)
    lines = original.read_bytes().splitlines(keepends=True)
    with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
        path, often, once = Path(folder, original.name), Store(Path(folder, "often")), Store(Path(folder, "once"))
        for turn in range(TURNS):
            with path.open("ab") as file:
                file.writelines(lines[len(lines) * turn // TURNS : len(lines) * (turn + 1) // TURNS])
            import_paths(often, [str(path)])
        import_paths(once, [str(path)])
        ratio = often.list()[0].bytes / once.list()[0].bytes
    bench.amount(f"space of a session imported in {TURNS} steps, against one import", ratio, "times", at_most=2)


def run(bench: Bench) -> None:
    home, name = histories.jsonl_history(bench, bench.size), histories.size_name(bench.size)
    peers = Peers(bench, home)
    first_import(bench, home, peers, name)
    reading(bench, home, peers, name)
    unchanged(bench)
    after_every_turn(bench)
    memory(bench)
