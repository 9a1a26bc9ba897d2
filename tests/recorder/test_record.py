"""smith-run -- CMD: what passes through, and what is kept."""

import os
import re
import signal
import subprocess

import pytest

from bench.harness import peak_mb
from tests.pty.terminal import Terminal


def recorded(sh):
    return sh("smith-ls -n1 | smith-cat -k output --format raw", text=False).stdout


@pytest.fixture(params=["", "--pty"], ids=["pipes", "pty"])
def mode(request):
    return request.param


@pytest.fixture
def start(mode):
    def start(script):
        command = ["smith-run", *mode.split(), "--", "sh", "-c", script]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)

    return start


@pytest.fixture
def shell():
    with Terminal("bash", "--norc", "-i", env={"PS1": "ready> "}, rows=50, columns=200) as terminal:
        yield terminal


def test_output_and_status_pass_through_and_are_recorded(sh, store):
    done = sh("smith-run --name job --id-file id -- sh -c 'echo $SMITH_SESSION; echo two >&2; exit 3'", 3)
    id = sh("cat id").stdout.strip()
    assert (done.stdout, done.stderr) == (f"{id}\n", f"smith-run: session {id}\ntwo\n")
    first, *output, last = store.open("job").entries()
    assert first.text.startswith("$ sh -c 'echo") and last.meta == {"status": 3}
    assert {entry.text: entry.meta for entry in output} == {f"{id}\n": {}, "two\n": {"stream": "stderr"}}
    assert store.info("job").state == "idle"


@pytest.mark.parametrize(
    ("line", "terminals"),
    [
        ("smith-run -- $PROBE", "012"),
        ("smith-run -- $PROBE 2> err", "01"),
        ("smith-run -- $PROBE > out", "0"),
        ("true | smith-run -- $PROBE", "12"),
        ("smith-run --pty -- $PROBE | cat", "01"),
        ("smith-run --pty -- $PROBE < /dev/null > out 2>&1", "12"),
    ],
)
def test_a_stream_is_a_terminal_only_if_it_would_be_one(tmp_path, line, terminals):
    (tmp_path / "probe").write_text("for n in 0 1 2; do test -t $n && found=$found$n; done; echo $found > seen")
    with Terminal("sh", "-c", line, env={"PROBE": "sh probe"}, cwd=tmp_path) as terminal:
        assert terminal.wait_for_exit() == 0
    assert (tmp_path / "seen").read_text() == terminals + "\n"


def test_both_streams_pass_byte_for_byte_and_in_one_place_keep_their_order(sh, tmp_path):
    (tmp_path / "data").write_bytes(bytes(range(256)) * 2000)
    sh("smith-run -- sh -c 'cat data >&2; tar cf - data' 2> err | tar xOf - | cmp - data")
    sh("tail -n +2 err | cmp - data")
    mixed = sh("smith-run -- sh -c 'for n in $(seq 1 2 200); do echo $n; echo $((n+1)) >&2; done' 2>&1").stdout
    assert mixed.splitlines()[1:] == [str(number) for number in range(1, 201)]


def test_a_secret_is_masked_though_the_other_stream_cuts_in(sh, store):
    script = "printf s3cr3t; echo noise >&2; read x; echo Value9f8e7d"
    sh(f"smith-run -- sh -c '{script}'", env={"MY_API_TOKEN": "s3cr3tValue9f8e7d"}, input="\n")
    assert b"[masked:" in recorded(sh) and b"Value9f8e7d" not in recorded(sh)


def test_a_command_on_pipes_can_ask_on_the_terminal_and_gets_one_ctrl_c(tmp_path):
    (tmp_path / "ask.py").write_text(
        "import os, signal, sys\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, {2, 15})\n"
        "print('name?', file=sys.stderr, flush=True)\n"
        "print(open('/dev/tty').readline().upper(), file=sys.stderr, flush=True)\n"
        "first = signal.sigwait({2})\n"
        "os.kill(os.getppid(), 15)\n"  # smith passes it on after any second interrupt
        "print('signals', first, signal.sigwait({2, 15}), file=sys.stderr)\n"
    )
    with Terminal("sh", "-c", "exec smith-run -- python ask.py > out", cwd=tmp_path) as terminal:
        terminal.wait_for("name?")
        terminal.send("ada\r")
        terminal.wait_for("ADA")
        terminal.send("\x03")
        terminal.wait_for("signals 2 15")


def test_piped_stdin_reaches_the_command_unchanged(sh, mode):
    data = bytes(range(256)) * 1000
    assert sh(f"smith-run {mode} -- cat", input=data, text=False).stdout == data == recorded(sh)
    assert sh(f"smith-run {mode} -- cat <(echo substituted) - --", input="x").stdout == "substituted\nx"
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
def test_signals_reach_the_command(store, start, number):
    with start("echo ready; exec cat") as run:
        run.stdout.readline()
        run.send_signal(number)
        assert run.wait() == 128 + number
    assert store.list()[0].state == "idle"


def test_output_is_stored_while_the_command_runs_even_without_a_line_end(store, start):
    with start("printf 'Continue? '; exec cat") as run:
        run.stdout.read(1)
        reader = store.open(store.list()[0].session)
        assert next(reader.follow(after=1)).text.startswith("Continue?")
        run.kill()
        run.wait()
        store.resume(reader.id).abandon()  # the command lives on, and the lock is free
    assert store.list()[0].state == "interrupted" and store.verify() == []


def test_a_background_child_does_not_hold_the_run_up(sh, mode):
    sh("mkfifo gate")
    assert sh(f"smith-run {mode} -- sh -c 'trap \"\" HUP; cat gate & echo done'; : > gate").stdout == "done\n"


def test_a_closed_pipe_ends_the_command(sh, store, mode):
    assert sh(f"smith-run {mode} -- yes | head -1", status=141).stdout == "y\n"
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
    assert all(", sealed;" in line for line in sh("smith-verify --secrets list", status=1).stdout.splitlines())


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
    assert sh("smith-run --pty -- sh -c 'echo $PAGER $GIT_PAGER'", env=pagers).stdout == "cat cat\n"
    with Terminal("sh", "-c", "PAGER=less smith-run -- sh -c 'echo pager $PAGER'") as terminal:
        terminal.wait_for("pager less")


def test_a_signal_ends_a_command_that_is_stopped(start):
    with start("echo $$; exec cat") as run:
        os.kill(int(run.stdout.readline()), signal.SIGSTOP)
        run.send_signal(signal.SIGTERM)
        try:
            assert run.wait(timeout=20) == 128 + signal.SIGTERM
        finally:
            run.kill()


def test_a_script_without_its_first_line_runs_as_under_env(sh, mode):
    sh("echo 'echo $1; cat' > job; echo '#!/no/shell' > lost; chmod +x job lost")
    assert sh(f"echo in | smith-run {mode} -- ./job arg").stdout == "arg\nin\n"
    assert "./lost: No such file" in sh(f"smith-run {mode} -- ./lost", status=127).stderr


@pytest.mark.parametrize("redirect", ["", "| cat"])
@pytest.mark.parametrize("stop", ["kill -STOP $$", "kill -TSTP 0"])
def test_a_command_that_stops_itself_gives_the_terminal_back_until_fg(tmp_path, stop, redirect):
    # Unlike bash, dash leaves the terminal's modes as a stopped job had them.
    with Terminal("sh", "-i", env={"PS1": "ready> "}, cwd=tmp_path, columns=200) as terminal:
        terminal.send(f"stty -g > before; smith-run -- sh -c '{stop}; echo went-$((1+1))' {redirect}\n")
        terminal.wait_for("Stopped")
        terminal.send("stty -g | cmp - before && fg; echo status-$?\n")
        terminal.wait_for("went-2", "status-0")


@pytest.mark.parametrize("line", ["{}", "{} | cat", "{} < /dev/null"])
def test_ctrl_z_stops_the_command_until_fg(shell, sh, tmp_path, line):
    os.mkfifo(gate := tmp_path / "gate")
    shell.send(line.format(f"smith-run -- sh -c 'echo pid $$ up; read word < {gate}; echo got-$word'") + "\r")
    shell.wait_until(lambda: re.search(r"pid \d+ up", shell.text))
    shell.send("\x1a")
    shell.wait_for("Stopped")
    assert sh("ps -o stat= -p " + re.search(r"pid (\d+) up", shell.text)[1]).stdout.startswith("T")
    shell.send("fg; echo status-$?\r")
    gate.write_text("through\n")
    shell.wait_for("got-through", "status-0")


def test_keys_reach_the_command_again_after_fg_and_it_can_end_in_the_background(shell, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    shell.send(f"smith-run -- sh -c 'echo up-$((1+1)); read word; echo got-$word; read word < {gate}; exit 7'\r")
    shell.wait_for("up-2")
    shell.send("\x1a")
    shell.wait_for("Stopped")
    shell.send("fg\r")
    shell.wait_until(lambda: shell.text.count("exit 7") == 3, "the job's line")
    shell.send("keys\n")
    shell.wait_for("got-keys")
    shell.send("\x1a")
    shell.wait_until(lambda: shell.text.count("Stopped") == 2, "the second stop")
    shell.send(f"bg; echo > {gate}; wait %1; echo status-$?\r")
    shell.wait_for("status-7")


@pytest.mark.parametrize("redirect", ["", "> /dev/null"])
def test_ctrl_c_ends_a_shells_loop(store, shell, redirect):
    shell.send(f"for i in 1 2; do smith-run -- sh -c 'read word; echo $word-$0 >&2; read word' $i {redirect}; done\r")
    shell.wait_for("smith-run: session")
    shell.send("typed\n")
    shell.wait_for("typed-1")
    shell.send("\x03")
    shell.wait_until(lambda: shell.lines[shell.screen.cursor.y] == "ready>", "the prompt")
    assert [info.state for info in store.list()] == ["idle"]


@pytest.mark.parametrize("show", ["set", 'set -x; : "$DB_PASSWORD"', 'printf %q "$DB_PASSWORD"', "export -p"])
def test_a_secret_from_the_environment_is_masked_as_a_shell_quotes_it(sh, show):
    sh('smith-run -- bash -c "$SHOW"', env={"SHOW": show, "DB_PASSWORD": "Zq7$xv'Lm9k2Pw"})
    assert b"[masked:" in recorded(sh) and b"Lm9k2Pw" not in recorded(sh)
