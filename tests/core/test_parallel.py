import os

import pytest

from smithlib import DamageError, Ref, SmithError
from smithlib.core.parallel import in_order


@pytest.fixture(autouse=True)
def single_threaded(monkeypatch):
    """A thread left by another test would keep the work in this process."""
    monkeypatch.setattr("threading.active_count", lambda: 1)


def test_named_values_come_back_in_order_from_several_processes():
    results = list(in_order(lambda n: [Ref(str(os.getpid()), n), b"plain"], range(6), workers=3))
    assert [ref.entry for ref in results[::2]] == [*range(6)] and results[1::2] == [b"plain"] * 6
    assert len({ref.session for ref in results[::2]}) == 3


def test_a_yielded_error_keeps_its_class_and_fields_and_the_work_goes_on():
    errors = []
    assert list(in_order(lambda n: [DamageError("bad", n, 9), n], range(2), 2, errors.append)) == [0, 1]
    assert [(type(error), str(error), error.start) for error in errors] == [(DamageError, "bad", n) for n in (0, 1)]


def test_a_raised_error_is_raised_again():
    with pytest.raises(ZeroDivisionError):
        list(in_order(lambda n: [1 / n], [1, 0], workers=2))


def test_a_worker_that_dies_is_an_error():
    with pytest.raises(SmithError, match="died"):
        list(in_order(lambda n: [n and os._exit(1)], [0, 1], workers=2))
