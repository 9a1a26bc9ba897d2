import json

import pytest
from wcwidth import wcswidth

from tests.pty.terminal import Terminal

pytestmark = pytest.mark.usefixtures("history")


def test_a_line_has_the_ref_date_project_title_and_snippet(sh):
    assert sh("smith-find compiled").stdout == "abd2:1  2026-06-10  application  build  compiling\n"
    assert sh("smith-find -n 1 ecole | smith-cat --json | grep -c 世界").stdout == "1\n"


def test_json_has_the_fields_of_the_contract(sh):
    found = json.loads(sh("smith-find --json abandoning ideas").stdout)
    assert found.pop("score") > 0 and found.pop("title").startswith("please fix it")
    assert found == {
        "ref": "abc1:5",
        "session": "abc1",
        "source_id": "U-1",
        "time": "2026-01-14T12:00:00.000Z",
        "cwd": "/work/app",
        "source": "claude",
        "snippet": "abandoned idea",
    }


def test_in_takes_refs_from_arguments_and_stdin(sh):
    assert sh("smith-find --in build error | cut -d' ' -f1").stdout == "abd2:1\n"
    assert sh("echo sub3 | smith-find --in - error | cut -d' ' -f1").stdout == "sub3:1\n"
    assert sh("smith-find --in - error", status=1).stdout == ""


def test_no_match_is_status_1_and_no_words_an_error(sh):
    assert sh("smith-find zebra", status=1).stdout == ""
    assert sh("smith-find", status=2).stderr == "smith-find: give some words to look for\n"
    assert sh(r"smith-find $'\xff\xfe' $'\e[31m' '(' '\'", status=None).returncode in (0, 1)


def test_a_terminal_gets_marked_words_in_lines_that_fit_and_no_recorded_controls(history):
    with history.create(title="\x1b]0;owned\x07" + "世界" * 40, cwd="/a\nb") as session:
        session.append("user", "ring \x07 the \x9b zebras " + "🙂 " * 200)

    def shown(**env):
        with Terminal("sh", "-c", "smith-find zebra; echo finished", columns=100, env=env) as terminal:
            terminal.wait_for("finished")
            return terminal.output.decode().splitlines()[0]

    assert "\x1b[1;31mzebras\x1b[m" in shown()
    assert (line := shown(NO_COLOR="1")).isprintable() and 96 <= wcswidth(line) <= 100
