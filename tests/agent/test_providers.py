"""Both real SDKs against the loopback server: replies, usage, caching and failures."""

import socket
import sys
from threading import Event

import pytest

from smithlib.agent import ProviderError, choose_provider
from smithlib.agent.providers import failures
from smithlib.core.errors import InputError
from smithlib.core.model import Text, Thinking
from tests.agent import rules, streams
from tests.agent.server import Fail, Say

ECHO = ("bash", {"command": "echo hello"})


def test_a_turn_streams_runs_parallel_calls_and_counts_usage(rig, provider, server):
    server.script = [Say("Two calls.", (ECHO, ("bash", {"command": "echo é; exit 3"})), "Hm."), Say("Done é.")]
    text, thinking = [], []
    outcome = rig.agent(provider, text=text.append, thinking=thinking.append).prompt("go")
    assert (outcome.stop, outcome.reply.text) == ("done", "Done é.")
    assert len(text) > 2 and "".join(text) == "Two calls.Done é." and "".join(thinking) == "Hm."
    assert [(result.text, result.error) for result in rig.results()] == [
        ("hello\n", False),
        ("é\n[exit status 3]", True),
    ]
    assert "[exit status 3]" in server.last and not server.refusals
    usage = rig.session.reader.summary.usage["test"]
    assert (usage["output"], usage["cache_read"], usage["cache_write"]) == (14, 40, 20)
    assert outcome.reply.meta["usage"]["input"] > 0


@pytest.mark.parametrize("mode", ["adaptive", "enabled"])
def test_thinking_is_asked_for_and_sent_back_with_its_signature(rig, claude, server, mode):
    server.facts = {"max_tokens": 64_000, "capabilities": {"thinking": {"types": {mode: {"supported": True}}}}}
    server.script = [Say(calls=(ECHO,), thinking="Plan.", redacted=True)]
    rig.agent(claude).prompt("go")
    assert [request["thinking"]["type"] for request in server.requests] == [mode, mode]
    assert server.requests[-1]["messages"][1]["content"][:2] == [
        {"type": "redacted_thinking", "data": rules.REDACTED},
        {"type": "thinking", "thinking": "Plan.", "signature": rules.signature("Plan.")},
    ]


def test_reasoning_and_phases_go_back_to_the_responses_api_which_stores_nothing(rig, server):
    server.script = [Say("Looking.", (ECHO,), "Plan.")]
    rig.agent(choose_provider("openai-responses/test", server.url("openai"))).prompt("go")
    _, reasoning, message, call, output = server.requests[-1]["input"]
    assert (reasoning["id"], reasoning["encrypted_content"]) == ("rs_1", rules.signature("Plan."))
    assert (message["content"], message["phase"]) == ("Looking.", "commentary")
    assert (output["call_id"], output["output"]) == (call["call_id"], "hello\n")
    assert server.requests[-1]["store"] is False


@pytest.mark.parametrize(
    "failure", [Fail(404, "Not found"), Fail(400, "Function tools are not supported here. Please use /v1/responses.")]
)
def test_a_model_that_chat_completions_refuses_is_asked_through_responses_from_then_on(rig, server, failure):
    server.closed["/v1/chat/completions"], server.script = failure, [Say(calls=(ECHO,))]
    assert rig.agent(choose_provider("openai/test", server.url("openai"))).prompt("go").reply.text == "ok"
    assert server.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    with pytest.raises(ProviderError, match=failure.message):
        rig.agent(choose_provider("openai-chat/test", server.url("openai"))).prompt("go")


def test_openais_own_server_is_asked_through_responses_first(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    assert choose_provider("openai/test").apis == ["responses", "chat"]  # nothing is sent


def test_a_failed_response_is_named(rig, server, monkeypatch):
    failed = {"type": "response.failed", "response": {"error": {"code": "server_error", "message": "It broke"}}}
    monkeypatch.setattr(streams, "responses", lambda *_: [failed])
    with pytest.raises(ProviderError, match=r"failed: It broke$"):
        rig.agent(choose_provider("openai-responses/test", server.url("openai"))).prompt("go")


def test_a_thinking_budget_is_not_asked_for_in_a_turn_that_lacks_its_thinking(rig, claude, server):
    server.facts = {"capabilities": {"thinking": {"types": {"enabled": {"supported": True}}}}}
    server.script = [Say(calls=(ECHO,))]
    rig.agent(claude).prompt("go")
    assert ["thinking" in request for request in server.requests] == [True, False]


def test_each_request_begins_like_the_last_and_marks_it_for_the_cache(rig, claude, server):
    rig.agent(claude).prompt("one")
    rig.open(rig.session.id)
    rig.agent(claude).prompt("two")
    first, second = server.requests
    assert (first["system"], first["tools"], first["messages"][0]) == (
        second["system"],
        second["tools"],
        second["messages"][0],
    )
    marked = [second["system"][0], second["messages"][0]["content"][-1], second["messages"][2]["content"][-1]]
    assert all(block["cache_control"] == {"type": "ephemeral"} for block in marked)


@pytest.mark.parametrize(
    ("api", "facts"),
    [
        ("anthropic", {"max_input_tokens": 4096}),
        ("openai", {"data": [{"id": "other"}, {"id": "test", "max_model_len": 4096}]}),
        ("openai", {"data": [{"id": "model.gguf", "meta": {"n_ctx": 4096}}]}),
    ],
)
def test_the_window_is_what_the_server_says(provider, server, facts):
    server.facts = facts
    assert provider.window() == 4096


def test_the_key_comes_from_the_environment_and_is_never_shown(rig, api, server, monkeypatch):
    variable = api.upper().partition("-")[0] + "_API_KEY"
    monkeypatch.setenv(variable, "k3y-9f8e7d6c5b4a\r\n")
    rig.open()
    server.script = [Fail(401, "Incorrect API key provided: k3y-9f8e7d6c5b4a")]
    with pytest.raises(ProviderError, match=f"refused the key .*{variable}") as caught:
        rig.agent(choose_provider(f"{api}/test", server.url(api))).prompt("go")
    assert server.key == "k3y-9f8e7d6c5b4a" and server.key not in str(caught.value)


def test_a_passing_rate_limit_is_retried(rig, provider, server):
    server.script = [Fail(429, "slow down"), Fail(529, "Overloaded"), Say("at last")]
    assert rig.agent(provider).prompt("go").reply.text == "at last"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ([Fail(429, "slow down")] * 5, "limits the rate.*slow down"),
        ([Fail(404, "no such model")] * 2, "check --model"),
        ([Fail(400, "credit is too low")], "rejected the request.*credit"),
        ([Say("Half", (ECHO,), ending="quiet")], "ended before the reply was complete"),
        ([Say("Half", (ECHO,), ending="reset")], "ended before the reply was complete|connection .* failed"),
        ([Say("Half", (ECHO,), ending="error")], "failed: Overloaded"),
        ([Say("Half", (ECHO,), ending="garbage")], "malformed reply"),
    ],
)
def test_a_failure_is_named_and_recorded_and_the_session_goes_on(rig, provider, server, script, message):
    server.script = list(script)
    with pytest.raises(ProviderError, match=message) as caught:
        rig.agent(provider).prompt("first")
    server.script.clear()
    assert rig.entries("event")[-1].text == str(caught.value)
    assert [entry.blocks for entry in rig.entries("assistant")] == [(Text("Half"),)] * isinstance(script[0], Say)
    rig.open(rig.session.id)
    assert rig.agent(provider).prompt("second").reply.text == "ok"
    assert "first" in server.last and not rig.results()


def test_a_server_that_is_down_is_named(rig, api, monkeypatch):
    monkeypatch.setattr(failures, "RETRIES", 0)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ProviderError, match=f"connection to {address} failed"):
            rig.agent(choose_provider(f"{api}/test", f"http://{address}")).prompt("go")


@pytest.mark.parametrize("arguments", ['{"command": "touch x', "[1]", '{"command": NaN}', "[" * 300 + "]" * 300])
def test_malformed_arguments_get_an_error_result(rig, provider, server, arguments):
    server.script = [Say(calls=(("bash", arguments),))]
    assert rig.agent(provider).prompt("go").stop == "done"
    assert "valid JSON object" in server.last and rig.results()[0].error and not server.refusals


@pytest.mark.parametrize("stop", ["length", "refusal"])
def test_an_unfinished_reply_is_not_taken_for_an_answer(rig, provider, server, stop):
    server.script = [Say("The answer i", stop=stop)]
    assert rig.agent(provider).prompt("go").stop == stop


def test_a_silent_stream_can_be_cancelled_and_keeps_what_came(rig, provider, server):
    server.script = [Say("Well, now. ", ending="hang")]
    cancel = Event()
    assert rig.agent(provider, text=lambda _: cancel.set()).prompt("go", cancel).stop == "cancelled"
    (partial,) = rig.entries("assistant")
    assert partial.meta["interrupted"] and partial.text.startswith("Well")
    assert rig.agent(provider).prompt("again").stop == "done"


def test_an_empty_reply_does_not_spoil_the_session(rig, provider, server):
    server.script = [Say(), Say(thinking="only thought")]
    for _ in range(3):
        rig.agent(provider).prompt("go")
    assert not server.refusals and isinstance(rig.entries("assistant")[1].blocks[0], Thinking)


@pytest.mark.parametrize(
    ("model", "url", "message"),
    [
        (None, None, "no model is set.*--model.*SMITH_MODEL"),
        ("gpt", None, "not PROVIDER/MODEL"),
        ("openai/", None, "not PROVIDER/MODEL"),
        ("openai/x", None, "export OPENAI_API_KEY"),
        ("Anthropic/x", None, "export ANTHROPIC_API_KEY"),
        ("openai/x", "127.0.0.1:8080", "needs an http"),
        ("openai/x", "http://127.0.0.1:port", "needs an http"),
    ],
)
def test_a_wrong_choice_says_how_to_choose(model, url, message):
    with pytest.raises(InputError, match=message):
        choose_provider(model, url)


def test_a_missing_sdk_says_how_to_install_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "smithlib.agent.providers.openai_provider", raising=False)
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(InputError, match=r"pip install 'smith-sessions\[agent\]'"):
        choose_provider("openai/x")


@pytest.mark.parametrize(
    ("check", "messages"),
    [
        (
            rules.check_anthropic,
            [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": []}]}],
        ),
        (rules.check_anthropic, [{"role": "user", "content": [{"type": "text", "text": "\ud800"}]}]),
        (rules.check_chat, [{"role": "tool", "tool_call_id": "a", "content": ""}]),
        (rules.check_responses, [{"type": "function_call_output", "call_id": "a", "output": ""}]),
    ],
)
def test_the_server_does_refuse(check, messages):
    with pytest.raises(rules.Refused):
        check({"max_tokens": 1, "messages": messages, "input": messages})
