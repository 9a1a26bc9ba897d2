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


def test_a_reply_and_its_results_that_were_edited_out_become_a_branch(store, path):
    edits = [{"type": "context_edit", "targetId": id, "replacement": None} for id in ("e1", "e2")]
    take(store, write(path, [PI_HEADER, *tree(*turn("pi", 0)[:3], *edits, pi(3, "assistant", "done"))]))
    assert words(store, view="effective") == ["prompt 0", "done"]


def test_what_replaces_a_message_in_the_context_is_searchable(store, path):
    edit = {"type": "context_edit", "targetId": "e0", "replacement": {"content": "shorter"}}
    take(store, write(path, [PI_HEADER, *tree(pi(1, "user", "a long story"), edit)]))
    assert said(store) == [("user", "a long story"), ("system", "shorter")]


def test_large_output_comes_whole_from_pis_temporary_file_and_from_no_other(store, path, tmp_path):
    own, gone, other = (tmp_path / name for name in (f"pi-bash-{'a' * 16}.log", f"pi-bash-{'b' * 16}.log", "diary.log"))
    for file in own, other:
        write(file, b"row 1\nrow 2")
    failure = "\n\nCommand exited with code 3"
    cut = [f"row 2\n\n[Showing lines 2-2 of 2. Full output: {file}]{failure}" for file in (own, gone, other)]
    records = [pi(1, "toolResult", text, message={"toolCallId": f"t{n}"}) for n, text in enumerate(cut)]
    shell = {"command": "seq", "output": "row 2", "fullOutputPath": str(own), "excludeFromContext": True}
    take(store, write(path, [PI_HEADER, *records, pi(2, "bashExecution", None, message=shell)]))
    assert words(store) == ["row 1\nrow 2" + failure, *cut[1:], "!!seq", "row 1\nrow 2"]


def test_what_a_script_changed_is_known(store, path, sh):
    calls = [
        {"id": f"n{n}", "name": name, "arguments": {"path": f"{n}.py", "content": "x"}, "status": status}
        for n, (name, status) in enumerate([("write", "ok"), ("write", "error"), ("read", "ok")])
    ]
    script = pi(1, "assistant", [{"type": "toolCall", "id": "t", "name": "codemode", "arguments": {}}])
    result = pi(2, "toolResult", "ran", message={"toolCallId": "t", "nestedCalls": {"calls": calls}})
    take(store, write(path, [PI_HEADER, *tree(script, result)]))
    assert [line for line in sh(f"smith-diff {only(store).session}").stdout.split() if ".py" in line][-1] == "b/0.py"
    assert sh("smith-ls --ids --touched 0.py").stdout == only(store).session + "\n"
