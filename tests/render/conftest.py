import pytest

from smithlib import Image, Text, Thinking, ToolCall, ToolResult

REPLY = "## Fixed\n\nThe **due date** is clamped in `due()`.\n\n1. One\n2. Two\n\n| a | b |\n|---|---|\n| <T> | 2 |"
PREAMBLE = "Chunk ID: 1f\nWall time: 0.1 seconds\nProcess exited with code 0\nOriginal token count: 9\nOutput:\n"


@pytest.fixture
def fix(store):
    """Session `s`: two calls made together, an edit and a reply, among what nobody wants to read."""
    edit = {"file_path": "/work/app/dates.py", "old_string": "a = 1\nday = 31", "new_string": "a = 1\nday = last"}
    with store.create(id="s", title="Due dates <b>", cwd="/work/app", source="claude", created=86_400_000) as session:
        session.append("system", "a reminder", meta={"injected": True}, time=0)
        for kind, blocks in [
            ("user", [Text("Fix *it*"), Image("image/png", b"png"), Image("application/pdf", b"%PDF")]),
            ("assistant", [Thinking("")]),
            ("assistant", [ToolCall("1", "Bash", {"command": "cd /work/app && make\ntest", "timeout": 5})]),
            ("assistant", [ToolCall("2", "Read", {"file_path": "/work/app/dates.py"})]),
            ("tool", [ToolResult("1", PREAMBLE + "".join(f"line {number}\n" for number in range(1, 21)))]),
            ("tool", [ToolResult("2", "one\ntwo\nthree")]),
            ("event", []),
            ("assistant", [ToolCall("3", "Edit", edit)]),
            ("tool", [ToolResult("3", "The file has been updated.")]),
            ("assistant", [Text(REPLY)]),
        ]:
            session.append(kind, blocks, time=0)
    return session
