import json

import pytest

pytestmark = pytest.mark.usefixtures("history")


def test_lines_of_text_match_and_signatures_and_images_do_not(sh):
    assert sh("smith-grep error").stdout.splitlines() == [
        "abd2:1:output:error: bad",
        "abc1:3:assistant:an error?",
        "abc1:3:assistant:raise error",
        "abc1:4:tool:first error",
        "abc1:4:tool:second error",
        "abc1:4:tool:no error",
        "sub3:1:user:subagent error",
    ]


@pytest.mark.parametrize(
    ("arguments", "refs"),
    [
        ("'said \"hi'", "abc1:2"),
        (r"-F 'C:\Users'", "abc1:2"),
        (r"'hi\tthere'", "abc1:2"),
        ("^please", "abc1:2"),
        ("'compiling$'", "abd2:1"),
        ("界你", "abc1:6"),
        ("-i école", "abc1:6"),
        ("bandon", "abc1:5"),
        ("-w bandon", ""),
        ("^bash$", "abc1:3"),
        ("-e file_path -e '\"command\"' -e signed -e png", ""),
        ("-e abandoned -e compiling", "abd2:1 abc1:5"),
        ("-k user,output error", "abd2:1 sub3:1"),
        ("--tool edit error", "abc1:3 abc1:4"),
        ("--tool bash error", "abc1:4 abc1:4"),
        ("--tool Edit,BASH error", "abc1:3 abc1:4 abc1:4 abc1:4"),
        ("--tool edit --tool bash error", "abc1:3 abc1:4 abc1:4 abc1:4"),
        ("--exclude review,build error", "sub3:1"),
        ("-m 1 error", "abd2:1 abc1:3 sub3:1"),
        ("-m 3 -n 3 error", "abd2:1 abc1:3 abc1:3"),
        ("--exclude review --exclude build error", "sub3:1"),
        ("--since 2026-01-13 --until 2026-01-13 error", "abc1:4 abc1:4 abc1:4"),
        ("error review:1-3 abc1:3 build", "abd2:1 abc1:3 abc1:3"),
        ("-- -x", ""),
    ],
)
def test_what_is_found(sh, arguments, refs):
    assert sh(f"smith-grep {arguments} | cut -d: -f1,2", status=int(not refs)).stdout.split() == refs.split()


def test_summaries(sh):
    assert sh("smith-grep -l error").stdout == "abd2\nabc1\nsub3\n"
    assert sh("smith-grep -c error").stdout == "abd2\t1\nabc1\t5\nsub3\t1\n"
    assert sh("smith-grep -c -m 2 -n 2 error").stdout == "abd2\t1\nabc1\t2\n"
    assert sh("smith-grep -q error").stdout == sh("smith-grep -q nothing", status=1).stdout == ""
    assert json.loads(sh("smith-grep --json -n1 error").stdout) == {
        "ref": "abd2:1",
        "session": "abd2",
        "entry": 1,
        "kind": "output",
        "time": "2026-06-10T12:00:00.000Z",
        "line": "error: bad",
    }


def test_context_lines_have_a_dash_and_are_refs(sh):
    shown = sh("smith-grep -C 1 -A 0 second review").stdout
    assert shown == "abc1:4:tool-first error\nabc1:4:tool:second error\n"
    assert sh("smith-grep -m 1 -A 1 --tool bash error | cut -c 12-").stdout == ":first error\n-second error\n"
    assert sh("smith-grep -B 1 -n 1 bad | smith-cat --format raw").stdout.startswith("compiling")
    assert json.loads(sh("smith-grep --json -B 1 -n 1 bad").stdout)["context"] is True
    assert sh("smith-grep -c -C 3 second").stdout == "abc1\t1\n"


def test_a_very_long_line_is_cut_around_its_match(sh, history):
    with history.create() as session:
        session.append("user", "界" * 5000 + "needle" + "界" * 5000)
    line = sh("smith-grep needle").stdout
    assert "界needle界" in line and line.count("…") == 2 and len(line) < 400


def test_a_store_large_enough_for_every_core_keeps_its_order(sh, history):
    for number in range(600):
        with history.create(id=f"n{number}", created=0, staged=True) as session:
            session.append("user", f"hit {number}", time=number)
    with history.create(id="long", created=0, staged=True) as session, session.batch():
        for number in range(3000):
            session.append("user", f"hit {number}\n" + "filler " * 700, time=300)
    expected = [f"n{number}:1:user:hit {number}" for number in range(599, -1, -1)]
    expected[299:299] = [f"long:{number + 1}:user:hit {number}" for number in range(3000)]
    assert sh(r"smith-grep '^hit \d'").stdout.splitlines() == expected
    assert sh("smith-grep -m 2000 -c hit long").stdout == "long\t2000\n"
    assert sh("smith-grep hit | smith-cat --format raw | grep -c ^hit").stdout == "3600\n"
    assert sh("smith-verify -v | wc -l").stdout.strip() == "604"
