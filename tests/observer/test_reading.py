"""Looking around a session that nobody is writing."""

import signal
import termios

import pytest

from smithlib.core.model import Text, Thinking, ToolCall, ToolResult
from tests.observer.observing import observing, only_reading, press, top_is
from tests.observer.writers import damage, finished
from tests.pty.terminal import CTRL_C, ENTER, ESCAPE, LEFT, RIGHT


def numbered(store, count=100):
    return finished(store, *(f"message {number}." for number in range(1, count + 1)))


def branched(store):
    with store.create() as session:
        session.append("user", "the question")
        session.append("assistant", "abandoned answer")
        session.append("user", "abandoned sequel")
        session.append("assistant", "kept answer", parent=1)
    return session


def test_typing_and_pasting_are_refused(store):
    with only_reading(numbered(store)) as terminal:
        terminal.wait_for("the writer has exited", "demo", "message 100.")
        press(terminal, "i", "read-only: nothing can be typed")
        press(terminal, "g", "message 1.", gone=["nothing can be typed"])
        press(terminal, "\x1b[200~Gq\r\x1b[201~", "nothing can be typed", "message 1.")
        press(terminal, "?", "fork at the cursor", "quit", "READ-ONLY")
        press(terminal, "q", "message 1.", gone=["fork at the cursor"])


def test_keys_move_as_in_less(store):
    with only_reading(finished(store, "\n".join(f"line {number}" for number in range(1, 5001)))) as terminal:
        wheel_down, wheel_up = "\x1b[<65;10;10M", "\x1b[<64;10;10M"
        moves = [("gj", 1), ("jj", 3), ("k", 2), (" ", 24), ("d", 35), ("b", 13), (wheel_down, 16), (wheel_up, 13)]
        for keys, line in [*moves, ("2000j", 2013), ("1000k", 1013), ("G", 4979), ("j k", 4978)]:
            terminal.send(keys)
            top_is(terminal, f"line {line}")


def test_jumping_to_an_entry(store):
    with only_reading(numbered(store), ":30") as terminal:
        terminal.wait_for("▌ message 30.", "entry 30 of 100")
        press(terminal, ":57" + ENTER, "▌ message 57.")
        press(terminal, "JJK", "▌ message 58.", "entry 58 of")
        press(terminal, "\x1b[<0;5;7M", "▌ message 59.")
        press(terminal, "7g", "▌ message 7.")
        press(terminal, ":101" + ENTER, "no such entry")
        press(terminal, ":x" + ENTER, "not an entry's number", "▌ message 7.")


def test_tool_output_and_thinking_fold(store):
    with store.create() as session:
        session.append("assistant", [Thinking("hm\n\n\nlast thought"), ToolCall("1", "bash", {"command": "ls"})])
        session.append("tool", [ToolResult("1", "file\n" * 9 + "last file")])
    with only_reading(session) as terminal:
        terminal.wait_for("→ bash  ls", "6 more lines", gone=["last thought", "last file"])
        press(terminal, ENTER, "last file", gone=["last thought"])
        press(terminal, ENTER, "6 more lines", gone=["last file"])
        press(terminal, "t", "last thought", gone=["last file"])
        press(terminal, "to", "last file", gone=["last thought"])
        press(terminal, "o", gone=["last file"])
        press(terminal, "/last f" + ENTER, "last file")


def test_moving_between_branches_leaves_the_selection(store):
    with only_reading(branched(store)) as terminal:
        terminal.wait_for("kept answer", gone=["abandoned"])
        press(terminal, LEFT, "▌ ● abandoned answer", "abandoned sequel", "branch 1 of 2", gone=["kept"])
        press(terminal, "G", "entry 3 of 4, not the selected branch")
        press(terminal, RIGHT, "kept answer", "branch 2 of 2", gone=["abandoned"])
        press(terminal, ":2" + ENTER, "▌ ● abandoned answer", "abandoned sequel")
        press(terminal, "/kept" + ENTER, "▌ ● kept answer", gone=["abandoned"])


def test_search_goes_both_ways_and_around(store):
    with only_reading(numbered(store, 1500)) as terminal:
        press(terminal, r"/^message \d*777\.|e 2\.|1200" + ENTER, "▌ message 2.", "went on from the start")
        assert terminal.screen.buffer[terminal.lines.index("▌ message 2.")][10].reverse
        press(terminal, "n", "▌ message 777.")
        press(terminal, "n", "▌ message 1200.")
        press(terminal, "NN", "▌ message 2.")
        press(terminal, "N", "▌ message 1200.", "went on from the end")
        press(terminal, "/MESSAGE" + ENTER, "no match")
        press(terminal, "/(" + ENTER, "pattern")


@pytest.mark.parametrize("block", [Text, lambda text: ToolCall("1", "write", {"content": text})])
def test_an_endless_line_is_paged_and_searched(store, block):
    with store.create() as session:
        session.append("assistant", [block("begin " + "界" * 400_000 + " needle " + "x" * 2_000_000 + " finish")])
    with only_reading(session) as terminal:
        press(terminal, "oG", "finish")
        press(terminal, "/needle" + ENTER, "needle")
        terminal.wait_for("界界", "xxx")
        press(terminal, "g", "begin")


def test_resizing_rewraps_wide_characters(store):
    with only_reading(finished(store, "漢字🙂" * 20 + "end")) as terminal:
        terminal.wait_for("▌ " + "漢字🙂" * 13 + "\n▌ " + "漢字🙂" * 7 + "end")
        terminal.resize(10, 45)
        terminal.wait_for("READ-ONLY", ("▌ " + "漢字🙂" * 7 + "\n") * 2 + "▌ " + "漢字🙂" * 6 + "end")
        terminal.resize(2, 3)
        terminal.send("jkgG")
        terminal.resize(30, 130)
        terminal.wait_for("漢字🙂" * 20 + "end")
        terminal.wait_until(lambda: terminal.lines[29].startswith("entry 1 of 1"))


def test_recorded_escape_sequences_stay_text(store):
    hostile = "\x1b]0;title\x07 \x1b]52;c;aGk=\x07 \x1b[9;9H \x9b2J \u202e \0"
    with store.create(hostile) as session:
        session.append("assistant", [Thinking(hostile), ToolCall("1", hostile, {hostile: hostile})])
        session.append("output", b"\x1b[31mred\x1b[0m \xff\r\n" + hostile.encode())
    with only_reading(session, env={"LC_ALL": "C"}) as terminal:
        terminal.wait_for("^[]0;title^G", "red \\xff", "<U+009B>2J")
    for sequence in ("\x1b]", "\x07", "\x1b[9;9H", "\x9b", "\u202e", "\0"):
        assert sequence.encode() not in terminal.output


def test_damage_shows_as_a_gap(store):
    session = finished(store, "before", "the victim", "after")
    damage(session, "the victim")
    with only_reading(session) as terminal:
        terminal.wait_for("before", "gap: entry 2 is damaged", "after", gone=["victim"])
        press(terminal, "/after" + ENTER, "▌ after")


def test_an_empty_session_takes_every_key(store):
    with only_reading(finished(store)) as terminal:
        press(terminal, "jk bgGJK\rotFF/x\rnNl", "no other branch")
        press(terminal, "f" + ENTER, "no entry to fork at")


def test_escape_leaves_a_prompt(store):
    with only_reading(numbered(store)) as terminal:
        press(terminal, "fname", "Fork at")
        press(terminal, ESCAPE, "entry 100 of 100")
    assert len(store.list()) == 1


@pytest.mark.parametrize(
    ("ending", "status"), [("q", 0), (CTRL_C, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129), (signal.SIGINT, 130)]
)
def test_the_terminal_is_restored(store, ending, status):
    with observing(numbered(store).id) as terminal:
        cooked = termios.ECHO | termios.ICANON
        assert not termios.tcgetattr(terminal.process.child_fd)[3] & cooked
        (terminal.send if isinstance(ending, str) else terminal.process.kill)(ending)
        assert terminal.wait_for_exit() == status
        assert termios.tcgetattr(terminal.process.child_fd)[3] & cooked == cooked
    for mode in (b"1049", b"1000", b"2004"):  # the other screen, the mouse, bracketed paste
        assert terminal.output.rindex(b"\x1b[?%bl" % mode) > terminal.output.rindex(b"\x1b[?%bh" % mode)
    assert not terminal.screen.cursor.hidden


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("demo", "needs a terminal"),
        ("absent", "no such session"),
        ("demo:9", "no such entry"),
        ("demo hi", "a prompt cannot"),
    ],
)
def test_bad_usage_names_its_cause(store, sh, arguments, cause):
    finished(store, "one")
    assert cause in sh(f"smith-run --observe {arguments}", status=2).stderr


def test_keys_jump_between_prompts_and_between_changes(store):
    with store.create() as session:
        for turn in range(1, 4):
            session.append("user", f"prompt {turn}")
            session.append("assistant", [Text("filler\n" * 30), ToolCall("r", "read", {"path": "a.py"})])
            session.append(
                "assistant", [ToolCall("e", "edit", {"path": "a.py", "old_text": "x", "new_text": f"y{turn}"})]
            )
            session.append("tool", [ToolResult("e", "done")])
        session.append("assistant", "**Bold** words\n" * 30)
    with only_reading(session) as terminal:
        terminal.wait_for("Bold words", gone=["**"])
        for keys, text in ("P", "▌ prompt 3"), ("PP", "▌ prompt 1"), ("p", "▌ prompt 2"), ("c", "▌   │ +y2"):
            press(terminal, keys, text)
        press(terminal, "C", "▌   │ +y1", "entry 3 of")
        press(terminal, "C", "there is no earlier change")
        press(terminal, "J", "▌ prompt 2")


def test_injected_text_is_hidden_until_it_is_asked_for(store):
    with store.create() as session:
        session.append("user", "the question")
        session.append("system", "a reminder", meta={"injected": True})
        session.append("assistant", [Thinking("")])
        session.append("event", [])
        session.append("assistant", "the answer")
    with only_reading(session) as terminal:
        terminal.wait_for("#1\n  the question\n\n▌ ● the answer")
        press(terminal, "I", "a reminder")
        press(terminal, "I", gone=["a reminder"])
        press(terminal, "/remind" + ENTER, "▌ a reminder")
        press(terminal, ":4" + ENTER, "▌ event ─", "entry 4 of 5")
