"""A purged session goes back exactly, and only where its tool looks."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import zstandard

from smithlib.storage import SourceBatch, SourceRole
from tests.formats.transcripts import (
    OTHER,
    SECRET,
    SESSION,
    TOOLS,
    claude,
    codex,
    codex_says,
    conversation,
    extend,
    lines,
    only,
    reply,
    result,
    take,
    turn,
)
from tests.store.resuming.machine import PATHS

FOLDER = PATHS["claude"].removesuffix(".jsonl")
PREVIEW = f"<persisted-output>\nOutput too large. Full output saved to: /old/{SESSION}/tool-results/big.txt\n"


def with_secret(machine, tool):
    if tool == "gemini":
        machine.write(".gemini/tmp/app/.project_root", b"/work/app")
    return machine.write(PATHS[tool], [*conversation(tool, 1), *turn(tool, 1, f"use {SECRET}")])


def with_belongings(machine):
    extend(with_secret(machine, "claude"), [claude("big", "a1", result("t1", PREVIEW))])
    machine.write(f"{FOLDER}/tool-results/big.txt", f"all of it \xe9 {SECRET}\r\n".encode("latin-1"))
    fields = {"isSidechain": True, "agentId": "x1"}
    machine.write(f"{FOLDER}/subagents/agent-x1.jsonl", [claude("s", None, "look", **fields), reply("t", "s", "seen")])
    machine.write(f"{FOLDER}/subagents/agent-x1.meta.json", b'{"description": "Look"}')


@pytest.mark.parametrize("tool", TOOLS)
def test_a_purged_session_comes_back_exactly_and_its_tool_starts_in_its_folder(machine, tool):
    with_secret(machine, tool)
    before, entries = machine.archive(), only(machine.store).entries
    machine.purge()
    word = {"codex": "resume", "pi": "--session"}.get(tool, "--resume")
    name = machine.home / PATHS[tool] if tool == "pi" else SESSION
    started = machine.sh(f"smith-resume {SESSION} -- -m 'a b'").stdout
    assert started == f"{tool} {word} {name} -m a b in {machine.project}\n"
    assert machine.files() == before
    assert {path.stat().st_mode & 0o777 for path in machine.home.rglob("*")} == {0o600, 0o700}
    machine.archive()
    assert only(machine.store).entries == entries and machine.resume(SESSION)["action"] == "kept"


def test_side_files_and_subagents_come_back_into_another_configured_folder(machine, monkeypatch):
    with_belongings(machine)
    before = machine.archive()
    machine.purge()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(machine.home / "other"))
    launch = machine.resume(SESSION)
    assert machine.files() == {path.replace(".claude", "other"): data for path, data in before.items()}
    assert (len(launch["files"]), launch["placeholders"], launch["missing"]) == (4, 0, [])


def test_what_is_missing_beside_the_tools_own_copy_is_added_and_nothing_is_replaced(machine):
    with_belongings(machine)
    machine.archive()
    extend(machine.home / PATHS["claude"], turn("claude", 2))
    machine.write(f"{FOLDER}/subagents/agent-x1.meta.json", b"{}")
    before = machine.files()
    (big := machine.home / FOLDER / "tool-results/big.txt").unlink()
    assert machine.resume(SESSION)["files"] == [str(big)] and machine.files() == before


def test_the_tools_own_copy_counts_when_it_is_compressed_or_rewritten_and_needs_no_key(machine):
    path = with_secret(machine, "codex")
    machine.archive()
    rewritten = b"".join(json.dumps(json.loads(line), separators=",:").encode() + b"\n" for line in path.open())
    path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(rewritten))
    path.unlink()
    os.remove(os.environ["SMITH_KEY_FILE"])
    assert machine.resume(SESSION)["action"] == "kept"


@pytest.mark.parametrize("tool", ["claude", "codex", "pi"])
@pytest.mark.parametrize("kept", [0, 1])
def test_a_stub_stays_and_a_new_session_has_everything(machine, tool, kept):
    path = with_secret(machine, tool)
    machine.archive()
    path.write_bytes(stub := lines(turn(tool, 2)) * kept)
    launch = machine.resume(SESSION)
    assert launch["action"] == "created" and str(path) in launch["reason"] and path.read_bytes() == stub
    written = Path(*launch["files"]).read_text()
    assert launch["id"] != SESSION and "prompt 0" in written and SECRET in written


def test_a_session_that_went_on_in_smith_gets_a_new_one_with_its_later_entries(machine):
    with_secret(machine, "claude")
    machine.archive()
    with machine.store.resume(SESSION) as session:
        session.append("user", f"asked in smith with {(unseen := SECRET.replace('3', '4'))}")
    for ref in session.id, machine.store.salvage(SESSION):
        written = Path(*machine.resume(ref)["files"]).read_text()
        assert "asked in smith" in written and unseen not in written


def test_a_salvaged_copy_goes_back_too(machine):
    with_secret(machine, "claude")
    before = machine.archive()
    machine.purge()
    assert machine.resume(machine.store.salvage(SESSION))["action"] == "restored" and machine.files() == before


def test_without_the_key_placeholders_must_be_accepted_and_are_reported(machine):
    with_belongings(machine)
    machine.archive()
    machine.purge()
    os.remove(key := os.environ["SMITH_KEY_FILE"])
    assert key in (line := machine.refusal(SESSION)) and "--placeholders" in line
    assert "secrets in it: 2" in machine.sh(f"smith-resume --placeholders {SESSION}").stderr
    assert SECRET.encode() not in b"".join(machine.files().values())


def archive_as(machine, tool, files, source_id=SESSION, **labels):
    """Store a source under any paths, as an old or a hostile session may."""
    with machine.store.create(source=tool, source_id=source_id, cwd=str(machine.project), **labels) as session:
        with session.batch():
            for number, (path, role, data) in enumerate(files, 1):
                session.writer.source.version(number, path, role).add(SourceBatch(data))
        return session.id


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("stored", ["", "x.jsonl", "../../x.jsonl", "{root}/x.jsonl", "settings.json", "a\0/b.jsonl"])
def test_no_stored_path_leads_out_of_the_projects_folder(machine, tmp_path, tool, stored):
    data = lines(conversation(tool, 1))
    escapes = "../../../../../../y", "../../../../settings.json"
    sides = [(os.path.join(os.path.dirname(stored), way), SourceRole.SIDE_FILE, b"{}") for way in escapes]
    id = archive_as(machine, tool, [(stored.format(root=tmp_path), SourceRole.TRANSCRIPT, data), *sides])
    launch = machine.store.restore(id)
    transcript, *others = map(Path, launch.files)
    assert transcript.read_bytes() == data and SESSION[:8] in transcript.name
    assert transcript.is_relative_to(machine.home.joinpath(*PATHS[tool].split("/")[:2]))
    assert {path.name for path in others} <= {".project_root"} and len(launch.missing) == 2


def test_an_id_that_is_a_path_or_a_flag_is_not_used(machine):
    for id in "../x", "--yolo":
        files = [("", SourceRole.TRANSCRIPT, lines(conversation("gemini", 1)))]
        assert "its id cannot be" in machine.refusal(archive_as(machine, "gemini", files, id))


def test_an_archive_without_paths_goes_back_with_its_subagents_and_names_what_it_lacks(machine):
    data = lines([claude("u", None, "use [masked:github-token]"), claude("r", "u", result("t", PREVIEW))])
    id = archive_as(machine, "claude", [("", SourceRole.TRANSCRIPT, data)])
    subagent = lines([claude("s", None, "look", isSidechain=True, agentId="x1")])
    archive_as(machine, "claude", [("", SourceRole.TRANSCRIPT, subagent)], parent_session=id)
    launch = machine.resume(id)
    folder = launch["files"][0].removesuffix(".jsonl")
    assert launch["files"][1:] == [f"{folder}/subagents/agent-x1.jsonl"] and launch["placeholders"] == 1
    assert launch["missing"] == [f"{folder}/tool-results/big.txt"]


def test_a_folder_that_is_gone_is_refused_until_another_is_named(machine, tmp_path):
    with_belongings(machine)
    machine.archive()
    machine.purge()
    moved = machine.project.rename(machine.project.with_name("it's moved"))
    assert f"{machine.project} is not here" in machine.refusal(SESSION)
    assert "no such folder" in machine.refusal("--cwd", "absent", SESSION)
    started = machine.sh(f'smith-resume --print --cwd "{moved}" {SESSION} | sh').stdout
    assert started.endswith(f" in {moved}\n")
    assert {path.split("/")[2][-11:] for path in machine.files()} == {"-it-s-moved"} and len(machine.files()) == 4


def test_gemini_gets_a_folder_that_no_other_project_has(machine):
    with_secret(machine, "gemini")
    machine.archive()
    machine.purge()
    machine.write(".gemini/tmp/app/.project_root", b"/srv/app")
    assert machine.resume(SESSION)["files"][0] == str(machine.home / PATHS["gemini"].replace("/app/", "/app-1/"))


def test_a_failure_half_way_takes_back_what_was_written(machine):
    with_belongings(machine)
    machine.archive()
    machine.purge()
    machine.write(f"{FOLDER}/subagents", b"in the way")
    assert "cannot create" in machine.refusal(SESSION)


def test_a_tool_that_is_not_installed_is_refused(machine):
    with_secret(machine, "claude")
    machine.archive()
    machine.purge()
    (machine.programs / "claude").unlink()
    assert "claude is not installed" in machine.refusal("--print", SESSION)


def test_smiths_own_session_goes_on_in_smith_run(machine):
    (machine.project / "script").write_text('{"text": "again"}\n')
    with machine.store.create("mine", cwd=str(machine.project)) as session:
        session.append("user", "hello")
    assert machine.sh("smith-ls --ids | smith-resume -- --mock script --no-stdin more").stdout == "again\n"
    assert "more" in machine.store.read("mine") and len(machine.store.list()) == 1
    machine.sh("cp store/*.smith copy.smith; smith-resume copy.smith -- --mock script --no-stdin elsewhere")
    assert "elsewhere" in machine.sh("smith-cat copy.smith").stdout


def opencode_database(machine, prompts):
    (folder := machine.home / ".local/share/opencode").mkdir(parents=True, exist_ok=True)
    (folder / "opencode.db").unlink(missing_ok=True)
    with closing(sqlite3.connect(folder / "opencode.db")) as database, database:
        database.executescript(
            "CREATE TABLE session (id, slug, project_id, directory, title, time_created, time_updated);"
            "CREATE TABLE message (id, session_id, time_created, time_updated, data);"
            "CREATE TABLE part (id, message_id, session_id, time_updated, data);"
        )
        database.execute("INSERT INTO session VALUES ('ses_1', 'a-b', 'p', ?, 'T', 1, 1)", [str(machine.project)])
        for n, prompt in enumerate(prompts, 1):
            message, part = {"role": "user", "time": {"created": n}}, {"type": "text", "text": prompt}
            database.execute("INSERT INTO message VALUES (?, 'ses_1', ?, 1, ?)", (f"msg_{n}", n, json.dumps(message)))
            database.execute(
                "INSERT INTO part VALUES (?, ?, 'ses_1', 1, ?)", (f"prt_{n}", f"msg_{n}", json.dumps(part))
            )


def test_opencode_keeps_a_whole_session_and_imports_a_lost_one_under_its_own_ids(machine):
    opencode_database(machine, ["one", f"use {SECRET}"])
    machine.archive()
    assert machine.resume("ses_1")["action"] == "kept"
    opencode_database(machine, ["one"])
    assert machine.resume("ses_1")["action"] == "created"
    machine.purge()
    assert machine.resume("ses_1")["command"] == ["opencode", "--session", "ses_1"]
    [document] = map(json.loads, machine.files().values())
    part = {"id": "prt_2", "type": "text", "text": f"use {SECRET}", "sessionID": "ses_1", "messageID": "msg_2"}
    assert (document["info"]["slug"], document["messages"][1]["parts"]) == ("a-b", [part])


def test_import_and_resume_agree_on_a_relative_name_for_opencodes_database(machine, monkeypatch):
    opencode_database(machine, ["one"])
    (path := machine.home / ".local/share/opencode/opencode.db").rename(path.with_name("mine.db"))
    monkeypatch.setenv("OPENCODE_DB", "mine.db")
    machine.sh("smith-import")
    assert machine.resume("ses_1")["action"] == "kept"


def test_pis_session_goes_into_the_folder_that_its_settings_name(machine):
    data = with_secret(machine, "pi").read_bytes()
    machine.archive()
    machine.purge()
    machine.write(".pi/agent/settings.json", b'\xef\xbb\xbf{"sessionDir": "~/kept"}\r\n')
    machine.resume(SESSION)
    assert machine.files()["kept/" + os.path.basename(PATHS["pi"])] == data


def test_a_tool_that_resumes_from_no_transcript_is_refused(machine):
    assert "--in" in machine.refusal(archive_as(machine, "cursor", [("", SourceRole.TRANSCRIPT, b"{}\n")]))


def rollout(machine, id, start, prompt, base=None, suffix=""):
    """Write a rollout whose ordinals begin at `start`, and return its path."""
    meta = {"id": id, "cwd": "/work/app"}
    if base:
        thread = base.stem[-36:]
        meta["history_base"] = {"thread_id": thread, "end_ordinal_exclusive": start, "end_byte_offset": size(base)}
        meta |= {} if suffix else {"forked_from_id": thread}
    records = [codex(start, "session_meta", **meta), codex_says(start, "user", prompt)]
    records.append(codex_says(start + 1, "assistant", f"after {start}"))
    path = PATHS["codex"].replace("00-" + SESSION, f"{start:02}-{id}{suffix}")
    return machine.write(path, [{**record, "ordinal": start + at} for at, record in enumerate(records)])


def size(path):
    return path.stat().st_size


def offset(path):
    return json.loads(path.read_bytes().splitlines()[0])["payload"]["history_base"]["end_byte_offset"]


@pytest.fixture
def forks(machine):
    parent = rollout(machine, SESSION, 0, f"use {SECRET}")
    fork = rollout(machine, OTHER, 3, f"and {SECRET} again", parent)
    return parent, fork, rollout(machine, SESSION.replace("1", "7"), 6, "third", fork)


def test_a_codex_fork_comes_back_with_the_whole_of_its_ancestors(machine, forks):
    extend(forks[0], [{**codex_says(9, "user", "later"), "ordinal": 3}])
    before = machine.archive()
    machine.purge()
    assert len(machine.resume(forks[2].stem[-36:])["files"]) == 3 and machine.files() == before


@pytest.mark.parametrize("has_ancestors", [True, False])
def test_offsets_follow_the_length_that_placeholders_give(machine, forks, has_ancestors):
    take(machine.store, *(forks if has_ancestors else forks[2:]))
    sizes = [*map(size, forks)]
    machine.purge()
    machine.resume("--placeholders", forks[2].stem[-36:])
    assert [*map(offset, forks[1:])] == [*map(size, forks[:2])] != sizes[:2]


def test_a_whole_fork_gets_its_purged_parent_back_unless_that_would_not_fit(machine, forks):
    before = machine.archive()
    forks[0].unlink()
    assert machine.resume("--placeholders", OTHER)["action"] == "created" and not forks[0].exists()
    assert machine.resume(OTHER)["files"] == [str(forks[0])] and before.items() <= machine.files().items()


def test_both_files_of_a_reverted_thread_come_back(machine):
    rollout(machine, SESSION, 3, "instead", rollout(machine, SESSION, 0, "first"), suffix=f"_{OTHER}")
    before = machine.archive()
    shutil.rmtree(machine.home / ".codex")
    machine.resume(SESSION)
    assert machine.files() == before


def test_a_rollout_goes_where_codexs_index_still_expects_it(machine):
    expected = machine.home / PATHS["codex"].replace("T00-00", "T05-30")
    (machine.home / ".codex").mkdir()
    with closing(sqlite3.connect(machine.home / ".codex/state_5.sqlite")) as database, database:
        database.execute("CREATE TABLE threads AS SELECT ? AS id, ? AS rollout_path", (SESSION, str(expected)))
    id = archive_as(machine, "codex", [("", SourceRole.TRANSCRIPT, lines(conversation("codex", 1)))])
    assert machine.resume(id)["files"] == [str(expected)]
