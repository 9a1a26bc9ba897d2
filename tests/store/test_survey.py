"""Listing and searching many sessions cost a look at the end of each file."""

from pathlib import Path

import pytest

from smithlib import DamageError, Filter, Store
from smithlib.storage import Reader, commit, skim_files
from smithlib.storage.pages import HEADER_SIZE, PAGE_SIZE
from tests.storage.simdisk import SimulatedDisk


class CountingDisk(SimulatedDisk):
    reads = 0

    def read(self, fd, length, offset):
        self.reads += 1
        return super().read(fd, length, offset)


def test_listing_or_ruling_out_a_closed_session_takes_its_last_page_alone(monkeypatch):
    store = Store("/store", disk=(disk := CountingDisk()))
    for number in range(5):
        with store.create(f"name {number}", staged=True) as session:
            session.append("user", "the same old words " * 5000)
    monkeypatch.setattr(Reader, "open", None)
    disk.reads = 0
    assert len(store.list()) == disk.reads == 5
    disk.reads = 0
    assert len(store.list(where=Filter(source="smith", since="1d"))) == disk.reads == 5
    disk.reads = 0
    assert list(store.grep("needle")) == [] and disk.reads == 5


def test_a_listing_finds_the_summary_behind_a_large_vocabulary():
    store = Store("/store", disk=(disk := CountingDisk()))
    with store.create("wordy") as session:
        session.append("assistant", "".join(f"word{number} " * 3 for number in range(10_000)))
        session.rename("renamed")
    disk.reads = 0
    assert [info.name for info in store.list()] == ["renamed"] and disk.reads == 1


def test_damage_reaches_the_caller_as_itself(store):
    with open(store.catalog.path_of("junk"), "wb") as file:
        file.write(b"junk" * 100)
    with pytest.raises(DamageError):
        store.list()
    with pytest.raises(DamageError):
        list(store.grep("junk"))


def test_a_changed_byte_in_the_last_page_header_or_commit_is_left_to_a_reader(store):
    with store.create(id="s", staged=True) as session:
        session.append("user", "word " * 5000)
    path = Path(store.catalog.path_of("s"))
    sound = path.read_bytes()

    def skimmed(data):
        path.write_bytes(data)
        return skim_files(store.catalog.disk, [str(path)], lambda end: end.count)

    assert skimmed(sound) == ([1], [])
    for at in [*range(PAGE_SIZE, PAGE_SIZE + HEADER_SIZE), *range(len(sound) - commit.SIZE, len(sound))]:
        assert skimmed(sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :]) == ([], [str(path)])


def test_a_long_run_of_entries_is_read_in_few_calls_and_a_short_one_entry_by_entry():
    store = Store("/store", disk=(disk := CountingDisk()))
    texts = [f"line {number} " * 30 for number in range(1000)]
    with store.create(id="s", staged=True) as session:
        for text in texts:
            session.append("user", text)
    with store.open("s") as reader:
        reader.entry(500)
        disk.reads = 0
        assert [entry.text for entry in reader.entries(1, 5)] == texts[:5] and disk.reads == 5
        assert [entry.text for entry in reader.entries()] == texts and disk.reads < 50
