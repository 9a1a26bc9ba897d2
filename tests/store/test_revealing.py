"""Whoever continues a session gets back what was written, and all others get placeholders."""

from pathlib import Path

import pytest

from smithlib import Thinking
from smithlib.residency import Residency

SECRET = "k8Zq2LmV0xW7pRt4Ys9B"
LINE, MASKED = f"DB_PASSWORD={SECRET}", "DB_PASSWORD=[masked:password]"


def test_only_the_sessions_own_reader_reveals(store):
    with store.create("s") as session:
        session.append("assistant", Thinking(LINE, "signed"))
        assert session.reader.entry(1).blocks == (Thinking(LINE, "signed"),)
        assert session.masked_reader.entry(1).blocks == (Thinking(MASKED),)
    for opened, text in (store.resume, LINE), (lambda ref: store.resume(ref, reveal=False), MASKED):
        with opened("s") as session:
            assert [entry.blocks[0].text for entry in session.reader.effective()] == [text]
    with store.open("s") as reader:
        assert reader.entry(1).blocks == (Thinking(MASKED),)


@pytest.mark.parametrize("kind", ["output", "event", "user"])
def test_bytes_come_back_exactly(store, kind):
    blob = b"\x82\xa3env\xd9\x20" + LINE.encode() + b"\xa3raw\xc4\x06\xff\x00\xed\xa0\x80\xc3"
    with store.create("s") as session:
        session.append(kind, blob)
    assert SECRET.encode() not in Path(session.path).read_bytes()
    with store.resume("s") as session:
        assert session.reader.entry(1).text.encode("utf-8", "surrogateescape") == blob


def test_output_that_arrives_in_pieces_comes_back_exactly(store):
    data = f"one\n{LINE}\ntwo".encode() + b"\xff"
    with store.create() as session:
        output = session.output({"stream": "stderr"})
        for at in range(len(data)):
            output.append(data[at : at + 1], last=at == len(data) - 1)
        entries = [*session.reader.entries()]
        assert "".join(entry.text for entry in entries).encode("utf-8", "surrogateescape") == data
        assert [entry.meta for entry in entries] == [{"stream": "stderr"}] * 3
    assert SECRET.encode() not in Path(session.path).read_bytes()


def test_a_resident_view_reveals_only_when_asked(store):
    with Residency(store, flush_seconds=None) as sessions:
        id = sessions.create()
        sessions.append(id, "user", LINE, durable=False)
        for step in list, sessions.flush, lambda: sessions.demote(id), sessions.close:
            step()
            for reveal, text in (True, LINE), (False, MASKED):
                with sessions.view(id, reveal=reveal) as view:
                    assert [entry.text for entry in view.branch()] == [text]


@pytest.mark.parametrize("first", ["plain", "resident"])
@pytest.mark.parametrize("second", ["plain", "resident"])
def test_a_later_writer_masks_a_known_value_where_it_stands_bare(store, first, second):
    store.create(id="s").close()
    for writer, text in (first, LINE), (second, f"it printed {SECRET}"):
        if writer == "plain":
            with store.resume("s") as session:
                session.append("tool", text)
        else:
            with Residency(store) as sessions:
                sessions.append("s", "tool", text)
    with store.resume("s") as session:
        assert session.reader.entry(2).text == f"it printed {SECRET}"
    assert SECRET.encode() not in Path(session.path).read_bytes()
