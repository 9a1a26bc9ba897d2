"""The agent on a terminal: the prompt, its commands, the permission question and Ctrl-C."""

import os
import signal

import pytest

from tests.agent.scripts import bash, call, write_script
from tests.masking.examples import in_clear
from tests.pty.terminal import CTRL_C, CTRL_D, ENTER, ESCAPE, UP, Terminal


@pytest.fixture
def chat(store, tmp_path):
    def start(*replies, flags=("--name", "s")):
        return Terminal("smith-run", "--mock", write_script(tmp_path, *replies), *flags, cwd=tmp_path, rows=60)

    return start


def enter(terminal, keys, *expected):
    """Types at an empty prompt, and waits for what that shows."""
    terminal.wait_until(lambda: terminal.lines[terminal.screen.cursor.y] == ">", "the prompt")
    terminal.send(keys)
    terminal.wait_for(*expected)


def texts(store, ref, kind):
    with store.open(ref) as reader:
        return [entry.text for entry in reader.branch() if entry.kind == kind]


def test_prompts_may_have_several_lines_and_come_back_from_history(chat, store):
    with chat("first reply", "second reply") as terminal:
        enter(terminal, f"one\\{ENTER}two{ESCAPE}{ENTER}three{ENTER}", "first reply")
        enter(terminal, f"/etc/hosts?{ENTER}", "second reply")
        enter(terminal, CTRL_D, "--resume")
        assert terminal.wait_for_exit() == 0
    with chat("third reply", flags=("--resume", "s")) as terminal:
        terminal.wait_for("second reply")
        enter(terminal, "dropped", "dropped")
        terminal.send(CTRL_C)
        enter(terminal, UP, "/etc/hosts?")
        terminal.send(ENTER)
        terminal.wait_for("third reply")
        enter(terminal, f"/quit{ENTER}")
        assert terminal.wait_for_exit() == 0
    assert texts(store, "s", "user") == ["one\ntwo\nthree", "/etc/hosts?", "/etc/hosts?"]


def test_the_question_shows_the_call_and_takes_no_yes_and_always(chat, store, tmp_path):
    edit = call("edit", path="b", old_text="old", new_text="new")
    with chat(bash("touch a"), bash("echo old > b"), bash("touch c"), edit, "finished") as terminal:
        enter(terminal, f"go{ENTER}", "command: touch a", "Allow bash?")
        terminal.send(ENTER)
        terminal.wait_until(lambda: terminal.text.count("Allow bash?") == 2)
        terminal.send(f"a{ENTER}")
        terminal.wait_for("-old", "+new", "Allow edit?")
        terminal.send(f"Y{ENTER}")
        terminal.wait_for("finished")
    assert texts(store, "s", "event") == ["bash denied", "bash allowed", "bash allowed", "edit allowed"]
    assert not (tmp_path / "a").exists() and (tmp_path / "b").read_text() == "new\n"


def test_a_piped_prompt_still_asks_on_the_terminal(tmp_path):
    write_script(tmp_path, bash("touch made"), "finished")
    with Terminal("bash", "-c", "echo y | smith-run --mock script.jsonl go > answer", cwd=tmp_path) as terminal:
        terminal.wait_for("Allow bash?")
        terminal.send(f"n{ENTER}")
        assert terminal.wait_for_exit() == 3
    assert (tmp_path / "answer").read_text() == "finished\n" and not (tmp_path / "made").exists()


def test_ctrl_c_stops_a_question_or_a_tool_and_the_chat_goes_on(chat, store):
    with chat(bash("true"), bash("echo run$((1+1)); sleep 600"), "still here") as terminal:
        enter(terminal, f"one{ENTER}", "Allow bash?")
        terminal.send(CTRL_C)
        enter(terminal, f"two{ENTER}", "command: echo run")
        terminal.send(f"y{ENTER}")
        terminal.wait_for("run2")
        terminal.send(CTRL_C)
        enter(terminal, f"three{ENTER}", "still here")
    assert texts(store, "s", "tool") == ["Not run: the user stopped the turn.", "run2\n[stopped by the user]"]


def test_the_commands(chat, store):
    with chat("a reply", "a summary", "in the copy") as terminal:
        enter(terminal, f"/help{ENTER}", "/compact [FOCUS]")
        enter(terminal, f"/nope{ENTER}", "no command /nope")
        enter(terminal, f"/name first{ENTER}", "is named first")
        enter(terminal, f"hello{ENTER}", "a reply")
        enter(terminal, f"/compact{ENTER}", "compacted")
        enter(terminal, f"/fork second{ENTER}", "a fork of")
        enter(terminal, f"again{ENTER}", "in the copy")
        assert (store.info("first").state, store.info("second").state) == ("idle", "live")
        enter(terminal, f"more{ENTER}", "no reply left")
        enter(terminal, f"/model wrong{ENTER}", "not PROVIDER/MODEL")
        enter(terminal, f"/model openai/local http://127.0.0.1:1/v1{ENTER}", "smith-run: model openai/local")
    assert texts(store, "first", "user") == ["hello"] and texts(store, "second", "compaction") == ["a summary"]


def test_control_sequences_in_replies_and_output_stay_text(chat):
    reply = {"text": "\x1b]0;one\x07", **bash("printf '\\e]0;two\\a\\n' # \x1b[2J")}
    with chat(reply, "finished", flags=("--yes", "go")) as terminal:
        assert terminal.wait_for_exit() == 0
        assert "^[]0;one" in terminal.text and "^[]0;two" in terminal.text and b"\x1b[2J" not in terminal.output
        assert terminal.screen.title == ""


def test_a_second_terminal_observes(store):
    with store.create("held") as session:
        session.append("user", "seen from outside")
        with Terminal("smith-run", "--resume", "held") as terminal:
            terminal.wait_for("seen from outside")
            terminal.send("q")
            assert terminal.wait_for_exit() == 0
        assert session.count == 1


def test_the_prompt_outlasts_its_folder(store, tmp_path):
    (folder := tmp_path / "doomed").mkdir()
    script = write_script(tmp_path, bash("rmdir ../doomed"), "removed it", "still here")
    with Terminal("smith-run", "--yes", "--mock", script, cwd=folder) as terminal:
        enter(terminal, f"go{ENTER}", "removed it")
        enter(terminal, f"and now?{ENTER}", "still here")


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_prompt_that_is_ended_by_a_signal_leaves_the_selection_as_it_was(chat, store, number):
    with store.create("s") as session:
        session.append("user", "one")
        session.append("user", "two")
    with chat("unused", flags=("--resume", "s:1")) as terminal:
        enter(terminal, f"/name a:1{ENTER}", "would be read as an entry")
        enter(terminal, "typing", "typing")
        os.kill(terminal.process.pid, number)
        assert terminal.wait_for_exit() == 128 + number
    assert texts(store, "s", "user") == ["one", "two"]


def test_a_fork_still_masks_what_the_chat_has_learned(chat, store, tmp_path):
    (tmp_path / "env").write_text("DB_PASSWORD=Zq8xK2mPv9Lw\n")
    with chat(call("read", path="env"), "seen", bash("cut -d= -f2 env"), "printed", flags=("--yes",)) as terminal:
        enter(terminal, f"look{ENTER}", "seen")
        enter(terminal, f"/fork{ENTER}", "a fork of")
        enter(terminal, f"print{ENTER}", "printed")
    assert not in_clear(store, "Zq8xK2mPv9Lw")
