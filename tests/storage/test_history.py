"""Branches, selection, compaction, batches and keys, and what each costs."""

import random
import tracemalloc

import pytest

from smithlib import Image, NotFoundError, Store, Text
from smithlib.core.errors import InputError, WriteError
from smithlib.storage import SourceBatch, records
from tests.storage.simdisk import SimulatedDisk


@pytest.fixture
def store():
    return Store("/store", disk=SimulatedDisk())


def numbers(entries):
    return [entry.number for entry in entries]


def count_records(store, type):
    with store.open("s") as reader:
        return sum(record[2] == type for record in reader.log.walk(0, reader.log.size))


@pytest.mark.usefixtures("small_segments")
@pytest.mark.parametrize("seed", range(8))
def test_branches_and_contexts_match_a_plain_model(store, seed):
    rng, parents, kinds, kept = random.Random(seed), {}, {}, {}

    def branch(leaf):
        return [*branch(parents[leaf]), leaf] if leaf else []

    def effective(leaf):
        path = branch(leaf)
        prompt, compaction = ([n for n in path if kinds[n] == kind][-1:] for kind in ("prompt", "compaction"))
        first = (kept[compaction[0]] or compaction[0]) if compaction else 0
        return prompt + compaction + [n for n in path if n >= first and kinds[n] not in ("prompt", "compaction")]

    session = store.create(id="s")
    for number in range(1, 150):
        if rng.random() < 0.1:
            session.select(rng.randrange(number) or None)
        if rng.random() < 0.1:
            rng.choice([session.close, session.abandon])()
            session = store.resume("s")
        parents[number], kinds[number] = session.leaf, rng.choice(["user"] * 8 + ["prompt", "reminder", "compaction"])
        if kinds[number] == "compaction":
            kept[number] = rng.choice([None, *branch(session.leaf)])
            session.compact("summary", kept[number])
        else:
            session.append(
                "user" if kinds[number] == "user" else "system", "x", meta={"injected": kinds[number] == "reminder"}
            )
    session.close()
    with store.open("s") as reader:
        for leaf in parents:
            assert numbers(reader.branch(leaf)) == branch(leaf)
            assert numbers(reader.tail(5, leaf)) == branch(leaf)[-5:]
            assert numbers(reader.effective(leaf)) == effective(leaf)
        assert numbers(reader.entries()) == list(parents)
    for leaf in rng.sample(list(parents), 10):
        with store.open(store.fork(f"s:{leaf}")) as fork:
            assert [branch(leaf)[entry.number - 1] for entry in fork.effective()] == effective(leaf)
    assert store.verify(deep=True) == []


def test_the_selection_may_be_empty_and_the_last_name_wins(store):
    with store.create("first", id="s") as session:
        session.append("user", "a")
        session.select(None)
        session.rename("second")
    with store.open("second") as reader:
        assert (reader.leaf, list(reader.branch()), list(reader.effective()), reader.count) == (None, [], [], 1)
    with pytest.raises(NotFoundError):
        store.open("first")


def test_order_is_by_position_when_the_clock_steps_backward(store):
    with store.create(id="s") as session:
        for time in 3000, 1000, 2000:
            session.append("user", str(time), time=time)
        assert [entry.text for entry in session.reader.branch()] == ["3000", "1000", "2000"]


@pytest.mark.parametrize("size", [10, 3 << 20])
def test_a_batch_is_visible_only_whole(store, size):
    with store.create(id="s") as session:
        session.append("user", "kept", key="a")
        with pytest.raises(ZeroDivisionError), session.batch():
            session.append("user", [Text("x " * size), Image("image/png", b"picture")], key="b")
            session.rename("never")
            assert session.count == 2 and store.open("s").count == 1
            raise ZeroDivisionError
        assert session.append("user", [Image("image/png", b"picture")], key="b").entry == 2
    assert store.info("s").name is None and store.verify(deep=True) == []


def test_a_repeated_key_adds_nothing_also_after_a_restart(store):
    with store.create(id="s") as session:
        for number in range(700):
            session.append("user", "x", key=str(number))
            session.remember("latest", str(number % 9), number)
    with store.resume("s") as session:
        assert [session.append("user", "again", key=str(n)).entry for n in range(700)] == list(range(1, 701))
        assert session.count == 700 and session.lookup("latest", "6") == 699 and session.lookup("latest", "9") is None
    assert store.verify(deep=True) == []


def test_the_same_image_is_stored_once_also_inside_the_source(store):
    import base64

    picture = random.Random(0).randbytes(200_000)
    line = b'{"data":"%b"}\n' % base64.b64encode(picture)
    store.create(id="s").close()
    for _ in range(5):
        with store.resume("s") as session:
            session.writer.source.version().add(SourceBatch(line, images=[picture]))
            session.append("user", Image("image/png", picture))
    assert store.info("s").bytes < 1.1 * len(picture)
    assert b"".join(store.open("s").source()) == line * 5


def test_reopening_often_does_not_add_an_index_each_time(store):
    store.create(id="s").close()
    for number in range(1000):
        with store.resume("s") as session:
            session.append("user", f"turn {number}")
    assert count_records(store, records.CHECKPOINT) <= 10
    assert numbers(store.open("s").tail(2)) == [999, 1000]


@pytest.fixture(scope="module")
def large():
    store = Store("/store", disk=SimulatedDisk())
    with store.create(id="s") as session:
        for batch in range(30):
            with session.batch():
                for number in range(1000):
                    session.append("user", f"entry {batch} {number} " + "some words " * 60, key=f"{batch} {number}")
        session.compact("summary", session.leaf - 3)
    assert store.info("s").bytes > 20 << 20
    return store.catalog.disk.contents()


SELECTIVE = {
    "list": lambda store: store.list(),
    "tail": lambda store: store.open("s").tail(3),
    "first entry": lambda store: store.open("s").entry(1),
    "middle entry": lambda store: store.open("s").entry(14_321),
    "effective context": lambda store: list(store.open("s").effective()),
}


@pytest.mark.parametrize("operation", SELECTIVE)
def test_a_selective_read_costs_what_it_asks_for(large, operation):
    store = Store("/store", disk=SimulatedDisk(large))
    SELECTIVE[operation](store)
    assert store.catalog.disk.bytes_read < 128 << 10
    tracemalloc.start()
    try:
        SELECTIVE[operation](store)
        assert tracemalloc.get_traced_memory()[1] < 64 << 10
    finally:
        tracemalloc.stop()


def test_reopening_after_a_kill_reads_little(large):
    store = Store("/store", disk=SimulatedDisk(large))
    session = store.resume("s")
    session.append("user", "a large last commit " * 300_000)
    for _ in range(24):
        session.append("user", "nearly a segment " * 2400)
    session.abandon()
    store.catalog.disk.bytes_read = 0
    assert store.resume("s").append("user", "x", key="3 3").entry == 3004
    assert store.catalog.disk.bytes_read < 2 << 20


def test_a_reader_steps_over_a_huge_unfinished_commit(large):
    store = Store("/store", disk=SimulatedDisk(large))
    with store.resume("s") as session, session.batch():
        session.append("user", "unfinished " * 2_000_000)
        store.catalog.disk.bytes_read = 0
        assert store.info("s").entries == 30_001
        assert store.catalog.disk.bytes_read < 128 << 10


@pytest.mark.usefixtures("small_segments")
def test_finding_an_entry_takes_logarithmic_reads(store):
    with store.create(id="s") as session, session.batch():
        for _ in range(8000):
            session.append("user", "x")
    disk = store.catalog.disk
    for number in range(1, 8000, 97):
        disk.calls = 0
        assert store.open("s").entry(number).number == number
        assert disk.calls < 40


def test_half_of_an_inner_batch_is_never_committed(store):
    with store.create(id="s") as session:
        with pytest.raises(WriteError, match="none of it was kept"), session.batch():  # noqa: SIM117
            with pytest.raises(InputError), session.batch():
                session.append("user", "half")
                session.append("user", "of a pair", parent=9)
        with session.batch():
            session.append("user", "kept")
            with pytest.raises(InputError), session.batch():
                session.append("user", "refused before any change", parent=9)
    with store.open("s") as reader:
        assert reader.count == 1 and reader.entry(1).text == "kept"
