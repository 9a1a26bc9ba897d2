"""Going on with a session that another folder holds."""

import os

import pytest

from smithlib import BusyError, Store


def test_a_named_session_is_taken_from_a_second_folder_into_a_first_that_is_new(tmp_path):
    store = Store([tmp_path / "new", tmp_path / "old"])
    with Store(tmp_path / "old").session("ann") as session:
        session.append("user", "hello")
        with pytest.raises(BusyError, match=f"pid {os.getpid()}"):
            store.session("ann", wait=0)
    with store.session("ann") as session:
        assert [entry.text for entry in session.reader.entries()] == ["hello"]
        assert os.path.dirname(session.path) == str(tmp_path / "new")
