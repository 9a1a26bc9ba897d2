"""Turns over RPC through the real SDKs, against the loopback server."""

import pytest

from tests.agent.conftest import api, server  # noqa: F401
from tests.agent.server import Fail, Say
from tests.masking.examples import in_clear
from tests.rpc.test_turns import TOKEN


@pytest.fixture
def model(server):  # noqa: F811
    yield server
    assert server.refusals == []


@pytest.fixture
def client(serve, model, api):  # noqa: F811
    return serve("--model", f"{api}/test", "--base-url", model.url(api), "--hot", 1, "--yes")


def test_a_conversation_with_tools_failures_and_a_compaction(client, model, store):
    id = client.create()
    model.script = [Say("Looking.", [("bash", {"command": f"echo {TOKEN}"})], "hm"), Say("Done."), Fail(401, "no")]
    assert client.call("session.prompt", session=id, prompt=f"use {TOKEN}")["text"] == "Done."
    assert "".join(piece["text"] for piece in client.notified("session.thinking")) == "hm"
    assert client.code("session.prompt", session=id, prompt="refused") == -32007
    client.create()
    assert client.call("session.compact", session=id)["ref"]
    assert client.call("session.prompt", session=id, prompt="more")["text"] == "ok"
    client.finish()
    assert "the summary" in model.last and TOKEN not in str([model.requests, model.summaries, client.notifications])
    assert not in_clear(store, TOKEN)


def test_a_stream_that_hangs_holds_up_no_other_turn_and_can_be_cancelled(client, model):
    model.script = [Say("half of a reply", ending="hang")]
    stuck, others = client.create(), [client.create() for _ in range(4)]
    turn = client.start("session.prompt", session=stuck, prompt="go")
    client.wait_for("session.text")
    turns = [client.start("session.prompt", session=id, prompt="go") for id in others]
    assert [client.result(turn)["text"] for turn in turns] == ["ok"] * 4
    client.call("session.cancel", session=stuck)
    assert client.result(turn)["stop"] == "cancelled"
    assert client.call("session.prompt", session=stuck, prompt="again")["text"] == "ok"
    client.finish()
