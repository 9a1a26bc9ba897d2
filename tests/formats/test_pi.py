"""pi's sessions."""

from tests.formats.transcripts import (
    OTHER,
    PI_HEADER,
    at,
    conversation,
    only,
    pi,
    said,
    take,
    turn,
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
