"""The real agents go on from what smith-resume puts back or hands over, as the server's first request shows."""

import json
import re
import shutil
from base64 import b64decode

import pytest

from smithlib import Image, Store, Text, ToolCall, ToolResult
from tests.agent.streams import Say
from tests.formats.transcripts import SECRET

TAKERS = "claude", "codex", "opencode", "pi"
# What a purge removes, from the home folder.
SESSIONS = {
    "claude": [".claude/projects"],
    "codex": [".codex/sessions"],
    "pi": [".pi/agent/sessions"],
    "gemini": [".gemini/tmp", ".gemini/history", ".gemini/projects.json"],
    "opencode": [".local/share/opencode"],
    "opencode2": [".local/share/opencode"],
    "copilot": [".copilot/session-state"],
    "qwen": [".qwen/projects"],
}
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
PNG = Image("image/png", b64decode(PIXEL))
THINKING = "A count will settle it."


def work(agent):
    """Play a session with a secret, large output and a failure. Return its id."""
    count = Say("I will count them.", [agent.shell("seq -f 'row %g of many' 9000")], THINKING)
    session = agent.prompt(f"Count the rows with {SECRET}", count, agent.write("notes.txt", "one\n"), "They are noted.")
    agent.run("smith-import", "-q")  # Gemini CLI removes large output when it resumes, and gets it back
    agent.prompt("Now build it", agent.shell("echo no such target; exit 3"), "It does not build.", resume=session)
    return session


def resume(agent, *arguments):
    return json.loads(agent.run("smith-resume", "--json", *arguments))


def purge(agent):
    agent.run("rm", "-r", *[agent.home / path for path in SESSIONS[agent.name]])


def next_request(agent, session):
    agent.prompt("What is left?", "Nothing is left.", resume=session)
    return agent.server.conversation[-1]


def control_request(agent, session):
    """The request with which the agent goes on from its own files, which are then as they were before."""
    shutil.copytree(agent.home, saved := agent.home.with_name("saved"), symlinks=True)
    request = next_request(agent, session)
    shutil.rmtree(agent.home)
    saved.rename(agent.home)
    return request


def without_ids(value):
    """Codex gives the items of each new turn new ids and times, and Copilot CLI tells the time."""
    if isinstance(value, str):
        return re.sub("<current_datetime>.*?<", "", value)
    if isinstance(value, dict):
        changing = "id", "internal_chat_message_metadata_passthrough"
        return {name: without_ids(inner) for name, inner in value.items() if name not in changing}
    return [without_ids(inner) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", SESSIONS)
def test_after_a_purge_the_request_is_that_of_an_unpurged_control(start, name):
    agent = start(name)
    session = work(agent)
    agent.run("smith-import", "-q")
    assert resume(agent, session)["action"] == ("restored" if name == "gemini" else "kept")
    control = control_request(agent, session)
    purge(agent)
    launch = resume(agent, session)
    assert (launch["action"], launch["id"], launch["missing"]) == ("restored", session, [])
    request = next_request(agent, session)
    assert request.says(SECRET) and len(request.calls) == 3
    assert without_ids(request.history) == without_ids(control.history) and request.calls == control.calls


@pytest.mark.parametrize("placeholders", [False, True])
def test_a_codex_fork_comes_back_with_its_parent(start, placeholders):
    codex = start("codex")
    fork = codex.prompt("Try another way", "That works too.", resume=work(codex), fork=True)
    second = codex.prompt("And a third way", "So does that.", resume=fork, fork=True)
    codex.run("smith-import", "-q")
    control = control_request(codex, second)
    purge(codex)
    codex.run("sh", "-c", "rm ~/.codex/*.sqlite*")
    assert len(resume(codex, second, *["--placeholders"] * placeholders)["files"]) == 3
    request = next_request(codex, second)
    assert request.calls == control.calls and request.says("That works too.")
    assert request.says("[masked:") == placeholders != request.says(SECRET)


@pytest.mark.parametrize("name", TAKERS)
def test_each_of_the_others_takes_a_session_over(start, server, tmp_path, name):
    giver = start(name)
    session = work(giver)
    given = server.conversation[-1]
    giver.run("smith-import", "-q")
    store = Store(tmp_path / "store")
    [origin] = store.list()
    for taker in [start(other) for other in TAKERS if other != name] + [start("opencode2")] * (name == "pi"):
        launch = resume(taker, "--in", taker.source, session)
        [before] = store.stat()
        request = next_request(taker, launch["id"])
        assert [(it.name, it.arguments) for it in request.calls] == [(it.name, it.arguments) for it in given.calls]
        first, _, last = [request.results[call.id] for call in request.calls]
        assert "of many" in first and "no such target" in last
        assert all(map(request.says, ["Count the rows with [masked:", "They are noted.", "It does not build."]))
        assert not request.says(SECRET) and not request.says(THINKING)
        assert request.says("<environment_context>") == (taker.name == "codex")

        taker.run("smith-import", "-q")
        [new] = [info for info in store.list() if info.source_id == launch["id"]]
        [after] = store.stat()
        assert new.origin.startswith(f"{origin.session}:")
        assert (after.prompts, after.tool_calls) == (before.prompts + 1, before.tool_calls)
        assert sum(usage["output"] for usage in new.usage.values()) == request.usage["output"]


def test_the_printed_command_is_one_that_the_tool_takes(start):
    claude, pi = start("claude"), start("pi")
    session = work(pi)
    pi.run("smith-import", "-q")
    purge(pi)
    for agent in pi, claude:
        choice = ["--in", agent.name] * (agent is claude)
        agent.play(["smith-resume", *choice, session, "--", "-p", "What is left?"], "Nothing is left.")
        assert len(agent.server.conversation[-1].calls) == 3


def test_droid_goes_on_from_a_restored_session(start):
    """Without its maker's service it cannot resume, but it can fork."""
    droid = start("droid")
    session = droid.prompt(f"Build it with {SECRET}", droid.shell("echo no such target"), "It does not build.")
    droid.run("smith-import", "-q")
    shutil.rmtree(droid.home / ".factory/sessions")
    assert resume(droid, session)["action"] == "restored"
    droid.prompt("What is left?", "Nothing is left.", resume=session, fork=True)
    assert droid.server.conversation[-1].says("It does not build.")


@pytest.mark.parametrize("name", [*TAKERS, "opencode2"])
def test_images_and_a_call_without_a_result_are_taken_over(start, store, name):
    agent = start(name)
    with store.create(cwd=str(agent.project)) as session:
        session.append("user", [Text("What is this?"), PNG])
        session.append("assistant", [ToolCall("a", "look", {}), ToolCall("b", "wait", {})])
        session.append("tool", [ToolResult("a", "a dot"), PNG])
    request = next_request(agent, resume(agent, "--in", agent.source, session.id)["id"])
    assert request.says("What is this?") and "a dot" in request.results["a"] and "unknown" in request.results["b"]
    assert request.says(PIXEL) or name not in ("claude", "codex")  # the others know that their model has no eyes
