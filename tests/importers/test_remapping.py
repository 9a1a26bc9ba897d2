"""A session that an earlier mapping made gains all that today's finds, and loses nothing.

format1/ is a store that smith 0.1.0 wrote. Its Claude Code session was scrubbed of "open-sesame", and then purged
while the agent was open. Its Codex session was reverted, and then named and continued in smith.
"""

import shutil
from pathlib import Path

import pytest

from smithlib import SmithError, Store
from smithlib.formats.claude import surroundings
from smithlib.formats.gemini import Gemini
from smithlib.formats.registry import tool_named
from smithlib.importers.archive import import_paths
from smithlib.masking import key_path, reveal_bytes
from smithlib.storage import lock
from tests.formats.transcripts import (
    OTHER,
    PI_HEADER,
    SECRET,
    SESSION,
    claude,
    codex,
    contents,
    conversation,
    extend,
    gemini,
    only,
    pi,
    said,
    source,
    take,
    turn,
    write,
)
from tests.storage.simdisk import PowerCut, SimulatedDisk

FORMAT_1 = Path(__file__).parent / "format1"


@pytest.fixture
def old(store):
    shutil.copytree(FORMAT_1, store.path, dirs_exist_ok=True)
    return store


def entries(store, session):
    with store.open(session) as reader:
        return [(entry.time_ms, entry.parent, entry.kind, entry.text) for entry in reader.entries()]


def newest_version(store):
    with store.open(SESSION) as reader:
        return b"".join(reader.stored_source().versions[-1].read())


def test_old_entries_are_corrected_in_place_and_missed_ones_show_in_theirs(old, sh):
    before = entries(old, SESSION)
    assert len(sh("smith-import").stdout.split()) == 2
    after = entries(old, SESSION)
    assert [entry[:2] for entry in after[:-1]] == [entry[:2] for entry in before]
    assert (before[0][2], after[0][2:]) == ("system", ("user", "/survey"))
    assert "agentName" in before[1][3] and after[1][2:] == ("event", "")
    assert [text for kind, text in said(old, SESSION) if kind in ("user", "assistant")] == [
        "/survey",
        "Bash",
        "and the quince",
        "surveyed [masked:scrubbed]",
        "after the purge",
        "done",
    ]
    assert (old.info(SESSION).title, old.info(SESSION).usage["m"]["input"]) == ("/survey", 30)
    assert b"/survey" in source(old, SESSION) and b"after the purge" in source(old, SESSION)
    assert old.verify(deep=True) == [] and sh("smith-import").stdout == ""


def test_the_name_selection_keys_and_own_work_stay(old):
    import_paths(old)
    assert said(old, "orchard") == [("user", "plant"), ("assistant", "mine")]
    with old.resume("orchard") as session:
        assert [entry.text for entry in session.reader.branch(3)] == ["plant", "harvest"]
        assert session.append("user", "again", key="retry").entry == 4
    assert (old.info("orchard").model, old.info("orchard").usage["own"]["input"]) == ("own", 7)


def test_a_transcript_that_is_still_there_goes_on_with_its_side_files_and_scrubs(old, tmp_path):
    path = write(tmp_path / f"home/.claude/projects/-work-app/{SESSION}.jsonl", newest_version(old))
    write(path.with_suffix("") / "tool-results/t.txt", b"row\nlast row open-sesame")
    extend(path, [claude("w", "b", "open-sesame again")])
    count = len(entries(old, SESSION))
    import_paths(old)
    assert entries(old, SESSION)[3][3].endswith("last row [masked:scrubbed]")
    assert len(entries(old, SESSION)) == count + 2 and said(old, SESSION)[-1] == ("user", "[masked:scrubbed] again")
    assert old.verify(secrets=["open-sesame"]) == [] and import_paths(old) == []


def test_what_was_scrubbed_from_a_session_stays_out_of_its_forks(store, path):
    take(store, write(path, conversation("codex", 1)))
    with store.resume(SESSION) as session, Store(FORMAT_1).open(SESSION) as scrubbed:
        session.set_attributes(**scrubbed.attributes)
    header = codex(0, "session_meta", id="fork", forked_from_id=SESSION)
    take(store, write(path.with_name("fork.jsonl"), [header, *turn("codex", 0, "open-sesame")]))
    assert said(store, "fork")[0] == ("user", "[masked:scrubbed]")


def test_a_damaged_session_is_left_as_it_is_and_reported_once(old, sh):
    file = Path(old.info(SESSION).path)
    file.write_bytes(damaged := file.read_bytes().replace(b"agentName", b"agentNamE"))
    assert "damaged" in sh("smith-import -q", status=2).stderr
    assert sh("smith-import -q").stderr == "" and file.read_bytes() == damaged


def test_a_torn_tail_is_saved_first(old):
    file = Path(old.info(SESSION).path)
    extend(file, b"half a record")
    import_paths(old)
    assert [tail.read_bytes() for tail in file.parent.glob("*.tail-*")] == [b"half a record"]


@pytest.mark.parametrize("failure", ["fail_at", "cut_at"])
def test_stopped_at_any_call_it_leaves_the_old_file_or_the_new(failure):
    start = SimulatedDisk({f"/store/{file.name}": file.read_bytes() for file in FORMAT_1.iterdir()})
    before = contents(Store("/store", disk=start.reboot("keep")))

    def attempt(call):
        disk = start.reboot("keep")
        setattr(disk, failure, call)
        try:
            import_paths(Store("/store", disk=disk), workers=1, on_error=lambda _: None)
        except (PowerCut, SmithError, OSError):
            pass
        calls, store = disk.calls, Store("/store", disk=disk.reboot("drop" if failure == "cut_at" else "keep"))
        lock._held.clear()
        between = contents(store)
        import_paths(store, workers=1)
        return calls, between, contents(store)

    calls, _, after = attempt(None)
    assert calls > 5 and after != before
    for call in range(1, calls + 1):
        _, between, finally_ = attempt(call)
        assert all(between[id] in (before[id], after[id]) for id in before) and finally_ == after, call


def test_the_same_mapping_again_changes_nothing_and_keeps_sealed_values(store, tool, path, monkeypatch):
    take(store, write(path, conversation(tool, 1) + turn(tool, 1, f"prompt {SECRET}")))
    before, exact = contents(store), path.read_bytes()
    path.unlink()
    monkeypatch.setattr(tool_named(tool), "version", 99)
    assert [outcome.result for outcome in import_paths(store)] == ["mapped again"]
    assert contents(store) == before
    with store.open(only(store).session, reveal=True) as reader:
        assert f"prompt {SECRET}" in [entry.text for entry in reader.entries()]
        assert b"".join(reader.stored_source().transcript(reveal_bytes)) == exact
    extend(write(path, exact), turn(tool, 2))
    assert [outcome.entries for outcome in take(store, path)] == [4]


def test_without_its_key_a_session_is_not_mapped_again_but_still_grows(store, path, monkeypatch, tmp_path):
    take(store, write(path, turn("claude", 0, f"prompt {SECRET}")))
    monkeypatch.setattr(tool_named("claude"), "version", 99)
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("SMITH_KEY_FILE", str(tmp_path / "another key"))
        extend(path, turn("claude", 1))
        assert [outcome.result for outcome in take(store, path)] == ["extended"]
    extend(Path(key_path()), (tmp_path / "another key").read_bytes())
    assert [outcome.result for outcome in import_paths(store)] == ["mapped again"]
    with store.open(SESSION, reveal=True) as reader:
        assert (reader.count, reader.entry(1).text) == (8, f"prompt {SECRET}")


def test_a_purged_session_gets_its_title_from_the_tools_index(old, tmp_path):
    write(tmp_path / "home/.codex/session_index.jsonl", [{"id": old.info("orchard").source_id, "thread_name": "Pears"}])
    import_paths(old)
    assert old.info("orchard").title == "Pears"


def test_a_fork_gains_its_origin(store, path, monkeypatch):
    copies = [{**record, "sessionId": OTHER, "forkedFrom": SESSION} for record in conversation("claude", 1)]
    with monkeypatch.context() as earlier:
        earlier.setattr(surroundings, "maker_of", lambda _: None)
        take(store, write(path, conversation("claude", 1)), write(path.with_stem(OTHER), copies))
    assert store.info(OTHER).origin is None
    monkeypatch.setattr(tool_named("claude"), "version", 99)
    import_paths(store)
    assert (store.info(OTHER).origin, store.info(OTHER).usage) == (store.info(SESSION).session, {})


def test_a_prompt_that_was_only_restated_is_no_longer_the_users(store, path, monkeypatch):
    summary = gemini("s", "user", "<state_snapshot>so far</state_snapshot>")
    thanks = gemini("t", "gemini", "Got it. Thanks for the additional context!")
    with monkeypatch.context() as earlier:
        earlier.setattr(Gemini, "_is_kept_copy", lambda *_: False)
        take(store, write(path, [*conversation("gemini", 1), summary, thanks, gemini("again", "user", "prompt 0")]))
    monkeypatch.setattr(tool_named("gemini"), "version", 99)
    import_paths(store)
    assert [kind for kind, text in said(store, view="entries") if text == "prompt 0"] == ["user", "system"]


def test_a_side_file_from_outside_the_tools_folder_is_found_again(store, path, tmp_path, monkeypatch):
    log = write(tmp_path / f"pi-bash-{'a' * 16}.log", b"row 1\nrow 2")
    shell = {"command": "seq", "output": "row 2", "fullOutputPath": str(log)}
    take(store, write(path, [PI_HEADER, pi(1, "bashExecution", None, message=shell)]))
    log.unlink()
    path.unlink()
    monkeypatch.setattr(tool_named("pi"), "version", 99)
    assert [outcome.result for outcome in import_paths(store)] == ["mapped again"]
    assert said(store) == [("user", "!seq"), ("output", "row 1\nrow 2")]
