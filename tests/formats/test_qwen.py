"""Qwen Code's chats."""

import pytest

from tests.formats.test_conservation import lost
from tests.formats.transcripts import (
    OTHER,
    SESSION,
    at,
    chain,
    only,
    results,
    said,
    take,
    take_line_by_line,
    tokens,
    typed,
    words,
    write,
)

USAGE = {"promptTokenCount": 14, "candidatesTokenCount": 5, "thoughtsTokenCount": 2, "cachedContentTokenCount": 4}


def record(uuid, sort, *parts, **fields):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    message = {"message": {"role": "model" if sort == "assistant" else "user", "parts": parts}} if parts else {}
    place = {"sessionId": SESSION, "timestamp": at(1), "cwd": "/work/app", "gitBranch": "main"}
    return {"uuid": uuid, "parentUuid": None, "type": sort, **place, **message, **fields}


def reply(uuid, *parts, total=19, **fields):
    return record(uuid, "assistant", *parts, model="m", usageMetadata={**USAGE, "totalTokenCount": total}, **fields)


def system(uuid, subtype, **payload):
    return record(uuid, "system", subtype=subtype, systemPayload=payload)


def call(id, response, name="edit", **outcome):
    return [
        reply(f"c{id}", {"functionCall": {"id": id, "name": name, "args": {"file_path": "/work/app/a.txt"}}}),
        record(
            f"r{id}",
            "tool_result",
            {"functionResponse": {"id": id, "name": name, "response": response}},
            toolCallResult=outcome,
        ),
    ]


def test_a_chat_is_found_with_its_subagent_and_large_output(store, tmp_path, sh):
    home = tmp_path / "home/.qwen"
    saved = write(home / "tmp/0a1b/run_1.output", b"all of it")
    cut = {"output": f"Tool output was too large.\nThe full output has been saved to: {saved}\nall"}
    title = system("s", "custom_title", customTitle="Weeds")
    write(home / f"projects/-work/chats/{SESSION}.jsonl", chain(record("u", "user", "go"), *call("t", cut), title))
    for name in "title.json", "ledger.jsonl":
        write(home / f"projects/-work/chats/{SESSION}.{name}", [{"version": 1}])
    helper = [record("u", "user", "find moss", agentId="x"), {**reply("a", "here", agentId="x"), "model": None}]
    write(home / f"projects/-work/subagents/{SESSION}/agent-x.jsonl", chain(*helper))
    write(home / f"projects/-work/subagents/{SESSION}/agent-x.meta.json", [{"persistedCliFlags": {"model": "small"}}])
    sh("smith-import")
    [info], [child] = store.list(), [info for info in store.list(subagents=True) if info.parent_session]
    assert (info.source, info.title, info.branch) == ("qwen", "Weeds", "main")
    assert words(store, info.session) == ["go", "edit", "all of it"]
    assert child.parent_session == info.session and said(store, child.session)[0] == ("system", "find moss")
    assert tokens(store) == {"m": [10, 5, 4, 0], "small": [10, 5, 4, 0]}


def test_only_what_was_typed_is_the_users(store, path):
    hook = "<qwen:user-prompt-submit-context>\nMind the roses.\n</qwen:user-prompt-submit-context>"
    records = chain(
        record("1", "user", "go", hook, systemPayload={"displayText": "go"}),
        record("2", "user", "see @a", "\n--- Content from referenced files ---", "the text of it"),
        system("3", "slash_command", phase="invocation", rawCommand="/weed north", sentToModel=True),
        record("4", "user", "Pull every weed in the north."),
        record("5", "user", "A job has ended.", subtype="notification"),
        *call("t", {"output": "User has provided the following answers:\n\n**Colour**: blue"}),
    )
    assert lost(store, write(path, records)) == []
    queued = record(
        "6", "user", "\n[User message received during tool execution]: wait", subtype="mid_turn_user_message"
    )
    take(store, write(path, chain(*records, queued)))
    assert typed(store) == ["go", "see @a", "/weed north", "blue", "wait"]


@pytest.mark.parametrize(("total", "output"), [(19, 5), (21, 7)])
def test_thoughts_count_once_and_a_forks_copies_not_at_all(store, path, total, output):
    copy, telemetry = reply("a", "old", forkedFrom={"sessionId": OTHER}), system("s", "ui_telemetry", uiEvent=USAGE)
    take(store, write(path, chain(copy, telemetry, reply("b", "new", total=total))))
    assert tokens(store) == {"m": [10, output, 4, 0]} and only(store).origin


def test_a_rewind_leaves_a_branch_and_a_compaction_keeps_its_tail(store, path):
    said_first = chain(record("1", "user", "go"), reply("2", "gone"), record("3", "user", "wrong"))
    rewind, again, done = system("4", "rewind"), record("5", "user", "right"), reply("6", "done")
    history = [record("", "user", "so far"), reply("", "Got it."), again, done]
    rest = chain(
        rewind, again, done, system("7", "chat_compression", compressedHistory=[it["message"] for it in history])
    )
    rewind["parentUuid"] = "2"
    take_line_by_line(store, path, [*said_first, *rest])
    assert typed(store) == ["go", "right"] and words(store, view="effective") == ["so far", "right", "done"]


def test_failures_and_changes_are_known(store, path, sh):
    shown = {"filePath": "/work/app/a.txt", "originalContent": "one\n", "newContent": "two\n"}
    cut = {**shown, "newContent": "t", "truncatedForSession": True}
    calls = [
        *call("a", {"error": "no"}),
        *call("b", {"output": "ok"}, resultDisplay=shown),
        *call("c", {"output": "ok"}, "x", resultDisplay=cut),
    ]
    take(store, write(path, chain(*calls)))
    assert [result.error for result in results(store)] == [True, False, False]
    assert sh(f"smith-diff --show /work/app/a.txt {only(store).session}").stdout == "two\n"
