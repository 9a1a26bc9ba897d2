"""An agent on a real session, against a script or against each SDK and the loopback server."""

import pytest

from smithlib.agent import Agent, Hooks, SessionConversation, Workspace, choose_provider
from smithlib.core.model import ToolResult
from smithlib.masking import Masker, Vault
from tests.agent.scripts import write_script
from tests.agent.server import Server


class Rig:
    def __init__(self, store, folder):
        self.store, self.folder, self.session = store, folder, None
        self.open()

    def open(self, ref=None):
        """As a new process would: with an empty vault."""
        if self.session:
            self.session.close()
        self.vault = Vault()
        masker = Masker(vault=self.vault)
        self.session = self.store.resume(ref, masker=masker) if ref else self.store.create(masker=masker)

    def agent(self, provider, window=None, max_turns=None, **hooks):
        conversation = SessionConversation(self.session, self.vault)
        workspace = Workspace(str(self.folder), self.store.path)
        hooks = Hooks(**{"permit": lambda _: True, **hooks})
        return Agent(conversation, provider, workspace, hooks, window=window, max_turns=max_turns)

    def scripted(self, *replies, **options):
        return self.agent(choose_provider(mock=write_script(self.folder.parent, *replies)), **options)

    def use(self, reply):
        """The result of one tool call."""
        self.scripted(reply, "done").prompt("go")
        return self.results()[-1]

    def entries(self, kind):
        return [entry for entry in self.session.masked_reader.entries() if entry.kind == kind]

    def results(self):
        return [block for entry in self.entries("tool") for block in entry.blocks if isinstance(block, ToolResult)]


@pytest.fixture
def rig(store, tmp_path):
    (tmp_path / "project").mkdir()
    rig = Rig(store, tmp_path / "project")
    yield rig
    rig.session.close()
    assert store.verify() == []


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = Server()
    yield server
    server.stop()


@pytest.fixture(params=["anthropic", "openai", "openai-responses"])
def api(request):
    return request.param


@pytest.fixture
def provider(api, server):
    return choose_provider(f"{api}/test", server.url(api))


@pytest.fixture
def claude(server):
    return choose_provider("anthropic/test", server.url("anthropic"))
