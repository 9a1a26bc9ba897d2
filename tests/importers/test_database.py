"""Another tool's database is read in snapshots, is never changed or kept locked, and only its sessions are stored."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from smithlib.formats.pi import Pi
from smithlib.formats.registry import tool_named
from smithlib.importers import database
from tests.formats.transcripts import PI_HEADER, conversation, only, pi, said, source, take, turn, write


@pytest.fixture(autouse=True)
def pi_keeps_a_database(monkeypatch):
    def versions(query):
        return {row["id"]: row["version"] for row in query("SELECT id, max(changed) version FROM line GROUP BY id")}

    def rows(query, id):
        yield {**PI_HEADER, "id": id}
        yield from (json.loads(row["data"]) for row in query("SELECT data FROM line WHERE id = ?", id))

    monkeypatch.setattr(tool_named("pi"), "database", "pi*.db")
    monkeypatch.setattr(Pi, "versions", staticmethod(versions))
    monkeypatch.setattr(Pi, "rows", staticmethod(rows))
    monkeypatch.setattr(database, "_LOCK_SECONDS", 0)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a tool?").mkdir()
    return tmp_path / "a tool?" / "pi.db"


@pytest.fixture
def tool(file):
    """The tool's own connection, with one session that is still only in the write-ahead log."""
    with closing(sqlite3.connect(file, isolation_level=None, timeout=0)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE line (id, changed, data);")
        connection.executescript("CREATE TABLE account (token); INSERT INTO account VALUES ('plain words');")
        insert(connection, "one", turn("pi", 0))
        yield connection


def insert(connection, id, records, changed=0):
    connection.executemany("INSERT INTO line VALUES (?, ?, ?)", [(id, changed, json.dumps(it)) for it in records])


def snapshot(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_sessions_in_the_log_are_followed_and_nothing_else_is_stored(store, file, tool):
    take(store, file)
    insert(tool, "one", turn("pi", 1), changed=1)
    take(store, file)
    assert [text for kind, text in said(store) if kind == "user"] == ["prompt 0", "prompt 1"]
    assert only(store).source_path == str(file) and store.verify(secrets=["plain words"]) == []
    assert tool.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0  # no reader is left


@pytest.mark.parametrize("names", [["pi.db"], ["pi.db", "pi.db-wal"]])
def test_a_database_that_nobody_has_open_is_left_exactly_as_it_was(store, file, tool, tmp_path, names):
    if len(names) == 1:
        tool.close()
    (copy := tmp_path / "copy").mkdir()
    for name in names:
        shutil.copy(file.with_name(name), copy)
    before = snapshot(copy)
    take(store, copy / "pi.db")
    assert snapshot(copy) == before and len(said(store)) == 4


def test_only_the_sessions_that_changed_are_read_again(store, file, tool):
    insert(tool, "two", turn("pi", 0))
    take(store, file)
    assert take(store, file) == []
    insert(tool, "two", turn("pi", 1), changed=1)
    assert [outcome.session for outcome in take(store, file)] == [store.info("two").session, None]


def test_a_session_that_left_the_store_comes_back(store, file, tool):
    take(store, file)
    Path(only(store).path).unlink()
    take(store, file)
    assert len(said(store)) == 4


def test_rows_that_are_only_touched_cost_nothing_and_changed_ones_only_themselves(store, file, tool):
    insert(tool, "one", [pi(n, "user", f"{n} " + "long " * 100) for n in range(10, 200)])
    take(store, file)
    before = snapshot(store.path)
    for changed in range(1, 5):
        tool.execute("UPDATE line SET changed = ?", [changed])
        take(store, file)
    assert snapshot(store.path) == before
    size, count = only(store).bytes, only(store).entries
    tool.execute("UPDATE line SET changed = 9, data = json_set(data, '$.cost', 1) WHERE rowid = 2")
    take(store, file)
    assert only(store).bytes < size + 2000 and only(store).entries == count
    assert source(store).count(b"\n") == 195 and b'"cost":1' in source(store)


@pytest.mark.parametrize("cause", ["locked", "corrupt", "newer"])
def test_a_database_that_cannot_be_read_is_named_and_the_rest_imported(store, file, tool, path, cause):
    if cause == "locked":
        tool.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE;")
    elif cause == "newer":
        tool.execute("ALTER TABLE line RENAME TO lines_v3")
    else:
        tool.close()
        file.write_bytes(file.read_bytes()[:100] + b"\xff" * 9000)
    problems = []
    take(store, file, write(path, conversation("claude", 1)), problems=problems)
    [problem] = problems
    assert problem.startswith(f"{file}: the database is") and cause in problem
    assert only(store).source == "claude"
