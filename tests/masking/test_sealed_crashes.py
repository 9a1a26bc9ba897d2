"""Whichever call fails and whenever the power goes, an entry that is there can be revealed."""

import itertools
from contextlib import suppress

import pytest

from smithlib import SmithError, Store
from smithlib.masking import keyfile
from smithlib.storage import lock
from tests.storage.simdisk import FATES, PowerCut, SimulatedDisk

SECRETS = [f"w7Kq{number}xPz93LmT" for number in range(3)]
TEXTS = [f"DB_PASSWORD={secret}" for secret in SECRETS]


class FolderDisk(SimulatedDisk):
    """Syncing a folder saves only the names in it, so the store's sync does nothing for the key."""

    def sync_folder(self, path):
        self._call()
        kept = {name: file for name, file in self.stored_names.items() if not name.startswith(path + "/")}
        self.stored_names = kept | {name: file for name, file in self.names.items() if name.startswith(path + "/")}


@pytest.fixture
def store_on(monkeypatch):
    """A store and its key on one simulated disk, as a new process sees them."""

    def mounted(disk):
        lock._held.clear()
        monkeypatch.setattr(keyfile, "LOCAL", disk)
        monkeypatch.setattr(keyfile, "_durable", set())
        return Store("/store", disk=disk)

    monkeypatch.setenv("SMITH_KEY_FILE", "/keys/smith.key")
    yield mounted
    lock._held.clear()


def work(store, acknowledged):
    with suppress(PowerCut, SmithError, OSError):
        for text in TEXTS[len(acknowledged) :]:
            exists = store.catalog.disk.exists("/store/s.smith")
            with store.resume("s") if exists else store.create(id="s") as session:
                session.append("user", text, key=text)
                acknowledged.append(text)


def check(store, acknowledged):
    if not acknowledged and not store.list():
        return
    with store.resume("s") as session:
        texts = [entry.text for entry in session.reader.entries()]
        assert texts == TEXTS[: len(texts)] and len(texts) >= len(acknowledged)
        assert all(session.masker.text(secret) != secret for secret in SECRETS[: len(texts)])


@pytest.mark.parametrize("unnamed_files", [True, False])
@pytest.mark.parametrize("fault", ["cut_at", "fail_at"])
def test_a_fault_at_every_call(store_on, fault, unnamed_files):
    for call in itertools.count(1):
        disk, acknowledged = FolderDisk(unnamed_files=unnamed_files), []
        setattr(disk, fault, call)
        work(store_on(disk), acknowledged)
        if disk.calls < call:
            break
        for fate in FATES:
            check(store_on(disk.reboot(fate, call)), acknowledged)
        # The process died, another one did the rest, and only then did the power go.
        disk.kill_processes()
        disk.stored_names |= {name: file for name, file in disk.names.items() if name.startswith("/store/")}
        work(store_on(disk), acknowledged)
        assert acknowledged == TEXTS
        check(store_on(disk.reboot("drop")), acknowledged)
        assert not any(secret.encode() in data for secret in SECRETS for data in disk.contents().values())
    assert call > 30
