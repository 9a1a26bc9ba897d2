"""Gemini CLI's chats."""

import json

from tests.formats.transcripts import (
    GEMINI_HEADER,
    OTHER,
    SESSION,
    at,
    conversation,
    extend,
    gemini,
    only,
    said,
    source,
    take,
    words,
    write,
)


def test_replays_replacements_and_rewinds(store, path):
    first = conversation("gemini", 2)
    take(store, write(path, [*first, {"$rewindTo": "u1"}, gemini("u2", "user", "dra"), gemini("u2", "user", "draft")]))
    assert words(store) == ["prompt 0", "replace", "edited", "answer 0", "draft"]
    extend(path, [{"$set": {"summary": "Named", "messages": [first[1], gemini("n", "info", "notice")]}}])
    take(store, path)
    assert said(store) == [("user", "prompt 0"), ("event", "notice")]
    assert (only(store).entries, only(store).title) == (11, "Named")


def test_document_is_rewritten_whole_as_it_grows(store, tmp_path):
    path = tmp_path / "project" / "chats" / "session-1-11111111.json"
    write(tmp_path / "project" / ".project_root", b"/work/app\n")
    for turns in (1, 2):
        messages = list({record["id"]: record for record in conversation("gemini", turns)[1:]}.values())
        take(store, write(path, json.dumps({**GEMINI_HEADER, "messages": messages}, indent=2).encode()))
    assert (len(said(store)), only(store).entries, only(store).cwd) == (8, 8, "/work/app")
    assert (only(store).usage["m"]["output"], source(store)) == (10, path.read_bytes())
    header = {**GEMINI_HEADER, "sessionId": OTHER, "startTime": at(5), "kind": "subagent"}
    take(store, write(path.parent / SESSION / f"{OTHER}.jsonl", [header, gemini("s", "user", "task")]))
    assert [child.title for child in store.list(children=SESSION)] == ["task"]
