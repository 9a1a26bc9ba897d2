import pytest

from smithlib.storage import sealing, transaction


@pytest.fixture
def small_segments(monkeypatch):
    """Seal early, so that a small file has checkpoints and large commits. Readers need not know."""
    monkeypatch.setattr(sealing, "SEGMENT_ENTRIES", 4)
    monkeypatch.setattr(transaction, "_UNSYNCED_LIMIT", 8000)
