"""pi's sessions."""

from tests.formats.transcripts import (
    OTHER,
    PI_HEADER,
    at,
    conversation,
    entries,
    only,
    pi,
    said,
    take,
    tokens,
    turn,
    typed,
    words,
    write,
)


def test_migration_to_a_tree_doubles_nothing(store, path):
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


def test_split_session_inherits_what_precedes_it(store, path):
    header = {**PI_HEADER, "timestamp": at(2), "parentSession": f"/x/2026_{OTHER}.jsonl"}
    shell = pi(9, "bashExecution", None, message={"command": "ls", "output": "a.py"})
    take(store, write(path, [header, *turn("pi", 0), *turn("pi", 5), shell]))
    assert only(store).usage["m"]["output"] == 5 and only(store).origin
    assert said(store)[-2:] == [("user", "!ls"), ("output", "a.py")]


def tree(*records):
    return [{**it, "id": f"e{n}", "parentId": f"e{n - 1}" if n else None} for n, it in enumerate(records)]


def test_expansions_are_not_the_persons_words(store, path):
    skill = '<skill name="weed" location="/s">\nPull every weed.\n</skill>'
    file = '<file name="/a.txt">\nits text\n</file>'
    system = pi(1, "system", "", message={"sections": {"preamble": "Be brief.", "gone": None}})
    take(store, write(path, [PI_HEADER, system, pi(2, "user", f"{skill}\n\nnorth"), pi(3, "user", f"{file}\nsee")]))
    assert words(store) == ["Be brief.", skill, "/skill:weed north", file, "see"]
    assert typed(store) == ["/skill:weed north", "see"] and "injected" not in entries(store)[0].meta


def test_every_holder_of_usage_counts(store, path):
    usage = {"timestamp": at(5), "usage": {"input": 100, "cacheRead": 7}}
    records = [
        pi(1, "assistant", "done"),
        pi(2, "toolResult", "ok", message={"toolCallId": "t", **usage}),
        {"type": "usage", "model": "small", **usage},
        {"type": "branch_summary", "summary": "tried", **usage},
        {"type": "compaction", "summary": "so far", **usage},
    ]
    take(store, write(path, [PI_HEADER, *tree(*records)]))
    assert tokens(store) == {"m": [310, 5, 21, 0], "small": [100, 0, 7, 0]}


def test_a_reply_that_was_edited_out_of_the_context_stays_findable(store, path):
    edit = {"type": "context_edit", "targetId": "e1", "replacement": None}
    records = tree(pi(1, "user", "go"), pi(2, "assistant", "failed"), edit, pi(3, "assistant", "done"))
    take(store, write(path, [PI_HEADER, *records]))
    assert words(store, view="effective") == ["go", "done"]
    assert words(store, view="entries") == ["go", "failed", "done"]


def test_an_extensions_debug_files_are_no_transcripts(store, path):
    write(path, conversation("pi", 1))
    write(path.with_suffix("") / "subagent-artifacts" / "r1_transcript.jsonl", [{"recordType": "message"}])
    assert [outcome.path for outcome in take(store, path.parent)] == [str(path)]
