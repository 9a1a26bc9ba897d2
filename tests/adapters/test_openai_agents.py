"""The OpenAI Agents SDK on a smith session."""

import asyncio
import copy
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from agents import Agent, OpenAIResponsesModel, RunConfig, Runner, function_tool, set_tracing_disabled
from agents.memory import Session, SessionSettings
from openai import AsyncOpenAI

from smithlib import InputError, Store
from smithlib.adapters import leases, openai_agents
from smithlib.adapters.openai_agents import SmithSession
from smithlib.residency import Residency, UnsavedError
from tests.masking.examples import in_clear
from tests.residency.disks import MoodyDisk

set_tracing_disabled(True)
run = asyncio.run
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def said(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}


def call(id, arguments):
    return {"type": "function_call", "call_id": id, "name": "weather", "arguments": arguments}


ITEMS = [
    {"role": "developer", "content": "Be brief."},
    {"role": "user", "content": "lone \ud800 and \0"},
    {"role": "user", "content": ""},
    {"role": "user", "content": [{"type": "input_image", "image_url": "data:image/png;base64,cGl4ZWxz"}]},
    {"role": "user", "content": [{"type": "input_image", "image_url": "data:image/png;base64,not base64"}, 3]},
    {"type": "reasoning", "id": "rs", "summary": [{"type": "summary_text", "text": "hm"}], "encrypted_content": TOKEN},
    call("a", '{"zone": 1,  "city": "Oslo"}'),
    call("b", '{"cut short'),
    call("c", '{"n": NaN}'),
    {"type": "function_call_output", "call_id": "a", "output": "sunny"},
    {"type": "function_call_output", "call_id": "b", "output": [{"type": "input_text", "text": "in parts"}]},
    {"type": "web_search_call", "id": "ws", "action": {"type": "search", "query": "fjords"}},
    {"type": "from_the_future", "n": [1.5, 2**70, None]},
    said("x" * 1_200_000),
    said("Sunny."),
]


@pytest.fixture
def sessions(store):
    with Residency(store) as sessions:
        yield sessions


@pytest.fixture
def model(monkeypatch):
    """A loopback Responses API that asks for the weather once after each prompt, and keeps the inputs that it got."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    inputs = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            inputs.append(items := json.loads(self.rfile.read(int(self.headers["content-length"])))["input"])
            last, n = items[-1], len(inputs)
            if "output" in last:
                output = said(last["output"]) | {"id": f"msg_{n}"}
            else:
                output = call(f"call_{n}", json.dumps({"city": last["content"]}))
            body = {"id": f"resp_{n}", "object": "response", "status": "completed", "model": "m", "output": [output]}
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", inputs
        server.shutdown()


def test_the_runner_holds_a_tool_conversation_across_a_restart(store, model, sh):
    url, inputs = model

    @function_tool
    def weather(city: str) -> str:
        return f"Sunny in {city}"

    async def ask(prompt):
        async with AsyncOpenAI(base_url=url, api_key="none") as client:
            agent = Agent(name="forecaster", tools=[weather], model=OpenAIResponsesModel("m", client))
            with Residency(store) as sessions:
                config = RunConfig(tracing_disabled=True)
                result = await Runner.run(agent, prompt, session=SmithSession("chat", sessions), run_config=config)
        return result

    first = run(ask("Oslo"))
    assert (first.final_output, run(ask("Lima")).final_output) == ("Sunny in Oslo", "Sunny in Lima")
    assert inputs[2] == [*first.to_input_list(), {"role": "user", "content": "Lima"}]
    assert sh("smith-cat --json chat | jq -r .kind").stdout.split() == ["user", "assistant", "tool", "assistant"] * 2
    assert ":tool:Sunny in Lima" in sh("smith-grep --tool weather Sunny").stdout
    assert "chat" in sh("smith-ls --source openai-agents").stdout


def test_items_come_back_as_they_were_hot_cold_and_from_the_file(sessions, sh):
    session, given = SmithSession("s", sessions), copy.deepcopy(ITEMS)
    assert isinstance(session, Session)
    run(session.add_items(given))
    assert given == ITEMS
    for step in (lambda: None, session.close, sessions.close):
        step()
        got = run(session.get_items())
        assert got == ITEMS
        got[-1]["content"].clear()
        assert run(session.get_items(2)) == ITEMS[-2:]
    assert sh("smith-grep 'fjords|in parts|^Oslo|^hm' | wc -l").stdout.strip() == "4"


def test_limits_follow_the_sdk(sessions):
    session = SmithSession("s", sessions, session_settings=SessionSettings(limit=2))
    run(session.add_items(ITEMS[:3]))
    assert [len(run(session.get_items(limit))) for limit in (None, 0, 1, 9, -1)] == [2, 0, 1, 3, 3]


def test_pop_and_clear_erase_nothing_and_delete_removes_the_file(sessions, store):
    session = SmithSession("s", sessions)
    assert (run(session.get_items()), run(session.pop_item()), run(session.clear_session())) == ([], None, None)
    assert store.list() == []
    run(session.add_items(ITEMS[:3]))
    assert run(session.pop_item()) == ITEMS[2]
    run(session.add_items(ITEMS[-1:]))
    assert run(session.get_items()) == [*ITEMS[:2], ITEMS[-1]]
    run(session.clear_session())
    assert (run(session.get_items()), run(session.pop_item()), store.info("s").entries) == ([], None, 4)
    run(session.delete())
    assert store.list() == []
    run(session.add_items(ITEMS[:1]))
    assert run(session.get_items()) == ITEMS[:1]


def test_secrets_are_masked_unless_that_is_turned_off(sessions, store):
    items = [
        {"role": "user", "content": TOKEN},
        call("a", json.dumps({"text": f"key\n{TOKEN}\n", "n": 1})),
        said(TOKEN),
    ]
    masked, plain = SmithSession("masked", sessions, reveal=False), SmithSession("plain", sessions, mask=False)
    run(masked.add_items(items))
    run(plain.add_items(items))
    assert run(plain.get_items()) == items
    assert json.loads(run(masked.get_items())[1]["arguments"]) == {"text": "key\n[masked:github-token]\n", "n": 1}
    assert not in_clear(store, TOKEN, [masked.id])


def test_a_scrub_reaches_arguments_whose_spelling_is_sealed(sessions, store):
    session, listed = SmithSession("s", sessions), 'swörd"fish/42'
    spelled = json.dumps({"z": TOKEN, "a": listed}, indent=1).replace("/", "\\/")
    run(session.add_items([call("a", spelled)]))
    assert run(session.get_items()) == [call("a", spelled)]
    session.close()
    store.scrub("s", [listed])
    assert json.loads(run(session.get_items())[0]["arguments"]) == {"z": TOKEN, "a": "[masked:scrubbed]"}
    assert store.verify(secrets=[listed]) == []


def test_a_scrubbed_image_comes_back_as_text(sessions, store):
    session = SmithSession("s", sessions)
    run(session.add_items(ITEMS[3:4]))
    session.close()
    store.scrub("s", ["pixels"])
    assert run(session.get_items())[0]["content"] == [{"type": "input_text", "text": "[masked:scrubbed]"}]


def test_a_bad_item_keeps_its_whole_batch_out(sessions):
    session = SmithSession("s", sessions)
    for bad in ("text", {"role": "user", "content": object()}):
        with pytest.raises(InputError):
            run(session.add_items([ITEMS[0], bad]))
    assert run(session.get_items()) == []


def test_objects_for_one_session_share_it_with_each_other_and_with_other_writers(store):
    objects = [SmithSession("s") for _ in range(8)]

    async def at_once():
        await asyncio.gather(*(session.add_items([said(str(n))]) for n, session in enumerate(objects)))

    run(at_once())
    objects[0].close()
    with store.resume("s") as theirs:
        theirs.append("event", "not for the model")
        theirs.append("user", "typed in smith")
    items = run(objects[1].get_items())
    assert (len(items), items[-1]) == (9, {"role": "user", "content": "typed in smith"})


def test_a_slow_disk_does_not_hold_up_the_event_loop(store, monkeypatch):
    monkeypatch.setattr(openai_agents, "_QUICK_SECONDS", 0)
    disk = MoodyDisk()

    async def scenario(session):
        await session.add_items(ITEMS[:1])
        disk.holding = True
        writing = asyncio.create_task(session.add_items(ITEMS[1:2]))
        await asyncio.to_thread(disk.entered.wait)
        assert not writing.done()
        disk.release.set()
        await writing

    with Residency(Store(store.path, disk=disk)) as sessions:
        run(scenario(SmithSession("s", sessions)))


def reasoning(id, *texts):
    summary = [{"type": "summary_text", "text": text} for text in texts]
    return {"type": "reasoning", "id": id, "summary": summary, "encrypted_content": f"sealed-{id}"}


@pytest.mark.parametrize("secret", [TOKEN, "only-known-later"])
def test_masked_reasoning_loses_its_encrypted_content_and_nothing_sent_refers_to_it(sessions, store, secret):
    session, asked = SmithSession("s", sessions, reveal=secret != TOKEN), call("a", "{}")
    before = [ITEMS[0], reasoning("rs_0", "one\n", "", "twö"), said("kept")]
    after = [{"type": "function_call_output", "call_id": "a", "output": "sunny"}, reasoning("rs_2"), said("later")]
    search = {"type": "web_search_call", "id": "ws", "action": {"type": "search"}}
    run(session.add_items([*before, reasoning("rs_1", "fine", secret), search, asked | {"id": "fc"}, *after]))
    session.close()
    if secret != TOKEN:
        store.scrub("s", [secret])
    assert run(session.get_items()) == [*before, asked, *after]
    assert not in_clear(store, "sealed-rs_1")
    assert bool(store.verify(secrets=["sealed-rs_1"])) == (secret == TOKEN)  # a scrub destroys it; masking seals it


def test_items_read_while_hot_are_not_decoded_again_when_cold(sessions, monkeypatch):
    session = SmithSession("s", sessions)
    run(session.add_items(ITEMS[:3]))
    run(session.get_items(2))
    for _ in range(2):
        session.close()
        with monkeypatch.context() as patch:
            patch.setattr(openai_agents, "to_item", None)
            assert run(session.get_items(2)) == ITEMS[1:3]
        assert run(session.get_items()) == ITEMS[:3]
        sessions.reopen(session.id)


def test_a_retry_after_a_failed_write_adds_the_items_once(store, monkeypatch):
    monkeypatch.setattr(leases.Leases, "start", lambda *_: None)  # so that the disk fails in the write, not at the lock
    disk, item = MoodyDisk(), {"role": "user", "content": "again"}
    with Residency(Store(store.path, disk=disk), flush_seconds=None) as sessions:
        session = SmithSession("chat", sessions)
        run(session.add_items([said("first")]))
        disk.full = True
        with pytest.raises(UnsavedError):
            run(session.add_items([item]))
        disk.full = False
        run(session.add_items([item]))
        assert run(session.get_items()) == [said("first"), item] and store.info("chat").entries == 2


def test_what_hosted_tools_found_can_be_searched(sessions, store):
    items = [
        {"type": "mcp_call", "id": "m", "name": "f", "arguments": "{}", "output": "marker 1"},
        {"type": "code_interpreter_call", "id": "c", "code": "", "outputs": [{"type": "logs", "logs": "marker 2"}]},
        {"type": "file_search_call", "id": "f", "queries": ["marker 3"], "results": [{"text": "marker 4"}]},
        {"type": "local_shell_call_output", "id": "l", "output": "marker 5"},
    ]
    run((session := SmithSession("chat", sessions)).add_items(items))
    assert len(list(store.grep("marker"))) == 5 and run(session.get_items()) == items


def test_a_limit_and_a_pop_see_the_history_as_it_is_without_withheld_reasoning(sessions):
    reasoning = {"type": "reasoning", "summary": [{"text": TOKEN}], "encrypted_content": "signed"}
    prompt, session = {"role": "user", "content": "hi"}, SmithSession("chat", sessions, reveal=False)
    run(session.add_items([prompt, reasoning, {"type": "web_search_call", "id": "ws"}, said("found")]))
    whole = run(session.get_items())
    assert len(whole) == 2 and [run(session.get_items(n)) for n in (0, 1, 2)] == [[], whole[1:], whole]
    assert [run(session.pop_item()) for _ in range(3)] == [whole[1], prompt, None]


def test_a_session_whose_file_was_removed_begins_anew(sessions, store):
    session = SmithSession("chat", sessions)
    run(session.add_items([said("old")]))
    os.remove(store.info("chat").path)
    run(session.add_items([said("new")]))
    assert run(session.get_items()) == [said("new")]
