"""Watching a session while writers come and go."""

import os

from tests.observer.observing import observing, press
from tests.observer.writers import finished, torn, writer_process
from tests.pty.terminal import Terminal


def test_following_is_a_toggle(store):
    with store.create() as session, observing(session.id) as terminal:
        terminal.wait_for(f"pid {os.getpid()} is writing", gone=["FOLLOWING"])
        session.append("user", "first words")
        terminal.wait_for("1 new")
        assert "first words" not in terminal.text.partition("\n")[2]
        press(terminal, "F", "FOLLOWING", "▌ first words")
        session.append("assistant", "second words")
        terminal.wait_for("▌ ● second words")
        session.append("assistant", "other branch", parent=1)
        terminal.wait_for("▌ ● other branch", gone=["second words"])
        press(terminal, "F", gone=["FOLLOWING"])
        session.append("user", "later words")
        terminal.wait_for("1 new")
        assert "later words" not in terminal.text
        press(terminal, "G", "▌ later words", gone=["FOLLOWING", "1 new"])
        press(terminal, "F", "FOLLOWING")
        press(terminal, "k", gone=["FOLLOWING"])


def test_a_line_of_output_stays_whole_across_commits(store):
    with store.create() as session, observing(session.id) as terminal:
        press(terminal, "F", "FOLLOWING")
        for piece, shown in [("tests ", "tests"), (".", "tests ."), (".\r", "tests ..^M"), ("\n漢\ta", "漢      a")]:
            session.append("output", piece)
            terminal.wait_for(f"▌ {shown}\n")
        assert terminal.lines[2:5] == ["▌ tests ..", "▌ 漢      a", ""]


def test_only_complete_commits_show(store):
    with store.create() as session, session.batch():
        session.append("user", "uncommitted\n" * 200_000)
        assert os.path.getsize(session.path) > 1 << 20
        with observing(session.id) as terminal:
            press(terminal, "F", "FOLLOWING", "empty", gone=["uncommitted"])


def test_following_goes_on_across_writers_that_exit_or_are_killed(store):
    id = finished(store, "start").id
    with observing(id) as terminal:
        press(terminal, "F", "FOLLOWING", "the writer has exited")
        with writer_process(id) as writer:
            writer.append("from the first")
            terminal.wait_for(f"pid {writer.pid} is writing", "from the first")
        terminal.wait_for("the writer has exited", gone=["without closing"])
        with writer_process(id) as writer:
            writer.append("from the second")
            terminal.wait_for(f"pid {writer.pid} is writing", "from the second")
            writer.process.kill()
        terminal.wait_for("READ-ONLY", "the writer has exited without closing")
        press(terminal, "i", "nothing can be typed")
        store.resume(id).close()  # the observer has not taken the lock


def test_repair_under_an_observer(store):
    id = torn(store, "intact").id
    with observing(id) as terminal:
        press(terminal, "F", "FOLLOWING", "▌ intact", gone=["never finished", "gap"])
        with store.resume(id) as session:
            assert session.saved_tail
            session.append("user", "after the repair")
            terminal.wait_for("intact", "▌ after the repair", "entry 2 of 2", gone=["gap"])


def test_scrubbing_and_removal_under_an_observer(store):
    session = finished(store, "hello", "the word is swordfish")
    with observing(session.id) as terminal:
        terminal.wait_for("swordfish")
        store.scrub(session.id, ["swordfish"])
        terminal.wait_for("the word is [masked", gone=["swordfish"])
        os.remove(session.path)
        terminal.wait_for("file removed")
        press(terminal, "g", "▌ hello")


def test_resuming_a_busy_session_observes_it(store, sh, tmp_path):
    (tmp_path / "replies").write_text('{"text": "hi"}\n')
    id = finished(store, "so far").id
    with writer_process(id) as writer:
        assert str(writer.pid) in sh(f"smith-run --mock replies --resume {id} go", status=75).stderr
        with Terminal("smith-run", "--resume", id) as terminal:
            terminal.wait_for("READ-ONLY", f"pid {writer.pid} is writing", "so far")
            terminal.send("q")
            assert terminal.wait_for_exit() == 0
    assert store.info(id).entries == 1
