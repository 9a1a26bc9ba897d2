"""The four tools, with real processes and files."""

import os
import re
import select
import signal
from threading import Event

import pytest

from smithlib.agent.tools import bash as bash_tool
from tests.agent.scripts import bash, call


@pytest.fixture
def all_gone(rig):
    """Waits until every process that opened the pipe `alive` has ended."""
    os.mkfifo(rig.folder / "alive")
    pipe = os.open(rig.folder / "alive", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda: select.select([pipe], [], [], 30)[0] and os.read(pipe, 1) == b""
    os.close(pipe)


def test_long_output_is_stored_whole_and_sent_as_head_tail_and_ref(rig, sh):
    result = rig.use(bash("seq 300000"))
    assert result.text.startswith("1\n2\n") and result.text.endswith("\n300000\n") and len(result.text) < 33_000
    command = re.search(r"all of it: (.*)\]", result.text)[1]
    assert sh(command).stdout == sh("seq 300000").stdout


def test_a_timeout_ends_the_whole_group_even_if_it_ignores_sigterm(rig, all_gone):
    result = rig.use(bash("exec 3>alive; trap '' TERM; sleep 600 & echo begun; wait", timeout=1))
    assert (result.text, result.error) == ("begun\n[timed out after 1 s]", True) and all_gone()


def test_output_is_committed_while_the_command_runs_and_a_cancel_ends_it(rig, all_gone):
    cancel = Event()
    calls = bash("exec 3>alive; printf 'begun: '; sleep 600")["tool_calls"] + bash("touch second")["tool_calls"]
    agent = rig.scripted({"tool_calls": calls}, entry=lambda entry: entry.kind == "output" and cancel.set())
    assert agent.prompt("go", cancel).stop == "cancelled" and all_gone()
    assert [result.text for result in rig.results()] == [
        "begun:\n[stopped by the user]",
        "Not run: the user stopped the turn.",
    ]


def test_a_stopped_commands_children_get_time_to_clean_up(rig):
    cancel = Event()
    child = "trap 'sleep 0.05; echo cleaned; exit' TERM; echo ready; while :; do sleep 0.05; done"
    rig.scripted(bash(f"({child}) & wait"), entry=lambda entry: entry.kind == "output" and cancel.set()).prompt(
        "go", cancel
    )
    assert "cleaned" in rig.results()[0].text


def test_output_that_passes_through_a_process_substitution_is_kept(rig):
    assert rig.use(bash("echo late > >(sort | tee log)")).text == (rig.folder / "log").read_text() == "late\n"


def test_a_background_child_holding_stdout_does_not_hold_the_turn(rig, all_gone):
    assert rig.use(bash("exec 3>alive; sleep 600 & echo started")).text == "started\n" and all_gone()


def test_a_job_in_a_group_of_its_own_lives_on_without_holding_the_turn(rig):
    pid = int(rig.use(bash("set -m; sleep 600 & echo $!")).text)
    assert os.getpgid(pid) == pid
    os.kill(pid, signal.SIGKILL)


def test_endless_output_is_stopped(rig, monkeypatch):
    monkeypatch.setattr(bash_tool, "_OUTPUT_BYTES", 2 << 20)
    assert rig.use(bash("yes")).text.endswith("[stopped after 2 MiB of output]")


def test_a_command_gets_the_session_but_no_provider_key_input_or_open_file(rig, monkeypatch):
    for name in "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY":
        monkeypatch.setenv(name, "x")
    result = rig.use(
        bash("echo $SMITH_SESSION $ANTHROPIC_API_KEY$ANTHROPIC_AUTH_TOKEN$OPENAI_API_KEY; cat; ls /dev/fd")
    )
    assert result.text.split() == [rig.session.id, "0", "1", "2", "3"]  # 3 is the listing's own


def test_read_pages_through_a_file(rig):
    (rig.folder / "f").write_text("".join(f"line {n}\n" for n in range(1, 10_001)))
    assert (
        rig.use(call("read", path="f", offset=2, limit=2)).text
        == "line 2\nline 3\n[more follows: read on with offset 4]"
    )
    *lines, note = rig.use(call("read", path="f")).text.split("\n")
    assert note.endswith(f"offset {len(lines) + 1}]") and lines[-1] == f"line {len(lines)}"
    assert rig.use(call("read", path="f", offset=10_000)).text == "line 10000\n"


def test_read_cuts_an_endless_line(rig):
    (rig.folder / "f").write_text("x" * 3_000_000)
    text = rig.use(call("read", path="f")).text
    assert len(text) < 33_000 and "is cut here" in text


def test_write_makes_folders_and_keeps_modes_and_links(rig):
    rig.use(call("write", path="a/b/run.sh", content="one é"))
    script = rig.folder / "a/b/run.sh"
    script.chmod(0o750)
    (rig.folder / "link").symlink_to(script)
    rig.use(call("write", path="link", content="two é"))
    assert script.read_text() == "two é" and script.stat().st_mode & 0o777 == 0o750
    assert os.listdir(script.parent) == ["run.sh"]


def test_edit_keeps_a_bom_crlf_and_invalid_bytes(rig):
    (rig.folder / "f").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n\xff\r\n")
    assert not rig.use(call("edit", path="f", old_text="one\ntwo", new_text="1\n2\n3")).error
    assert (rig.folder / "f").read_bytes() == b"\xef\xbb\xbf1\r\n2\r\n3\r\n\xff\r\n"


def test_edit_replaces_all_when_told_to(rig):
    (rig.folder / "f").write_text("a a")
    rig.use(call("edit", path="f", old_text="a", new_text="b", replace_all=True))
    assert (rig.folder / "f").read_text() == "b b"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (call("grep", pattern="x"), "no tool 'grep'; use bash, read, write, edit"),
        (call("bash"), "needs the argument 'command'"),
        (call("bash", command=["ls"]), "must be of type string"),
        (call("bash", cmd="ls"), "no argument 'cmd'; it takes command, timeout"),
        (bash("true", timeout=120_000), "is in seconds"),
        (bash("a\0b"), "null byte"),
        (bash("kill -9 $$"), "ended by signal 9"),
        (call("read", path="missing"), "No such file"),
        (call("read", path="."), "not a regular file"),
        (call("read", path="pipe"), "not a regular file"),
        (call("read", path="binary"), "binary file"),
        (call("read", path="f", offset=9), "only 1 lines"),
        (call("write", path="pipe", content=""), "not a regular file"),
        (call("write", path="f/x", content=""), "File exists"),
        (call("edit", path="f", old_text="z", new_text=""), "not in the file"),
        (call("edit", path="f", old_text="a", new_text=""), "2 times"),
        (call("edit", path="f", old_text="", new_text="b"), "is empty"),
    ],
)
def test_a_bad_call_gets_an_error_that_the_model_can_act_on(rig, reply, message):
    (rig.folder / "f").write_text("a a")
    (rig.folder / "binary").write_bytes(b"\0\1")
    os.mkfifo(rig.folder / "pipe")
    result = rig.use(reply)
    assert result.error and message in result.text and (rig.folder / "f").read_text() == "a a"


def test_a_path_that_ends_in_a_slash_is_not_written_as_a_file(rig):
    assert rig.use(call("write", path="new/", content="x")).error and not (rig.folder / "new").exists()


def test_the_changes_of_write_and_edit_make_a_patch_that_applies(rig, sh):
    (rig.folder / "old").write_bytes(b"a = 1\r\nb = 1\r\nc = 2")
    (rig.folder / "replaced").write_text("one\ntwo\n")
    sh("ln -s replaced project/link && ln -s . project/here && cp -RP project before")
    rig.use(call("edit", path="old", old_text="= 1\n", new_text="= 3\n", replace_all=True))
    rig.use(call("edit", path="old", old_text="absent", new_text="never"))
    rig.use(call("write", path="replaced", content="one\nthree\n"))
    rig.use(call("edit", path="link", old_text="three", new_text="four"))
    rig.use(call("write", path="./here/deep/new", content="fresh\n"))
    rig.session.describe(cwd=str(rig.folder))
    sh(f"smith-diff {rig.session.id} | (cd before && git apply) && rm */here && diff -r before project")
