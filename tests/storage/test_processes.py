"""Real processes on real files: kills, races for the lock, and a disk or file that fails the writer."""

import errno
import os
import random
import resource
import select
import shutil
import signal
import stat
import subprocess
import threading
from pathlib import Path

import pytest

from smithlib import BusyError, Store, WriteError
from smithlib.storage.disk import Disk
from tests.conftest import EFFORT
from tests.storage.simdisk import SimulatedDisk

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


class Child:
    """A forked process that runs `work(say)`. `say` sends a line to the test."""

    def __init__(self, work):
        reading, writing = os.pipe()
        if not (pid := os.fork()):
            try:
                work(lambda text: os.write(writing, f"{text}\n".encode()))
            except BaseException as error:
                os.write(writing, f"failed: {error!r}\n".encode())
            finally:
                os._exit(0)
        os.close(writing)
        self.pid, self.pipe = pid, open(reading)  # noqa: SIM115

    def line(self):
        return self.pipe.readline().strip()

    def finish(self, kill=False):
        if kill:
            os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        with self.pipe:
            return self.pipe.read().split("\n")[:-1]


def text_of(number):
    size = random.Random(number).choice([1] * 30 + [400] * 8 + [9000, 9000, 150_000])
    return f"entry {number} " + "and more " * size


@pytest.mark.parametrize("seed", range(10))
def test_a_thousand_kills_lose_no_acknowledged_entry(store, seed):
    def write(say):
        say("started")
        while True:
            with store.resume(id) as session:
                for _ in range(6):
                    with session.batch():
                        for _ in range(2):
                            session.append("user", text_of(session.count + 1))
                    say(session.count)

    rng = random.Random(seed)
    for kill in range(100 * EFFORT):
        if kill % 25 == 0:
            shutil.rmtree(store.path)
            with store.create() as session:
                id, seen = session.id, 0
        child = Child(write)
        child.line()
        # The kill lands a random time after a random acknowledgement.
        lines = [child.line() for _ in range(rng.randrange(3))]
        select.select([], [], [], rng.random() * 0.002)
        acknowledged = max(map(int, [seen, *lines, *child.finish(kill=True)]))
        with store.open(id) as reader:
            assert reader.count in (acknowledged, acknowledged + 2)
            assert all(entry.text == text_of(entry.number) for entry in reader.entries(seen + 1))
            seen = reader.count
        if kill % 25 == 24:
            assert store.verify(deep=True) == []


def reading_throughout(store, stop):
    def read(say):
        say("reading")
        while not select.select([stop], [], [], 0)[0]:
            for info in store.list():
                with store.open(info.session) as reader:
                    assert reader.count % 2 == 0 and all(e.text == text_of(e.number) for e in reader.tail(2))
            assert store.verify() == []

    readers = [Child(read) for _ in range(2)]
    assert [reader.line() for reader in readers] == ["reading"] * 2
    return readers


def append_pairs(session, pairs):
    for _ in range(pairs):
        with session.batch():
            for _ in range(2):
                session.append("user", text_of(session.count + 1))


def test_of_16_writers_racing_for_one_session_exactly_one_wins(store):
    store.create(id="s").close()
    (start, go), (release, let_go) = os.pipe(), os.pipe()

    def race(say):
        os.read(start, 1)
        try:
            with store.resume("s") as session:
                append_pairs(session, 10)
                say("won")
                select.select([release], [], [])
        except BusyError as error:
            say(f"busy {error.status} {error.pid}")

    readers, racers = reading_throughout(store, release), [Child(race) for _ in range(16)]
    os.write(go, bytes(16))
    results = [racer.line() for racer in racers]
    os.write(let_go, b"x")
    assert [child.finish() for child in racers + readers] == [[]] * 18
    winner = racers[results.index("won")]
    assert sorted(results) == [f"busy 75 {winner.pid}"] * 15 + ["won"]
    assert store.info("s").entries == 20


def test_16_writers_on_their_own_sessions_are_never_refused_for_readers(store):
    stop, stop_now = os.pipe()

    def write(_):
        with store.create() as session:
            id = session.id
        for _ in range(5):
            with store.resume(id) as session:
                append_pairs(session, 2)

    readers, writers = reading_throughout(store, stop), [Child(write) for _ in range(16)]
    results = [writer.finish() for writer in writers]
    os.write(stop_now, b"x")
    assert results + [reader.finish() for reader in readers] == [[]] * 18
    assert [(info.entries, info.state) for info in store.list()] == [(20, "idle")] * 16


@pytest.mark.parametrize("how", ["fork", "exec"])
def test_the_lock_is_free_when_the_writer_dies_though_its_child_lives(store, how):
    def write(say):
        session = store.create(id="s")
        if how == "exec":
            say(subprocess.Popen(["tail", "-f", "/dev/null"], close_fds=False).pid)
        elif not os.fork():
            with pytest.raises(WriteError):
                session.append("user", "not the child's to write")
            say(os.getpid())
        signal.pause()

    writer = Child(write)
    survivor = int(writer.line())
    try:
        assert store.info("s").state == "live"
        os.kill(writer.pid, signal.SIGKILL)
        os.waitpid(writer.pid, 0)
        assert store.info("s").state == "interrupted"
        store.resume("s").close()
    finally:
        os.kill(survivor, signal.SIGKILL)


def test_closing_a_reader_does_not_drop_the_lock_of_the_same_process(store):
    with store.create(id="s"):
        store.open("s").close()
        with pytest.raises(BusyError, match=str(os.getpid())):
            store.resume("s")


def test_threads_may_share_a_session(store):
    with store.create(id="s") as session:
        threads = [threading.Thread(target=append_pairs, args=(session, 10)) for _ in range(4)]
        for step in threading.Thread.start, threading.Thread.join:
            list(map(step, threads))
    assert [entry.text for entry in store.open("s").branch()] == [text_of(n) for n in range(1, 81)]


def test_a_reader_keeps_its_view_through_a_repair(store):
    with store.create(id="s") as session:
        session.append("user", "one")
    with open(session.path, "ab") as file:
        file.write(b"torn" * 9000)
    with store.open("s") as reader:
        with store.resume("s") as session:
            session.append("user", "two")
        assert [entry.text for entry in reader.entries()] == ["one"]
        assert reader.refresh() and [entry.text for entry in reader.entries()] == ["one", "two"]


def test_a_full_disk_is_told_at_once_and_the_session_goes_on_when_there_is_room(store):
    def write(say):
        with store.create(id="s") as session:
            session.append("user", "before")
            limits = resource.getrlimit(resource.RLIMIT_FSIZE)
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
            for size in 30_000, 3_000_000:
                with pytest.raises(WriteError, match="File too large"):
                    session.append("user", "x " * size)
            say(store.info("s").entries)
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            session.append("user", "after")

    assert Child(write).finish() == ["1"]
    assert [entry.text for entry in store.open("s").branch()] == ["before", "after"]
    assert store.verify(deep=True) == []


def test_a_torn_tail_is_not_cut_while_there_is_no_room_to_save_it():
    store = Store("/store", disk=(disk := SimulatedDisk()))
    store.create(id="s").close()
    disk.names["/store/s.smith"].cached += b"torn"
    before, disk.full = disk.contents(), True
    with pytest.raises(WriteError, match="No space"):
        store.resume("s")
    assert disk.contents() == before


@pytest.mark.parametrize(
    "meddle",
    [os.remove, lambda path: os.replace(shutil.copy(path, path + ".copy"), path), lambda path: os.truncate(path, 60)],
    ids=["removed", "replaced", "truncated"],
)
def test_the_writer_does_not_acknowledge_into_nothing(store, meddle):
    session = store.create(id="s")
    meddle(session.path)
    for _ in range(2):
        with pytest.raises(WriteError, match="under the writer"):
            session.append("user", "lost")


def failing(call, code):
    def fail(self, *arguments):
        if call != "open" or arguments[1:] == (True,):
            raise OSError(code, os.strerror(code))
        return Disk().open(*arguments)

    return type("Failing", (Disk,), {call: fail})()


def test_without_locks_smith_reads_but_refuses_to_write(store):
    store.create(id="s").close()
    lockless = Store(store.path, disk=failing("lock", errno.ENOLCK))
    for write in lockless.create, lambda: lockless.resume("s"):
        with pytest.raises(WriteError, match="no lock"):
            write()
    assert lockless.info("s").state == "idle" and os.listdir(store.path) == ["s.smith"]


def test_a_read_only_store_is_read_and_clearly_not_written(store):
    store.create(id="s").close()
    with pytest.raises(WriteError, match="Read-only"):
        Store(store.path, disk=failing("create_unnamed", errno.EROFS)).fork("s")
    with pytest.raises(WriteError, match="Read-only"):
        Store(store.path, disk=failing("open", errno.EROFS)).resume("s")


@pytest.mark.parametrize("disk", [Disk(), type("Named", (Disk,), {"create_unnamed": lambda *_: None})()])
def test_files_and_folders_are_private_whatever_the_umask(tmp_path, disk):
    before = os.umask(0)
    try:
        store = Store(tmp_path / "a" / "b", disk=disk)
        with store.create(id="s") as session, open(session.path, "rb"):
            session.append("user", "x")
        with open(session.path, "ab") as file:
            file.write(b"torn")
        store.resume("s").close()
        store.fork("s")
    finally:
        assert os.umask(before) == 0
    modes = sorted(stat.S_IMODE(path.stat().st_mode) for path in [tmp_path / "a", *Path(tmp_path, "a").rglob("*")])
    assert modes == [0o600] * 3 + [0o700] * 2
