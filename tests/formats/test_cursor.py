"""Cursor's agent transcripts."""

import os

from smithlib import Store
from tests.formats.test_conservation import lost
from tests.formats.transcripts import OTHER, SESSION, entries, only, said, take, take_line_by_line, typed, words, write

CLOCK = "<timestamp>Thursday, Jan 1, 2026, 5:30 PM (UTC+5:30)</timestamp>\n"
NOON = 1_767_268_800_000
WRITE = {"type": "tool_use", "name": "Write", "input": {"path": "/work/my_app/a.txt", "contents": "one\n"}}


def says(role, text, *parts):
    return {"role": role, "message": {"content": [{"type": "text", "text": text}, *parts]}}


def asks(text, before=""):
    return says("user", f"{before}<user_query>\n{text}\n</user_query>")


TURN = [
    asks("go"),
    says("assistant", "[REDACTED]", WRITE),
    says("assistant", "done\n\n[REDACTED]"),
    {"type": "turn_ended"},
]


def test_a_session_gets_its_time_folder_changes_and_subagents(store, tmp_path, sh):
    folder = tmp_path / "home/.cursor/projects/work-my-app/agent-transcripts" / SESSION
    write(folder / f"{SESSION}.jsonl", [asks("go", CLOCK), *TURN[1:]])
    write(folder / "subagents" / f"{OTHER}.jsonl", [asks("find moss")])
    sh("smith-import")
    [info], [child] = store.list(), [info for info in store.list(subagents=True) if info.parent_session]
    assert (info.source_id, info.title, info.cwd) == (SESSION, "go", "/work/my_app")
    assert words(store, info.session) == ["go", "Write", "done"] and entries(store, info.session)[-1].time_ms == NOON
    assert child.parent_session == info.session and said(store, child.session) == [("system", "find moss")]
    assert sh(f"smith-diff --show /work/my_app/a.txt {info.session}").stdout == "one\n"


def test_without_a_clock_the_time_is_the_files(store, path):
    os.utime(write(path, TURN), ns=(0, NOON * 10**6))
    take(store, path)
    assert {entry.time_ms for entry in entries(store)} == {NOON}


def test_only_what_was_typed_is_the_users(store, path):
    records = [
        asks("see <b>this</b>", "<attached_files>\nthe <user_query> tag holds the ask\n</attached_files>\n"),
        asks(
            "Briefly inform the user about the task result.", "<system_notification>It has ended.</system_notification>"
        ),
        says("user", "<git_status>\nnothing to commit\n</git_status>\nno tags here"),
        {"type": "turn_ended", "status": "error", "error": "over the limit"},
    ]
    assert lost(store, write(path, records)) == []
    assert typed(store) == ["see <b>this</b>", "no tags here"]


def test_like_turns_stay_two_however_the_file_grew(store, path, tmp_path):
    take_line_by_line(store, path, TURN * 2)
    take(fresh := Store(tmp_path / "fresh"), path)
    assert words(store) == words(fresh) == ["go", "Write", "done"] * 2
    take(store, write(path, [*TURN, asks("other"), *TURN[1:]]))
    assert words(store) == ["go", "Write", "done", "other", "Write", "done"] and only(store).entries == 9


def test_two_files_of_one_plain_name_are_two_sessions(store, tmp_path):
    take(store, write(tmp_path / "a/chat.jsonl", TURN), write(tmp_path / "b/chat.jsonl", [asks("other")]))
    assert sorted(info.title for info in store.list()) == ["go", "other"]
