"""What a screen cannot show: that paging loses nothing, what is read and by whom, and cancelling."""

import random
import threading
from queue import SimpleQueue

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prompt_toolkit.utils import get_cwidth

from smithlib import Store
from smithlib.core.model import Text
from smithlib.observer import branch
from smithlib.observer.paging import PAGE, PagedBlock
from smithlib.observer.viewer import Viewer
from smithlib.observer.worker import Worker
from smithlib.render.styled import text_of, wrapped
from tests.observer.watching import WatchedDisk
from tests.observer.writers import finished


@given(st.lists(st.tuples(st.sampled_from(["a", "界", "🙂", "\n", "b ", "line\n"]), st.integers(0, PAGE)), max_size=6))
def test_pages_are_the_whole_text_cut_between_characters(runs):
    text = "".join(piece * count for piece, count in runs)
    data = text.encode()
    passage = PagedBlock(Text(""), len(data), lambda start, stop: data[start:stop])
    pages = [passage.page(index) for index in range(passage.pages)]
    assert "".join(page.decode() for page in pages) == text
    assert max(map(len, pages)) <= 2 * PAGE


@given(st.text("ab 界🙂\u0301", min_size=1), st.integers(2, 12))
def test_rows_fit_and_lose_nothing(line, width):
    rows = [text_of(row.spans) for row in wrapped([(("", line),)], width)]
    assert "".join(rows) == line
    assert all(get_cwidth(row.removesuffix(" ")) <= width for row in rows)


def test_output_cut_anywhere_loses_and_repeats_nothing(store):
    choices = random.Random(3)
    pieces = choices.choices(["a", "bc", "d\n", "e\nf", "g" * 1500, "h\n" * 5000 + "i"], [60, 60, 3, 3, 1, 0.3], k=900)
    with store.open(finished(store, *pieces, kind="output").id) as reader:
        viewer = Viewer(store, reader, 80, 100_000)
        viewer.open_at(None)
        rows = [text_of(row.spans) for row in viewer.frame().rows[1:]]
    assert "".join(rows) == "".join(pieces).replace("\n", "")


def test_a_branch_traced_in_steps_is_the_readers_branch(store, monkeypatch):
    monkeypatch.setattr(branch, "_STRIDE", 7)
    choices = random.Random(5)
    with store.create() as session, session.batch():
        for count in range(700):
            session.append("user", "x", parent=max(count - choices.choice([0] * 8 + [1, 3, 90]), 0) or None)
    with store.open(session.id) as reader:
        traced = branch.Branch(reader, 0)
        for leaf in [*range(1, 700, 3), 350, 0]:
            traced.move_to(leaf)
            expected = [*reader.ancestors(leaf)][::-1]
            assert [traced.before(number) for number in expected] == [None, *expected][:-1]
            assert [traced.after(number) for number in [0, *expected]] == [*expected, None]
            assert [number for number in range(700) if number in traced] == expected
        parents = {entry.parent for entry in reader.entries()}
        assert reader.leaves() == [number for number in range(1, 701) if number not in parents]


def test_inserted_entries_are_read_in_their_places(store):
    with store.create() as session:
        for number, parent in enumerate([None, 1, 2, 3, 4, 2, 6, None, 4, 6], 1):
            session.append("user", f"entry {number}", parent=parent)
        session.select(5)
        with session.writer.change():
            session.writer.set_insertions({3: 7, 1: 8, 5: 9, 7: 10})
    expected = [8, 1, 2, 6, 10, 7, 3, 4, 9, 5]
    with store.open(session.id) as reader:
        assert [entry.number for entry in reader.branch()] == expected
        viewer = Viewer(store, reader, 80, 5)
        viewer.open_at(8)
        for direction in 1, -1:
            visited = []
            for _ in expected:
                visited.append(viewer.frame().cursor)
                assert f"entry {visited[-1]}" in [text_of(row.spans) for row in viewer.frame().rows]
                viewer.step(direction)
            assert visited == expected[::direction]
        viewer.resize(80, 50)
        assert [*dict.fromkeys(row.position.entry for row in viewer.frame().rows)] == expected
        assert reader.leaves() == [5]


@pytest.mark.parametrize(("entries", "lines"), [(20_000, 100), (1, 2_000_000)])
def test_the_first_frame_reads_little(store, entries, lines):
    session, disk = finished(store, *["some text\n" * lines] * entries), WatchedDisk()
    with Store(store.path, disk=disk).open(session.id) as reader:
        viewer = Viewer(store, reader, 80, 22)
        viewer.open_at(None)
        assert len(viewer.frame().rows) == 22
        assert disk.bytes_read < reader.size / 8


def test_a_search_is_cancelled_between_two_reads(store):
    session, disk, frames = finished(store, *["haystack"] * 3000), WatchedDisk(), SimpleQueue()
    with Store(store.path, disk=disk).open(session.id) as reader:
        viewer = Viewer(store, reader, 80, 22)
        viewer.open_at(None)
        worker, readers = Worker(viewer), set()

        def search(viewer):
            disk.before_read = lambda: (readers.add(threading.current_thread()), worker.cancel())
            viewer.search(r"\d\d")

        worker.submit(search, "the search")
        worker.start(lambda: frames.put(worker.frame), frames.put)
        while not (frame := frames.get(timeout=60)).notice:
            pass
        assert frame.notice == "the search was cancelled"
        worker.submit(lambda viewer: viewer.jump(5))
        while frames.get(timeout=60).cursor != 5:
            pass
        worker.stop()
    assert threading.current_thread() not in readers
