"""What the permission question shows, and what its answers do."""

import pytest

from smithlib.agent import Refusal
from tests.agent.scripts import TOKEN, call, write_script
from tests.agent.server import Say
from tests.pty.terminal import ENTER, Terminal

MADE_UP = "ghp_" + "Z9y8X7w6V5u4" * 3


@pytest.fixture
def asked(store, tmp_path):
    """A terminal that waits at the question about this call."""

    def start(reply):
        script = write_script(tmp_path, reply, "finished")
        terminal = Terminal("smith-run", "--name", "s", "--mock", script, "go", cwd=tmp_path, rows=60, columns=200)
        terminal.wait_for("Allow ")
        return terminal

    return start


def diff(terminal):
    return [line[2:] for line in terminal.lines if line[:2] == "  " and not line.startswith(("  path", "  replace"))]


def test_a_write_over_a_file_shows_only_what_changes(asked, tmp_path):
    text = "".join(f"line {number}\n" for number in range(1, 21))
    (tmp_path / "f").write_text(text)
    with asked(call("write", path="f", content=text.replace("line 10\n", ""))) as terminal:
        before, after = ([f" line {number}" for number in numbers] for numbers in ((7, 8, 9), (11, 12, 13)))
        assert diff(terminal) == ["@@ -7,7 +7,6 @@", *before, "-line 10", *after]


def test_an_edit_shows_each_whole_line_that_it_changes(asked, tmp_path):
    (tmp_path / "f").write_text("a = old\nkept\nb = old\n")
    with asked(call("edit", path="f", old_text="old", new_text="new", replace_all=True)) as terminal:
        assert diff(terminal) == ["@@ -1,3 +1,3 @@", "-a = old", "+a = new", " kept", "-b = old", "+b = new"]


def test_an_edit_that_cannot_apply_says_so(asked, tmp_path):
    (tmp_path / "f").write_text("other\n")
    with asked(call("edit", path="f", old_text="old", new_text="new")) as terminal:
        assert diff(terminal)[1:3] == ["-old", "+new"] and "this will fail: 'old_text' is not" in terminal.text


def test_a_diff_shows_the_models_own_values_and_hides_the_files(asked, tmp_path):
    (tmp_path / "f").write_text(f"REAL={TOKEN}\nDB_PASSWORD=x\n")
    with asked(call("edit", path="f", old_text="=x", new_text=f"=Zq8xK2mPv9Lw\nTEST={MADE_UP}")) as terminal:
        assert diff(terminal)[-2:] == ["+DB_PASSWORD=Zq8xK2mPv9Lw", f"+TEST={MADE_UP}"]
        assert "REAL=[masked:" in terminal.text and TOKEN.encode() not in terminal.output


def test_a_command_is_shown_and_run_as_the_model_wrote_it(asked, store, tmp_path):
    command = "echo 'DB_PASSWORD=Xy7$k2Lp9Qzt' > made"
    with asked(call("bash", command=command)) as terminal:
        assert f"command: {command}" in terminal.text
        terminal.send(f"y{ENTER}")
        assert terminal.wait_for_exit() == 0
    assert (tmp_path / "made").read_text() == "DB_PASSWORD=Xy7$k2Lp9Qzt\n"


def test_a_read_through_a_link_shows_where_it_leads(asked, tmp_path):
    (tmp_path / "link").symlink_to(__file__)
    with asked(call("read", path="link")) as terminal:
        assert f"outside the working folder: {__file__}" in terminal.text


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        (["n use make"], ["use make"]),
        (["No, use make"], ["use make"]),
        (["no need for that"], ["no need for that"]),
        (["yse", "yes please", "you should use make"], ["you should use make"]),
        (["NO"], []),
    ],
)
def test_a_refusal_may_carry_words(asked, store, tmp_path, answers, words):
    with asked(call("bash", command="touch made")) as terminal:
        for count, answer in enumerate(answers, 1):
            terminal.wait_until(lambda count=count: terminal.text.count("Allow bash?") == count)
            terminal.send(answer + ENTER)
        assert terminal.wait_for_exit() == 3
    assert [entry.text for entry in store.open("s").branch() if entry.kind == "user"] == ["go", *words]
    assert not (tmp_path / "made").exists()


def test_the_words_reach_the_model_and_the_replys_other_calls_are_not_run(rig, provider, server):
    server.script = [Say(calls=(("bash", {"command": "touch a"}), ("bash", {"command": "touch b"})))]
    answers = iter([Refusal("use make"), True])
    assert rig.agent(provider, permit=lambda _: next(answers)).prompt("go").denied
    assert "use make" in server.last and not server.refusals and not list(rig.folder.iterdir())
