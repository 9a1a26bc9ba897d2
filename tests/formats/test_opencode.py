"""opencode's database in both versions, its exports and its older JSON files."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from smithlib import Image
from tests.formats.test_conservation import lost
from tests.formats.transcripts import entries, only, results, said, source, take, tokens, typed, words, write

START = 1_767_225_600_000
TOKENS = {"input": 10, "output": 3, "reasoning": 2, "cache": {"read": 7, "write": 1}}
INFO = {"id": "ses_1", "projectID": "p", "directory": "/work/app", "title": "Weeds", "time": {"created": START}}
SESSION_COLUMNS = "id PRIMARY KEY, parent_id, directory, title, time_created, time_updated"
SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE session ({SESSION_COLUMNS});
CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE part (id PRIMARY KEY, session_id, message_id, time_updated, data);
CREATE TABLE session_message (id PRIMARY KEY, session_id, type, seq, time_created, time_updated, data);
CREATE TABLE credential (value);
INSERT INTO credential VALUES ('plain words');
"""


def text(text, **fields):
    return {"type": "text", "text": text, **fields}


def tool(name="bash", status="completed", input=None, **state):
    state = {"status": status, "input": input or {"command": "ls"}, **state}
    return {"type": "tool", "tool": name, "callID": f"call {name}", "state": state}


def user(n, *parts, **fields):
    return {"info": {"id": f"msg_{n}", "role": "user", "time": {"created": START + n}, **fields}, "parts": list(parts)}


def reply(n, *parts, **fields):
    time = {"created": START + n, "completed": START + n}
    return user(n, *parts, **{"role": "assistant", "modelID": "m", "tokens": TOKENS, "time": time, **fields})


def running(n, *parts):
    return reply(n, *parts, tokens={}, time={"created": START + n})


TURN = [
    user(1, text("pull the weeds")),
    reply(2, text("I will look."), tool(output="one thistle")),
    reply(3, text("done")),
]
TURN_SAID = ["pull the weeds", "I will look.", "bash", "one thistle", "done"]


class Database:
    def __init__(self, path):
        path.parent.mkdir(parents=True)
        self.path, self._clock = path, 0
        self.connection = sqlite3.connect(path, isolation_level=None)
        self.connection.executescript(SCHEMA)

    def put(self, table, *values):
        self.connection.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(values))})", values)

    def save(self, *messages, id="ses_1", parent=None, title="Weeds", created=START):
        self._clock += 1
        self.put("session", id, parent, "/work/app", title, created, 0)
        for message in messages:
            info, name = message["info"], message["info"]["id"] + id.removeprefix("ses_1")
            data = {field: value for field, value in info.items() if field != "id"}
            self.put("message", name, id, info["time"]["created"], self._clock, json.dumps(data))
            for n, part in enumerate(message["parts"]):
                self.put("part", f"{name} {n}", id, name, self._clock, json.dumps(part))

    def save_v2(self, *messages):
        self.connection.execute(f"CREATE TABLE IF NOT EXISTS session_v2 ({SESSION_COLUMNS})")
        self.put("session_v2", "ses_1", None, "/work/app", "Weeds", START, 0)
        for n, (sort, data) in enumerate(messages, 1):
            data = {"time": {"created": START + n, "completed": START + n}, **data}
            self.put("session_message", f"msg_{n}", "ses_1", sort, n, START + n, 0, json.dumps(data))


@pytest.fixture
def database(tmp_path):
    made = Database(tmp_path / "home/.local/share/opencode/opencode.db")
    with closing(made.connection):
        yield made


def export(path, *messages, indent=2):
    return write(path, json.dumps({"info": INFO, "messages": messages}, indent=indent).encode() + b"\n")


def test_a_plain_import_finds_the_database_and_stores_no_credential(store, database, sh):
    database.save(*TURN)
    sh("smith-import")
    info = only(store)
    assert (info.source, info.source_id, info.title, info.cwd) == ("opencode", "ses_1", "Weeds", "/work/app")
    assert words(store) == TURN_SAID and tokens(store) == {"m": [20, 10, 14, 2]}
    assert entries(store)[-1].time_ms == START + 3 and store.verify(secrets=["plain words"]) == []
    assert b"one thistle" in source(store)


@pytest.mark.parametrize("banner", [b"", b"Exporting session: ses_1", b"Exporting session: ses_1\r\n"])
@pytest.mark.parametrize("indent", [None, 2])
def test_an_export_is_the_same_session_as_its_rows(store, database, path, banner, indent):
    assert lost(store, write(path, banner + export(path, *TURN, indent=indent).read_bytes())) == []
    database.save(*TURN)
    take(store, database.path)
    assert words(store, view="entries") == TURN_SAID and tokens(store) == {"m": [20, 10, 14, 2]}


def test_the_older_files_are_a_session_with_all_of_them_as_its_source(store, tmp_path):
    storage = tmp_path / "opencode/storage"
    write(storage / "session/p/ses_1.json", json.dumps(INFO, indent=2).encode())
    write(storage / "session/p/ses_2.json", [{**INFO, "id": "ses_2"}])
    write(storage / "session_diff/ses_1.json", b"[]")
    for message in TURN:
        write(storage / f"message/ses_1/{message['info']['id']}.json", [message["info"]])
        for n, part in enumerate(message["parts"]):
            write(storage / f"part/{message['info']['id']}/prt_{n}.json", [part])
    take(store, storage)
    assert words(store) == TURN_SAID
    assert len(store.open(only(store).session).stored_source().files()) == 8


def test_rows_that_change_in_place_add_nothing_until_they_settle(store, database):
    def step(*messages):
        database.save(*messages)
        take(store, database.path)
        return Path(only(store).path).stat().st_size

    streaming = {"time": {"start": START}}
    sizes = [step(TURN[0], running(2, text("I will look."[:n], **streaming))) for n in range(1, 6)]
    assert len(set(sizes)) == 1 and words(store) == TURN_SAID[:1]
    queued = user(4, text("and the moss"))
    busy = [running(2, text("I will look."), tool(status="running", metadata={"output": "x" * n})) for n in range(5)]
    assert len({step(message, queued) for message in busy}) == 1 and words(store) == TURN_SAID[:3]
    step(*TURN)
    assert list(filter(None, words(store))) == [*TURN_SAID, "and the moss"]
    assert only(store).entries == 7 and tokens(store) == {"m": [20, 10, 14, 2]}


def test_what_an_undo_deleted_stays_on_a_branch(store, database):
    database.save(*TURN)
    take(store, database.path)
    database.connection.execute("DELETE FROM message WHERE id = 'msg_3'")
    database.save(user(5, text("stop")))
    take(store, database.path)
    assert words(store) == [*TURN_SAID[:-1], "stop"] and "done" in words(store, view="entries")


def test_only_what_was_typed_is_the_users(store, path):
    picture = {"type": "file", "mime": "image/png", "url": "data:image/png;base64,QUJD"}
    refusal = "The user rejected permission to use this specific tool call with the following feedback: not there"
    messages = [
        user(1, text("see @a.txt"), text("the text of a.txt", synthetic=True), picture),
        reply(2, tool("question", output="answered", metadata={"answers": [["red", "blue"]]})),
        reply(3, tool(status="error", error=refusal)),
        user(4, text("The following tool was executed by the user", synthetic=True)),
        reply(5, tool(output="a.txt")),
        user(6, {"type": "subtask", "prompt": "Review the last change", "command": "review"}),
    ]
    take(store, export(path, *messages))
    assert typed(store) == ["see @a.txt", "red, blue", "not there", "!ls", "/review"]
    assert ("output", "a.txt") in said(store) and Image("image/png", b"ABC") in entries(store)[1].blocks


def test_a_subagent_is_a_child_and_a_fork_counts_no_token_again(store, database):
    database.save(*TURN)
    database.save(user(1, text("find moss")), id="ses_2", parent="ses_1", title="Child session - 2026-01-01")
    database.save(*TURN, reply(9, text("another way")), id="ses_3", created=START + 5)
    take(store, database.path)
    [child] = [info for info in store.list(subagents=True) if info.parent_session]
    assert said(store, child.session) == [("system", "find moss")] and child.title == "find moss"
    assert tokens(store) == {"m": [30, 15, 21, 3]}


def test_large_output_comes_from_its_file_and_an_exit_status_is_a_failure(store, database):
    saved = write(database.path.parent / "tool-output/tool_1", b"all of it")
    database.save(reply(1, tool(output="of it", metadata={"truncated": True, "outputPath": str(saved), "exit": 2})))
    take(store, database.path)
    assert [(result.text, result.error) for result in results(store)] == [("all of it", True)]


def test_a_compaction_keeps_its_tail(store, path):
    asked = user(4, {"type": "compaction", "tail_start_id": "msg_3"})
    take(store, export(path, *TURN, asked, reply(5, text("so far"), summary=True)))
    assert words(store, view="effective") == ["so far", "done"] and tokens(store)["m"][0] == 30


def test_whole_texts_give_the_change(store, path, sh):
    texts = {"file": "/work/app/a.txt", "before": "one\ntwo\n", "after": "one\nthree\n"}
    asked = {"filePath": texts["file"], "oldString": " two", "newString": "three"}
    take(store, export(path, reply(1, tool("edit", input=asked, output="ok", metadata={"filediff": texts}))))
    assert sh(f"smith-diff --show /work/app/a.txt {only(store).session}").stdout == "one\nthree\n"


def test_moving_to_version_2_doubles_nothing(store, database):
    database.save(*TURN)
    take(store, database.path)
    state = {"status": "completed", "input": {"command": "ls"}, "content": [text("one thistle")]}
    call, by = (
        {"type": "tool", "id": "call bash", "name": "bash", "state": state},
        {"model": {"id": "m"}, "tokens": TOKENS},
    )
    database.save_v2(
        ("user", {"text": "pull the weeds"}),
        ("assistant", {**by, "content": [text("I will look."), call]}),
        ("assistant", {**by, "content": [text("done")]}),
        ("idle", {"outcome": "succeeded"}),
        ("shell", {"command": "pwd", "output": {"output": "/work"}}),
        ("synthetic", {"text": "a job has ended"}),
        ("compaction", {"status": "completed", "summary": "so far", "metadata": {"keepID": "msg_6"}}),
    )
    take(store, database.path)
    assert words(store, view="entries") == [*TURN_SAID, "!pwd", "/work", "a job has ended", "so far"]
    assert words(store, view="effective") == ["so far", "a job has ended"] and tokens(store)["m"][0] == 20


def test_a_malformed_row_is_reported_and_the_rest_imported(store, database):
    database.save(*TURN)
    database.put("part", "msg_2 9", "ses_1", "msg_2", 0, "{torn")
    take(store, database.path, problems=(problems := []))
    assert words(store) == TURN_SAID and len(problems) == 1 and "ses_1" in problems[0]


@pytest.mark.parametrize("change", ["DROP TABLE session", "ALTER TABLE part DROP COLUMN time_updated"])
def test_a_newer_layout_is_named_and_other_sources_are_imported(store, database, path, change):
    database.connection.execute(change)
    take(store, database.path, export(path, *TURN), problems=(problems := []))
    assert words(store) == TURN_SAID and len(problems) == 1
    assert problems[0].startswith(f"{database.path}: the database is of an unknown or newer layout")


def test_a_session_without_messages_is_left_out(store, database):
    database.save(id="ses_2")
    database.save(*TURN)
    take(store, database.path)
    assert only(store).source_id == "ses_1"
