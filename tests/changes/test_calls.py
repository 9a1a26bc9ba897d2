import pytest

from smithlib import ToolCall
from smithlib.changes.calls import action_of
from smithlib.changes.replay import apply_change

PATCH = "*** Begin Patch\n*** Update File: f.py\n@@\n a\n-b\n+B\n*** End Patch"
EDITS = {
    "claude": ("Edit", {"file_path": "f.py", "old_string": "b", "new_string": "B"}),
    "claude, several": ("MultiEdit", {"file_path": "f.py", "edits": [{"old_string": "b", "new_string": "B"}]}),
    "claude, whole": ("Write", {"file_path": "f.py", "content": "a\nB\n"}),
    "codex": ("apply_patch", {"input": PATCH}),
    "codex, shell": ("shell", {"command": ["bash", "-lc", f"apply_patch <<'EOF'\n{PATCH}\nEOF\n"]}),
    "codex, script": ("exec", {"input": f"await tools.apply_patch({PATCH!r})"}),
    "codex, template": ("exec", {"input": f"await tools.apply_patch(`{PATCH}`)"}),
    "pi": ("edit", {"path": "f.py", "edits": [{"oldText": "b", "newText": "B"}]}),
    "gemini and qwen": ("replace", {"file_path": "f.py", "old_string": "b", "new_string": "B"}),
    "gemini, new file": ("replace", {"file_path": "f.py", "old_string": "", "new_string": "a\nB\n"}),
    "cursor": ("StrReplace", {"path": "f.py", "old_string": "b", "new_string": "B"}),
    "cursor, whole": ("Write", {"path": "f.py", "contents": "a\nB\n"}),
    "cursor, patch": ("ApplyPatch", PATCH),
    "opencode": ("edit", {"filePath": "f.py", "oldString": "b", "newString": "B"}),
    "opencode, patch": ("apply_patch", {"patchText": PATCH}),
    "copilot": ("edit", {"path": "f.py", "old_str": "b", "new_str": "B"}),
    "copilot, whole": ("create", {"path": "f.py", "file_text": "a\nB\n"}),
    "droid": ("Edit", {"file_path": "f.py", "old_str": "b", "new_str": "B", "change_all": True}),
    "smith": ("edit", {"path": "f.py", "old_text": "b", "new_text": "B"}),
}


@pytest.mark.parametrize("agent", EDITS)
def test_each_agents_edit_is_the_same_change(agent):
    action = action_of(ToolCall("c", *EDITS[agent]))
    [change] = action.changes
    assert (action.kind, change.path, apply_change(change, "a\nb\n")) == ("change", "f.py", "a\nB\n")


@pytest.mark.parametrize(
    ("name", "arguments", "kind", "subject"),
    [
        ("Bash", {"command": "make", "description": "Build"}, "command", "make"),
        ("exec_command", {"cmd": f"cat > notes <<EOF\n{PATCH}\nEOF"}, "command", f"cat > notes <<EOF\n{PATCH}\nEOF"),
        ("Read", {"file_path": "f.py"}, "read", "f.py"),
        ("Task", {"description": "Look", "prompt": "at it"}, "subagent", "Look"),
        ("Edit", ["malformed"], "change", ""),
        ("weather", None, "other", ""),
    ],
)
def test_other_calls_change_nothing(name, arguments, kind, subject):
    action = action_of(ToolCall("c", name, arguments))
    assert (action.kind, action.subject, action.changes) == (kind, subject, ())


@pytest.mark.parametrize(("tool", "after"), [("Edit", "a\nc\n"), ("replace", "a\n\nc\n")])
def test_only_claude_code_deletes_a_newline_with_the_text_before_it(tool, after):
    [change] = action_of(ToolCall("c", tool, {"file_path": "f", "old_string": "b", "new_string": ""})).changes
    assert apply_change(change, "a\nb\nc\n") == after


def test_a_patch_in_a_shell_is_taken_from_the_folder_that_it_ran_in():
    call = ToolCall("c", "exec_command", {"cmd": f"cd sub && apply_patch <<EOF\n{PATCH}\nEOF", "workdir": "/work"})
    assert [change.path for change in action_of(call).changes] == ["/work/sub/f.py"]


@pytest.mark.parametrize(
    ("hunk", "after"),
    [
        ("@@\n-x\n+y", "one\ny\ntwo\nx\nx\n"),
        ("@@ two\n-x\n+y", "one\nx\ntwo\ny\nx\n"),
        ("@@\n-x\n+y\n*** End of File", "one\nx\ntwo\nx\ny\n"),
        ("@@\n+y", "one\nx\ntwo\nx\nx\ny\n"),
        ("@@ three\n-x\n+y", None),
    ],
)
def test_a_hunk_goes_where_apply_patch_puts_it(hunk, after):
    [change] = action_of(ToolCall("c", "apply_patch", f"*** Update File: f\n{hunk}\n*** End Patch")).changes
    assert apply_change(change, "one\nx\ntwo\nx\nx\n") == after
