import json
import sys

import pytest

from bench.harness import peak_mb
from smithlib.storage import Reader

pytestmark = pytest.mark.usefixtures("history")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("review", [1, 2, 3, 4, 6, 7, 8]),
        ("--all review", [1, 2, 3, 4, 5, 6, 7, 8]),
        ("--leaf 5 review", [1, 2, 3, 4, 5]),
        ("--effective review", [1, 7, 6, 8]),
        ("--effective review:5", [1, 2, 3, 4, 5]),
        ("review:4-6 review:2", [4, 5, 6, 2]),
        ("review:7-100", [7, 8]),
        ("review:4 review:4 review:2 review:4", [4, 2, 4]),
        ("--tail 4 review", [4, 6, 7, 8]),
        ("--tail 0 review", []),
        ("--tail 2 -k user review", [2, 6]),
        ("--tail 2 -k user --all review", [5, 6]),
        ("-C 1 review:4", [3, 4, 6]),
        ("-C 1 review:5", [4, 5]),
        ("-C 1 review:2 review:3", [1, 2, 3, 4]),
        ("--since 2026-01-16 review", [7, 8]),
        ("--until 2026-01-11 --tail 1 review", [2]),
    ],
)
def test_which_entries_are_printed(sh, arguments, expected):
    assert [json.loads(line)["entry"] for line in sh(f"smith-cat --json {arguments}").stdout.splitlines()] == expected


def test_the_json_of_an_entry(sh):
    assert sh("smith-cat --json review:8").stdout == (
        '{"ref":"abc1:8","session":"abc1","entry":8,"parent":7,"time":"2026-01-17T12:00:00.000Z","kind":"assistant",'
        '"blocks":[{"type":"text","text":"done"}],"meta":{"model":"m","usage":{"input":5,"output":2}}}\n'
    )


def test_grep_piped_to_cat_prints_each_matching_entry_once(sh):
    assert sh("smith-grep -k tool,output error | smith-cat").stdout == (
        "abd2:1  output  2026-06-10 12:00:00\n  compiling\n  error: bad\n\n"
        "abc1:4  tool  2026-01-13 12:00:00\n  ← error\n    first error\n    second error\n  ← result\n    no error\n\n"
    )


def test_the_tree_draws_branches_and_marks_the_selected_leaf(sh):
    assert sh("smith-cat --tree review").stdout.splitlines()[4:] == [
        "abc1:5   ├─ user: abandoned idea",
        "abc1:6   └─ user: École 世界你好 [image: image/png, 5 bytes]",
        "abc1:7      compaction: the summary",
        "abc1:8 *    assistant: done",
    ]


def test_a_cut_is_marked_with_its_ref_and_splits_no_character(sh):
    text = sh("smith-cat --max-bytes 8 review:6").stdout
    assert "École \n" in text and "smith-cat abc1:6" in text
    value = json.loads(sh("smith-cat --json --max-bytes 11 review:6").stdout)
    assert value["blocks"][0]["text"] == "École 世" and value["cut"]


def test_damage_is_reported_and_the_rest_is_printed(sh, history, tmp_path):
    path = tmp_path / "store" / "abc1.smith"
    path.write_bytes(path.read_bytes().replace(b"first error", b"First error"))
    done = sh("smith-cat review", status=2)
    assert "abc1:4: damaged" in done.stderr and "irst error" not in done.stdout and "done" in done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory in Linux's unit")
def test_a_huge_entry_with_no_newline_is_handled_in_bounded_memory(sh, history):
    with history.create(id="huge") as session:
        session.append("output", b"some words " * 9_000_000 + b"needle")
    for command in "cat huge", "cat --json huge", "cat --format raw huge", "grep needle", "verify --deep", "fork huge":
        assert peak_mb(f"smith-{command}".split()) < 60, command
    assert sh("smith-cat --json huge | wc -c; smith-grep -c 'ne+dle$' huge").stdout.split()[1:] == ["huge", "1"]
    assert sh("smith-cat --format raw huge | wc -c").stdout.strip() == "99000006"


def test_the_tree_says_what_each_call_did(sh, history):
    assert "→ bash make" in sh("smith-cat --tree review").stdout


def test_context_on_a_wide_tree_costs_what_it_prints(history, monkeypatch):
    with history.create(id="wide") as session, session.batch():
        for number in range(1, 1001):
            session.append("user", f"entry {number}", parent=1 if number > 1 else None)
        session.append("user", "a late child", parent=700)
        session.select(2)
    link, looked_at = Reader.link, []
    monkeypatch.setattr(Reader, "link", lambda reader, number: looked_at.append(number) or link(reader, number))
    output = history.read([f"wide:{number}" for number in range(1000, 1, -1)], context=2)
    assert output.count("  user  ") == 1001 and "entry 700\n\nwide:1001" in output
    assert len(looked_at) < 10 * 1000


def test_reveal_shows_what_was_sealed_and_needs_the_key(sh, history):
    with history.create(id="env") as session:
        session.append("user", "DB_PASSWORD=kT9vQ2mXw7Lp4zR8")
    for format in "text", "json", "html", "text --brief --budget 500":
        assert "kT9vQ2mXw7Lp4zR8" not in sh(f"smith-cat --format {format} env").stdout
        assert "DB_PASSWORD=kT9vQ2mXw7Lp4zR8" in sh(f"smith-cat --format {format} --reveal env").stdout
    done = sh("SMITH_KEY_FILE=absent smith-cat --reveal env review:8", status=2)
    assert "absent" in done.stderr and "done" in done.stdout
