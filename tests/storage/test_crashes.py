"""Every call fails in turn, and the power goes at every point: nothing acknowledged is lost."""

import itertools
import json

import pytest

from smithlib import Image, SmithError, Store, Text
from smithlib.importers.archive import import_paths
from smithlib.storage import lock
from tests.conftest import EFFORT
from tests.storage.simdisk import FATES, PowerCut, SimulatedDisk

pytestmark = pytest.mark.usefixtures("small_segments")
PATH = "/store/s.smith"


@pytest.fixture(autouse=True)
def forget_simulated_locks():
    yield
    lock._held.clear()


def store_on(disk):
    return Store("/store", disk=disk)


def texts(disk, id="s"):
    with store_on(disk).open(id) as reader:
        return [entry.text for entry in reader.entries()]


class Work:
    """A session's life. `states` are the histories that may be seen; those before `floor` are outdated."""

    def __init__(self, disk, goes_on=False):
        self.store = store_on(disk)
        self.goes_on = goes_on
        self.states, self.floor, self.created = [[]], 0, False
        self.session = None

    def attempt(self, step):
        try:
            step()
        except (SmithError, OSError):
            if not self.goes_on:
                raise
            return False
        return True

    def commit(self, *entries, durable=True):
        def write():
            with self.session.batch(durable=durable):
                for text in entries:
                    blocks = [Text(text), Image("image/png", b"png" * 400)] if "image" in text else text
                    self.session.append("user", blocks, key=text[:20])

        self.states.append(self.states[-1] + list(entries))
        if not self.attempt(write):
            self.states.pop()
        elif durable:
            self.floor = len(self.states) - 1

    def open(self, opener):
        def step():
            self.session = opener()
            self.created = True

        assert self.attempt(step) or self.attempt(step)

    def close(self):
        if self.attempt(self.session.close):
            self.floor = len(self.states) - 1

    def run(self):
        self.open(lambda: self.store.resume("s") if self.store.list() else self.store.create(id="s"))
        self.commit("one")
        self.commit("two image", "three " * 500)
        self.commit("unsynced", durable=False)
        self.commit("large " * 3000, "five", "six")
        self.commit("unsynced again", durable=False)
        self.close()
        self.open(lambda: self.store.resume("s"))
        self.commit("image again")
        self.commit("last", "two together")
        self.close()

    def check(self, disk):
        if PATH not in disk.names:
            assert not self.created
            return
        assert texts(disk) in self.states[self.floor :]
        check_takes_appends(disk)


def check_takes_appends(disk):
    store, before = store_on(disk), texts(disk)
    assert store.verify(deep=True) == []
    original = disk.contents()[PATH]
    with store.resume("s") as session:
        session.append("user", "afterwards")
    if session.saved_tail:
        tail = disk.contents()[session.saved_tail]
        assert original.endswith(tail) and disk.contents()[PATH].startswith(original[: -len(tail)])
    else:
        assert disk.contents()[PATH].startswith(original)
    assert texts(disk) == [*before, "afterwards"]
    assert store.verify(deep=True) == []


def at_every_call(make_disk, action, fault):
    """Run the action with the fault at call 1, 2, ... until it no longer gets that far."""
    for call in itertools.count(1):
        disk = make_disk()
        setattr(disk, fault, call)
        result = action(disk)
        reached = disk.calls >= call
        disk.cut_at = disk.fail_at = None
        if not reached:
            assert call > 5
            return
        yield disk, result


def outcomes(disk):
    """What a power cut may leave, and what a kill leaves."""
    for fate, seed in itertools.product(FATES, range(EFFORT)):
        yield disk.reboot(fate, seed * 1000 + disk.calls)
    disk.kill_processes()
    yield disk


def until_the_cut(action):
    try:
        action()
    except PowerCut:
        pass


def interrupted_work(disk):
    work = Work(disk)
    until_the_cut(work.run)
    return work


@pytest.mark.parametrize("unnamed_files", [True, False])
def test_a_power_cut_at_any_point_keeps_what_was_acknowledged(unnamed_files):
    for disk, work in at_every_call(lambda: SimulatedDisk(unnamed_files=unnamed_files), interrupted_work, "cut_at"):
        for outcome in outcomes(disk):
            work.check(outcome)


def test_a_failure_of_any_call_loses_nothing_and_the_work_goes_on():
    def action(disk):
        work = Work(disk, goes_on=True)
        work.run()
        return work

    for disk, work in at_every_call(SimulatedDisk, action, "fail_at"):
        work.check(disk.reboot("drop"))
        assert texts(disk) == work.states[-1]
        work.check(disk)


def torn_files():
    for disk, work in at_every_call(SimulatedDisk, interrupted_work, "cut_at"):
        rebooted = disk.reboot("scramble", disk.calls)
        if PATH in rebooted.names and any("unfinished" in f.problem for f in store_on(rebooted).verify(notes=True)):
            yield rebooted.contents(), work


@pytest.mark.parametrize("fault", ["cut_at", "fail_at"])
def test_recovery_can_itself_be_interrupted(fault):
    def recover(disk):
        try:
            store_on(disk).resume("s").close()
        except (PowerCut, SmithError, OSError):
            pass

    cases = list(torn_files())
    assert len(cases) > 3
    for files, work in cases[:: 1 if EFFORT > 1 else 3]:
        for disk, _ in at_every_call(lambda files=files: SimulatedDisk(files), recover, fault):
            for outcome in outcomes(disk):
                after = outcome.contents()
                if not after[PATH].startswith(files[PATH]):
                    assert any(".tail-" in path and files[PATH].endswith(data) for path, data in after.items())
                work.check(outcome)


def test_a_writer_killed_after_a_failed_sync_is_made_durable_by_the_next():
    disk = SimulatedDisk()
    session = store_on(disk).create(id="s")
    with session.batch(durable=False):
        session.append("user", "only in the cache")
    disk.names[PATH].dirty.clear()
    session.abandon()
    store_on(disk).resume("s").append("user", "acknowledged")
    assert texts(disk.reboot("drop")) == ["only in the cache", "acknowledged"]


@pytest.fixture
def finished():
    work = Work(disk := SimulatedDisk())
    work.run()
    return disk.contents(), work.states[-1]


def surviving(operation):
    def action(disk):
        try:
            return operation(store_on(disk))
        except (PowerCut, SmithError, OSError):
            return None

    return action


@pytest.mark.parametrize("fault", ["cut_at", "fail_at"])
@pytest.mark.parametrize("unnamed_files", [True, False])
def test_a_fork_is_whole_or_absent_and_never_touches_its_source(finished, fault, unnamed_files):
    files, history = finished
    make_disk = lambda: SimulatedDisk(files, unnamed_files=unnamed_files)  # noqa: E731
    for disk, id in at_every_call(make_disk, surviving(lambda store: store.fork("s")), fault):
        if fault == "fail_at" and id is None:
            assert disk.contents() == files
        for outcome in outcomes(disk):
            assert outcome.contents()[PATH] == files[PATH]
            listed = [info.session for info in store_on(outcome).list()]
            assert id is None or id in listed
            assert all(texts(outcome, session) == history for session in listed)


@pytest.mark.parametrize("fault", ["cut_at", "fail_at"])
def test_scrubbing_leaves_the_old_file_or_the_new(finished, fault):
    files, history = finished
    scrubbed = [text.replace("together", "[masked:scrubbed]") for text in history]
    for disk, done in at_every_call(
        lambda: SimulatedDisk(files), surviving(lambda s: s.scrub("s", ["together"])), fault
    ):
        for outcome in outcomes(disk):
            assert texts(outcome) in ([scrubbed] if done else [history, scrubbed])
            check_takes_appends(outcome)


@pytest.mark.parametrize("fault", ["cut_at", "fail_at"])
def test_an_interrupted_import_is_completed_by_the_next(tmp_path, fault):
    source = tmp_path / "11111111-1111-4111-8111-111111111111.jsonl"

    def grow_to(count):
        common = {"type": "user", "sessionId": source.stem, "timestamp": "2026-01-01T00:00:00Z", "isSidechain": False}
        records = [
            {**common, "uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None, "message": {"content": f"line {n}"}}
            for n in range(count)
        ]
        source.write_text("".join(json.dumps(record) + "\n" for record in records))
        return [f"line {n}" for n in range(count)]

    def run(store):
        import_paths(store, [str(source)], workers=1)
        return True

    files, before = {}, []
    for count in 6, 15:
        after = grow_to(count)
        for disk, done in at_every_call(lambda files=files: SimulatedDisk(files), surviving(run), fault):
            for outcome in outcomes(disk):
                store = store_on(outcome)
                seen = [text for info in store.list() for text in texts(outcome, info.session)]
                assert seen in ([after] if done else [before, after])
                run(store)
                (info,) = store.list()
                assert texts(outcome, info.session) == after and store.verify(deep=True) == []
                assert b"".join(store.open(info.session).source()) == source.read_bytes()
        files, before = outcome.contents(), after
