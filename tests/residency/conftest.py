import pytest

from smithlib import Store
from smithlib.residency import Residency
from tests.residency.disks import MoodyDisk


@pytest.fixture
def disk():
    return MoodyDisk()


@pytest.fixture
def residency(store, disk):
    """Makes a Residency that writes only when told to, and closes it afterwards."""
    made = []

    def make(**options):
        made.append(Residency(Store(store.path, disk=disk), **{"flush_seconds": None, **options}))
        return made[-1]

    yield make
    disk.full = False
    for sessions in made:
        sessions.close()
