"""smith-run in scripts: streams, statuses, pipes, signals and a full disk."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from select import select

import pytest

from tests.agent import rules
from tests.agent.scripts import bash, call, write_script
from tests.agent.server import Say

RUN = "smith-run --mock script.jsonl"
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def entries(store, ref):
    with store.open(ref) as reader:
        return list(reader.branch())


def test_stdout_holds_only_the_answer_and_piped_input_follows_the_prompt(sh, store, tmp_path):
    write_script(tmp_path, {"text": "Looking.", **bash("echo noise")}, "Fine \x1b]0;title\x07é.")
    done = sh(f"LC_ALL=C {RUN} --yes --name review --id-file id Review this", input=b"\xef\xbb\xbfdiff \xff\0\n")
    assert done.stdout == "Fine ^[]0;title^Gé.\n" and "smith-run: bash: echo noise" in done.stderr
    assert f"smith-run: session {(tmp_path / 'id').read_text()}" in done.stderr
    assert entries(store, "review")[1].text == "Review this\ndiff \udcff\0\n"


def test_json_prints_what_is_stored_and_a_piped_image_is_one(sh, tmp_path):
    write_script(tmp_path, bash("echo hi"), "Done.")
    printed = sh(f"{RUN} --json -y --name s look", input=rules.png()).stdout
    assert printed == sh("smith-cat --json s").stdout
    assert json.loads(printed.splitlines()[1])["blocks"][1]["media_type"] == "image/png"


def test_without_a_terminal_tools_are_denied_with_status_3(sh, tmp_path):
    write_script(tmp_path, bash("touch made"), "I could not.")
    done = sh(f"{RUN} go", status=3)
    assert "--yes" in done.stderr and done.stdout == "I could not.\n" and not (tmp_path / "made").exists()
    assert "--max-turns" in sh(f"{RUN} --yes --max-turns 1 go", status=3).stderr


def test_each_run_is_new_unless_it_resumes_branches_or_compacts(sh, store, tmp_path):
    write_script(tmp_path, "ok")
    sh(f"{RUN} other && {RUN} --name s one && {RUN} --resume s two && {RUN} --resume s:3 three")
    assert [entry.text for entry in entries(store, "s") if entry.kind == "user"] == ["one", "three"]
    assert len(store.list()) == 2
    assert sh(f"{RUN} --resume s --compact").stdout == "" and entries(store, "s")[-1].kind == "compaction"


def test_the_tokens_of_a_turn_are_summed_on_stderr(sh, tmp_path):
    first = {**bash("true"), "usage": {"input": 1000, "cache_write": 200, "output": 30}}
    write_script(tmp_path, first, {"text": "ok", "usage": {"input": 50, "cache_read": 1200, "output": 1250}})
    done = sh(f"{RUN} -y --context-window 10000 go")
    assert done.stderr.endswith("tokens: 2,450 in (1,200 cached), 1,280 out; the context is 25% full\n")


def test_a_script_that_resumes_a_busy_session_gets_75(sh, store):
    with store.create("held"):
        assert str(os.getpid()) in sh("smith-run --resume held go", status=75).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("go", "no model is set"),
        ("--mock script.jsonl", "there is no prompt"),
        ("--mock script.jsonl ' '", "there is no prompt"),
        ("--mock missing go", "missing: No such file"),
        ("--mock script.jsonl go < /dev/zero", "limit of 16 MiB"),
        ("--mock script.jsonl --resume missing go", "missing"),
        ("--mock script.jsonl --model openai/x go", "cannot be used together"),
        ("--max-turns 0 go", "at least 1"),
        ("--compact", "needs --resume"),
        ("--continue --mock script.jsonl go", "there is no session of"),
        ("--continue --resume s go", "cannot be used together"),
        ("--cwd nowhere --mock script.jsonl go", "is not a folder"),
        ("--pty go", "--pty needs a command"),
        ("--hot 1 go", "--hot cannot be used without --rpc"),
        ("--rpc go", "a prompt cannot be given with --rpc"),
        ("--rpc --resume s", "--resume cannot be used with --rpc"),
        ("--observe s --yes", "--yes cannot be used with --observe"),
        ("--yes -- true", "--yes cannot be used when recording"),
    ],
)
def test_a_mistake_is_one_line_and_makes_no_session(sh, store, tmp_path, arguments, message):
    write_script(tmp_path, "ok")
    done = sh(f"smith-run {arguments}", status=125 if "-- " in arguments else 2)
    assert message in done.stderr and done.stderr.count("\n") == 1 and store.list() == []


def test_an_idle_stdin_is_mentioned_and_no_stdin_skips_it(tmp_path):
    command = ["smith-run", "--mock", write_script(tmp_path, "ok"), "go"]
    with subprocess.Popen(command, **PIPES) as process:
        assert "--no-stdin" in process.stderr.readline()
        assert process.communicate("late")[0] == "ok\n"
    with subprocess.Popen([*command, "--no-stdin"], **PIPES) as process:
        assert process.wait(60) == 0


def test_a_closed_slow_or_full_stdout(sh, store, tmp_path):
    write_script(tmp_path, bash("seq 200000"), "line\n" * 100_000)
    assert sh(f"{RUN} -y --json go | head -1", status=141).stderr.count("\n") == 1
    assert sh(f"{RUN} -y go | dd bs=7 status=none | wc -l").stdout == "100000\n"
    assert "No space left" in sh(f"{RUN} -y go > /dev/full", status=2).stderr
    assert store.verify() == []


def test_the_prompt_is_on_disk_before_the_first_reply(store, server):
    server.script = [Say(ending="hang")]
    command = [
        "smith-run",
        "--name",
        "s",
        "--no-stdin",
        "--model",
        "openai/x",
        "--base-url",
        server.url("openai"),
        "hi",
    ]
    with subprocess.Popen(command, **PIPES) as process:
        assert server.asked.wait(60)
        process.kill()
    assert entries(store, "s")[-1].text == "hi"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_tool_and_closes_the_session(store, tmp_path, number):
    script = write_script(tmp_path, bash(f"kill -{number} $PPID; sleep 600"))
    done = subprocess.run(
        ["smith-run", "--name", "s", "-y", "--mock", script, "go"],
        input=b"",
        capture_output=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert done.returncode == 128 + number and store.info("s").state == "idle"
    assert entries(store, "s")[-2].text == "[stopped by the user]"


def test_the_lock_is_free_when_a_tool_outlives_a_killed_writer(sh, tmp_path):
    write_script(tmp_path, bash("set -m; sleep 600 & echo $! > pid; kill -9 $PPID"))
    sh(f"{RUN} -y --name s go; exit $?", status=137)
    write_script(tmp_path, "ok")
    assert "not run again" in sh(f"{RUN} --resume s go; status=$?; kill $(cat pid) && exit $status").stderr


def test_a_running_command_ends_when_smith_is_killed(tmp_path):
    os.mkfifo(tmp_path / "alive")
    script = write_script(tmp_path, bash("trap '' TERM; exec 3> alive; sleep 100 & echo started; wait"))
    command = ["smith-run", "--json", "--no-stdin", "-y", "--mock", script, "go"]
    with subprocess.Popen(command, cwd=tmp_path, **PIPES) as process, open(tmp_path / "alive") as alive:
        assert any(json.loads(line)["kind"] == "output" for line in process.stdout)
        process.kill()
        assert select([alive], [], [], 60)[0] and alive.read() == ""


def test_a_disk_that_fills_in_mid_turn_is_reported_and_the_session_resumes(sh, store, tmp_path):
    write_script(tmp_path, bash("seq 1000000; sleep 600"), "never")
    done = sh(f"ulimit -f 200; {RUN} -y --name s first", status=2)
    assert "File too large" in done.stderr and done.stdout == "" and store.verify() == []
    write_script(tmp_path, "ok")
    sh(f"{RUN} --resume s second")
    kept = [entry.text for entry in entries(store, "s") if entry.kind in ("user", "tool")]
    assert kept[::2] == ["first", "second"] and kept[1].startswith("Outcome unknown")


def test_a_write_that_does_not_fit_leaves_the_file_as_it_was(sh, tmp_path):
    (tmp_path / "f").write_text("a" * 100_000)
    arguments = {"path": "f", "old_text": "a", "new_text": "bbbb", "replace_all": True}
    write_script(tmp_path, {"tool_calls": [{"name": "edit", "arguments": arguments}]}, "ok")
    assert "File too large" in sh(f"ulimit -f 200; {RUN} -y --json go").stdout
    assert (tmp_path / "f").read_text() == "a" * 100_000 and not list(tmp_path.glob(".smith-*"))


def test_the_demo_fixes_its_script_without_loading_an_sdk(sh):
    demo = Path(__file__).parents[2] / "examples" / "demo-turn.jsonl"
    done = sh(f"PYTHONPROFILEIMPORTTIME=1 smith-run --yes --mock {demo} go && bash test.sh")
    assert done.stdout.endswith("\npassed\n") and "smithlib.agent.loop" in done.stderr
    assert not any(name in done.stderr for name in ("anthropic", "openai", "prompt_toolkit"))


def test_a_removed_current_folder_is_named(sh, tmp_path):
    command = f"mkdir gone && cd gone && rmdir ../gone && smith-run --mock {write_script(tmp_path, 'ok')} go"
    assert "the current folder has been removed" in sh(command, status=2).stderr
    command = "mkdir gone && cd gone && rmdir ../gone && smith-run -- true"
    assert "the current folder has been removed" in sh(command, status=125).stderr


def test_a_signal_cuts_nothing_off_what_a_screen_draws_under_pythonunbuffered():
    program = """if True:
        import signal, sys
        from smithlib.cli import run, run_agent
        signal.signal(signal.SIGWINCH, lambda *_: None)
        run_agent.execute = lambda *_: sys.stdout.buffer.write(b"x" * 5_000_000) and sys.stdout.flush()
        run.main()
    """
    with subprocess.Popen([sys.executable, "-u", "-c", program], stdout=subprocess.PIPE) as process:
        assert select([process.stdout], [], [], 60)[0]
        process.send_signal(signal.SIGWINCH)
        assert len(process.stdout.read()) == 5_000_000


@pytest.mark.parametrize("rule, flag", [("deny", "--yes"), ("ask", "--yes"), ("allow", "")])
def test_guards_narrow_what_a_resumed_agent_may_do_and_never_widen_it(sh, store, tmp_path, rule, flag):
    with store.create("guarded") as session:
        session.set_attributes(guards={"tools": {"*": rule}})
    script = write_script(tmp_path, call("read", path="script.jsonl"), bash("touch ran"), "done")
    assert sh(f"smith-run --resume guarded {flag} --mock {script} go", status=3).stderr.count("was denied") == 1 + bool(
        flag
    )
    assert not (tmp_path / "ran").exists()


def test_a_branch_that_gets_no_entry_changes_nothing(sh, store, tmp_path):
    sh(f"smith-run --name talk --mock {write_script(tmp_path, 'ok')} '- an item'")
    sh("smith-run --resume talk:1 --name other --id-file no/such/folder --mock script.jsonl go", status=2)
    assert sh("smith-cat -k user,assistant --format raw talk").stdout == "- an item\nok\n"


def test_resuming_a_damaged_context_names_the_remedy(sh, store, tmp_path):
    with store.create("hurt") as session:
        session.append("user", "fragile")
        session.append("assistant", "fine " * 9000)
    path = tmp_path / "store" / f"{session.id}.smith"
    path.write_bytes(path.read_bytes().replace(b"\nfragile\n", b"\nfragiLe\n"))
    done = sh(f"smith-run --resume hurt --mock {write_script(tmp_path, 'ok')} go", status=2)
    assert "smith-fork --salvage" in done.stderr


def test_the_effective_view_leaves_out_what_no_model_is_sent(sh, tmp_path):
    sh(f"smith-run --name talk --yes --mock {write_script(tmp_path, bash('echo out'), 'ok')} go")
    kinds = [json.loads(line)["kind"] for line in sh("smith-cat --effective --json talk").stdout.splitlines()]
    assert kinds == ["system", "user", "assistant", "tool", "assistant"]
