"""Any branch becomes a session of another tool, which smith's importers read back."""

import json
import shlex
from pathlib import Path

import pytest

from smithlib import Image, Text, Thinking, ToolCall, ToolResult
from tests.formats.transcripts import SECRET, SESSION, TOOLS, codex, codex_says, conversation, entries, tokens, typed
from tests.store.resuming.machine import PATHS

WRITERS = "claude", "codex", "pi"
PNG = Image("image/png", b"\x89PNG\r\n\x1a\n" + bytes(20))


def record(machine, *entries):
    """Store a session of these kinds, blocks and meta, and return its id."""
    with machine.store.create(cwd=str(machine.project), title="A title") as session, session.batch():
        for kind, blocks, *meta in entries:
            session.append(kind, blocks, meta=dict(*meta))
    return session.id


def handed(machine, ref, tool, **options):
    """The text of the new session."""
    launch = machine.store.hand_off(ref, tool, **options)
    return Path(*launch.files or [machine.home / "imported.json"]).read_text()


def blocks(machine, id, type):
    return [block for entry in entries(machine.store, id) for block in entry.blocks if isinstance(block, type)]


@pytest.mark.parametrize("taker", WRITERS)
@pytest.mark.parametrize("giver", TOOLS)
def test_the_import_of_a_hand_off_has_the_calls_names_its_origin_and_counts_nothing_again(machine, giver, taker):
    store = machine.store
    machine.write(PATHS[giver], conversation(giver, 2))
    machine.archive()
    [origin], [before], used = store.list(), store.stat(), tokens(store)
    new = store.hand_off(SESSION, taker).id
    machine.archive()
    for type in ToolCall, ToolResult:
        assert blocks(machine, new, type) == blocks(machine, SESSION, type) != []
    assert typed(store, new) == ["prompt 0", "prompt 1"]
    assert (store.info(new).origin, store.info(new).title) == (f"{origin.session}:{origin.entries}", origin.title)
    [after] = store.stat()
    assert (after.sessions, after.prompts, after.tool_calls) == (2, before.prompts, before.tool_calls)
    assert tokens(store) == used and len(list(store.diff())) == len(list(store.diff(origin.session)))


@pytest.mark.parametrize("tool", WRITERS)
def test_calls_are_paired_and_images_kept_whatever_was_recorded(machine, tool):
    calls = [ToolCall("a|b", "mcp.look", "text"), ToolCall("c", "bash", {}), ToolCall("c", "bash", {"n": 2})]
    id = record(
        machine,
        ("tool", ToolResult("lost", "an orphan")),
        ("user", [Text("see \udcff \u2028"), PNG]),
        ("assistant", calls),
        ("tool", [ToolResult("a|b", "seen"), PNG]),
    )
    new = machine.store.hand_off(id, tool).id
    machine.archive()
    ids = [call.id for call in blocks(machine, new, ToolCall)]
    results = blocks(machine, new, ToolResult)
    assert len(set(ids)) == 3 and [result.id for result in results] == ids
    assert [result.text[:15] for result in results] == ["seen", "Outcome unknown", "Outcome unknown"]
    assert blocks(machine, new, Image) == [PNG, PNG] and "see \ufffd \u2028" in typed(machine.store, new)[-1]


@pytest.mark.parametrize("tool", [*WRITERS, "opencode"])
def test_instructions_thinking_and_secrets_stay_behind_and_the_work_does_not(machine, tool):
    injected = {"injected": True}
    id = record(
        machine,
        ("system", "DROP the system prompt"),
        ("system", "DROP the sandbox", {**injected, "harness": True}),
        ("system", "<permissions instructions>DROP, though an old import did not mark it", injected),
        ("system", "Approved command prefix saved: DROP", injected),
        ("system", "Implement the following plan: KEEP", injected),
        ("assistant", [Thinking("DROP", "DROP"), Text("KEEP"), ToolCall("c", "Read", {"token": SECRET})]),
        ("tool", ToolResult("c", "KEEP\n\n<system-reminder>\nDROP\n</system-reminder>\n")),
        ("system", "DROP a reminder", injected),
        ("system", "<task-notification>KEEP</task-notification>", injected),
        ("assistant", "DROP, no model said this", {"model": "<synthetic>"}),
        ("system", "DROP a skill", injected),
        ("user", "KEEP"),
    )
    text = handed(machine, id, tool)
    assert "DROP" not in text and SECRET not in text and "[masked:" in text
    assert text.count("KEEP") == (7 if tool == "codex" else 5)  # it shows the person a copy of each message


def test_a_ref_to_an_entry_takes_its_branch_into_the_sessions_own_tool(machine):
    machine.write(PATHS["claude"], conversation("claude", 2))
    machine.archive()
    with machine.store.resume(f"{SESSION}:4") as session:
        session.append("user", "another way")
    launch = machine.resume(f"{SESSION}:5")
    assert launch["command"] == ["claude", "--resume", launch["id"]]
    fork = machine.resume("--in", "smith", f"{SESSION}:5")["id"]
    machine.archive()
    assert typed(machine.store, launch["id"]) == typed(machine.store, fork) == ["prompt 0", "prompt 1"]


def test_a_second_hand_off_starts_from_the_summary_like_the_first_and_is_introduced_once(machine):
    id = record(machine, ("user", "old"), ("assistant", "older"), ("compaction", "the gist"), ("user", "new"))
    first = machine.store.hand_off(id, "claude").id
    machine.archive()
    text = handed(machine, first, "pi")
    assert text.count("the gist") == text.count("handed over by smith") == 1 and "old" not in text.replace("folder", "")


def test_an_encrypted_summary_is_passed_over_for_what_it_stood_for(machine):
    compacted = [codex(8, "compacted", message="", replacement_history=[]), codex_says(9, "user", "go on")]
    machine.write(PATHS["codex"], [*conversation("codex", 1), *compacted])
    machine.archive()
    text = handed(machine, SESSION, "claude")
    assert "answer 0" in text and "go on" in text and "is encrypted" not in text


@pytest.mark.parametrize("budget", [4000, 30_000, 200_000])
def test_a_long_history_keeps_its_opening_and_its_end_within_the_budget(machine, budget):
    def step(n):
        call = ToolCall(f"c{n}", "bash", {"command": f"make {n}"})
        return ("user", f"prompt {n}."), ("assistant", call), ("tool", ToolResult(call.id, "output " * 1000))

    id = record(machine, *[entry for n in range(300) for entry in step(n)], ("assistant", "the last word"))
    launch = machine.store.hand_off(id, "claude", budget=budget)
    machine.archive()
    text = "".join(entry.text for entry in entries(machine.store, launch.id))
    assert launch.is_cut and budget // 2 < len(text) <= budget
    assert "prompt 0." in text and "prompt 299." in text and text.endswith("the last word")
    assert f"smith-cat --brief {id}:2-" in text and "Outcome unknown" not in text and "earlier tool call" not in text


def test_a_recorded_command_is_handed_over_with_its_output(machine):
    machine.sh("smith-run --name build -- sh -c 'echo no such tar''get >&2; exit 3'", status=3)
    assert "Output of a command:\\nno such target" in handed(machine, "build", "codex")


@pytest.mark.parametrize(
    "settings",
    [
        b'\xef\xbb\xbf{\r\n  // "model": "old/one",\r\n\r\n  "model": "mine/a/b"\r\n}',
        b'{"$schema": "https://example.com/config.json", "small_model": "a/b", "model": "mine/a/b"}',
    ],
)
def test_opencode_imports_a_file_that_does_not_stay_and_goes_on_with_the_persons_model(machine, settings):
    machine.write(".config/opencode/opencode.jsonc", settings)
    id = record(machine, ("user", "look"), ("assistant", ToolCall("c", "ls", {})), ("tool", ToolResult("c", "seen")))
    started = machine.sh(f"smith-resume --in opencode {id}").stdout
    document = json.loads(machine.files()["imported.json"])
    assert shlex.split(started)[:3] == ["opencode", "--session", document["info"]["id"]] and len(machine.files()) == 2
    prompt, reply = document["messages"]
    assert prompt["info"]["model"] == {"providerID": "mine", "modelID": "a/b"}
    assert prompt["info"]["id"] < reply["info"]["id"] and reply["parts"][0]["state"]["output"] == "seen"
    assert "failed with status 1" in machine.sh(f"IMPORT_STATUS=1 smith-resume --in opencode {id}", status=2).stderr


@pytest.mark.parametrize("tool", [*WRITERS, "opencode", "smith"])
def test_a_session_with_nothing_to_hand_over_is_refused(machine, tool):
    for held in [], [("system", "a prompt"), ("event", "started"), ("assistant", Thinking("hm"))]:
        assert "no conversation" in machine.refusal("--in", tool, record(machine, *held))
    assert len(machine.store.list()) == 2


def test_bad_arguments_are_refused(machine):
    id = record(machine, ("user", "hello"), ("assistant", "hi"))
    assert "no such entry" in machine.refusal("--in", "pi", f"{id}:3")
    assert "not a range" in machine.refusal("--in", "pi", f"{id}:1-2")
    assert "not 2" in machine.refusal(id, f"{id}:1")
    assert "not one of" in machine.refusal("--in", "gemini", id)
    assert "at least" in machine.refusal("--in", "pi", "--budget", "10", id)
    assert "no ref" in machine.refusal("-")
