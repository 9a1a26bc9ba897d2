"""One run in which a subagent does a part of the work, and a fork of it. The import is what the server saw."""

import pytest

from smithlib import Store
from smithlib.core.model import USAGE_COUNTS, ToolCall, ToolResult
from tests.formats.test_conservation import lost
from tests.real_agents.driver import Driver
from tests.real_agents.drivers import DRIVERS
from tests.real_agents.test_import import blocks, typed

PROMPTS, TASK = ["Send for a helper", "Try another way"], "Write the notes down"


@pytest.mark.parametrize("name", [name for name, driver in DRIVERS.items() if driver.delegate is not Driver.delegate])
def test_each_prompt_call_result_and_token_counts_once(start, server, tmp_path, name):
    agent = start(name)
    helped = [*agent.delegate(TASK), agent.write("notes.txt", "one\ntwo\n"), "They are written."]
    own = [*agent.reads("notes.txt"), agent.edit("notes.txt", "two", "three"), agent.shell("exit 3"), "It is done."]
    session = agent.prompt(PROMPTS[0], *helped, *own)
    agent.prompt(PROMPTS[1], "That works too.", resume=session, fork=agent.forks)
    assert agent.run("sh", "-c", "smith-import -q 2>&1") == ""

    store = Store(tmp_path / "store")
    infos = sorted(store.list(subagents=True), key=lambda info: info.source_id != session)
    entries = [entry for info in infos for entry in store.open(info.session).entries()]
    entries = [entry for entry in entries if not entry.meta.get("inherited")]
    assert typed(entries) == PROMPTS and any(TASK in entry.text for entry in entries if entry.kind == "system")
    assert len(store.list()) == 1 + agent.forks

    asked = [(call.name, call.arguments) for request in server.conversation for call in request.reply.calls]
    calls, results = blocks(entries, ToolCall), blocks(entries, ToolResult)
    assert sorted([(call.name, call.arguments) for call in calls], key=lambda it: it[0]) == sorted(
        asked, key=lambda it: it[0]
    )
    assert sorted(result.id for result in results) == sorted(call.id for call in calls)
    assert sum(result.error for result in results) == 1

    counted = [sum(usage[count] for info in infos for usage in info.usage.values()) for count in USAGE_COUNTS]
    assert counted == [sum(request.usage[count] for request in server.conversation) for count in USAGE_COUNTS]
    assert lost(Store(tmp_path / "again"), *{info.source_path for info in infos}) == []
    assert agent.run("smith-blame", "notes.txt").count("three") == 1
