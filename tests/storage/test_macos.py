"""The code for macOS, against imitations of its system calls. None of this has run on a Mac."""

import errno
import fcntl
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from smithlib import Store, WriteError
from smithlib.storage import LOCAL, Disk, Notifier, remove_abandoned

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the imitations are built on Linux's calls")
F_FULLFSYNC = 51


@pytest.fixture
def full_sync_fails_with(monkeypatch):
    """Returns the descriptors that plain fsync is then called with."""

    def arrange(code):
        real, synced = fcntl.fcntl, []

        def imitation(fd, command, *arguments):
            if command == F_FULLFSYNC:
                raise OSError(code, os.strerror(code))
            return real(fd, command, *arguments)

        monkeypatch.setattr(sys, "platform", "darwin")
        monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
        monkeypatch.setattr(fcntl, "fcntl", imitation)
        monkeypatch.setattr(os, "fsync", synced.append)
        return synced

    return arrange


@pytest.mark.parametrize("code", [errno.ENOTSUP, errno.ENOTTY, errno.EINVAL])
def test_fsync_serves_where_a_full_sync_is_not_supported(store, full_sync_fails_with, code):
    with store.create() as session:
        synced = full_sync_fails_with(code)
        session.append("user", "kept")
        assert len(synced) == 1


def test_a_full_sync_that_fails_for_another_reason_is_a_failure(store, full_sync_fails_with):
    session = store.create()
    synced = full_sync_fails_with(errno.EIO)
    with pytest.raises(WriteError):
        session.append("user", "not acknowledged")
    session.abandon()
    assert synced == []


KILLED_WRITER = """
import sys
from smithlib import Store
from smithlib.storage import Disk
Disk.create_unnamed = lambda *_: None
session = Store().create(staged=True)
session.append("user", "half an import")
print(flush=True)
sys.stdin.read()
"""


def test_the_hidden_file_of_a_killed_writer_is_removed_and_that_of_a_live_one_is_not(store):
    with subprocess.Popen(
        [sys.executable, "-c", KILLED_WRITER], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as writer:
        writer.stdout.readline()
        remove_abandoned(LOCAL, store.path)
        assert len(os.listdir(store.path)) == 1
        writer.kill()
    just_created, old = (Path(store.path, f".a.smith.{digit * 12}.new") for digit in "01")
    just_created.touch()
    old.touch()
    os.utime(old, (0, 0))
    remove_abandoned(LOCAL, store.path)
    assert os.listdir(store.path) == [just_created.name]


def test_a_session_is_made_without_unnamed_files(store):
    disk = Disk()
    disk.create_unnamed = lambda _: None
    Store(store.path, disk=disk).create(id="s").close()
    assert os.listdir(store.path) == ["s.smith"]


class Kqueue:
    """Reports changes to the files behind its descriptors, and the closing of a pipe's other end."""

    def __init__(self):
        from inotify_simple import INotify

        self.inotify, self.pipe = INotify(), None

    def control(self, changes, most, timeout=None):
        for change in changes or ():
            if change.filter == select.KQ_FILTER_WRITE:
                self.pipe = change.ident
            else:
                self.inotify.add_watch(f"/proc/self/fd/{change.ident}", 0x2 | 0x4 | 0x100)  # written, changed, created
        if most and self.pipe:
            poll = select.poll()
            poll.register(self.pipe, 0)
            return [SimpleNamespace(flags=select.KQ_EV_EOF) for _ in poll.poll()]
        return self.inotify.read(1000 * timeout) if most else []

    def close(self):
        self.inotify.close()


def imitate_kqueue(set_attribute=setattr):
    Kqueue().close()  # loads inotify_simple while this is still Linux
    names = "FILTER_VNODE FILTER_WRITE EV_ADD EV_CLEAR EV_EOF "
    names += "NOTE_WRITE NOTE_EXTEND NOTE_ATTRIB NOTE_DELETE NOTE_RENAME"
    for bit, name in enumerate(names.split()):
        set_attribute(select, f"KQ_{name}", 1 << bit)
    set_attribute(select, "kevent", lambda ident, filter, flags, fflags=0: SimpleNamespace(ident=ident, filter=filter))
    set_attribute(select, "kqueue", Kqueue)
    set_attribute(sys, "platform", "darwin")


def test_kqueue_wakes_a_follower_and_moves_on_to_a_file_that_replaced_another(tmp_path, monkeypatch):
    imitate_kqueue(lambda *arguments: monkeypatch.setattr(*arguments, raising=False))
    path, descriptors = tmp_path / "file", len(os.listdir("/proc/self/fd"))
    notifier = Notifier()
    for _ in range(2):
        (tmp_path / "new").touch()
        (tmp_path / "new").replace(path)
        notifier.watch(str(path))
        while notifier.wait():
            pass
        path.write_text(str(time.time()))
        assert notifier.wait()
    notifier.close()
    assert len(os.listdir("/proc/self/fd")) == descriptors


def test_a_follower_ends_when_its_pipe_is_closed():
    program = (
        "from tests.storage.test_macos import imitate_kqueue; from smithlib.cli.console import Console; import sys;"
        "imitate_kqueue(); Console('x').end_with_reader(); print(flush=True); sys.stdin.read()"
    )
    root = Path(__file__).parents[2]
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=root
    ) as cat:
        cat.stdout.readline()
        cat.stdout.close()
        assert cat.wait(30) == -signal.SIGPIPE
