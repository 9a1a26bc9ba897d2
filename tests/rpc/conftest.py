import pytest

from tests.rpc.client import Client, lines


@pytest.fixture
def serve(tmp_path):
    """Starts a server; `script` is the replies of its mock model."""
    clients = []

    def start(*flags, script=None, **options):
        if script:
            (tmp_path / "script.jsonl").write_bytes(lines(*script))
            flags = (*flags, "--mock", "script.jsonl")
        clients.append(Client(*flags, cwd=tmp_path, **options))
        return clients[-1]

    yield start
    for client in clients:
        client.kill()
