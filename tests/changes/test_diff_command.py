import json

import pytest

from smithlib import NotFoundError, ToolCall, ToolResult
from tests.changes.agents import bash, edit, patch, record, write
from tests.pty.terminal import Terminal

TEXT = "".join(f"line {number}\n" for number in range(1, 11))


def changes(sh, arguments):
    return [json.loads(line) for line in sh(f"smith-diff --json {arguments}").stdout.splitlines()]


def refs(sh, arguments):
    return [change["ref"] for change in changes(sh, arguments)]


def test_an_edit_gets_its_context_from_an_earlier_write(sh, store):
    record(store, "s", write("f.txt", TEXT), edit("f.txt", "ne 5", "ne five"))
    hunk = "@@ -2,7 +2,7 @@\n line 2\n line 3\n line 4\n-line 5\n+line five\n line 6\n line 7\n line 8\n"
    diff = "diff --git a/f.txt b/f.txt\n--- a/f.txt\n+++ b/f.txt\n" + hunk
    expected = [{"ref": "s:4", "path": "f.txt", "added": 1, "removed": 1, "diff": diff, "inexact": None}]
    assert changes(sh, "s:4") == changes(sh, "s:5") == expected
    assert (
        sh("smith-diff --stat s").stdout
        == " f.txt | 12 +++++++++++-\n 1 file changed, 11 insertions(+), 1 deletion(-)\n"
    )


def test_refused_failed_and_unanswered_calls_are_left_out(sh, store):
    failed = patch("*** Add File: b\n+b", "apply_patch verification failed: no")
    record(store, "s", write("a", "a\n", "error: denied"), failed, write("c", "c\n"), write("d", "d\n", None))
    record(store, "cursor", write("e", "e\n", None), source="cursor")
    assert refs(sh, "s") == ["s:6"] and refs(sh, "cursor") == ["cursor:2"]


def test_a_result_may_be_written_before_its_call(sh, store):
    with store.create(id="s") as session:
        session.append("tool", ToolResult("c", "ok"), time=2000)
        session.append("assistant", ToolCall("c", *write("f", "text\n")[:2]), time=1000)
        session.append("assistant", ToolCall("c", *write("g", "unanswered\n")[:2]), time=3000)
    assert refs(sh, "s") == ["s:2"]


def test_a_hunk_without_line_numbers_applies_by_its_context(sh, store, tmp_path):
    record(store, "s", patch("*** Update File: f.txt\n@@\n line 6\n-line 7\n+seven\n line 8"))
    (tmp_path / "f.txt").write_text(TEXT)
    assert sh("smith-diff s | git apply").stderr == ""
    assert (tmp_path / "f.txt").read_text() == TEXT.replace("line 7", "seven")


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (edit("f", "one\ntwo", "one\n2"), "its place in the file is not recorded"),
        (patch("*** Update File: f\n@@\n one\n-two\n+2"), "its place in the file is not recorded"),
        (write("f", "new\n", "Wrote 4 bytes"), "whether the file was there before is not recorded"),
        (patch("*** Delete File: f"), "the deleted text is not recorded"),
        (("NotebookEdit", {"notebook_path": "n.ipynb", "new_source": "x"}), "the change is not recorded as text"),
        (write("/etc/motd", "hello\n"), "the file lies outside the project"),
    ],
)
def test_a_patch_that_may_not_apply_says_why(sh, store, call, reason):
    record(store, "s", call)
    done = sh("smith-diff s")
    assert reason in done.stderr and reason in done.stdout.splitlines()[0]
    assert changes(sh, "s")[0]["inexact"] == reason


def test_a_secret_is_a_placeholder_unless_it_is_asked_for(sh, store):
    line = "token = ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3gH5\n"
    record(store, "s", write("f", line))
    for command in "smith-diff s", "smith-diff --show f s":
        masked, revealed = sh(command), sh(f"{command} --reveal")
        assert "ghp_" not in masked.stdout and "inexact" in masked.stderr
        assert revealed.stdout.endswith(line) and revealed.stderr == ""


def test_subagents_come_in_their_place_and_with_the_call_that_started_them(sh, store):
    record(store, "other", write("g", "g\n"), parent_session="s", hour=0.02)
    record(store, "sub", edit("f", "line 1\n", "first\n"), parent_session="s", hour=0.01)
    task = "Task", {"description": "x", "prompt": "mend the first line"}
    record(store, "s", write("f", TEXT), task, edit("f", "first", "First"))
    with store.resume("sub") as session:
        session.append("system", "mend the first line")
    assert refs(sh, "s") == refs(sh, "sub s") == ["s:2", "sub:2", "other:2", "s:6"]
    assert refs(sh, "s:4") == ["sub:2"] and refs(sh, "s:2 other") == ["s:2", "other:2"]
    assert sh("smith-diff --show f s").stdout.startswith("First\nline 2\n")


def test_a_fork_does_not_repeat_its_origins_changes(sh, store):
    record(store, "s", write("f", TEXT))
    fork = store.fork("s")
    assert refs(sh, fork) == [f"{fork}:2"] and refs(sh, f"{fork} s") == ["s:2"]


def test_paths_and_filters_choose_changes(sh, store):
    record(store, "s", write("src/a.py", "a\n"), write("docs/a.md", "a\n"), write("/tmp/plan", "a\n"))
    record(store, "later", write(".claude/worktrees/fix/src/b.py", "b\n"), hour=48)
    assert refs(sh, "s --path a.py") == ["s:2"] and refs(sh, "s --path docs") == ["s:4"]
    assert refs(sh, "s --path .") == ["s:2", "s:4"]
    assert [change["path"] for change in changes(sh, "--since 2026-03-02")] == ["src/b.py"]


def test_show_gives_back_a_deleted_file(sh, store):
    calls = write("f", "one\n"), edit("f", "one", "two"), edit("f", "two", "no", "error"), bash("python f && rm f")
    record(store, "s", *calls, bash("git checkout main"))
    record(store, "patched", write("f", "one"), patch("*** Delete File: f"))
    assert [sh(f"smith-diff --show f {ref}").stdout for ref in ("s", "s:2", "patched")] == ["two\n", "one\n", "one"]
    assert "deleted, in patched:4" in sh("smith-diff --show f patched:5", status=2).stderr


@pytest.mark.parametrize(
    "call",
    [
        edit("f.py", "not there", "x"),
        edit("f.py", "one", "two", None),
        *map(bash, ["sed -i s/one/two/ f.py", "echo x >> ./f.py", "cp g.py f.py", "ruff format .", "git stash"]),
        *map(bash, ["sort -o f.py f.py", "curl --output=f.py x", "dd if=g of=f.py"]),
    ],
)
def test_show_never_guesses(sh, store, call):
    record(store, "s", write("f.py", "one\n"), bash("sed -i s/a/b/ g.py; sed -n 1p f.py > out"), call)
    assert store.file_at("s:5", "f.py") == "one\n"
    with pytest.raises(NotFoundError, match=r"does not determine.* s:6"):
        store.file_at("s", "f.py")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nothing", "no such session"),
        ("s:99", "no such entry"),
        ("s --show g", "no change to it is recorded"),
        ("s --show f", "ambiguous, it could be /work/app/a/f, /work/app/b/f"),
        ("s:2 s:4 --show a/f", "one session or entry"),
        ("s --stat --json", "cannot be used together"),
    ],
)
def test_bad_input_is_one_line(sh, store, arguments, message):
    record(store, "s", write("a/f", "a\n"), write("b/f", "b\n"))
    done = sh(f"smith-diff {arguments}", status=2)
    assert message in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


def test_malformed_notes_are_passed_over(sh, store):
    with store.create(id="s") as session:
        session.append("assistant", ToolCall("c", *write("f", "text\n")[:2]))
        notes = [None, {"path": 7}, {"path": "f", "diff": 3, "before": [], "action": {}}]
        session.append("tool", ToolResult("c", "ok"), meta={"changes": notes})
    assert changes(sh, "s")[0]["diff"].endswith("+text\n")


def test_a_pipe_gets_exact_bytes_and_a_terminal_harmless_text(sh, store):
    record(store, "s", write("f", "\x1b]0;title\x07 done\r\n"))
    assert sh("smith-diff s", text=False).stdout.endswith(b"+\x1b]0;title\x07 done\r\n")
    with Terminal("smith-diff", "s") as terminal:
        terminal.wait_for("+^[]0;title^G done")
