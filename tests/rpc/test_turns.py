"""The agent over RPC, with a scripted model and real tools."""

import os
import re
import signal
from pathlib import Path

import pytest

from smithlib.masking import Masker
from tests.masking.examples import in_clear
from tests.rpc.client import lines, request

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def calling(name, **arguments):
    return [{"text": "Working.", "tool_calls": [{"name": name, "arguments": arguments}]}, {"text": "Done."}]


def answer(client, asked, allow):
    client.call("session.permit", session=asked["session"], request=asked["request"], allow=allow)


def test_a_turn_streams_masked_text_and_each_entry_once(serve, store):
    client = serve("--yes", script=[*calling("bash", command=f"cat; echo {TOKEN}")[:1], {"text": f"It is {TOKEN}."}])
    id = client.create()
    result = client.call("session.prompt", session=id, prompt="go")
    count = store.info(id).entries
    assert (result["stop"], result["ref"], result["denied"]) == ("done", f"{id}:{count}", False)
    assert [entry["entry"] for entry in client.notified("session.entry")] == [*range(1, count + 1)]
    assert "".join(piece["text"] for piece in client.notified("session.text")) == "Working." + result["text"]
    assert TOKEN not in str(client.notifications) and "[masked:" in result["text"]
    assert not in_clear(store, TOKEN)


def test_turns_run_at_once_and_finish_after_their_sessions_went_cold(serve, tmp_path):
    client = serve("--hot", 1, "--cold-bytes", 0, script=calling("bash", command=f"echo {TOKEN} > $SMITH_SESSION"))
    ids = [client.create() for _ in range(3)]
    turns = [client.start("session.prompt", session=id, prompt="go") for id in ids]
    client.wait_for("session.permission", 3)
    client.create()
    status = client.call("store.status")
    assert (status["running_turns"], status["paged_out_sessions"]) == (3, 3)
    for asked in client.notified("session.permission"):
        answer(client, asked, asked["session"] != ids[1])
    results = [client.result(turn) for turn in turns]
    assert [(result["ref"].split(":")[0], result["denied"]) for result in results] == [(id, id == ids[1]) for id in ids]
    assert (tmp_path / ids[0]).read_text() == (tmp_path / ids[2]).read_text() == TOKEN + "\n"
    assert not (tmp_path / ids[1]).exists()


def test_a_session_with_a_turn_is_busy_until_it_is_cancelled(serve):
    client = serve(script=calling("bash", command="true"))
    id = client.create()
    turn = client.start("session.prompt", session=id, prompt="go")
    asked = client.wait_for("session.permission")
    assert client.code("session.prompt", session=id, prompt="more") == -32002
    assert client.code("session.append", session=id, kind="user", blocks="x") == -32002
    assert client.code("session.select", session=id, entry=1) == client.code("session.close", session=id) == -32002
    assert client.code("session.permit", session=id, request=asked["request"] + 1, allow=True) == -32001
    assert client.call("session.cancel", session=id) == {"cancelled": True}
    assert client.result(turn)["stop"] == "cancelled"
    assert client.call("session.cancel", session=id) == {"cancelled": False}
    assert client.call("session.prompt", session=id, prompt="again")["text"] == "Done."


@pytest.mark.parametrize(
    ("flags", "tools", "script", "denied"),
    [
        (["--yes"], {"bash": "deny"}, calling("bash", command="true"), True),
        (["--yes"], {"*": "deny"}, calling("read", path="script.jsonl"), True),
        ([], {"*": "deny", "bash": "allow"}, calling("bash", command="true"), False),
    ],
)
def test_guards_hold_across_a_restart_and_outrank_yes(serve, flags, tools, script, denied):
    client = serve()
    id = client.create(guards={"tools": tools})
    client.finish()
    client = serve(*flags, script=script)
    assert client.call("session.prompt", session=id, prompt="go")["denied"] == denied
    assert not client.notified("session.permission")


def test_a_guard_set_while_a_request_waits_outranks_its_answer(serve):
    client = serve(script=calling("bash", command="true"))
    id = client.create()
    turn = client.start("session.prompt", session=id, prompt="go")
    asked = client.wait_for("session.permission")
    client.call("session.configure", session=id, guards={"tools": {"bash": "deny"}})
    answer(client, asked, True)
    assert client.result(turn)["denied"]


def test_at_the_end_of_input_turns_finish_and_what_would_be_asked_is_denied(serve):
    client = serve(script=calling("bash", command="true"))
    id = client.create()
    client.write(lines([request(1, "session.prompt", session=id, prompt="go"), request(2, "ping")]))
    client.process.stdin.close()
    while not isinstance(message := client.read(), list):
        pass
    assert {answer["id"]: answer["result"] for answer in message}[1]["denied"]
    client.finish()


def test_a_signal_cancels_a_running_tool_and_closes_the_session(serve, store, tmp_path):
    os.mkfifo(tmp_path / "started")
    client = serve("--yes", script=calling("bash", command="echo > started; sleep 600"))
    id = client.create()
    turn = client.start("session.prompt", session=id, prompt="go")
    (tmp_path / "started").read_text()
    client.process.send_signal(signal.SIGTERM)
    assert client.result(turn)["stop"] == "cancelled"
    assert client.process.wait(60) == 128 + signal.SIGTERM
    assert store.info(id).state == "idle"


def test_the_model_writes_a_summary(serve, store):
    client = serve(script=[{"text": "In short."}])
    id = client.create()
    for kind in ("user", "assistant") * 3:
        client.call("session.append", session=id, kind=kind, blocks="words " * 5000)
    ref = client.call("session.compact", session=id)["ref"]
    with store.open(id) as reader:
        summary = next(reader.effective())
    assert (str(summary.ref), summary.kind) == (ref, "compaction") and "In short." in summary.text


def test_a_turn_that_cannot_run_is_an_error(serve):
    client = serve()
    id = client.create()
    assert client.code("session.prompt", session=id, prompt="no model") == -32602
    client.finish()
    client = serve(script=[{"text": "Once."}])
    assert client.code("session.prompt", session=id, prompt=" ") == -32602
    assert client.code("session.prompt", session=id, prompt="go", cwd="missing") == -32602
    client.call("session.prompt", session=id, prompt="go")
    assert client.code("session.prompt", session=id, prompt="past the script") == -32007
    client.call("session.close", session=id)
    assert client.code("session.prompt", session=id, prompt="go") == -32003


def test_a_turn_does_not_hold_the_output_of_earlier_tools_in_memory(serve, store):
    with store.create(masker=Masker.off()) as session, session.batch():
        for _ in range(200):
            session.append("output", "y" * 500_000, meta={"call": "c"})
    client = serve(script=[{"text": "ok"}])
    assert client.call("session.prompt", session=session.id, prompt="go")["text"] == "ok"
    assert int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{client.process.pid}/status").read_text())[1]) < 100_000
