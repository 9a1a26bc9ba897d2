"""What all commands share: the store, refs, filters, streams and statuses."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from smithlib import InputError, NotFoundError
from smithlib.core.model import now_ms
from smithlib.core.times import to_ms

pytestmark = pytest.mark.usefixtures("history")
READERS = ["smith-ls", "smith-grep error", "smith-cat review", "smith-verify -v"]


@pytest.mark.parametrize("ref", ["abc1", "review", "U-1", "u-1", "store/abc1.smith", "$SMITH_DIR/abc1.smith:2"])
def test_a_session_has_many_names(sh, ref):
    assert sh(f"smith-ls --ids {ref}").stdout == "abc1\n"


def test_the_prefix_of_an_id_is_a_ref_only_on_a_command_line_and_from_four_characters(sh, history):
    for id in "62k4ma", "62k4mb", "62zzzz":
        history.create(id=id).close()
    assert sh("smith-verify -v 62ZZ").stdout.startswith("62zzzz ")
    assert "no such session" in sh("smith-verify 62z", status=2).stderr
    assert "ambiguous, it could be 62k4ma, 62k4mb" in sh("smith-verify 62k4", status=2).stderr
    for operation in history.open, history.resume:
        with pytest.raises(NotFoundError):
            operation("62zz")


def test_a_list_takes_commas_and_repeats_and_any_other_flag_takes_one_value(sh):
    both = sh("smith-cat -k user,tool review").stdout
    assert both == sh("smith-cat -k user -k ' Tool' review").stdout != sh("smith-cat -k user review").stdout
    assert sh("smith-ls --source claude,smith").stdout == sh("smith-ls --source smith --source claude").stdout != ""
    assert sh("smith-ls -n 1 --limit=1").stdout.count("\n") == 1
    assert "both '1' and '2'" in sh("smith-ls -n 1 -n 2", status=2).stderr
    assert "empty" in sh("smith-ls --source ,", status=2).stderr


def test_sessions_are_chosen_by_git_branch_and_by_any_folder_that_they_worked_in(sh, history):
    history.create(id="moved", cwd="/srv/a", folders="/srv/a\n/srv/b/sub", branch="fix").close()
    history.create(id="windows", cwd=r"C:\Users\dev\app").close()
    for option in "--branch fix", "--cwd /srv/b", "--cwd /srv/a":
        assert sh(f"smith-ls --ids {option}").stdout == "moved\n"
    assert sh("smith-ls --ids --cwd c:/users/dev; smith-ls --cwd /srv/b/s; smith-ls --branch fi").stdout == "windows\n"


def test_an_id_beats_a_name_and_a_name_means_its_newest_session(sh, history):
    history.create("abc1").close()
    history.create("build", id="newer").close()
    assert sh("smith-ls --ids abc1 build").stdout == "newer\nabc1\n"


@pytest.mark.parametrize(
    ("ref", "message"),
    [
        ("abc", "no such session"),
        ("nope", "no such session"),
        ("abc1:99", "no such entry"),
        ("abc1:0", "no such entry"),
        ("abc1:5-2", "backward"),
        ("./x.smith", "no such file"),
        ("/etc/passwd", "not a smith"),
        ("/etc", "/etc"),
        ("''", "empty"),
    ],
)
@pytest.mark.parametrize("command", ["smith-cat", "smith-grep compiling"])
def test_a_bad_ref_is_one_line_and_the_rest_goes_on(sh, command, ref, message):
    done = sh(f"{command} {ref} build", status=2)
    assert message in done.stderr and done.stderr.count("\n") == 1 and done.stderr.startswith(command.split()[0] + ": ")
    assert "compiling" in done.stdout


@pytest.mark.parametrize(
    "producer",
    ["ls", "ls --ids", "ls --paths", "ls --json", "ls -0", "ls -0 --paths", "grep rr", "grep -l rr", "grep -c rr",
     "grep --json rr", "verify -v", "cat --tree", "cat --json"],
)  # fmt: skip
def test_all_output_is_valid_input_even_for_an_awkward_path(sh, producer):
    sh("mkdir 'a b:1%41' && cp store/abd2.smith 'a b:1%41/{x'")
    done = sh(f"smith-{producer} 'a b:1%41/{{x' | smith-cat --json")
    assert json.loads(done.stdout)["ref"] == "a%20b%3A1%2541/%7Bx:1"


def test_a_list_of_refs_may_be_saved_on_windows(sh):
    done = sh("smith-cat --json", input="\ufeffabc1:2\r\n\r\n  abd2:1  a note\r\nabc1:3")
    assert [json.loads(line)["ref"] for line in done.stdout.splitlines()] == ["abc1:2", "abd2:1", "abc1:3"]


def test_refs_may_have_been_coloured_on_the_way(sh):
    done = sh("smith-grep rr | grep --color=always '[a-z1-9:]' | smith-cat --json")
    assert done.stdout == sh("smith-grep rr | smith-cat --json").stdout != ""


def test_empty_stdin_means_no_sessions(sh):
    assert sh("smith-cat; smith-ls -; smith-verify -v -").stdout == ""
    sh("smith-grep error -", status=1)
    assert "no ref" in sh("smith-fork", status=2).stderr


def test_readers_never_create_the_store(sh, tmp_path):
    assert sh("unset SMITH_DIR; smith-ls").stdout == ""
    sh("unset SMITH_DIR; smith-grep x", status=1)
    for command in "unset SMITH_DIR; smith-verify", "smith-ls --dir missing", "SMITH_DIR=missing smith-grep x":
        assert "cannot read the store" in sh(command, status=2).stderr
    assert not list((tmp_path / "home").iterdir()) and not (tmp_path / "missing").exists()


def test_the_default_store_follows_xdg(sh, tmp_path):
    sh("unset SMITH_DIR; XDG_DATA_HOME=$PWD/data smith-fork store/abc1.smith; smith-fork store/abc1.smith")
    assert len([*tmp_path.glob("data/smith/*.smith"), *tmp_path.glob("home/.local/share/smith/*.smith")]) == 2


def test_one_bad_file_does_not_stop_the_rest(sh):
    sh("echo junk > store/junk.smith; mkfifo store/pipe.smith; mkdir store/folder.smith")
    listing = sh("smith-ls", status=2)
    assert [line.split()[0] for line in listing.stdout.splitlines()][:2] == ["abd2", "abc1"]
    assert "damaged" in listing.stdout and listing.stderr.count("\n") == 3
    assert sh("smith-grep -l error", status=2).stdout == "abd2\nabc1\nsub3\n"
    assert sh("smith-ls --idle 1d --ids", status=2).stdout == "abd2\nabc1\n"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--cwd /work/app", "abc1"),
        ("--cwd /work/", "abd2 abc1"),
        ("--source Claude", "abc1"),
        ("--touched src/auth.py", "abc1"),
        ("--touched /work/app/src/auth.py", "abc1"),
        ("--touched uth.py", ""),
        ("--since 2026-02-01", "abd2"),
        ("--until 2026-01-10", "abc1"),
        ("--until 2026-01-09", ""),
        ("--since 2026-01-12T13:00 --until 2026-01-12T23:00", ""),
        ("--since 2026-01-12T11:00 --until 2026-01-12T23:00", "abc1"),
    ],
)
def test_filters_choose_sessions(sh, options, expected):
    assert sh(f"smith-ls --ids {options}").stdout.split() == expected.split()
    assert {*sh(f"smith-verify -v {options} | cut -d' ' -f1").stdout.split()} - {"sub3"} == {*expected.split()}


def test_times_are_local_and_may_be_spelled_in_many_ways(sh):
    assert sh("TZ=Pacific/Kiritimati smith-ls --ids --until 2026-01-10").stdout == ""
    assert (
        len({to_ms(text) for text in ("2026-01-02", "2026/1/2", " 2026-01-02t00:00 ", "20260102", "2026-01-02 00:00")})
        == 1
    )
    for text in "48h", "2D", "2 days ago":
        assert abs(now_ms() - 2 * 86_400_000 - to_ms(text)) < 60_000
    assert to_ms("yesterday") < to_ms("Today") <= now_ms() <= to_ms("today", end_of_day=True)
    for text in "01/02/2026", "soon", "", "d", "2026-13-01":
        with pytest.raises(InputError, match="not a time"):
            to_ms(text)


@pytest.mark.parametrize("command", READERS)
def test_a_full_or_closed_stdout_is_an_error(sh, command):
    assert "No space left" in sh(f"{command} > /dev/full", status=2).stderr
    sh(f"{command} >&-", status=2)


@pytest.mark.parametrize("command", ["smith-cat big", "smith-grep line", "smith-grep line | smith-cat"])
def test_a_closed_pipe_ends_the_command_quietly(sh, history, command):
    with history.create("big") as session, session.batch():
        for _ in range(30):
            session.append("output", "a line\n" * 100_000)
    done = sh(f"{command} | head -1", status=141)
    assert done.stdout.count("\n") == 1 and done.stderr == ""


def test_an_interrupt_is_status_130():
    with subprocess.Popen(["smith-cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as cat:
        cat.stdin.write(b"build\n")
        cat.stdin.flush()
        cat.stdout.readline()
        cat.send_signal(2)
        assert (cat.wait(), cat.stderr.read()) == (130, b"")


@pytest.mark.parametrize(
    "usage",
    ["ls --nope", "ls -n", "ls -n x", "ls --ids --json", "ls --all=1", "grep", "grep '('", "grep -k bot x",
     "cat --format pdf build", "cat --all --tree build", "fork --replace build", "fork review:1-2",
     "verify --secrets missing"],
)  # fmt: skip
def test_bad_usage_is_one_line_and_status_2(sh, usage):
    done = sh(f"smith-{usage}", status=2)
    assert done.stdout == "" and done.stderr.count("\n") == 1


HOSTILE = "\x1b]0;title\x07\x1b]52;c;eA==\x1b\\\x1b[2J\x9b1A\r\x08\u202eevil\0\u2028é\ud83d"


@pytest.mark.parametrize("command", ["ls", "cat s", "cat --tree s", "grep evil s", "cat --format markdown s"])
def test_recorded_controls_stay_text(sh, history, command):
    with history.create(HOSTILE, id="s") as session:
        session.append("user", HOSTILE)
        session.append("assistant", {"type": "tool_call", "id": "", "name": HOSTILE, "arguments": {HOSTILE: HOSTILE}})
        session.append("output", b"evil \xff\x9b")
    shown = sh(f"LC_ALL=C smith-{command}").stdout
    assert "evil" in shown and "é" in shown and not set(shown) & set("\x1b\x07\x9b\r\x08\u202e\0")


def test_json_and_raw_are_exact(sh, history):
    with history.create(id="s") as session:
        session.append("user", HOSTILE)
        session.append("output", b"\xff\0\x1b[1m\r\nend")
    (line,) = sh("LC_ALL=C smith-cat --json s:1").stdout.splitlines()
    assert json.loads(line)["blocks"] == [{"type": "text", "text": HOSTILE}] and "\x9b" not in line
    assert sh("smith-cat --format raw s:2", text=False).stdout == b"\xff\0\x1b[1m\r\nend"
    assert sh("LC_ALL=C PYTHONCOERCECLOCALE=0 PYTHONUTF8=0 smith-grep -ic É s").stdout == "s\t1\n"


@pytest.mark.parametrize("command", ["ls", "grep error", "cat review", "verify"])
def test_read_commands_load_no_writer_agent_or_ui(command):
    name, *arguments = command.split()
    program = Path(sys.executable).with_name(f"smith-{name}")
    loaded = subprocess.run(
        [sys.executable, "-X", "importtime", program, *arguments], capture_output=True, text=True
    ).stderr
    assert "storage.reader" in loaded
    assert not [name for name in ("storage.writer", "masking", "agent", "prompt_toolkit", "fsspec") if name in loaded]


def test_the_launchers_run_from_the_checkout(sh):
    assert sh(f"{Path(__file__).parents[2]}/bin/smith-ls --ids").stdout == "abd2\nabc1\n"
