"""Factory Droid's sessions."""

import json

from tests.formats.test_conservation import lost
from tests.formats.transcripts import (
    OTHER,
    SESSION,
    at,
    call,
    entries,
    only,
    result,
    results,
    said,
    take,
    tokens,
    typed,
    words,
    write,
)

HEADER = {"type": "session_start", "id": SESSION, "title": "New Session", "cwd": "/work/app"}
MACHINE = (
    "<system-reminder>\n% pwd\n/work/app\n\n% git status --short --branch\n## main...origin/main\n</system-reminder>"
)


def message(id, role, content, **fields):
    return {"type": "message", "id": id, "timestamp": at(1), "message": {"role": role, "content": content, **fields}}


def settle(path, requests, model="m"):
    usage = {"inputTokens": 10 * requests, "outputTokens": 5 * requests, "cacheCreationTokens": requests}
    write(path.with_suffix(".settings.json"), [{"model": model, "tokenUsage": usage}])


TURN = [
    message("1", "user", f"{MACHINE}\ngo"),
    message("2", "assistant", call("t", "Execute", command="ls")),
    message("3", "user", result("t", "no\n\n[Process exited with code 2]")),
    message("4", "assistant", "done"),
]


def test_a_session_is_found_with_its_labels_and_subagent(store, tmp_path, sh):
    folder = tmp_path / "home/.factory/sessions/-work-app"
    settle(write(folder / f"{SESSION}.jsonl", [HEADER, *TURN]), 2)
    write(
        folder / f"{OTHER}.jsonl", [{**HEADER, "id": OTHER, "callingSessionId": SESSION}, message("1", "user", "help")]
    )
    write(folder / "00000000-0000.jsonl", [{**HEADER, "id": "unused"}])
    sh("smith-import")
    [info], [child] = store.list(), [info for info in store.list(subagents=True) if info.parent_session]
    assert (info.source, info.title, info.branch, info.model) == ("droid", "go", "main", "m")
    assert [it.error for it in results(store, info.session)] == [True] and tokens(store) == {"m": [20, 10, 0, 2]}
    assert child.parent_session == info.session and said(store, child.session) == [("system", "help")]


def test_the_totals_count_once_as_they_grow_and_the_header_changes(store, path):
    settle(write(path, [HEADER, *TURN]), 2)
    take(store, path)
    settle(path, 3, "other")
    take(store, path)
    take(store, write(path, [{**HEADER, "sessionTitle": "Weeds"}, *TURN, message("5", "user", "more")]))
    assert tokens(store) == {"m": [20, 10, 0, 2], "other": [10, 5, 0, 1]}
    assert only(store).title == "Weeds" and typed(store) == typed(store, view="entries") == ["go", "more"]


def test_only_what_was_typed_is_the_users(store, path):
    skill = "The user has selected the following skill for now.\n<skill filePath='s'>\n<name>weed</name>\n</skill>"
    records = [
        message("1", "user", "Mind the roses.", visibility="llm_only"),
        message("2", "user", "The hook has run.", visibility="user_only"),
        message("3", "user", f"<system-notification>\n{skill}\n</system-notification>\n\nnorth"),
        message("4", "user", result("t", "1. [question] Which one?\n[answer] blue\n\n2. [question] Why?\n[answer] so")),
        message("5", "user", result("u", "Specification was approved.\n\nUser comment: be quick")),
        message("6", "user", json.dumps({"type": "bash_result", "command": "pwd", "stdout": "/work"}, separators=",:")),
        message("7", "user", "Request cancelled by user"),
    ]
    assert lost(store, write(path, [HEADER, *records])) == []
    assert typed(store) == ["/weed north", "blue\nso", "be quick", "!pwd"]


def test_a_compaction_keeps_what_follows_its_anchor(store, path):
    summary = {"type": "compaction_state", "id": "c", "summaryText": "so far", "anchorMessage": {"id": "3"}}
    take(store, write(path, [HEADER, *TURN, summary]))
    assert words(store, view="effective") == ["so far", "done"]


def test_a_forks_opening_is_inherited(store, path):
    write(path.with_stem(OTHER), [{**HEADER, "id": OTHER}, *TURN])
    take(store, write(path, [{**HEADER, "parent": OTHER}, *TURN, message("5", "user", "more")]))
    assert [entry.text for entry in entries(store) if not entry.meta.get("inherited")] == ["more"]
