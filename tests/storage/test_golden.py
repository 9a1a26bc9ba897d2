"""Each format version has a golden file, which opens whole in every later release."""

import os
import shutil
from pathlib import Path
from unittest import mock

import pytest

from smithlib import Image, Text, Thinking, ToolCall, ToolResult
from smithlib.core.errors import NewerFormatError
from smithlib.core.model import Masked
from smithlib.storage import LOCAL, SourceBatch, Summary, Writer, pages
from tests.storage.mutation import SALT

GOLDEN = Path(__file__).with_name("golden")
REPLY = (Thinking("hm", "c2ln"), ToolCall("c1", "bash", {"command": "ls", "timeout": 1.5, "env": [None]}))


def write_golden(path):
    """One of each record and block. To make the file of a new version, run the test with WRITE_GOLDEN=1."""
    summary = Summary()
    summary.name, summary.cwd, summary.branch, summary.folders = "name", "/project", "main", "/project\n/other"
    with mock.patch("os.urandom", lambda size: SALT.to_bytes(size)):
        writer = Writer.stage(LOCAL, path, "golden", "golden", summary)
    writer.publish()
    with writer.change():
        writer.source.version().add(SourceBatch(b'{"n":1}\n'))
        writer.append(Masked("system", [Text("Be brief.")]), None, 1000)
        writer.append(Masked("user", [Text("héllo 世界"), Image("image/png", b"\x89PNG")], sealed=b"cipher"), 1, 2000)
        writer.remember("retry", "k", 2)
        writer.append(Masked("assistant", REPLY, {"model": "m", "usage": {"input": 7, "output": 2}}), 2, 3000)
        writer.append(Masked("tool", [ToolResult("c1", "a.py\n" * 4000, True)]), 3, 4000)
    writer.close()
    writer = Writer.resume(LOCAL, path, "golden")
    with writer.change():
        writer.append(Masked("output", [Text("\x1b[1m\udcff open")]), 2, 5000)
        writer.append(Masked("output", [Text(" line\r\n")]), 5, 6000)
        writer.append(Masked("compaction", [Text("So far.")], {"first_kept": 3}), 4, 7000)
        writer.append(Masked("event", [Text("")]), None, 8000)
        writer.select(7)
        writer.set_attributes({"owner": "o"})
        writer.set_cursor({"offset": 8})
        writer.add_sealed(b"known")
        writer.set_insertions({1: 8})
    writer.close({"sample": lambda reader, _: b"derived"})


def test_the_same_input_gives_the_golden_bytes(tmp_path):
    with mock.patch("os.getpid", lambda: 4242):
        write_golden(str(tmp_path / "golden.smith"))
    data, newest = (tmp_path / "golden.smith").read_bytes(), GOLDEN / f"v{pages.VERSION}.smith"
    if os.environ.get("WRITE_GOLDEN"):
        newest.write_bytes(data)
    assert data == newest.read_bytes()


def check_common_content(store, path):
    with store.open(path) as reader:
        assert [(e.number, e.parent, e.kind, e.time_ms) for e in reader.entries(1, 8)] == [
            (1, None, "system", 1000),
            (2, 1, "user", 2000),
            (3, 2, "assistant", 3000),
            (4, 3, "tool", 4000),
            (5, 2, "output", 5000),
            (6, 5, "output", 6000),
            (7, 4, "compaction", 7000),
            (8, None, "event", 8000),
        ]
        assert reader.entry(2).blocks == (Text("héllo 世界"), Image("image/png", b"\x89PNG"))
        assert reader.entry(3).blocks == REPLY
        assert reader.entry(4).blocks == (ToolResult("c1", "a.py\n" * 4000, True),)
        assert [entry.number for entry in reader.effective(7)] == [1, 7, 3, 4]
        assert (reader.attributes, reader.cursor, reader.lookup("retry", "k")) == ({"owner": "o"}, {"offset": 8}, 2)
        assert b"".join(reader.source()) == b'{"n":1}\n'
    assert store.info(path).usage == {"m": {"input": 7, "output": 2, "cache_read": 0, "cache_write": 0}}
    assert [match.line for match in store.grep("open line$", [path])] == ["\udcff open line"]
    assert store.verify([path], deep=True) == []


@pytest.mark.parametrize("version", range(1, pages.VERSION + 1))
def test_a_golden_file_opens_whole(store, version):
    check_common_content(store, GOLDEN / f"v{version}.smith")


def test_the_records_that_version_2_added_open(store):
    with store.open(GOLDEN / "v2.smith") as reader:
        assert (reader.summary.branch, reader.summary.working_folders) == ("main", ["/project", "/other"])
        assert (reader.entry(2).sealed, reader.entry(2).meta, [*reader.sealed()]) == (b"cipher", {}, [b"known"])
        assert [entry.number for entry in reader.branch()] == [8, 1, 2, 3, 4, 7]
        assert (reader.digest("sample").body, reader.digest("sample").entries) == (b"derived", 8)


def test_a_version_1_file_takes_appends_and_then_turns_its_own_release_away(store, monkeypatch):
    path = Path(shutil.copy(GOLDEN / "v1.smith", store.path))
    with store.resume("v1") as session:
        session.append("user", "later")
    assert path.read_bytes().startswith((GOLDEN / "v1.smith").read_bytes())
    check_common_content(store, path)
    monkeypatch.setattr(pages, "VERSION", 1)
    with pytest.raises(NewerFormatError):
        store.open("v1")
