"""Codex's rollouts."""

from tests.formats.transcripts import (
    CODEX_HEADER,
    OTHER,
    SESSION,
    at,
    codex,
    codex_says,
    codex_tokens,
    conversation,
    only,
    said,
    take,
    turn,
    words,
    write,
)


def test_separates_context_from_the_request(store, path):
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


def test_fork_counts_only_its_own_usage(store, path):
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


def test_rollback_branches_and_compaction_repeats_nothing(store, path):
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


def test_first_format_has_bare_items(store, path):
    items = [record["payload"] for record in turn("codex", 0) if record["type"] == "response_item"]
    take(
        store,
        write(path, [{"id": SESSION, "timestamp": at(0), "instructions": None}, {"record_type": "state"}, *items]),
    )
    assert words(store, SESSION) == ["prompt 0", "apply_patch", "edited", "answer 0"]
