import pytest

from tests.store.resuming.machine import Machine


@pytest.fixture
def machine(tmp_path, monkeypatch, store, sh):
    return Machine(tmp_path, monkeypatch, store, sh)
