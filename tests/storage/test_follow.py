"""Following a session through whatever happens to its file."""

import errno
import os
import shutil
import subprocess
import sys
import threading

import pytest

from smithlib import Store
from smithlib.core.errors import NotFoundError, WriteError
from smithlib.storage import notify
from smithlib.storage.disk import Disk
from smithlib.storage.follow import Follower
from tests.observer.writers import damage, finished, torn, writer_process

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")


def texts(entries, count):
    return [next(entries).text for _ in range(count)]


def on_first_wait(monkeypatch, action):
    """Act once the follower has seen all that there is."""
    wait, pending = notify.Notifier.wait, [action]

    def act_and_wait(notifier):
        if pending:
            pending.pop()()
        return wait(notifier)

    monkeypatch.setattr(notify.Notifier, "wait", act_and_wait)


def test_following_ends_with_the_writer_and_misses_nothing(store):
    session = store.create()
    session.append("user", "old")

    def write():
        with session:
            for number in range(600):
                with session.batch(durable=False):
                    session.append("user", str(number))

    with store.open(session.id) as reader:
        entries = reader.follow()
        threading.Thread(target=write).start()
        assert [entry.text for entry in entries] == [str(number) for number in range(600)]


def test_a_finished_session_gives_what_follows_a_number(store):
    with store.open(finished(store, "a", "b", "c").id) as reader:
        assert [entry.text for entry in reader.follow(1)] == ["b", "c"]
        assert [*reader.follow()] == [*reader.follow(9)] == []


def test_cat_ends_when_the_writer_is_killed(store):
    id = finished(store, "old").id
    command = ["smith-cat", "-f", "--format", "raw", id]
    with writer_process(id) as writer, subprocess.Popen(command, stdout=subprocess.PIPE) as cat:
        assert cat.stdout.readline() == b"old\n"
        writer.append("new")
        assert cat.stdout.readline() == b"new\n"
        writer.process.kill()
        assert (cat.stdout.read(), cat.wait()) == (b"", 0)


def test_cat_goes_on_through_repair_and_replacement_until_removal(store):
    session = torn(store, "a swordfish")
    command = ["smith-cat", "-F", "--format", "raw", session.id]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as cat:
        try:
            assert cat.stdout.readline() == b"a swordfish\n"
            for text in ("repaired", "replaced"):
                with store.resume(session.id) as writer:
                    writer.append("user", text)
                assert cat.stdout.readline() == f"{text}\n".encode()
                store.scrub(session.id, ["swordfish"])
        finally:
            os.remove(session.path)
        assert cat.stdout.read() == f"smith-cat: {session.id}: the file was removed or moved away\n".encode()
        assert cat.wait() == 2


@pytest.mark.parametrize("sees_the_cut", [False, True])
def test_entries_that_replace_a_commit_taken_back_are_given(store, monkeypatch, sees_the_cut):
    class FailingDisk(Disk):
        before_failing = None

        def sync(self, fd):
            if action := vars(self).pop("before_failing", None):
                action()
                raise OSError(errno.EIO, "Input/output error")
            super().sync(fd)

    disk, seen = FailingDisk(), []
    with Store(store.path, disk=disk).create() as session, store.open(session.id) as reader:
        entries = reader.follow()
        session.append("user", "kept")
        disk.before_failing = lambda: seen.extend(texts(entries, 41))
        with pytest.raises(WriteError), session.batch():
            for _ in range(40):
                session.append("user", "lost")
        assert seen == ["kept"] + ["lost"] * 40

        def write():
            for number in range(50):
                session.append("user", f"new {number}")

        on_first_wait(monkeypatch, write) if sees_the_cut else write()
        assert [(entry.number, entry.text) for entry in (next(entries), next(entries))] == [(2, "new 0"), (3, "new 1")]


def test_another_session_in_its_place_is_given_from_the_start(store, monkeypatch):
    first, second = finished(store, "a", "b"), finished(store, "x")
    on_first_wait(monkeypatch, lambda: os.replace(second.path, first.path))
    with store.open(first.id) as reader:
        assert texts(reader.follow(across_writers=True), 1) == ["x"]


def test_copying_a_longer_version_over_the_file_goes_on(store, tmp_path, monkeypatch):
    session = finished(store, "a")
    copy = shutil.copy(session.path, tmp_path / "copy.smith")
    with store.resume(session.id) as writer:
        writer.append("user", "b")
    wait, steps = notify.Notifier.wait, [lambda: shutil.copy(session.path, copy), lambda: os.truncate(copy, 0)]
    monkeypatch.setattr(notify.Notifier, "wait", lambda notifier: (steps and steps.pop()(), wait(notifier))[1])
    with store.open(copy) as reader:
        assert texts(reader.follow(across_writers=True), 1) == ["b"]


def test_removal_is_reported_after_the_last_entry(store):
    with store.create() as session, store.open(session.id) as reader:
        entries = reader.follow()
        session.append("user", "last")
        os.remove(session.path)
        assert texts(entries, 1) == ["last"]
        with pytest.raises(NotFoundError, match="removed"):
            next(entries)
        session.abandon()


def test_damage_is_reported_and_passed(store):
    session, errors = finished(store, "a", "the victim", "c"), []
    damage(session, "the victim")
    with store.open(session.id, on_damage=errors.append) as reader:
        assert [entry.text for entry in reader.follow(0)] == ["a", "c"]
    assert [str(error).split()[0] for error in errors] == [f"{session.id}:2:"]


@linux_only
@pytest.mark.parametrize("refused", ["INotify.add_watch", "INotify.__init__"])
def test_following_works_without_a_watch(store, monkeypatch, refused):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(f"inotify_simple.{refused}", refuse)
    session = store.create()
    on_first_wait(monkeypatch, lambda: (session.append("user", "seen"), session.close()))
    with store.open(session.id) as reader:
        assert [entry.text for entry in reader.follow()] == ["seen"]


@linux_only
def test_a_write_wakes_the_notifier_and_silence_does_not(tmp_path):
    notifier = notify.Notifier()
    notifier.watch(str(tmp_path))
    assert not notifier.wait()
    (tmp_path / "file").write_text("x")
    assert notifier.wait()
    notifier.close()


def test_an_idle_look_reads_nothing(store, monkeypatch):
    with store.open(torn(store, "a").id) as reader:
        follower = Follower(reader)
        follower.catch_up()
        monkeypatch.setattr(Disk, "read", None)
        assert not follower.catch_up(touched=False)


def test_a_polling_follower_never_refuses_a_writer(store):
    id, done = finished(store, "a").id, threading.Event()
    with store.open(id) as reader:
        follower = Follower(reader)

        def poll():
            while not done.is_set():
                follower.catch_up()

        poller = threading.Thread(target=poll)
        poller.start()
        try:
            for _ in range(50):
                with store.resume(id) as session:
                    session.append("user", "b")
        finally:
            done.set()
            poller.join()
        follower.catch_up()
        assert (reader.count, follower.rewrites) == (51, 0)
