"""These tests run only through `python -m tests.real_agents`, which installs the agents and cuts off the network."""

import os

import pytest

from tests.real_agents.driver import ENABLED
from tests.real_agents.drivers import DRIVERS
from tests.real_agents.server import Server

collect_ignore_glob = [] if os.environ.get(ENABLED) else ["test_*"]


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
def start(tmp_path, server):
    """Set an agent up by its name. All share the test's home, store and project, as `sh` and `store` do."""
    return lambda name: DRIVERS[name](tmp_path, server)
