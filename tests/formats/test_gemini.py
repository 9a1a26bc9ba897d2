"""Gemini CLI's chats."""

import json

import pytest

from smithlib import Image
from tests.formats.transcripts import (
    GEMINI_HEADER,
    OTHER,
    SESSION,
    at,
    conversation,
    entries,
    extend,
    gemini,
    only,
    results,
    said,
    source,
    take,
    take_line_by_line,
    tokens,
    turn,
    typed,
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


def response(id, **fields):
    return [{"functionResponse": {"id": id, "response": fields}}]


def calling(name, output, **fields):
    call = {"id": name, "name": name, "args": {}, "result": response(name, output=output), **fields}
    return gemini(name, "gemini", "", model="m", toolCalls=[call])


def as_history(suffix=""):
    """The second turn, as it is sent to the model."""
    call = {"functionCall": {"id": "t1", "name": "replace", "args": {"file_path": "/work/app/src/file1.py"}}}
    return [
        gemini(f"u1{suffix}", "user", [{"text": "prompt 1"}]),
        gemini(f"c1{suffix}", "gemini", [call]),
        gemini(f"r1{suffix}", "user", response("t1", output="edited")),
        gemini(f"a1{suffix}", "gemini", [{"text": "answer 1"}]),
    ]


@pytest.mark.parametrize("stepwise", [False, True])
def test_a_resume_keeps_the_calls_on_the_branch(store, path, stepwise):
    expanded = gemini("u2", "user", [{"text": "a template"}], displayContent=[{"text": "/tidy"}])
    patch = {"$patch": {"updates": [{"id": "a1", "content": [{"text": "answer 1"}]}]}}
    records = [GEMINI_HEADER, *turn("gemini", 1), {"$set": {"messages": as_history()}}, patch, expanded]
    take_line_by_line(store, path, records) if stepwise else take(store, write(path, records))
    expected = ["prompt 1", "replace", "edited", "answer 1", "a template", "/tidy"]
    assert [*filter(None, words(store))] == [*filter(None, words(store, view="entries"))] == expected
    assert typed(store) == ["prompt 1", "/tidy"]


def compaction():
    summary = gemini("s", "user", [{"text": "<state_snapshot>so far</state_snapshot>"}])
    return [summary, gemini("k", "gemini", [{"text": "Got it. Thanks for the additional context!"}]), *as_history("-2")]


@pytest.mark.parametrize("as_one_record", [False, True])
def test_a_compaction_keeps_its_tail_and_doubles_nothing(store, path, as_one_record):
    restated = compaction()
    records = [{"$set": {"messages": restated}}] if as_one_record else [*restated, {"$patch": {"removeIds": ["u0"]}}]
    take(store, write(path, [*conversation("gemini", 2), *records, gemini("u2", "user", "next")]))
    assert typed(store) == typed(store, view="entries") == ["prompt 0", "prompt 1", "next"]
    assert words(store, view="effective")[1:] == ["prompt 1", "replace", "edited", "answer 1", "next"]


def test_an_import_in_the_middle_of_a_compaction_doubles_nothing(store, path):
    take_line_by_line(store, path, [*conversation("gemini", 2), *compaction(), {"$patch": {}}])
    assert typed(store, view="entries") == ["prompt 0", "prompt 1"]


def test_a_fork_counts_only_its_own_replies(store, path):
    own = gemini("new", "gemini", "done", model="m", tokens={"input": 7}, timestamp=at(9))
    notice = gemini("import-1", "info", "Imported session from elsewhere")
    take(store, write(path, [{**GEMINI_HEADER, "startTime": at(5)}, notice, *turn("gemini", 0), own]))
    assert tokens(store) == {"m": [7, 0, 0, 0]}


def test_the_persons_words_are_found_wherever_they_sit(store, path):
    shell = "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na.py\n```"
    records = [
        gemini("u", "user", [{"text": "go"}, {"text": "<hook_context>frost</hook_context>"}]),
        calling("ask_user", '{"answers":{"0":"north"}}'),
        gemini("r", "user", response("ask_user", output='{"answers":{"0":"north"}}')),
        calling("exit_plan_mode", "Plan rejected. User feedback: too big\n\nThe plan is stored at: /p"),
        gemini("s", "user", shell),
    ]
    take(store, write(path, [GEMINI_HEADER, *records]))
    assert (typed(store), len(results(store))) == (["go", "north", "too big", "!ls"], 2)


def test_results_have_their_whole_output_documents_and_failures(store, tmp_path):
    cut = f"Output too large. For full output see: /far/tool-outputs/session-{SESSION}/%s.txt\nrow 1"
    write(tmp_path / "tool-outputs" / f"session-{SESSION}" / "a.txt", b"all the rows")
    pdf = [*response("read", output="read"), {"inlineData": {"mimeType": "application/pdf", "data": "JVBERg=="}}]
    records = [
        calling("saved", cut % "a"),
        calling("purged", cut % "b", resultDisplay="row\n" * 99),
        calling("run_shell_command", "Output: no\nExit Code: 3", status="success"),
        calling("read", "", result=pdf),
    ]
    take(store, write(tmp_path / "chats" / "session-1.jsonl", [GEMINI_HEADER, *records]))
    assert [result.text for result in results(store)[:2]] == ["all the rows", "row\n" * 99]
    assert [result.error for result in results(store)] == [False, False, True, False]
    assert entries(store)[-1].blocks[1] == Image("application/pdf", b"%PDF")


@pytest.mark.parametrize(
    ("prompt", "urging"),
    [("go", "Run the tests first."), ("/tidy", "Please continue."), ("/tidy", "System: Potential loop detected.")],
)
def test_what_keeps_the_model_going_does_not_repeat_the_prompt_that_it_displays(store, path, prompt, urging):
    first = gemini("u", "user", "go", **{"displayContent": prompt} if prompt != "go" else {})
    take(store, write(path, [GEMINI_HEADER, first, gemini("v", "user", urging, displayContent=prompt)]))
    assert (typed(store), said(store)[-1]) == ([prompt], ("system", urging))


def test_a_command_that_is_typed_twice_is_two_prompts(store, path):
    records = [gemini(id, "user", f"Tidy {id}.", displayContent="/tidy") for id in "uv"]
    take(store, write(path, [GEMINI_HEADER, *records, gemini("w", "user", "Please continue.")]))
    assert typed(store) == ["/tidy", "/tidy", "Please continue."]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("User has manually exited Plan Mode. Switching to Default mode.", "system"),
        ("Background execution update:\n<background_output>\ndone\n</background_output>", "system"),
        ("- **Workspace Directories:**\n  - /work/app", "system"),
        ("```xml\n<state_snapshot>so far</state_snapshot>\n```", "compaction"),
    ],
)
def test_what_the_tool_writes_in_the_users_role_is_not_the_persons(store, path, text, kind):
    take(store, write(path, [GEMINI_HEADER, gemini("u", "user", text)]))
    assert said(store) == [(kind, text)]


def test_a_shell_command_is_spelled_as_it_was_typed(store, path):
    command, output = r"```sh" + "\necho \\`date\\` \\\\n\n```", "```\na\\\\b\n```"
    text = f"I ran the following shell command:\n{command}\n\nThis produced the following result:\n{output}"
    take(store, write(path, [GEMINI_HEADER, gemini("u", "user", text)]))
    assert said(store) == [("user", r"!echo `date` \n"), ("output", r"a\b")]


def test_a_fork_names_its_origin(store, tmp_path):
    chats = tmp_path / "chats"
    write(chats / "session-1-11111111.jsonl", conversation("gemini", 1))
    notice = gemini("import-1", "info", "Imported session from /far/chats/session-1-11111111.jsonl")
    write(chats / "session-2-99999999.jsonl", [{**GEMINI_HEADER, "sessionId": OTHER, "startTime": at(5)}, notice])
    take(store, chats)
    assert store.info(OTHER).origin == store.info(SESSION).session
