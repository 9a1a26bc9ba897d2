import json
import socket

import pytest

pytestmark = pytest.mark.usefixtures("history")


def test_one_line_for_each_session_newest_activity_first(sh):
    sh("touch store/abc1.smith")
    first, second = (line.split() for line in sh("smith-ls").stdout.splitlines())
    assert first[:5] + first[6:] == ["abd2", "2026-06-10", "12:00", "idle", "1", "build"]
    assert second[:5] + second[6:] == ["abc1", "2026-01-17", "12:00", "idle", "8", "review"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--all", "abd2 abc1 sub3"),
        ("--children review", "sub3"),
        ("-n1", "abd2"),
        ("-n 0", ""),
        ("--idle 2026-03-01", "abc1"),
    ],
)
def test_options_choose_sessions(sh, options, expected):
    assert sh(f"smith-ls --ids {options}").stdout.split() == expected.split()


def test_states_tell_live_from_interrupted_and_idle_leaves_out_the_live(sh, history):
    history.resume("review").abandon()
    with history.resume("build"):
        assert [json.loads(line)["state"] for line in sh("smith-ls --json").stdout.splitlines()] == [
            "live",
            "interrupted",
        ]
        assert sh("smith-ls --idle 1d --ids").stdout == "abc1\n"


def test_json_has_the_fields_of_the_contract_and_a_fork_inherits_no_usage(sh, history):
    path = f"{history.path}/abc1.smith"
    assert json.loads(sh("smith-ls --json review").stdout) == {
        "session": "abc1",
        "path": path,
        "name": "review",
        "title": 'please fix it, he said "hi there" in C:\\Users',
        "state": "idle",
        "entries": 8,
        "bytes": int(sh(f"wc -c < {path}").stdout),
        "created": "2026-01-10T12:00:00.000Z",
        "updated": "2026-01-17T12:00:00.000Z",
        "cwd": "/work/app",
        "model": "m",
        "source": "claude",
        "source_id": "U-1",
        "parent_session": None,
        "origin": None,
        "branch": None,
        "host": socket.gethostname(),
        "source_path": None,
        "usage": {"m": {"input": 5, "output": 2, "cache_read": 0, "cache_write": 0}},
    }
    fork = json.loads(sh("smith-fork review | smith-ls --json -").stdout)
    assert (fork["usage"], fork["name"], fork["origin"]) == ({}, None, "abc1:8")


def test_an_empty_path_does_not_choose_every_session(sh, history):
    for flag in "--touched", "--cwd":
        done = sh(f"smith-ls {flag} ''", status=2)
        assert "is empty" in done.stderr and not done.stdout
