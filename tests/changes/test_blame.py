import json

import pytest

from smithlib import Filter, ToolCall, ToolResult
from tests.changes.agents import edit, patch, record, write

ONE, TWO, THREE = "first = read(one)\n", "second = read(two)\n", "third = read(three)\n"


@pytest.fixture
def blame(sh, store, tmp_path):
    """Write a file in a repository, and return the ref of each of its lines."""
    sh("git init -q")

    def run(text, path="f.py", **options):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(text.encode())
        found = {line.line: str(line.ref) for line in store.blame(tmp_path / path, **options)}
        return [found.get(number + 1) for number in range(text.count("\n"))]

    return run


def test_a_line_that_was_only_carried_along_or_indented_is_not_the_edits(store, blame):
    record(store, "old", write("f.py", ONE + TWO))
    record(store, "new", edit("f.py", ONE + TWO, "if it_is_ready:\n  " + ONE + TWO + THREE), hour=1)
    record(store, "over", write("f.py", "if it_is_ready:\n" + ONE + TWO + THREE + "finish(them)\n", "ok"), hour=2)
    assert blame("if it_is_ready:\n" + ONE + TWO + THREE + "finish(them)\n") == [
        "new:2",
        "old:2",
        "old:2",
        "new:2",
        "over:2",
    ]


def test_the_newest_change_within_the_filters_wins(store, blame):
    record(store, "old", write("f.py", ONE + TWO), source="claude")
    record(store, "new", edit("f.py", TWO, THREE), edit("f.py", THREE, TWO), hour=48)
    assert blame(ONE + TWO) == ["old:2", "new:4"]
    assert blame(ONE + TWO, where=Filter(until="2026-03-02")) == ["old:2", "old:2"]
    assert blame(ONE + TWO, where=Filter(source="smith")) == [None, "new:4"]


def test_a_trivial_line_goes_only_with_its_neighbours(store, blame):
    record(store, "s", write("f.py", "if (ready) {\n  start(engine)\n}\n"))
    record(store, "brace", patch("*** Update File: f.py\n@@\n written(by_hand)\n+}"), hour=1)
    text = "}\n\nif (ready) {\n  start(engine)\n}\nwritten(by_hand)\n}\nalso(by_hand)\n}\n"
    assert blame(text) == [None, None, "s:2", "s:2", "s:2", None, "brace:2", None, None]


def test_a_trivial_line_stays_its_changes_when_its_neighbour_is_edited(store, blame):
    record(store, "s", write("f.py", "{\n" + ONE + TWO + "}\n"), edit("f.py", TWO, THREE))
    assert blame("{\n" + ONE + THREE + "}\n") == ["s:2", "s:2", "s:4", "s:2"]


def test_a_repeated_line_is_told_apart_by_its_neighbours(store, blame):
    same = "raise Failure(error)\n"
    record(store, "old", patch(f"*** Update File: f.py\n@@\n {ONE}+{same}"))
    record(store, "new", patch(f"*** Update File: f.py\n@@\n {TWO}+{same}"), hour=1)
    record(store, "unplaced", edit("f.py", "gone()", same), hour=2)
    assert blame(ONE + same + TWO + same + THREE + same) == [None, "old:2", None, "new:2", None, None]


def test_white_space_line_ends_and_wrapping_do_not_matter(store, blame):
    record(store, "s", write("f.py", ONE + "total = add(first,\n  second)\n" + TWO + THREE))
    text = "\ufeff\tfirst=read( one )\r\ntotal = add(first, second)\r\nsecond = read(\r\n two)\r\n" + THREE
    assert blame(text) == ["s:2"] * 5


def test_an_edit_of_part_of_a_line_wrote_that_line(store, blame):
    record(store, "s", write("f.py", ONE + "  wait(timeout=5, again=True)\n"), edit("f.py", "timeout=5", "timeout=60"))
    assert blame(ONE + "  wait(timeout=60, again=True)\n") == ["s:2", "s:4"]


def test_paths_match_from_the_projects_root(store, blame):
    record(store, "docs", write("docs/f.py", ONE))
    record(store, "windows", write("C:\\code\\app\\f.py", TWO), cwd="C:\\code\\app")
    record(store, "worktree", write(".claude/worktrees/fix/f.py", THREE))
    assert blame(ONE + TWO + THREE) == [None, "windows:2", "worktree:2"]
    assert blame(ONE + TWO + THREE, "docs/f.py") == ["docs:2", None, None]


def test_a_fork_gets_a_line_only_when_its_origin_is_gone(store, blame, tmp_path):
    record(store, "zzzz", write("f.py", ONE))
    fork = store.fork("zzzz")
    assert blame(ONE) == ["zzzz:2"]
    (tmp_path / "store/zzzz.smith").unlink()
    assert blame(ONE) == [f"{fork}:2"]


def test_a_call_that_is_answered_after_its_session_was_closed_counts(store, blame):
    record(store, "s", *[write("g", "g\n")] * 20, write("f.py", ONE, None))
    assert blame(ONE) == [None]
    with store.resume("s") as session:
        session.append("tool", ToolResult("s20", "ok"))
    assert blame(ONE) == ["s:42"]


def test_a_store_that_is_read_on_several_cores_gives_the_same(sh, store, blame, tmp_path):
    record(store, "s", write("f.py", ONE))
    blame(ONE)
    for number in range(1000):
        (tmp_path / f"store/t{number}.smith").hardlink_to(tmp_path / "store/s.smith")
    assert sh("smith-blame f.py").stdout.startswith("s:2 ")
    assert json.loads(sh("smith-stat --json").stdout)["tool_calls"] == 1001


def test_the_command_prints_refs_that_smith_cat_takes(sh, store, blame):
    record(store, "s", write("f.py", ONE + TWO), source_id="U-1")
    blame(ONE + TWO + THREE)
    assert sh("smith-blame f.py").stdout == f"s:2  2026-03-01  1  {ONE}s:2  2026-03-01  2  {TWO}"
    assert "go on" in sh("smith-blame f.py:2 | smith-cat -C 2").stdout
    assert json.loads(sh("smith-blame --json f.py:2-3").stdout) == {
        "line": 2,
        "text": TWO.strip(),
        "ref": "s:2",
        "session": "s",
        "source_id": "U-1",
        "time": "2026-03-01T00:01:00.000Z",
        "prompt": "s:1",
    }
    assert sh("smith-blame f.py:3", status=1).stdout == sh(": > empty; smith-blame empty", status=1).stdout == ""


def test_a_subagents_line_leads_to_the_prompt_in_its_parent(store, blame, tmp_path):
    record(store, "parent")
    with store.create(id="sub", cwd="/work/app", parent_session="parent") as session:
        session.append("system", "the task")
        session.append("assistant", ToolCall("c", *write("f.py", ONE)[:2]))
        session.append("tool", ToolResult("c", "ok"))
    assert blame(ONE) == ["sub:2"] and str(store.blame(tmp_path / "f.py")[0].prompt) == "parent:1"


@pytest.mark.parametrize(
    ("operand", "message"),
    [
        ("missing", "missing: No such file"),
        ("binary", "a binary file"),
        (".", "not a regular file"),
        ("f.py:3", "there is no line 3 (the file has 2)"),
        ("f.py:1-3", "there is no line 3"),
        ("f.py:0", "counted upward from 1"),
        ("f.py:2-1", "counted upward from 1"),
        ("f.py:x", "N or N-M"),
        ("", "name one file"),
    ],
)
def test_bad_input_is_one_line(sh, store, operand, message):
    done = sh(f"printf 'a\\nb\\n' > f.py; printf 'a\\0' > binary; smith-blame {operand}", status=2)
    assert message in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("recorded, saved", [("\ufeff", "\ufeff"), ("\ufeff", ""), ("", "\ufeff")])
def test_a_byte_order_mark_is_no_part_of_the_first_line(store, blame, recorded, saved):
    record(store, "s", write("f.py", recorded + ONE + TWO))
    assert blame(saved + ONE + TWO) == ["s:2", "s:2"]
