"""smith-rm removes all that belongs to a session, nothing else, and for good."""

import json
import shutil
from pathlib import Path

import pytest

from tests.formats.transcripts import SESSION, claude, conversation, extend, take, turn, write
from tests.pty.terminal import Terminal


def files(store):
    return sorted(str(path.relative_to(store.path)) for path in Path(store.path).rglob("*.smith*"))


def create(store, id, name=None, **labels):
    with store.create(name, id=id, **labels) as session:
        session.append("user", "hello")
    return Path(session.path)


def copy(path, folder):
    (path.parent / folder).mkdir(exist_ok=True)
    return Path(shutil.copy(path, path.parent / folder))


def test_a_session_goes_with_its_subagents_and_tails_and_its_forks_are_named(store, sh):
    path = create(store, "gone")
    path.with_name("gone.smith.tail-9-abc").write_text("torn")
    create(store, "child", parent_session="gone")
    create(store, "grandchild", parent_session="child")
    fork = store.fork("gone")
    done = sh("smith-rm --yes gone")
    assert sorted(Path(line).name for line in done.stdout.splitlines()) == [
        "child.smith",
        "gone.smith",
        "gone.smith.tail-9-abc",
        "grandchild.smith",
    ]
    assert files(store) == [f"{fork}.smith"] and f"{fork} is a fork of gone" in done.stderr


def test_no_import_brings_it_back_nor_a_later_subagent(store, tmp_path, sh):
    path = write(tmp_path / "sources" / f"{SESSION}.jsonl", conversation("claude", 1))
    take(store, path)
    (Path(store.path) / "ignore").write_text("/no/newline")
    assert json.loads(sh(f"smith-rm --yes --json {SESSION}").stdout)["forks"] == []
    extend(path, turn("claude", 1))
    write(path.with_name("agent-1.jsonl"), [claude("s", None, "task", isSidechain=True)])
    take(store, path.parent)
    assert files(store) == []


@pytest.mark.parametrize("command", ["smith-rm one", "smith-rm --yes one:1", "smith-rm --yes twin", "smith-rm -y ./a"])
def test_what_is_unasked_or_unclear_is_refused(store, tmp_path, sh, command):
    create(store, "one", "twin")
    create(store, "two", "twin")
    (tmp_path / "a").write_text("no session")
    assert sh(command, status=2).stdout == ""
    assert files(store) == ["one.smith", "two.smith"] and (tmp_path / "a").exists()
    assert not (Path(store.path) / "ignore").exists()


@pytest.mark.parametrize("live", ["parent", "child"])
def test_a_live_session_stays_with_all_its_family(store, sh, live):
    create(store, "parent")
    create(store, "child", parent_session="parent")
    with store.resume(live):
        sh("smith-rm --yes parent", status=75)
    assert files(store) == ["child.smith", "parent.smith"]


def test_every_copy_goes_but_a_diverged_one_must_be_named(store, sh):
    path = create(store, "s")
    copy(path, "stale")
    diverged = copy(path, "laptop")
    for folder, text in (store.path, "here"), (diverged.parent, "there"):
        with type(store)(folder).resume("s") as session:
            session.append("user", text)
    assert str(diverged) in sh("smith-rm --yes s", status=2).stderr
    assert files(store) == ["laptop/s.smith"]
    sh(f"smith-rm --yes {diverged}")
    assert files(store) == []


def test_filters_narrow_the_refs_that_are_piped_in(store, sh):
    create(store, "here", cwd="/work/app")
    create(store, "there", cwd="/work/other")
    sh("smith-ls | smith-rm --yes --cwd /work/app")
    assert files(store) == ["there.smith"]
    sh("smith-ls | smith-rm --yes --cwd /work/app", status=1)


def test_a_damaged_session_can_be_removed(store):
    create(store, "s").write_bytes(b"zeros\0\0\0")
    assert [removal.session for removal in store.remove("s")] == ["s"] and files(store) == []


@pytest.mark.parametrize(("answer", "status", "left"), [("y\r", 0, []), ("\r", 1, ["s.smith"])])
def test_a_terminal_is_shown_the_files_and_asked(store, answer, status, left):
    create(store, "s")
    with Terminal("smith-rm", "s") as terminal:
        terminal.wait_for("[y/N]")
        assert b"s.smith" in terminal.output
        terminal.send(answer)
        assert terminal.wait_for_exit() == status
    assert files(store) == left
