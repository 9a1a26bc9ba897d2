"""smith-import --hook: an agent's turn is imported soon, and the agent never waits or hears of a failure."""

import json
import subprocess
import time

import pytest

from tests.formats.transcripts import SESSION, conversation, extend, only, said, take, turn, write


def soon(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_only_the_named_transcript_is_imported(store, tmp_path, sh):
    folder = tmp_path / "home/.claude/projects/-work-app"
    path = write(folder / f"{SESSION}.jsonl", conversation("claude", 1))
    write(folder / f"{SESSION.replace('1', '9')}.jsonl", conversation("claude", 1))
    done = sh("smith-import --hook", input=json.dumps({"session_id": SESSION, "transcript_path": str(path)}))
    assert done.stdout == done.stderr == ""
    soon(store.list)
    assert only(store).source_id == SESSION


def test_codex_names_only_a_thread(store, tmp_path, sh):
    write(tmp_path / f"home/.codex/sessions/2026/01/01/rollout-2026-{SESSION}.jsonl", conversation("codex", 1))
    sh(f"smith-import --hook '{json.dumps({'type': 'agent-turn-complete', 'thread-id': SESSION})}'")
    soon(store.list)
    assert only(store).source == "codex"


def test_it_returns_while_another_writer_holds_the_session_and_imports_afterwards(store, path, sh):
    take(store, write(path, conversation("claude", 1)))
    extend(path, turn("claude", 1))
    with store.resume(only(store).session):
        sh("smith-import --hook", input=json.dumps({"transcript_path": str(path)}))
    soon(lambda: ("user", "prompt 1") in said(store))


def test_an_input_that_stays_open_is_not_waited_for(store, path):
    write(path, conversation("claude", 1))
    with subprocess.Popen(["smith-import", "--hook"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        hook.stdin.write(json.dumps({"transcript_path": str(path)}).encode())
        hook.stdin.flush()
        assert hook.stdout.read() == b"" and hook.wait() == 0
    soon(store.list)


@pytest.mark.parametrize("event", ["", "[", "[1]", '{"transcript_path": "missing"}', '{"transcript_path": "stray"}'])
@pytest.mark.parametrize("folder", ["store", "stray/store", "memory://store"])
def test_it_never_fails(tmp_path, sh, event, folder):
    (tmp_path / "stray").write_text("no transcript")
    done = sh(f"smith-import --hook --dir {folder}", input=event)
    assert done.stdout == done.stderr == ""


def test_a_hook_that_knows_no_path_names_its_tool(store, tmp_path, sh):
    write(tmp_path / "home/.pi/agent/sessions/a.jsonl", conversation("pi", 1))
    write(tmp_path / "home/.claude/projects/a.jsonl", conversation("claude", 1))
    sh("smith-import --hook", input='{"smith_source": "pi"}')
    soon(store.list)
    assert only(store).source == "pi"
