"""smith-run -- CMD: what passes through, and what is kept."""

import os
import signal
import subprocess

import pytest

from bench.harness import peak_mb
from tests.pty.terminal import Terminal


def recorded(sh):
    return sh("smith-ls -n1 | smith-cat -k output --format raw", text=False).stdout


def start(script):
    return subprocess.Popen(["smith-run", "--", "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_output_and_status_pass_through_and_are_recorded(sh, store):
    done = sh(
        """smith-run --name job --id-file id -- sh -c 'test -t 1 && echo $SMITH_SESSION; echo two >&2; exit 3'""", 3
    )
    id = sh("cat id").stdout.strip()
    assert done.stdout == f"{id}\ntwo\n" == recorded(sh).decode() and id in done.stderr
    first, *_, last = store.open("job").entries()
    assert first.text.startswith("$ sh -c 'test") and last.meta == {"status": 3}
    assert store.info("job").state == "idle"


def test_piped_stdin_reaches_the_command_unchanged(sh):
    data = bytes(range(256)) * 1000
    assert sh("smith-run -- cat", input=data, text=False).stdout == data == recorded(sh)
    assert sh("smith-run -- cat <(echo substituted) - --", input="x").stdout == "substituted\nx"
    assert sh("smith-run --no-stdin -- cat", input="x").stdout == ""


def test_resume_appends_and_a_busy_session_is_75_with_the_pid(sh, store):
    sh("smith-run --name job -- echo one; smith-run --resume job -- echo two")
    assert recorded(sh) == b"one\ntwo\n"
    with store.resume("job"):
        assert f"pid {os.getpid()}" in sh("smith-run --resume job -- true", status=75).stderr


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("-- no-such-program", 127),
        ("-- /etc/passwd", 126),
        ("--resume nope -- true", 125),
        ("--nope -- true", 125),
        ("--", 125),
    ],
)
def test_smiths_own_failures_are_those_of_env(sh, store, arguments, status):
    assert sh(f"smith-run {arguments}", status=status).stderr.count("\n") == 1
    assert store.list() == []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_signals_reach_the_command(store, number):
    with start("echo ready; exec cat") as run:
        run.stdout.readline()
        run.send_signal(number)
        assert run.wait() == 128 + number
    assert store.list()[0].state == "idle"


def test_output_is_stored_while_the_command_runs_even_without_a_line_end(sh, store):
    with start("printf 'Continue? '; exec cat") as run:
        run.stdout.read(1)
        reader = store.open(store.list()[0].session)
        assert next(reader.follow(after=1)).text.startswith("Continue?")
        run.kill()
    assert store.list()[0].state == "interrupted" and store.verify() == []


def test_a_background_child_does_not_hold_the_run_up(sh):
    sh("mkfifo gate")
    assert sh("smith-run -- sh -c 'trap \"\" HUP; cat gate & echo done'; : > gate").stdout == "done\n"


def test_a_closed_pipe_ends_the_command(sh, store):
    assert sh("smith-run -- yes | head -1", status=141).stdout == "y\n"
    assert store.list()[0].state == "idle"
    assert "No space" in sh("smith-run -- echo x > /dev/full", status=125).stderr


def test_a_full_disk_is_told_once_and_the_command_finishes(sh, store):
    done = sh("(ulimit -f 64; smith-run -- seq 900000) | tail -1", status=125)
    assert done.stdout == "900000\n" and done.stderr.count("File too large") == 1
    assert store.verify() == [] and "could not be recorded" in sh("smith-ls | smith-cat -k event").stdout


def test_secrets_reach_the_screen_and_not_the_disk(sh, tmp_path):
    secret = "s3cr3t" + "Value9f8e7d"
    done = sh(
        "smith-run -- sh -c 'env; printf s3cr3t; read x; echo Value9f8e7d'", env={"MY_API_TOKEN": secret}, input="\n"
    )
    assert done.stdout.count(secret) == 2 and recorded(sh).count(b"[masked:") >= 2
    (tmp_path / "list").write_text(secret)
    sh("smith-verify --secrets list")


def test_an_endless_line_is_recorded_in_bounded_memory(sh):
    assert peak_mb(["smith-run", "--", "head", "-c", "70000000", "/dev/zero"]) < 60
    assert sh("smith-ls | smith-cat -k output --format raw | wc -c").stdout.strip() == "70000000"


def test_on_a_terminal_size_and_keys_pass_through_and_keystrokes_are_not_recorded(sh):
    script = 'stty -echo; trap "stty size" WINCH; stty size; until read word; do :; done; echo "got ${#word}"; cat'
    line = (
        f"before=$(stty -g); smith-run -- sh -c '{script}'; echo status $?; test $before = $(stty -g) && echo restored"
    )
    with Terminal("sh", "-c", line, rows=30, columns=90) as terminal:
        terminal.wait_for("30 90")
        terminal.resize(20, 70)
        terminal.wait_for("20 70")
        terminal.send("swordfish\r")
        terminal.wait_for("got 9")
        terminal.send("cat runs\r")  # a shell that is just starting a program can lose an interrupt
        terminal.wait_for("cat runs")
        terminal.send("\x03")
        terminal.wait_for("status 130", "restored")
    assert b"got 9\r\n" in recorded(sh) and b"swordfish" not in recorded(sh)


def test_a_command_is_told_not_to_page_where_nobody_could_press_a_key(sh):
    pagers = {"PAGER": "less", "GIT_PAGER": "less"}
    assert sh("smith-run -- sh -c 'echo $PAGER $GIT_PAGER'", env=pagers).stdout == "cat cat\n"
    with Terminal("sh", "-c", "PAGER=less smith-run -- sh -c 'echo pager $PAGER'") as terminal:
        terminal.wait_for("pager less")


def test_a_signal_ends_a_command_that_is_stopped():
    with start("echo $$; exec cat") as run:
        os.kill(int(run.stdout.readline()), signal.SIGSTOP)
        run.send_signal(signal.SIGTERM)
        try:
            assert run.wait(timeout=20) == 128 + signal.SIGTERM
        finally:
            run.kill()


def test_a_script_without_its_first_line_runs_as_under_env(sh):
    assert sh("echo 'echo $1; cat' > job; chmod +x job; echo in | smith-run -- ./job arg").stdout == "arg\nin\n"


def test_a_command_that_stops_itself_gives_the_terminal_back_until_fg():
    with Terminal("bash", "--norc", "-i", env={"PS1": "ready> "}) as terminal:
        terminal.send("smith-run -- sh -c 'kill -STOP $$; echo went-$((1+1))'\r")
        terminal.wait_for("Stopped")
        terminal.send("fg; echo status-$?\r")
        terminal.wait_for("went-2", "status-0")


def test_ctrl_c_ends_a_shells_loop(store):
    with Terminal("bash", "--norc", "-i", env={"PS1": "ready> "}) as terminal:
        terminal.send("for i in 1 2; do smith-run -- sh -c 'echo in-$0; exec cat' $i; done\r")
        terminal.wait_for("in-1")
        terminal.send("typed\r")
        terminal.wait_until(lambda: terminal.lines.count("typed") == 2, "cat's answer")
        terminal.send("\x03")
        terminal.wait_until(lambda: terminal.lines[terminal.screen.cursor.y] == "ready>", "the prompt")
    assert [info.state for info in store.list()] == ["idle"]


@pytest.mark.parametrize("show", ["set", 'set -x; : "$DB_PASSWORD"', 'printf %q "$DB_PASSWORD"', "export -p"])
def test_a_secret_from_the_environment_is_masked_as_a_shell_quotes_it(sh, show):
    sh('smith-run -- bash -c "$SHOW"', env={"SHOW": show, "DB_PASSWORD": "Zq7$xv'Lm9k2Pw"})
    assert b"[masked:" in recorded(sh) and b"Lm9k2Pw" not in recorded(sh)
