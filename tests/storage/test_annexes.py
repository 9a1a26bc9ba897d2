"""Digests, sealed values and insertions: the records that the summary points to."""

import pytest

from smithlib import Image, Store, Text
from smithlib.core.model import Masked
from smithlib.storage import Summary, Writer
from tests.storage.simdisk import SimulatedDisk

PATH = "/store/s.smith"


@pytest.fixture
def store():
    return Store("/store", disk=SimulatedDisk())


@pytest.fixture
def writer(store):
    return Writer.stage(store.catalog.disk, PATH, "s", "s", Summary())


def add(writer, text, parent=None, kind="user", meta=None):
    with writer.change():
        return writer.append(Masked(kind, [Text(text)], meta), parent or writer.leaf, 0)


def texts(entries):
    return "".join(entry.text for entry in entries)


def test_a_digest_is_extended_only_when_the_session_has_grown_by_a_quarter(store, writer):
    built = []

    def build(reader, previous):
        built.append(reader.count)
        start, body = (previous.entries, previous.body) if previous else (0, b"")
        return body + bytes(entry.number for entry in reader.entries(start + 1))

    for _ in range(100):
        add(writer, "word " * 200)
        writer.close({"numbers": build})
        writer = Writer.resume(store.catalog.disk, PATH, "s")
    assert 10 < len(built) < 20 and built[-1] >= 75
    assert writer.reader.digest("numbers").body == bytes(range(1, built[-1] + 1))
    assert writer.reader.digest("other") is None and store.verify(deep=True) == []


def test_a_damaged_digest_is_passed_over_by_readers_and_reported_by_verify(store, writer):
    add(writer, "a")
    writer.close({"sample": lambda *_: b"derived"})
    damaged = store.catalog.disk.contents()[PATH].replace(b"derived", b"Derived")
    store = Store("/store", disk=SimulatedDisk({PATH: damaged}))
    assert store.open("s").digest("sample") is None and len(store.verify()) == 1


def test_sealed_bytes_come_back_and_survive_a_fork(store, writer):
    with writer.change():
        writer.append(Masked("user", [Text("a"), Image("image/png", b"png")], {"k": 1}, b"cipher"), None, 0)
        writer.add_sealed(b"first")
        writer.add_sealed(b"second")
    with pytest.raises(KeyError), writer.change():
        writer.add_sealed(b"taken back")
        raise KeyError
    writer.close()
    assert [*store.open("s").sealed()] == [b"second", b"first"] == [*store.open("s").intact_sealed()][::-1]
    copy = store.open(store.fork("s")).entry(1)
    assert (copy.sealed, copy.meta, copy.blocks[1].data) == (b"cipher", {"k": 1}, b"png")


def test_a_branch_shows_inserted_entries_in_their_place(store, writer):
    for text in "ad":
        add(writer, text)
    add(writer, "x", parent=1)
    add(writer, "b", parent=1)
    last_missed = add(writer, "c")
    with writer.change():
        writer.set_insertions({2: last_missed})
    add(writer, "e", parent=2)
    add(writer, "S", kind="compaction", meta={"first_kept": last_missed})
    writer.close()
    for ref in "s", store.fork("s"), store.salvage("s"), store.scrub("s", ["absent"]):
        reader = store.open(ref)
        assert (texts(reader.branch()), texts(reader.tail(4)), texts(reader.effective())) == ("abcdeS", "cdeS", "Scde")
    assert texts(reader.branch(3)) == "ax" and texts(reader.branch(first=2)) == "deS" and reader.entry(2).parent == 1


def test_insertions_that_form_a_circle_end(writer):
    for text in "ab":
        add(writer, text)
    with writer.change():
        writer.set_insertions({1: 2})
    assert [*writer.reader.ancestors(2)] == [2, 1, 2, 1]


def test_a_compaction_may_keep_scattered_entries(store, writer):
    add(writer, "x")
    with writer.change():
        writer.select(None)
    for text in "abcd":
        add(writer, text)
    add(writer, "S", kind="compaction", meta={"kept": [2, 5, 99], "first_kept": 5})
    writer.close()
    assert texts(store.open("s").effective()) == texts(store.open(store.fork("s")).effective()) == "Sad"


def test_an_inserted_compaction_shapes_the_context(store, writer):
    for text in "abcd":
        add(writer, text)
    summary = add(writer, "S", parent=2, kind="compaction")
    with writer.change():
        writer.set_insertions({3: summary})
        writer.select(4)
    writer.close()
    assert texts(store.open("s").effective()) == texts(store.open(store.fork("s")).effective()) == "Scd"
