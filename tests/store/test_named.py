"""Sessions by exact name, and what a new session records of where it runs."""

import os
import subprocess
import sys

import pytest

from smithlib import BusyError, InputError, Store
from smithlib.storage import Disk

TOKENS = ["ghp_" + letter + "B3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6" for letter in "ab"]
NAMES = ["62", "6", "ann", "Ann", " ann", "", ".", "../x", "a/b", "a:1", "x.smith", "s3://b", "\0", "\ud800", *TOKENS]
NAMES += ["x" * 100_000, "x" * 100_001]


def test_every_string_names_a_session_of_its_own(store):
    with store.create(id="62") as other:
        other.append("user", "someone else's")
    for round in range(2):
        for number, name in enumerate(NAMES):
            with store.session(name) as session:
                assert [entry.text for entry in session.reader.entries()] == [str(number)] * round
                session.append("user", str(number))
    assert len(store.list()) == len(NAMES) + 1
    assert store.info("ann").entries == 2 and store.verify(secrets=TOKENS) == []
    with pytest.raises(InputError):
        store.session(62)


def test_in_a_large_store_it_opens_no_other_file_and_lists_at_most_once(store):
    class Watched(Disk):
        def list(self, path):
            listed.append(path)
            return super().list(path)

        def open(self, path, *more):
            opened.add(path)
            return super().open(path, *more)

    os.mkdir(f"{store.path}/laptop")
    for number in range(2100):
        open(f"{store.path}/{number}.smith", "x").close()
    opened, listed, paths, watched = set(), [], set(), Store(store.path, disk=Watched())
    for name in "ann", "bob", "ann", "bob":
        with watched.session(name) as session:
            paths.add(session.path)
    assert opened == paths and listed.count(store.path) == 1


def test_processes_that_start_at_once_share_one_session(store):
    script = "import sys, smithlib, smithlib.store.writing\nprint(flush=True); sys.stdin.read()\n"
    script += "with smithlib.Store().session('ann') as session: session.append('user', 'hi')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(4)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0] * 4
    assert [(info.name, info.entries) for info in store.list()] == [("ann", 4)]
    with store.session("ann"), pytest.raises(BusyError):
        store.session("ann", wait=0.01)


def test_a_new_session_records_its_host_and_git_branch(store, sh, tmp_path):
    sh(
        "git init -q -b fix/cart repo; cd repo; mkdir src;"
        "git -c user.name=a -c user.email=a@b commit -qm. --allow-empty"
    )
    sh("cd repo; git worktree add -q -b other ../linked; git worktree add -q --detach ../detached")

    def labels(folder, **more):
        with store.create(cwd=str(tmp_path / folder), **more) as session:
            return session.reader.summary.host, session.reader.summary.branch

    host = os.uname().nodename
    branches = {"repo/src": "fix/cart", "linked": "other", "detached": None, "repo/gone": None, "home": None}
    assert {folder: labels(folder) for folder in branches} == {key: (host, name) for key, name in branches.items()}
    assert labels("repo", created=1000) == (host, None)
    assert labels("repo", host="elsewhere", branch="given") == ("elsewhere", "given")
