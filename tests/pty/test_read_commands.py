"""The read commands on a terminal: colour, pager and columns."""

import pytest
from wcwidth import wcswidth

from tests.pty.terminal import Terminal


def shown(command, **env):
    with Terminal("sh", "-c", f"{command}; echo finished", columns=70, env=env) as terminal:
        terminal.wait_for("finished")
        return terminal


def test_colour_is_for_terminals_and_obeys_no_color(store):
    with store.create("s") as session:
        session.append("user", "an error")
    for command in "smith-ls", "smith-grep error", "smith-cat s":
        assert b"\x1b[35m" in shown(command).output and b"\x1b" not in shown(command, NO_COLOR="1").output


def test_cat_uses_the_pager(store):
    with store.create("s") as session:
        session.append("user", "quiet words")
    assert b"QUIET WORDS" in shown("smith-cat s", PAGER="tr a-z A-Z", NO_COLOR="1").output
    assert b"quiet words" in shown("smith-cat s", PAGER="nosuchpager").output


def test_ls_fits_wide_characters_to_the_terminal(store):
    store.create("世界🙂" * 30).close()
    line = shown("smith-ls", NO_COLOR="1").output.decode().splitlines()[0]
    assert line.endswith("…") and 66 <= wcswidth(line) <= 70


def test_ls_shows_project_tool_and_title_and_a_state_that_is_news(store):
    store.create(id="abc", title="Fix the login", cwd="C:\\work\\shop", source="codex", created=0).close()
    with store.create("build", id="def", title="make", cwd="/work/app/"):
        lines = [line.split() for line in shown("smith-ls").lines]
    assert lines[0][:1] + lines[0][2:] == ["def", "app", "smith", "live", "build:", "make"]
    assert lines[1] == ["abc", "1970-01-01", "shop", "codex", "Fix", "the", "login"]


@pytest.mark.parametrize(
    "command",
    ["smith-ls", "smith-grep word", "smith-find word", "smith-run --observe", "smith-stat", f"smith-blame {__file__}"],
)
def test_an_empty_default_store_tells_a_person_to_import(command, monkeypatch, store, sh):
    assert "smith-import" not in shown(command.replace("run --observe", "ls")).text  # this store was named
    monkeypatch.delenv("SMITH_DIR")
    assert "run smith-import" in shown(command).text.replace("\n", "")
    assert "smith-import" not in sh(command, status=None).stderr
