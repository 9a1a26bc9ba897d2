"""Claude Code's transcripts."""

import base64
import copy
import random

import pytest

from smithlib import Image
from smithlib.adapters.claude_records import to_draft
from tests.formats.transcripts import (
    OTHER,
    SESSION,
    at,
    call,
    chain,
    claude,
    conversation,
    entries,
    extend,
    only,
    reply,
    result,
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
    assert [text for kind, text in said(store) if kind == "user"] == ["/clear", "/fix the bug", "!ls", "hello"]
    with store.open(SESSION) as reader:
        assert [entry.meta for entry in reader.entries() if entry.kind != "user"] == [{"injected": True}] * 4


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


def says(uuid, text, **fields):
    return claude(uuid, None, text, **fields)


def answers(uuid, content, **fields):
    return reply(uuid, None, content, **fields)


def attached(uuid, type, rendered=None, **fields):
    return {"type": "attachment", "uuid": uuid, "attachment": {"type": type, **fields}, "rendered": rendered}


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content, "sessionId": SESSION}


def command(name, arguments=""):
    return f"<command-name>{name}</command-name><command-args>{arguments}</command-args>"


NOTICE = "<task-notification>the survey is done</task-notification>"
AS_ATTACHMENT = attached("q", "queued_command", prompt="spare it")
QUEUES = {
    "removed": ([queue("remove")], []),
    "attached before the reply": ([queue("remove"), AS_ATTACHMENT], []),
    "attached after the reply": ([queue("remove")], [AS_ATTACHMENT]),
    "dequeued": ([], [queue("dequeue"), says("q", "spare it")]),
    "behind a notice": ([queue("remove", NOTICE)], [queue("dequeue"), says("q", "spare it")]),
    "never sent": ([], []),
}


@pytest.mark.parametrize("stepwise", [False, True])
@pytest.mark.parametrize("way", QUEUES)
def test_words_typed_mid_turn_are_one_entry_on_the_branch(store, path, way, stepwise):
    before, after = copy.deepcopy(QUEUES[way])
    opening = says("u", "go"), answers("c", call("t")), queue("enqueue", NOTICE), queue("enqueue", "spare it")
    records = chain(*opening, says("r", result("t", "ok")), *before, answers("a", "fine"), *after, answers("b", "done"))
    take_line_by_line(store, path, records) if stepwise else take(store, write(path, records))
    assert typed(store) == typed(store, view="entries") == ["go", "spare it"]
    assert sorted(words(store)) == sorted(["go", "Bash", "ok", NOTICE, "spare it", "fine", "done"])


def test_a_first_prompt_that_was_imported_from_the_queue_is_the_title(store, path):
    hook = attached("h", "hook_success", content="")
    take_line_by_line(store, path, chain(hook, queue("enqueue", "go"), queue("dequeue"), says("u", "go")))
    assert (words(store), only(store).title) == (["go"], "go")


def test_the_same_words_queued_and_then_typed_are_two_entries(store, path):
    queued = queue("enqueue", "yes"), queue("remove"), queue("enqueue", "a draft"), queue("popAll", "a draft")
    take(store, write(path, chain(says("u", "go"), *queued, answers("a", "fine"), says("v", "yes"))))
    assert words(store) == ["go", "yes", "fine", "yes"]


REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


@pytest.mark.parametrize(
    ("text", "details", "expected"),
    [
        (REFUSED + "keep it\nfor now", None, ["keep it\nfor now"]),
        (REFUSED + "The user wants to clarify these questions.", None, []),
        ("1\t" + REFUSED + "in a file that was read", None, []),
        ('User has answered your questions: "Which?"="the old", "When?"="now". You can go on.', None, ["the old\nnow"]),
        ("Done.", {"questions": [], "answers": {"Q": "this"}, "annotations": {"Q": {"notes": "so"}}}, ["this\nso"]),
    ],
)
def test_refusals_and_answers_are_the_persons_words(store, path, text, details, expected):
    answer = says("r", result("t", text), toolUseResult=details)
    take(store, write(path, chain(says("u", "go"), answers("c", call("t")), answer, answers("a", "fine"))))
    assert (typed(store), results(store)[0].text, words(store)[-1]) == (["go", *expected], text, "fine")


@pytest.mark.parametrize(
    ("text", "labels", "kind"),
    [
        ("<tick>9:00</tick>", {}, "system"),
        ("<session-start-hook>ready</session-start-hook>", {}, "system"),
        ("<goal>is a tag of mine", {"origin": {"kind": "human"}}, "user"),
        ("Please review my branch", {"origin": {"kind": "peer"}}, "system"),
        ("Check the build", {"promptSource": "system"}, "system"),
        ("<div>is broken</div>", {}, "user"),
    ],
)
def test_labels_come_before_tags(store, path, text, labels, kind):
    take(store, write(path, [says("u", text, **labels)]))
    assert said(store) == [(kind, text)]


@pytest.mark.parametrize(
    ("opening", "title"),
    [
        ([command("/clear"), command("/model", "small"), "<bash-input>ls</bash-input>", "Fix it"], "Fix it"),
        ([command("/report")], "/report"),
        (["Implement the following plan:\n\n# Plan: Move the beds\n\n## Steps"], "Move the beds"),
    ],
)
def test_the_title_is_the_first_prompt_that_asks_for_work(store, path, opening, title):
    prompts = [says(f"u{n}", text) for n, text in enumerate(opening)]
    take_line_by_line(store, path, chain(*prompts, answers("a", "fine"), says("v", "yes please")))
    assert only(store).title == title


def test_what_the_model_is_told_is_kept_and_bookkeeping_is_not(store, path):
    records = chain(
        attached("h", "hook_additional_context", content=["frost"], hookName="SessionStart"),
        says("u", "go"),
        attached("s", "skill_listing", [{"content": "These skills exist"}], content="- one skill"),
        attached("t", "hook_success", content="", command="run the hook"),
        {"type": "api-request-blob", "message": {"content": "go on and on"}},
        {"type": "agent-name", "agentName": "the old pruner", "sessionId": SESSION},
        answers("a", "fine"),
    )
    take(store, write(path, records))
    assert words(store) == words(store, view="entries") == ["frost", "go", "These skills exist", "fine"]
    assert [entry.meta.get("harness") for entry in entries(store)] == [None, None, True, None]


def test_a_result_that_was_written_before_its_call_follows_it(store, path):
    early = claude("r", "c", result("t", "ok"), sourceToolAssistantUUID="c")
    take(store, write(path, [says("u", "go"), early, reply("c", "u", call("t")), reply("a", "r", "fine")]))
    assert words(store) == ["go", "Bash", "ok", "fine"]


def test_a_document_is_stored_like_an_image(store, path):
    pdf = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "JVBERg=="}}
    take(store, write(path, [says("u", [pdf, {"type": "text", "text": "Sum it up"}])]))
    assert (entries(store)[0].blocks[0], only(store).title) == (Image("application/pdf", b"%PDF"), "Sum it up")


@pytest.mark.parametrize("name", [f"{SESSION}.jsonl", f"{SESSION}/subagents/agent-a.jsonl", f"{OTHER}.jsonl"])
def test_large_output_comes_whole_from_its_side_file(store, path, name):
    def preview(file):
        return f"<persisted-output>\nToo large. Full output saved to: C:\\far\\{SESSION}\\tool-results\\{file}\n\nrow"

    write(path.parent / SESSION / "tool-results" / "b1.txt", b"row 1\nrow 2\n")
    answered = [says(file, result(file, preview(file)), isSidechain="agent" in name) for file in ("b1.txt", "gone.txt")]
    take(store, write(path.parent / name, chain(*answered)))
    assert [it.text for it in results(store)] == ["row 1\nrow 2\n", preview("gone.txt")]


@pytest.mark.parametrize("mark", [{"forkedFrom": {"sessionId": SESSION}}, {"requestSessionId": SESSION}])
def test_a_fork_counts_only_its_own_replies(store, path, mark):
    write(path, [answers("a", "old")])
    records = chain(says("u", "go"), answers("a", "old", **mark), says("v", "on"), answers("b", "new"))
    write(path.with_stem(OTHER), [{**record, "sessionId": OTHER} for record in records])
    take(store, path.parent)
    assert [entry.meta.get("inherited") for entry in entries(store, OTHER)] == [True, True, None, None]
    assert (tokens(store), store.info(OTHER).origin) == ({"m": [20, 10, 0, 0]}, store.info(SESSION).session)


@pytest.mark.parametrize("name", ["agent-aside_question-1", "agent-a1"])
def test_a_side_questions_replay_does_not_count_when_the_parent_is_gone(store, path, name):
    question = says("q", "<system-reminder>This is a side question from the user.</system-reminder>\n\nwhy?")
    records = chain(says("u", "go"), answers("a", "old"), question, answers("b", "because"))
    take(store, write(path.with_stem(name), [{**record, "isSidechain": True} for record in records]))
    assert tokens(store) == {"m": [10, 5, 0, 0]}


def test_a_side_question_is_the_persons_and_its_replay_does_not_count(store, path):
    write(path, chain(says("u", "go"), answers("a", "old")))
    question = says("q", "<system-reminder>This is a side question from the user.</system-reminder>\n\nwhy?")
    records = chain(says("u", "go"), answers("copy", "old", id="a"), question, answers("b", "because"))
    aside = path.with_suffix("") / "subagents" / "agent-aside_question-1.jsonl"
    write(aside, [{**record, "isSidechain": True} for record in records])
    take(store, path.parent)
    [child] = store.list(children=SESSION)
    assert (tokens(store), typed(store, child.session), child.title) == ({"m": [20, 10, 0, 0]}, ["why?"], "why?")


def test_advisors_fallbacks_and_compactions_count_under_their_own_models(store, path):
    first, fallback, again = (answers(uuid, "part", id="one", output=n) for uuid, n in (("a", 1), ("b", 8), ("c", 9)))
    for record in fallback, again:
        record["message"]["model"] = "other"
        record["message"]["usage"]["iterations"] = [{"type": "advisor_message", "model": "wise", "input_tokens": 70}]
    calls = [{"attachment": {"sent": {"model": "small"}}}, {"attachment": {"came": {"usage": {"output_tokens": 3}}}}]
    write(path.with_suffix("") / "subagents" / "model-calls" / "calls.jsonl.record", calls)
    take(store, write(path, chain(first, fallback, again)))
    extend(path, [claude("u", "c", "more")])
    take(store, path)
    assert tokens(store) == {"other": [10, 9, 0, 0], "wise": [70, 0, 0, 0], "small": [0, 3, 0, 0]}
    assert only(store).model == "other"


def test_a_compaction_keeps_its_preserved_segment(store, path):
    kept = {"preservedSegment": {"headUuid": "u1", "tailUuid": "a1"}}
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "b", "compactMetadata": kept}
    take(store, write(path, [*conversation("claude", 2), boundary, claude("s", "b", "so far", isCompactSummary=True)]))
    assert words(store, view="effective") == ["so far", "prompt 1", "Edit", "edited", "answer 1"]


def test_the_branch_and_every_folder_are_labels(store, path, sh):
    moved = says("v", "here", cwd="C:\\Work\\east", gitBranch="east")
    take(store, write(path, chain(says("u", "go", gitBranch="main"), moved)))
    for option in ("--cwd /work/app", r"--cwd 'C:\Work\east'", "--branch east"):
        assert sh(f"smith-ls --ids {option}").stdout == only(store).session + "\n"


@pytest.mark.parametrize(("new", "diff"), [("c", "@@ -1,2 +1,2 @@\n a\n-b\n+c"), ("", "@@ -1,2 +1 @@\n a\n-b")])
def test_an_edit_is_noted_with_the_files_earlier_text(store, path, new, diff):
    details = {"filePath": "/a", "oldString": "b", "newString": new, "originalFile": "a\nb\n", "structuredPatch": []}
    take(store, write(path, [says("r", result("t", "edited"), toolUseResult=details)]))
    [note] = entries(store)[0].meta["changes"]
    assert note == {"call": "t", "path": "/a", "before": "a\nb\n", "diff": diff}


def enqueued(text, second=1):
    return {"type": "queue-operation", "operation": "enqueue", "content": text, "timestamp": at(second)}


@pytest.mark.parametrize("has_original", [True, False])
def test_an_unmarked_forks_copies_count_once(store, path, has_original):
    history = [says("u", "go"), answers("a", "old")]
    if has_original:
        write(path, chain(*history))
    records = chain(enqueued("on", 8), *history, says("v", "on", timestamp=at(8)), answers("b", "new", timestamp=at(9)))
    write(path.with_stem(OTHER), [{**record, "sessionId": OTHER} for record in records])
    take(store, path.parent)
    assert tokens(store) == {"m": [20, 10, 0, 0]}


def test_a_fallback_after_an_import_counts_nothing_twice(store, path):
    first, fallback = answers("a", "part", id="one", output=1), answers("b", "rest", id="one", output=8)
    fallback["message"]["model"] = "other"
    take_line_by_line(store, path, chain(first, fallback))
    assert [sum(column) for column in zip(*tokens(store).values(), strict=True)] == [10, 8, 0, 0]


@pytest.mark.parametrize("in_queue", [False, True])
def test_context_of_a_message_that_came_from_the_queue_is_kept_once(store, path, in_queue):
    context = "<ide_selection>rows</ide_selection>"
    queued = enqueued(context + "go" if in_queue else "go")
    records = chain(says("s", "start"), queued, says("u", context + "go"), answers("a", "done"))
    take_line_by_line(store, path, records)
    take(store, write(path, [{"type": "mode", "sessionId": SESSION}, *records]))
    assert sorted(words(store)) == sorted(words(store, view="entries")) == [context, "done", "go", "start"]


def test_a_preview_among_other_text_gives_way_to_the_whole_output(store, path):
    write(path.parent / SESSION / "tool-results" / "b1.txt", b"all rows")
    preview = f"<persisted-output>\nOutput saved to: /far/{SESSION}/tool-results/b1.txt\n\nall\n</persisted-output>"
    hook = {"type": "hook_additional_context", "content": [f"It says: {preview}"]}
    records = chain(
        says("r", result("t", f"Exit code 1\n{preview}\nMind the frost.")),
        says("u", f"<bash-input>seq</bash-input><bash-stdout>{preview}</bash-stdout>"),
        {"type": "attachment", "uuid": "h", "attachment": hook},
    )
    take(store, write(path, records))
    assert said(store) == [
        ("tool", "Exit code 1\nall rows\nMind the frost."),
        ("system", "<bash-stdout>all rows</bash-stdout>"),
        ("user", "!seq"),
        ("system", "It says: all rows"),
    ]


def test_a_document_of_plain_text_is_searchable_but_not_the_persons(store, path):
    document = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "A leaflet."}}
    take(store, write(path, [claude("u", None, [document, {"type": "text", "text": "Summarise"}])]))
    assert (said(store), only(store).title) == ([("system", "A leaflet."), ("user", "Summarise")], "Summarise")


def test_a_call_that_the_provider_ran_is_searchable(store, path):
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "quince"}}
    take(store, write(path, [reply("a", None, [search])]))
    assert words(store) == ["web_search\nquery: quince"]
