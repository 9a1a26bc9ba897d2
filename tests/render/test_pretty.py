"""What a person sees on a terminal."""

import re
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import width

from smithlib import Text, Thinking, ToolCall, ToolResult
from smithlib.render.formats import Style
from smithlib.render.pretty import PrettyRenderer
from tests.pty.terminal import Terminal
from tests.render import entries
from tests.render.entries import EASILY_LOST, hostile, rendered

Given = partial(entries.Given, piece=10**6)

SCREEN = """\
Due dates <b>
app · claude · 1970-01-02 00:00 · s

user ────────────────────────────── 1970-01-01 00:00:00  s:2
  Fix *it*
  [image: image/png, 3 bytes]
  [document: application/pdf, 4 bytes]

  → Bash  make test                                       #4
    │ line 1
    │ line 2
    │ line 3
    │ line 4
    │ ▸ 16 more lines  smith-cat s:6

  → Read  dates.py                                        #5
    │ ▸ 3 lines  smith-cat s:7

  → Edit  dates.py  +1  -1                                #9
    │  a = 1
    │ -day = 31
    │ +day = last

  ● Fixed                                                #11

    The due date is clamped in due().

    1. One
    2. Two

    a    b
    ──────
    <T>  2
"""


def pretty(sh, arguments, before=""):
    return sh(f"{before} COLUMNS=60 smith-cat --format pretty {arguments}").stdout


def test_a_terminal_gets_the_session_laid_out_and_coloured(fix):
    with Terminal("smith-cat", "s", rows=40, columns=60) as terminal:
        assert terminal.wait_for_exit() == 0
    assert terminal.text.rstrip() == SCREEN.rstrip()

    def cell(text):
        row = next(row for row, line in enumerate(terminal.lines) if text in line)
        return terminal.screen.buffer[row][terminal.lines[row].index(text)]

    assert (cell("-day").fg, cell("+day").fg, cell("due()").fg, cell("due date").bold) == ("red", "green", "cyan", True)


def test_a_pipe_gets_plain_text_unless_it_asks(fix, sh):
    assert sh("smith-cat s").stdout.startswith("s:1  system  1970-01-01 00:00:00\n  a reminder\n\ns:2  user")
    assert pretty(sh, "s") == SCREEN


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("--full s", ["a reminder", "line 20", "timeout: 5", "has been updated", "Chunk ID"]),
        ("s:1", ["a reminder"]),
        ("-k system s", ["a reminder"]),
        ("s:6", ["line 20", "tool ─"]),
        ("-C 1 s:4", ["timeout: 5", "→ Read"]),
    ],
)
def test_what_is_asked_for_is_not_hidden(fix, sh, arguments, shown):
    output = pretty(sh, arguments)
    assert [text for text in shown if text not in output] == []


def test_a_fold_opens_at_the_line_that_grep_quoted(store, sh):
    with store.create() as session:
        session.append("tool", [ToolResult("1", "hay\n" * 5000 + "a needle\n" + "hay\n" * 5000)])
    output = pretty(sh, "", before="smith-grep needle |")
    assert "│ a needle" in output and output.count("hay") < 200


def test_a_commands_output_runs_on_whole(store, sh):
    with store.create(id="s") as session:
        for piece in "one\ntw", "o\n", "line\n" * 50 + "end":
            session.append("output", piece)
    assert pretty(sh, "s").endswith("s:1\n  one\n  two\n" + "  line\n" * 50 + "  end\n")


@pytest.mark.parametrize("text", EASILY_LOST)
def test_markdown_hides_nothing(text):
    assert "word" in rendered(PrettyRenderer(), Given("assistant", Text(f"*a*\n\n{text}")))


def test_a_narrow_table_loses_no_text():
    output = rendered(PrettyRenderer(Style(columns=50)), Given("assistant", Text(f"|a|b|\n|-|-|\n|{'x' * 90}|y|")))
    assert output.count("x") == 90


@given(hostile, hostile, st.integers(20, 90), st.booleans())
def test_recorded_text_stays_indented_text_within_the_width(first, second, columns, is_full):
    output = rendered(
        PrettyRenderer(Style(colour=True, columns=columns, is_full=is_full)),
        Given("assistant", Text(first), Thinking(second), ToolCall("1", first, {"command": second})),
        Given("assistant", ToolCall("2", "edit", {"path": first, "old_string": first, "new_string": second})),
        Given("tool", ToolResult("1", second), ToolResult("2", first, True)),
    )
    for line in re.sub(r"\x1b\[[\d;]*m", "", output).split("\n"):
        assert not re.search("[\0-\x1f\x7f-\x9f\u202e]", line)
        assert width(line) <= columns and line[:2] in ("", "  ")


def test_an_edit_shows_as_it_was_recorded_or_as_not_applied(store):
    edit = {"file_path": "/a.py", "old_string": "old", "new_string": "new"}
    note = {"call": "1", "path": "/a.py", "diff": "@@ -41,2 +41,2 @@\n above\n-the old\n+the new"}
    with store.create(id="s") as session:
        session.append("assistant", [ToolCall("1", "Edit", edit)])
        session.append("tool", [ToolResult("1", "done")], meta={"changes": [note]})
        session.append("assistant", [ToolCall("2", "Edit", edit)])
        session.append("tool", [ToolResult("2", "refused", error=True)])
    output = store.read("s", format="pretty")
    assert "│ ⋮ line 41\n    │  above\n    │ -the old\n    │ +the new\n" in output
    assert "/a.py  not applied" in output and "✗ refused" in output and "+new" not in output


def test_a_long_line_of_code_wraps_and_the_reply_is_still_drawn():
    output = rendered(PrettyRenderer(), Given("assistant", Text(f"**Run**\n```sh\necho {'word ' * 40}\n```")))
    assert output.count("word") == 40 and "**" not in output
