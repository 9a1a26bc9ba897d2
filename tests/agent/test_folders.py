"""Which folder the agent works in, and when it may leave it."""

import pytest

from smithlib import Filter
from tests.agent.scripts import bash, call, write_script
from tests.pty.terminal import ENTER, Terminal


@pytest.fixture
def run(sh, tmp_path):
    """Run a turn from a folder. Its tool leaves a file, named as the prompt is, where it works."""
    for name in "one", "one/below", "two":
        (tmp_path / name).mkdir()

    def run(folder, flags, prompt, status=0):
        script = write_script(tmp_path, bash(f"touch {prompt}"), "done")
        return sh(f"cd {folder} && smith-run -y --mock {script} {flags} {prompt}", status)

    return run


def prompts(store, ref):
    return [entry.text for entry in store.open(ref).branch() if entry.kind == "user"]


def test_a_resumed_session_works_in_its_own_folder_and_says_so(run, tmp_path):
    run("one", "--name s", "first")
    assert "working in" not in run("one", "--resume s", "second").stderr
    assert f"working in {tmp_path / 'one'}" in run("two", "--resume s", "third").stderr
    assert (tmp_path / "one/third").exists() and not (tmp_path / "two/third").exists()


def test_a_folder_that_is_gone_names_the_flag_which_then_holds(run, store, tmp_path):
    run("one", "--name s", "first")
    (tmp_path / "one").rename(tmp_path / "moved")
    assert "is gone; name another with --cwd" in run("two", "--resume s", "refused", status=2).stderr
    run("two", "--resume s --cwd ../moved", "second")
    run("two", "--resume s", "third")
    assert prompts(store, "s") == ["first", "second", "third"]
    assert [info.name for info in store.list(where=Filter(cwd=tmp_path / "one"))] == ["s"]
    assert (tmp_path / "moved/third").exists() and not list((tmp_path / "two").iterdir())


@pytest.mark.parametrize(("answer", "status"), [("y", 0), ("", 2)])
def test_on_a_terminal_a_folder_that_is_gone_is_a_question(store, tmp_path, answer, status):
    store.create("s", cwd="/no/such/project").close()
    script = write_script(tmp_path, bash("touch made"), "done")
    with Terminal("smith-run", "--resume", "s", "-y", "--mock", script, "go", cwd=tmp_path, columns=200) as terminal:
        terminal.wait_for("/no/such/project is gone", "[y/N]")
        terminal.send(answer + ENTER)
        assert terminal.wait_for_exit() == status
    assert (tmp_path / "made").exists() == (status == 0)


def test_continue_takes_the_newest_session_of_this_very_folder(run, store):
    for folder, name in ("one", "old"), ("one", "new"), ("one/below", "below"), ("two", "other"):
        run(folder, f"--name {name}", name)
    run("one", "--continue", "more")
    assert prompts(store, "new") == ["new", "more"] and len(store.list()) == 4


@pytest.mark.parametrize(
    ("path", "asks"),
    [
        ("inside", False),
        ("../project/inside", False),
        ("../outside", True),
        ("link", True),
        ("../project-2/file", True),
        ("~/file", True),
    ],
)
def test_read_asks_before_it_leaves_the_folder(rig, tmp_path, path, asks):
    (tmp_path / "project-2").mkdir()
    for name in "project/inside", "outside", "project-2/file", "home/file":
        (tmp_path / name).write_text("the text")
    (rig.folder / "link").symlink_to(tmp_path / "outside")
    assert rig.scripted(call("read", path=path), "done", permit=lambda _: False).prompt("go").denied == asks
    assert ("the text" in rig.results()[0].text) != asks
    assert rig.use(call("read", path=path)).text == "the text"
