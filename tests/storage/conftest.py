import pytest

from smithlib.storage import checkpoints, transaction


@pytest.fixture
def small_segments(monkeypatch):
    """Write checkpoints early, so that a small file has checkpoints and large commits. Readers need not know."""
    monkeypatch.setattr(checkpoints, "SEGMENT_ENTRIES", 4)
    monkeypatch.setattr(transaction, "_UNSYNCED_LIMIT", 8000)
