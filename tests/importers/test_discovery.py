"""What a plain smith-import looks at, what it leaves out, and what it reports from cron."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.formats.transcripts import SESSION, claude, codex, conversation, only, take, turn, write


@pytest.fixture
def project(tmp_path):
    return tmp_path / "home/.claude/projects/-work-app"


def test_a_configured_folder_that_is_missing_is_reported(sh, tmp_path):
    assert sh("smith-import").stderr == ""
    assert "$CODEX_HOME" in sh("smith-import", status=2, env={"CODEX_HOME": "/no/such/folder"}).stderr
    assert sh("smith-import", env={"CODEX_HOME": str(tmp_path)}).stderr == ""
    write(tmp_path / "home/.pi/agent/settings.json", b'\xef\xbb\xbf{"sessionDir": "~/moved"}')
    assert "moved" in sh("smith-import", status=2).stderr
    write(tmp_path / "home/moved/a.jsonl", conversation("pi", 1))
    assert sh("smith-import").stdout


@pytest.mark.parametrize("folder", [".claude/projects", ".gemini/tmp"])
def test_a_folder_that_cannot_be_read_is_reported(sh, tmp_path, folder):
    (link := tmp_path / "home" / folder).parent.mkdir()
    link.symlink_to(link)  # permissions would not stop root
    assert folder in sh("smith-import -q", status=2).stderr


def test_a_tools_other_files_are_passed_over_and_a_bad_transcript_is_reported_once(sh, project):
    write(project / "usage-log.jsonl", [{"calls": 1}])
    bad = write(project / f"{SESSION}.jsonl", b"{torn\n")
    assert sh("smith-import -q", status=2).stderr.count("\n") == 1
    assert sh("smith-import -q").stderr == ""
    assert str(bad) in sh(f"smith-import -q {bad}", status=2).stderr
    write(bad, conversation("claude", 1))
    assert sh("smith-import").stdout


def test_files_that_give_nothing_are_not_read_again(store, sh, project):
    write(project / "other.jsonl", [{"calls": 1}])
    write(project / "summary.jsonl", [{"type": "summary", "summary": "Pears", "leafUuid": "a0"}])
    write(project / "ignored.jsonl", [claude("u", None, "secret", cwd="/client", sessionId="ignored")])
    write(Path(store.path, "ignore"), b"/client")
    sh("smith-import")
    probe = "import sys; from smithlib import Store; from smithlib.importers.archive import import_paths\n"
    probe += "import_paths(Store()); print(*sys.modules)"
    assert "smithlib.importers.importer" not in subprocess.check_output([sys.executable, "-c", probe], text=True)
    write(project / f"{SESSION}.jsonl", conversation("claude", 1))
    sh("smith-import")
    assert only(store).title == "Pears"
    write(Path(store.path, "ignore"), b"")
    assert sh("smith-import").stdout == store.info("ignored").session + "\n"


COVERING = [
    SESSION.upper(),
    f"{SESSION}  # a client",
    "ID  2026-01-01  idle",
    "ID:3:a line from smith-grep",
    "~/my [work]/app",
    "~/my [work]",
    "~/my*/app/",
    "~/my*/app/*",
    "~/my*/app/**",
    "$HOME/my*/app  # a client",
    '"${HOME}/my [work]/app"',
    r"~/my\ \[work\]/app",
    "~/link/app",
    "~/link/a*",
    "app",
    "*/app/*",
]


@pytest.mark.parametrize("line", [*COVERING, "~/my*/ap", "~/my*/app/src", "pp", "# ~", "$UNSET/app"])
def test_ignore_covers_a_session_and_its_subagents_however_the_line_is_typed(store, project, tmp_path, line):
    (folder := tmp_path / "home/my [work]/app").mkdir(parents=True)
    (tmp_path / "home/link").symlink_to(folder.parent)
    path = write(project / f"{SESSION}.jsonl", [claude("u", None, "go", cwd=str(folder))])
    task = claude("s", None, "task", isSidechain=True, cwd="/elsewhere")
    subagent = write(project / SESSION / "subagents/agent-1.jsonl", [task])
    id = take(type(store)(tmp_path / "other"), path)[0].session
    write(Path(store.path, "ignore"), f"\ufeff# private\r\n\r\n{line.replace('ID', id)}\r\n".encode())
    take(store, subagent)
    take(store, path)
    assert len(store.list(subagents=True)) == (0 if line in COVERING else 2)


def test_ignore_covers_the_subagents_of_subagents(store, tmp_path):
    parent = None
    for n, cwd in enumerate([r"C:\Clients\Acme", "/tmp", "/tmp"]):
        header = codex(0, "session_meta", id=(id := f"{n}{SESSION[1:]}"), cwd=cwd, parent_thread_id=parent)
        write(tmp_path / f".codex/sessions/{n}/rollout-{id}.jsonl", [header, *turn("codex", 0)])
        parent = id
    write(Path(store.path, "ignore"), rb"c:\clients")
    assert [outcome.result for outcome in take(store, tmp_path / ".codex")] == ["ignored"] * 3
