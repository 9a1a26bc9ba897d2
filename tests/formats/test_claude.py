"""Claude Code's transcripts."""

import base64
import random

from smithlib import Image
from smithlib.adapters.claude_records import to_draft
from tests.formats.transcripts import (
    OTHER,
    SESSION,
    call,
    claude,
    conversation,
    extend,
    only,
    reply,
    result,
    said,
    source,
    take,
    turn,
    words,
    write,
)


def test_parallel_results_are_one_line_and_edited_prompts_are_branches(store, path):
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


def test_boilerplate_is_never_the_users(store, path):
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


def test_compaction_continues_the_branch(store, path):
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "b", "parentUuid": None}
    records = [
        {**boundary, "logicalParentUuid": "a0"},
        claude("s", "b", "summary", isCompactSummary=True),
        claude("n", "s", "next"),
    ]
    take(store, write(path, conversation("claude", 1) + records))
    assert len(said(store)) == 6
    assert said(store, view="effective") == [("compaction", "summary"), ("user", "next")]


def test_subagents_hang_from_their_parent(store, path):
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


def test_titles_by_rank_and_from_other_files(store, path):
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


def test_usage_of_copied_history_counts_where_it_was_made(store, path):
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


def test_the_sdks_store_gives_records_the_kinds_that_the_importer_does(store, path):
    records = [
        *turn("claude", 0),
        claude("o", "a0", "<local-command-stdout>done</local-command-stdout>"),
        claude("s", "o", "so far", isCompactSummary=True),
    ]
    take(store, write(path, records))
    kinds = ["user", "assistant", "tool", "assistant", "system", "compaction"]
    assert [to_draft(record).kind for record in records] == [kind for kind, _ in said(store)] == kinds
