"""Cut, flipped, zeroed and disguised bytes: found, contained, and never shown as good data."""

import random

import pytest

from smithlib import DamageError, Image, SmithError, Store, Text, ToolCall
from smithlib.core.errors import NewerFormatError
from smithlib.storage import commit, pages, records
from smithlib.storage.pages import PAGE_SIZE
from tests.conftest import EFFORT
from tests.storage.simdisk import SimulatedDisk

pytestmark = pytest.mark.usefixtures("small_segments")
PATH = "/store/s.smith"


def holding(data):
    return Store("/store", disk=SimulatedDisk({PATH: bytes(data)}))


def contents(store):
    return store.catalog.disk.contents()[PATH]


def readable(store, id="s"):
    """The entries that can be read, by number, and the damage met."""
    damage = []
    with store.open(id, on_damage=damage.append) as reader:
        return {entry.number: entry.blocks for entry in reader.entries()}, damage


def layout_of(store):
    with store.open("s") as reader:
        return [
            (pages.file_offset(a), pages.file_size(b), type) for a, b, type, _ in reader.log.walk(0, reader.log.size)
        ]


def flipped(data, at, bit=0):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


@pytest.fixture
def written():
    """A closed file of two pages with checkpoints, its entries, and how many each commit made visible."""
    store, commits = Store("/store", disk=SimulatedDisk()), {}
    with store.create(id="s", name="kept") as session:
        commits[len(contents(store))] = 0
        for number in range(5):
            with session.batch():
                session.append("user", f"prompt {number} " * 10 * (1 + 14 * (number == 3)), key=str(number))
                session.append("assistant", [Text("word " * 480), ToolCall("c", "bash", {"command": f"ls {number}"})])
            commits[len(contents(store))] = session.count
        session.append("user", [Text("look"), Image("image/png", b"\x89PNG" * 20)])
        commits[len(contents(store))] = session.count
    assert len(contents(store)) > PAGE_SIZE
    return contents(store), readable(store)[0], commits


def test_a_file_cut_at_any_byte_shows_exactly_its_complete_commits(written):
    data, entries, commits = written
    for size in range(len(data)):
        store = holding(data[:size])
        if size < min(commits):
            assert [finding.level for finding in store.verify()][:1] == ["damage"]
            continue
        count = max(count for end, count in commits.items() if end <= size)
        assert readable(store) == ({n: entries[n] for n in range(1, count + 1)}, [])
        if size % 37 == 0 or EFFORT > 1 or abs(size - PAGE_SIZE) < 100:
            assert store.verify(deep=True) == []
            with store.resume("s") as session:
                assert session.append("user", "more").entry == count + 1
            assert store.verify(deep=True) == []


@pytest.mark.parametrize("part", range(4))
def test_a_flipped_bit_in_any_byte_is_found_and_never_shown(written, part):
    data, entries, _ = written
    for at in range(part, len(data) - commit.SIZE, 4):
        store = holding(flipped(data, at, at // 4 % 8))
        findings = store.verify()
        assert any(finding.bytes[0] <= at <= finding.bytes[1] for finding in findings), at
        found, damage = readable(store)
        assert found.items() <= entries.items()
        lost = entries.keys() - found.keys()
        assert len(lost) == len(damage) <= 1
        assert lost == {n for f in findings if f.entries for n in range(f.entries[0], f.entries[1] + 1)}, at


def test_a_flip_in_the_end_record_loses_nothing(written):
    data, entries, _ = written
    for at in range(len(data) - commit.SIZE, len(data)):
        assert readable(holding(flipped(data, at))) == (entries, [])


def test_a_flip_in_the_last_commit_of_a_closed_session_is_never_cut_off(written):
    data, _, commits = written
    for at in range(sorted(commits)[-2], max(commits)):
        store = holding(damaged := flipped(data, at))
        try:
            store.resume("s").close()
        except DamageError as error:
            assert "smith-fork --salvage s" in str(error)
        assert contents(store).startswith(damaged)
        assert store.verify()


def test_damage_in_a_killed_session_does_not_hide_later_commits(written):
    data, entries, commits = written
    killed = data[: max(commits)]
    start = next(start for start, _, type in layout_of(holding(killed))[::-1] if type == records.ENTRY)
    start = max(a for a, _, type in layout_of(holding(killed)) if type == records.ENTRY and a < start)
    found, damage = readable(holding(flipped(killed, start + 3)))
    assert entries.keys() - found.keys() == {10} and len(damage) == 1


@pytest.fixture
def long_file():
    store, rng = Store("/store", disk=SimulatedDisk()), random.Random(1)
    with store.create(id="s", name="long") as session:
        for number in range(1, 120):
            text = f"entry {number} " + "filler " * rng.choice([1, 30, 300, 600])
            image = [Image("image/png", b"same picture" * 100)] * (number % 40 == 0)
            session.append("user", [Text(text), *image], parent=rng.choice([number - 1] * 9 + [number // 2]) or None)
    return store


@pytest.mark.parametrize("filling", ["zeros", "noise"])
def test_one_damaged_page_costs_only_the_entries_that_touch_it_or_an_image_in_it(long_file, filling):
    data, entries = contents(long_file), readable(long_file)[0]
    places = layout_of(long_file)
    spans = [(a, b) for a, b, type in places if type == records.ENTRY]
    (image,) = [(a, b) for a, b, type in places if type == records.IMAGE]
    for start in range(0, len(data) - PAGE_SIZE, PAGE_SIZE):
        fill = bytes(PAGE_SIZE) if filling == "zeros" else random.Random(start).randbytes(PAGE_SIZE)
        store = holding(data[:start] + fill + data[start + PAGE_SIZE :])
        touches = lambda span: span[0] < start + PAGE_SIZE and span[1] > start  # noqa: B023, E731
        lost = {n for n, span in enumerate(spans, 1) if touches(span) or (n % 40 == 0 and touches(image))}
        kept = {n: blocks for n, blocks in entries.items() if n not in lost}
        assert readable(store)[0] == kept
        assert {n for f in store.verify() if f.entries for n in range(f.entries[0], f.entries[1] + 1)} == lost
        errors = []
        assert {m.entry for m in store.grep("entry", on_error=errors.append)} - {40, 80} == kept.keys() - {40, 80}
        gaps = []
        copy = store.salvage("s", on_gap=gaps.append)
        salvaged = readable(store, copy)[0]
        assert {n: salvaged[n] for n in kept} == kept and len(salvaged) == len(entries)
        assert bool(gaps) == bool(lost) and store.verify([copy], deep=True) == []


def test_a_bad_checkpoint_or_index_hides_nothing_and_does_not_stop_the_writer(long_file):
    data, entries = contents(long_file), readable(long_file)[0]
    with long_file.open("s") as reader:
        branch = [entry.number for entry in reader.branch()]
    derived = [
        a for a, _, type in layout_of(long_file) if type in (records.CHECKPOINT, records.TABLE, records.VOCABULARY)
    ]
    rng = random.Random(2)
    for starts in [[start] for start in derived] + [rng.sample(derived, 30) for _ in range(10)] + [derived]:
        damaged = data
        for start in starts:
            damaged = flipped(damaged, start + rng.choice([3, 19]))
        store = holding(damaged)
        assert readable(store) == (entries, [])
        assert len(list(store.grep("entry"))) == len(entries)
        with store.resume("s") as session:
            assert [entry.number for entry in session.reader.branch()] == branch
            for _ in range(9):
                session.append("user", "more")
        found, damage = readable(store)
        assert len(found) == len(entries) + 9 and not damage
        assert [finding.entries for finding in store.verify()][:1] == [None]


def test_a_file_without_its_header_is_reported_never_overwritten_and_salvaged():
    store = Store("/store", disk=SimulatedDisk())
    with store.create(id="s") as session:
        for number in range(9):
            session.append("user", f"entry {number}")
    entries = readable(store)[0]
    store = holding(damaged := bytes(100) + contents(store)[100:])
    assert store.verify()
    with pytest.raises(DamageError, match="salvage"):
        store.resume("s")
    with pytest.raises(SmithError, match="already exists"):
        store.create(id="s")
    assert contents(store) == damaged
    assert readable(store, store.salvage("s"))[0] == entries


def test_a_cut_off_copy_of_a_fork_is_damage_not_an_empty_session(long_file):
    id = long_file.fork("s:60")
    data = long_file.catalog.disk.contents()[f"/store/{id}.smith"]
    store = holding(data[: len(data) * 2 // 3])
    found, damage = readable(store)
    assert found and damage and store.verify()


def test_a_long_run_of_zeros_at_the_end_is_saved_and_cut(long_file):
    data, entries = contents(long_file), readable(long_file)[0]
    store = holding(data + bytes(100_000))
    assert readable(store) == (entries, []) and store.verify() == []
    with store.resume("s") as session:
        assert store.catalog.disk.contents()[session.saved_tail] == bytes(100_000)
    assert store.verify(deep=True) == []


@pytest.mark.parametrize("aligned", [True, False])
def test_a_payload_that_is_a_whole_session_file_fools_nothing(written, aligned):
    store = holding(written[0])
    with store.resume("s") as session:
        own = contents(store)
        # An image record holds its bytes bare, right after the record's header.
        padding = -(len(own) + records.HEADER_SIZE) % PAGE_SIZE if aligned else 7
        payload = bytes(padding) + own + written[0]
        session.append("user", Image("application/octet-stream", payload))
        whole = contents(store)
    assert readable(store)[0][12][0].data == payload
    for size in range(len(own), len(whole), 1 if EFFORT > 1 else 23):
        assert readable(holding(whole[:size])) == (written[1], [])
    headless = holding(flipped(contents(store), len(own) + 2))
    assert readable(headless)[0] == written[1]


def test_a_newer_format_is_named_and_never_rewritten(written, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pages, "VERSION", 3)
        store = Store("/store", disk=SimulatedDisk())
        store.create(id="s").close()
    before = contents(store)
    for operation in store.open, store.resume, store.salvage, lambda id: store.scrub(id, ["x"]):
        with pytest.raises(NewerFormatError, match="version 3"):
            operation("s")
    assert contents(store) == before


@pytest.mark.parametrize(("type", "skippable"), [(0xF0, True), (0x70, False)])
def test_an_unknown_record_is_skipped_only_if_its_type_allows(type, skippable):
    store = Store("/store", disk=SimulatedDisk())
    with store.create(id="s") as session, session.batch():
        session.writer.transaction.add(type, b"from the future")
        session.append("user", "hello")
        session.writer.transaction.state.loose_entries = 0  # so that closing does not read it back
    if skippable:
        assert len(readable(store)[0]) == 1 and store.verify(deep=True) == []
    else:
        with pytest.raises(NewerFormatError):
            readable(store)
