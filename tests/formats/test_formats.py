"""What is particular to each tool's records."""

import base64
import json
import random

from smithlib import Image
from smithlib.importers import keybook
from tests.formats.transcripts import (
    CODEX_HEADER,
    GEMINI_HEADER,
    PI_HEADER,
    SESSION,
    at,
    call,
    claude,
    codex,
    codex_says,
    codex_tokens,
    conversation,
    extend,
    gemini,
    only,
    pi,
    reply,
    result,
    said,
    source,
    take,
    turn,
    write,
)

OTHER = SESSION.replace("1", "9")


def words(store, session=None, view="branch"):
    return [text for _, text in said(store, session, view)]


def test_touched_finds_every_tools_edits(store, tool, path, sh):
    take(store, write(path, conversation(tool, 2)))
    assert sh(f"smith-ls --ids --source {tool} --touched src/file1.py").stdout == only(store).session + "\n"
    assert sh("smith-ls --ids --touched src/file2.py").stdout == ""


def test_records_of_unknown_types_are_kept(store, tool, path):
    novel = {"type": "novelty", "timestamp": at(9), "payload": {"note": "keep me"}}
    take(store, write(path, [*conversation(tool, 1), novel]))
    kind, text = said(store)[-1]
    assert kind == "event" and "keep me" in text


def test_claude_parallel_results_are_one_line_and_edited_prompts_are_branches(store, path):
    records = [
        claude("u", None, "go"),
        reply("c1", "u", call("t1", "One")),
        reply("c2", "c1", call("t2", "Two")),
        {"type": "progress", "uuid": "p", "parentUuid": "c2"},
        claude("r2", "p", result("t2", "second")),
        claude("r1", "c1", result("t1", "first")),
        claude("old", "r2", "left behind"),
        reply("a", "old", "fine"),
        claude("new", "r2", "instead"),
        reply("b", "lost", "relinked"),
    ]
    take(store, write(path, records))
    assert words(store) == ["go", "One", "Two", "second", "first", "instead", "relinked"]
    assert only(store).entries == 9


def test_parents_and_repeats_are_found_after_their_keys_have_left_memory(store, path, monkeypatch):
    monkeypatch.setattr(keybook, "_RECENT_KEYS", 3)
    take(store, write(path, [*conversation("claude", 4), *turn("claude", 1), claude("x", "a0", "instead")]))
    assert (only(store).entries, words(store)[-2:]) == (17, ["answer 0", "instead"])


def test_claude_boilerplate_is_never_the_users(store, path):
    texts = [
        "<command-name>/clear</command-name><command-args></command-args>",
        "<command-message>x</command-message><command-name>/fix</command-name><command-args>the bug</command-args>",
        "<bash-input>ls</bash-input>",
        "<bash-stdout>a</bash-stdout>",
        "[Request interrupted by user]",
        "<system-reminder>be brief</system-reminder>\nhello",
    ]
    records = [claude(f"u{n}", f"u{n - 1}", text) for n, text in enumerate(texts)]
    take(store, write(path, [*records, claude("m", "u5", "expanded", isMeta=True)]))
    assert [text for kind, text in said(store) if kind == "user"] == ["/fix the bug", "!ls", "hello"]
    with store.open(SESSION) as reader:
        assert [entry.meta for entry in reader.entries() if entry.kind != "user"] == [{"injected": True}] * 5


def test_claude_compaction_continues_the_branch(store, path):
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "b", "parentUuid": None}
    records = [
        {**boundary, "logicalParentUuid": "a0"},
        claude("s", "b", "summary", isCompactSummary=True),
        claude("n", "s", "next"),
    ]
    take(store, write(path, conversation("claude", 1) + records))
    assert len(said(store)) == 6
    assert said(store, view="effective") == [("compaction", "summary"), ("user", "next")]


def test_claude_subagents_hang_from_their_parent(store, path):
    side = {"isSidechain": True}
    records = [
        claude("u", None, "go"),
        reply("c", "u", call("t", "Task", prompt="dig")),
        claude("s1", None, "dig", **side),
        reply("s2", "s1", "dug", **side),
    ]
    write(path, records)
    agent = write(
        path.with_suffix("") / "subagents" / "agent-a1.jsonl", [claude("x", None, "look", agentId="a1", **side)]
    )
    write(agent.with_suffix(".meta.json"), [{"description": "Looking"}])
    take(store, path.parent)
    assert words(store, SESSION) == ["go", "Task"]
    with store.open(SESSION) as reader:
        assert [entry.kind for entry in reader.branch(4)] == ["user", "assistant", "system", "assistant"]
    [child] = store.list(children=SESSION)
    assert (child.title, child.source_id) == ("Looking", SESSION)


def test_claude_titles_by_rank_and_from_other_files(store, path):
    take(store, write(path, conversation("claude", 1)))
    assert only(store).title == "prompt 0"
    write(path.with_stem(OTHER), [{"type": "summary", "summary": "Summed up", "leafUuid": "a0"}])
    take(store, path.parent)
    assert only(store).title == "Summed up"
    for record, title in [
        ({"type": "ai-title", "aiTitle": "Guessed"}, "Guessed"),
        ({"type": "custom-title", "customTitle": "Chosen"}, "Chosen"),
        ({"type": "ai-title", "aiTitle": "Guessed again"}, "Chosen"),
    ]:
        extend(path, [record])
        take(store, path.parent)
        assert only(store).title == title


def test_claude_usage_of_copied_history_counts_where_it_was_made(store, path):
    take(store, write(path, [reply("a", None, "old", sessionId=OTHER), reply("b", "a", "new", output=7)]))
    assert only(store).usage["m"]["output"] == 7


def test_an_image_is_stored_once_however_often_the_source_spells_it(store, path):
    data = random.Random(0).randbytes(200_000)
    text = base64.b64encode(data).decode()
    block = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": text}}
    take(store, write(path, [claude("u", None, [block]), claude("r", "u", result("t", [block]), toolUseResult=text)]))
    with store.open(SESSION) as reader:
        assert [entry.blocks[-1] for entry in reader.entries()] == [Image("image/png", data)] * 2
    assert only(store).bytes < 210_000 and source(store) == path.read_bytes()


def test_codex_separates_context_from_the_request(store, path):
    records = [
        codex_says(1, "developer", "rules"),
        codex_says(1, "user", "<environment_context>x</environment_context>"),
        codex_says(1, "user", "# Context from my IDE setup:\nfiles\n## My request for Codex:\ndo it\n"),
        codex(2, "function_call", call_id="c", name="shell", arguments='{"command": ["ls"]}'),
        codex(2, "function_call_output", call_id="c", output='{"output":"no","metadata":{"exit_code":1}}'),
        codex(2, "thread_name_updated", event=True, thread_name="Named"),
    ]
    take(store, write(path, CODEX_HEADER + records))
    assert [kind for kind, _ in said(store)] == ["system"] * 3 + ["user", "assistant", "tool"]
    with store.open(SESSION) as reader:
        prompt, asked, answered = (entry.blocks[0] for entry in reader.tail(3))
    assert (prompt.text, asked.arguments, answered.text, answered.error) == ("do it", {"command": ["ls"]}, "no", True)
    assert only(store).title == "Named"


def test_codex_fork_counts_only_its_own_usage(store, path):
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": SESSION}}}
    copied = [{**record, "timestamp": at(30)} for record in conversation("codex", 2)]
    own = [codex_says(31, "user", "task"), codex_says(32, "assistant", "done"), codex_tokens(32, 99)]
    write(path, conversation("codex", 2))
    write(
        path.with_stem("fork"),
        [codex(30, "session_meta", id=OTHER, forked_from_id=SESSION, source=spawn), *copied, *own],
    )
    take(store, path.parent)
    [child] = store.list(children=SESSION)
    assert child.usage == {"m": {"input": 10, "output": 5, "cache_read": 4, "cache_write": 0}}
    assert child.origin == store.info(SESSION).session
    assert said(store, OTHER)[-2:] == [("system", "task"), ("assistant", "done")]


def test_codex_rollback_branches_and_compaction_repeats_nothing(store, path):
    history = [codex_says(1, "user", "prompt 0")["payload"]]
    records = [
        codex(3, "thread_rolled_back", event=True, num_turns=1),
        *turn("codex", 4),
        codex(6, "compacted", message="", replacement_history=history),
    ]
    take(store, write(path, conversation("codex", 2) + records))
    assert [text for kind, text in said(store) if kind == "user"] == ["prompt 0", "prompt 4"]
    assert [kind for kind, _ in said(store, view="effective")][:2] == ["compaction", "user"]
    assert only(store).entries == 13


def test_codex_first_format_has_bare_items(store, path):
    items = [record["payload"] for record in turn("codex", 0) if record["type"] == "response_item"]
    take(
        store,
        write(path, [{"id": SESSION, "timestamp": at(0), "instructions": None}, {"record_type": "state"}, *items]),
    )
    assert words(store, SESSION) == ["prompt 0", "apply_patch", "edited", "answer 0"]


def test_pi_migration_to_a_tree_doubles_nothing(store, path):
    compaction = {"type": "compaction", "timestamp": at(5), "summary": "so far"}
    header, *old = conversation("pi", 2)
    take(store, write(path, [header, *old, {**compaction, "firstKeptEntryIndex": 5}]))
    assert words(store, view="effective") == ["so far", "prompt 1", "edit", "edited", "answer 1"]
    tree = [
        {**record, "id": f"e{n}", "parentId": f"e{n - 1}" if n else None}
        for n, record in enumerate([*old, {**compaction, "firstKeptEntryId": "e4"}])
    ]
    added = [
        {"type": "session_info", "id": "i", "parentId": "e3", "name": "Named"},
        pi(9, "user", "other way", id="x", parentId="i"),
    ]
    take(store, write(path, [{**header, "version": 3}, *tree, *added]))
    assert words(store) == ["prompt 0", "edit", "edited", "answer 0", "other way"]
    assert (only(store).entries, only(store).title) == (10, "Named")


def test_pi_split_session_inherits_what_precedes_it(store, path):
    header = {**PI_HEADER, "timestamp": at(2), "parentSession": f"/x/2026_{OTHER}.jsonl"}
    shell = pi(9, "bashExecution", None, message={"command": "ls", "output": "a.py"})
    take(store, write(path, [header, *turn("pi", 0), *turn("pi", 5), shell]))
    assert only(store).usage["m"]["output"] == 5 and only(store).origin
    assert said(store)[-2:] == [("user", "!ls"), ("output", "a.py")]


def test_gemini_replays_replacements_and_rewinds(store, path):
    first = conversation("gemini", 2)
    take(store, write(path, [*first, {"$rewindTo": "u1"}, gemini("u2", "user", "dra"), gemini("u2", "user", "draft")]))
    assert words(store) == ["prompt 0", "replace", "edited", "answer 0", "draft"]
    extend(path, [{"$set": {"summary": "Named", "messages": [first[1], gemini("n", "info", "notice")]}}])
    take(store, path)
    assert said(store) == [("user", "prompt 0"), ("event", "notice")]
    assert (only(store).entries, only(store).title) == (11, "Named")


def test_gemini_document_is_rewritten_whole_as_it_grows(store, tmp_path):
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
