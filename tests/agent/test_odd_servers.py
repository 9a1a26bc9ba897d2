"""Servers and settings that the SDKs let through unchecked."""

import pytest

from smithlib import InputError
from smithlib.agent import ProviderError, choose_provider
from tests.agent import streams


@pytest.fixture
def odd(server, monkeypatch):
    """A Chat Completions server that sends these deltas, one for each request."""

    def start(*deltas, usage=None):
        replies = iter(deltas)

        def events(*_):
            return [{"choices": [{"index": 0, "delta": next(replies), "finish_reason": "stop"}], "usage": usage}]

        monkeypatch.setattr(streams, "chat", events)
        return choose_provider("openai/test", server.url("openai"))

    return start


def test_text_that_is_no_string_is_a_malformed_reply(rig, odd):
    agent = rig.agent(odd({"content": [{"type": "text", "text": "x"}]}, {"content": "fine"}))
    with pytest.raises(ProviderError, match="malformed"):
        agent.prompt("go")
    assert agent.prompt("again").reply.text == "fine"


def test_a_call_may_have_a_number_for_its_id_and_parsed_arguments(rig, odd):
    call = {"index": 0, "id": 7, "function": {"name": "bash", "arguments": {"command": "echo ran"}}}
    rig.agent(odd({"tool_calls": [call]}, {"content": "done"})).prompt("go")
    assert [(result.id, result.text) for result in rig.results()] == [("7", "ran\n")]


@pytest.mark.parametrize("count", [-1, 1 << 70])
def test_impossible_usage_does_not_cost_the_reply(rig, odd, count):
    assert rig.agent(odd({"content": "kept"}, usage={"completion_tokens": count})).prompt("go").reply.text == "kept"


def test_limits_that_are_no_numbers_are_guessed(rig, server, claude):
    server.facts = {"max_input_tokens": "many", "max_tokens": [], "capabilities": {"thinking": True}}
    assert rig.agent(claude).prompt("go").reply.text == "ok"


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    "setting", ["{}_BASE_URL=http://127.0.0.1:port", "SSL_CERT_FILE=missing", "ALL_PROXY=odd://me:hunter2@127.0.0.1:1"]
)
def test_a_setting_that_the_sdk_cannot_use_is_named(api, server, monkeypatch, setting):
    maker = api.upper().partition("-")[0]
    monkeypatch.setenv(f"{maker}_BASE_URL", server.url(api))
    name, value = setting.format(maker).split("=")
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=name) as caught:
        choose_provider(f"{api}/test")
    assert "hunter2" not in str(caught.value)
