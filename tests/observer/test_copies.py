"""Exports and forks, which leave the session itself alone."""

import json
import os

from tests.observer.observing import observing, only_reading, press
from tests.observer.writers import damage, finished
from tests.pty.terminal import ENTER


def test_export_writes_the_branch_on_show(store, sh, tmp_path):
    with store.create() as session:
        session.append("user", "root")
        session.append("assistant", "left behind")
        session.append("assistant", "selected", parent=1)
    with only_reading(session, ":2", cwd=tmp_path) as terminal:
        for typed, name in [("", f"{session.id}.md"), ("a.jsonl", "a.jsonl"), ("~/a.txt", "~/a.txt")]:
            press(terminal, f"e{typed}{ENTER}", f"exported 2 entries to {name}")
    for format, name in [("markdown", f"{session.id}.md"), ("json", "a.jsonl"), ("text", "home/a.txt")]:
        assert (tmp_path / name).read_text() == sh(f"smith-cat --leaf 2 --format {format} {session.id}").stdout


def test_export_overwrites_only_when_told_to(store, tmp_path):
    session, notes = finished(store, "the story"), tmp_path / "notes"
    notes.write_text("precious")
    os.link(session.path, tmp_path / "alias")
    with only_reading(session, cwd=tmp_path) as terminal:
        press(terminal, "enotes" + ENTER, "Overwrite?")
        press(terminal, ENTER, "nothing was exported")
        assert notes.read_text() == "precious"
        press(terminal, "enotes" + ENTER, "Overwrite?")
        press(terminal, "y", "exported 1 entry")
        assert "the story" in notes.read_text()
        press(terminal, f"estore/{session.id}.smith" + ENTER, "never takes the place of a session")
        press(terminal, "ehome" + ENTER, "not a regular file")
        press(terminal, "ealias" + ENTER, "never takes the place of a session")
        press(terminal, "eno/where" + ENTER, "no such folder")


def test_export_says_what_it_left_out(store, tmp_path):
    session = finished(store, "before", "the victim", "after")
    damage(session, "the victim")
    with only_reading(session, cwd=tmp_path) as terminal:
        press(terminal, "ea.jsonl" + ENTER, "exported 2 entries, without 1 damaged")
    assert [json.loads(line)["entry"] for line in (tmp_path / "a.jsonl").read_text().splitlines()] == [1, 3]


def test_fork_at_the_cursor_is_writable_while_the_source_is_held(store):
    with store.create() as session:
        for text in ("one", "two", "three"):
            session.append("user", text)
        with only_reading(session) as terminal:
            press(terminal, "Kfretry" + ENTER, "forked at entry 2", "READ-ONLY")
    with store.resume("retry") as fork:
        fork.append("user", "another three")
        assert [entry.text for entry in fork.reader.branch()] == ["one", "two", "another three"]
    assert f"--resume {fork.id}".encode() in terminal.output.rpartition(b"\x1b[?1049l")[2]


def test_a_fork_asked_for_just_before_quitting_is_made(store):
    with observing(finished(store, "one").id) as terminal:
        terminal.send("flast" + ENTER + "q")
        assert terminal.wait_for_exit() == 0
    assert store.info("last").entries == 1
