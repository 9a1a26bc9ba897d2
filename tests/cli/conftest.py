import pytest

from smithlib import Image, Text, Thinking, ToolCall, ToolResult
from smithlib.core.times import to_ms

JANUARY, JUNE = to_ms("2026-01-10T12:00Z"), to_ms("2026-06-10T12:00Z")


@pytest.fixture
def history(store):
    """`review` (abc1) has a compaction and an abandoned branch; `build` (abd2) is newer; sub3 is a subagent."""
    with store.create(
        "review", id="abc1", created=JANUARY, cwd="/work/app", source="claude", source_id="U-1"
    ) as session:
        edit = ToolCall("c2", "Edit", {"file_path": "/work/app/src/auth.py", "new_string": "raise error"})
        for minute, (kind, content, options) in enumerate(
            [
                ("system", "Be careful.", {}),
                ("user", 'please fix it, he said "hi\tthere" in C:\\Users', {}),
                (
                    "assistant",
                    [Thinking("an error?", "signederror"), ToolCall("c1", "bash", {"command": "make"}), edit],
                    {},
                ),
                ("tool", [ToolResult("c1", "first error\nsecond error", True), ToolResult("c2", "no error")], {}),
                ("user", "abandoned idea", {}),
                ("user", [Text("École 世界你好"), Image("image/png", b"error")], {"parent": 4}),
                ("compaction", "the summary", {"meta": {"first_kept": 6}}),
                ("assistant", "done", {"meta": {"model": "m", "usage": {"input": 5, "output": 2}}}),
            ]
        ):
            session.append(kind, content, time=JANUARY + minute * 86_400_000, **options)
    with store.create("build", id="abd2", created=JUNE, cwd="/work/application") as session:
        session.append("output", "compiling\r\n\x1b[31mer\x1b[0mror: bad\r\n", time=JUNE)
    with store.create(id="sub3", created=0, source="claude", source_id="U-1", parent_session="abc1") as session:
        session.append("user", "subagent error", time=JANUARY)
    return store
