"""smith-import as people run it: folders, bad input, the ignore file, pipes, a terminal, and following."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from smithlib import Image, Text, Thinking, ToolCall, ToolResult
from tests.formats.transcripts import (
    SESSION,
    claude,
    conversation,
    extend,
    lines,
    only,
    said,
    source,
    take,
    turn,
    write,
)
from tests.pty.terminal import Terminal

PLACES = {
    "claude": ("CLAUDE_CONFIG_DIR", ".claude", "projects/-work-app/a.jsonl"),
    "codex": ("CODEX_HOME", ".codex", "archived_sessions/rollout-a.jsonl"),
    "pi": ("PI_CODING_AGENT_DIR", ".pi/agent", "sessions/--work-app--/a.jsonl"),
    "gemini": ("GEMINI_CLI_HOME", "", ".gemini/tmp/app/chats/session-a.jsonl"),
}
SPELLINGS = {
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
    "no final newline": lambda data: data.rstrip(),
    "two on a line": lambda data: data.replace(b"\n", b"", 3),
    "zeros after a power cut": lambda data: data.replace(b"\n", b"\n\0\0\0", 1),
}


@pytest.mark.parametrize("moved", [False, True])
def test_finds_each_tools_folder(store, tool, moved, tmp_path, sh):
    variable, usual, inside = PLACES[tool]
    root = tmp_path / "elsewhere" if moved else tmp_path / "home" / usual
    write(root / inside, conversation(tool, 1))
    write((root / inside).with_name("empty.jsonl"), b"")
    env = {variable: str(root)} if moved else {}
    assert sh("smith-import", env=env).stdout == only(store).session + "\n"
    assert (only(store).source, only(store).source_id) == (tool, SESSION)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_files_as_people_save_them_are_ordinary(store, tool, path, spelling):
    take(store, write(path, SPELLINGS[spelling](lines(conversation(tool, 2)))))
    assert (len(said(store)), source(store)) == (8, path.read_bytes())


def test_odd_text_survives(store, path):
    data = lines([claude("u", None, "lone \ud83d nul \0 \u2028 BYTE")]).replace(b"BYTE", b"\xff")
    take(store, write(path, data))
    assert (said(store), source(store)) == ([("user", "lone \ud83d nul \0 \u2028 \udcff")], data)


def test_a_bad_line_is_kept_and_reported_once(store, tool, path, sh):
    good = conversation(tool, 1)
    write(path, lines(good) + b'{"torn\n[1]\n' + lines(turn(tool, 1)))
    reported = sh(f"smith-import -q {path}", 2).stderr.splitlines()
    assert reported == [f"smith-import: {path}:{len(good) + n}: not a JSON object" for n in (1, 2)]
    assert (len(said(store)), source(store)) == (8, path.read_bytes())
    take(store, write(path, b"\n" + path.read_bytes()))
    extend(path, b"oops\n")
    problems = []
    take(store, path, problems=problems)
    assert problems == [f"{path}:{len(path.read_bytes().splitlines())}: not a JSON object"]


@pytest.mark.parametrize("content", [None, 5, [5], [{"type": "text", "text": 5}], [{"type": "tool_use"}]])
def test_a_malformed_record_costs_only_itself(store, path, content):
    problems = []
    take(
        store,
        write(path, [claude("u", None, "a"), claude("x", "u", content), claude("v", "x", "b")]),
        problems=problems,
    )
    assert [problem.startswith(f"{path}:2: ") for problem in problems] == [True]
    assert said(store) == [("user", "a"), ("user", "b")]


def test_other_files_are_named_and_the_rest_imported(store, path, sh):
    write(path, conversation("pi", 1))
    names = {"a.jsonl": b'{"x": 1}\n', "b.jsonl": b"hello", "c.jsonl.zst": b"\x28\xb5\x2f\xfd" + b"\xff" * 50}
    for name, data in names.items():
        write(path.with_name(name), data)
    done = sh("smith-import sources missing", 2)
    assert sorted(line.split(": ")[1] for line in done.stderr.splitlines()) == [
        "missing",
        *map("sources/".__add__, names),
    ]
    assert done.stdout == only(store).session + "\n"


def test_a_store_at_a_url_is_refused_before_any_source_is_looked_at(sh):
    [message] = sh("smith-import --dir memory://store missing", 2).stderr.splitlines()
    assert "only be read" in message


def test_an_export_round_trips(store, sh):
    for name in ("one", "two"):
        with store.create(name) as session:
            session.append("system", "be brief")
            session.append("user", [Text(f"{name} \ud83d"), Image("image/png", b"png")])
            meta = {"model": "m", "usage": {"input": 3}}
            session.append("assistant", [Thinking("hm", "sig"), ToolCall("c", "bash", {"n": [1.5]})], meta=meta)
            session.append("tool", [ToolResult("c", "no", True)])
            session.compact("so far", 2)
            session.append("output", b"\xff\x1b[m" + b"long " * 600_000, parent=2)
            session.append("event", [], parent=None)

    def entries(command):
        found = [json.loads(line) for line in sh(command).stdout.split("\n")[:-1]]
        return [{**entry, "ref": None, "session": None} for entry in found]

    copy = "smith-cat --json --all one two | smith-import --dir copy -"
    ids = sh(copy).stdout.split()
    assert entries(f"smith-cat --dir copy --json --all {' '.join(ids)}") == entries("smith-cat --json --all one two")
    assert sh(copy).stdout == ""


def test_a_transcript_can_be_piped_in(store, tool, sh):
    data = lines(conversation(tool, 1))
    assert "standard input:" in sh("smith-import -", 2, input=data + b'{"torn').stderr
    assert len(said(store)) == 4


def test_a_terminal_gets_a_bar_and_a_count(store, path):
    write(path, conversation("claude", 2))
    with Terminal("smith-import", str(path), env={"TERM": "xterm"}) as terminal:
        assert terminal.wait_for_exit() == 0
        assert b"[####################]" in terminal.output and "#" not in terminal.text
        assert terminal.lines[0] == only(store).session
        assert "1 new, 0 extended; entries added: 8" in terminal.lines[1]


def test_following_shows_a_running_agent_and_holds_no_lock(store, tmp_path):
    (tmp_path / "sources").mkdir()
    options = {"stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["smith-import", "-f", tmp_path / "sources"], **options) as importer:
        try:
            path = write(tmp_path / "sources" / "new" / "folder" / "a.jsonl", conversation("codex", 1))
            id = importer.stdout.readline().strip()
            with store.resume(id):
                extend(path, turn("codex", 1))  # has to wait for this writer
            with store.open(id) as reader:
                assert any(entry.text == "answer 1" for entry in reader.follow(0, across_writers=True))
        finally:
            importer.send_signal(signal.SIGINT)
    assert importer.returncode == 130
    assert store.verify() == []


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(turns):
        path = write(tmp_path / f"{turns}.jsonl", b"")
        for n in range(turns):
            extend(path, lines(turn("claude", n)).replace(b"edited", b"a line of output\\n" * 3000))
        probe = "import sys, tracemalloc as t, smithlib, smithlib.importers.archive as a; t.start()\n"
        probe += "a.import_paths(smithlib.Store(sys.argv[1] + '.store'), sys.argv[1:]); print(t.get_traced_memory()[1])"
        return int(subprocess.check_output([sys.executable, "-c", probe, path]))

    assert peak(600) < 1.3 * peak(150)


@pytest.fixture
def long_session(store, path):
    """Its source is one small chunk, and its entries fill several pages."""
    records = [record for n in range(30) for record in turn("claude", n, f"open-sesame {n} " + "word " * 800)]
    take(store, write(path, records))
    return Path(only(store).path)


def zero_page(file, page):
    with file.open("r+b") as opened:
        opened.seek(page * 16384)
        opened.write(bytes(16384))


def test_a_page_of_entries_that_is_lost_costs_nothing_of_the_source(sh, store, path, long_session):
    zero_page(long_session, 4)
    assert sh(f"smith-cat --format source {long_session}", text=False).stdout == path.read_bytes()
    done = sh(f"smith-fork --salvage {long_session}")
    assert "source" not in done.stderr and source(store, done.stdout.strip()) == path.read_bytes()


def test_a_lost_chunk_of_source_is_reported(sh, long_session):
    zero_page(long_session, 0)
    assert "imported source" in sh(f"smith-cat --format source {long_session}", status=2).stderr
    assert "imported source" in sh(f"smith-fork --salvage {long_session}").stderr


def test_a_partial_copy_is_said_to_be_cut_short(sh, store, path, long_session):
    os.truncate(long_session, 70_000)
    assert "cut short, and any entries after" in sh("smith-verify", status=1).stdout
    done = sh(f"smith-fork --salvage {long_session}")
    assert "lost: its end" in done.stderr and source(store, done.stdout.strip()) == path.read_bytes()


def test_an_import_after_a_salvage_brings_all_back_but_what_was_scrubbed(sh, store, path, long_session):
    store.scrub(long_session, ["open-sesame"])
    zero_page(long_session, 4)
    store.salvage(long_session)
    long_session.unlink()
    take(store, path)
    assert store.verify(secrets=["open-sesame"]) == [] and store.info(SESSION).path == str(long_session)
    extend(path, turn("claude", 30, "open-sesame"))
    take(store, path)
    assert store.verify(secrets=["open-sesame"]) == []
