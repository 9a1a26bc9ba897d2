"""After smith-setup --agents, the real programs run the hook, start the server and see the skill."""

import json
import re
import time

import pytest

from smithlib import Store
from tests.agent.streams import Call
from tests.real_agents.drivers import DRIVERS

PROMPT = "Why does the zeppelin invoice test fail"
SECONDS = 2
FIND = {
    "claude": Call("mcp__smith__find", {"query": "zeppelin"}),
    "codex": Call("exec", 'text(await tools.mcp__smith__find({query: "zeppelin"}))', freeform=True),
}
LIST_HOOKS = """
coproc codex app-server
exec 3>&"${COPROC[1]}" 4<&"${COPROC[0]}"
echo '{"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}' >&3
echo '{"id": 2, "method": "hooks/list", "params": {}}' >&3
grep -m 1 '"id":2' <&4
"""


@pytest.fixture
def folder(tmp_path):
    """A store whose name a shell or an agent would be glad to expand."""
    return tmp_path / 'it\'s "$HOME" ${HOME} {env:HOME} 100% \\ é'


@pytest.fixture
def set_up(start, folder):
    def run(name, agent=None):
        agent = agent or start(name)
        if name == "opencode":
            pretend_to_have_fetched_the_plugin_library(agent)
        agent.run("smith-setup", "--agents", "--only", agent.source, "--dir", folder)
        return agent

    return run


def pretend_to_have_fetched_the_plugin_library(agent):
    package = {"dependencies": {"@opencode-ai/plugin": "*"}}
    agent.save(".config/opencode/node_modules/@opencode-ai/plugin/package.json", {})
    agent.save(".config/opencode/package.json", package)
    agent.save(".config/opencode/package-lock.json", {"packages": {"": package}})


def imported(folder, words, seconds=60):
    """The first match for these words, as soon as a hook has imported one."""
    deadline = time.monotonic() + seconds
    while not (found := list(Store(folder).find(words))):
        assert time.monotonic() < deadline, f"nothing was imported within {seconds} seconds"
    return found[0]


@pytest.mark.parametrize("name", DRIVERS)
def test_a_turn_is_findable_within_two_seconds_and_the_skill_is_offered(set_up, server, folder, name):
    agent = set_up(name)
    session = agent.prompt(PROMPT, "The gondola was rounded twice.")
    imported(folder, "gondola", SECONDS)
    found = json.loads(agent.run("smith-find", "--dir", folder, "--json", "zeppelin"))
    assert found["source_id"] == session
    assert re.search("Search and read the earlier sessions|smith/SKILL.md", json.dumps(server.conversation[-1].body))


@pytest.mark.parametrize("name", FIND)
def test_an_agent_finds_the_right_session_through_the_server(set_up, server, folder, name):
    agent = set_up(name)
    agent.allowed_tools = "mcp__smith__find"
    if name == "codex":  # it waits only a second for a server, and unlike a real model, the script answers at once
        config = agent.home / ".codex/config.toml"
        config.write_text("mcp_optional_startup_grace_ms = 60000\n" + config.read_text())
    agent.prompt("Rename the submarine module", "It is renamed.")
    agent.prompt(PROMPT, "The gondola was rounded twice.")
    wanted, other = imported(folder, "gondola").session, imported(folder, "submarine").session
    agent.prompt("What did we learn about that airship", FIND[name], "It was the rounding.")
    [result] = server.conversation[-1].results.values()
    assert wanted in result and PROMPT in result and other not in result


@pytest.mark.parametrize("name", ["gemini", "opencode", "opencode2", "copilot", "qwen"])
def test_other_agents_offer_the_servers_tools(set_up, server, name):
    def is_offered(request):
        return re.search(r"smith[-_.]+find\b", json.dumps(request.body))

    def work_until_offered(request):
        """Not every agent waits for its servers to start."""
        if is_offered(request) or len(server.conversation) > 30:
            return "Done."
        server.script.append(work_until_offered)
        return agent.shell(f"echo {len(server.conversation)}")

    agent = set_up(name)
    agent.prompt(PROMPT, work_until_offered)
    assert is_offered(server.conversation[-1])


@pytest.mark.parametrize("name", ["pi", "droid"])
def test_agents_that_load_tools_on_demand_connect_to_the_server(set_up, name):
    assert re.search(r"smith\W+(stdio +)?connected", set_up(name).run(name, "mcp", "list"))


@pytest.mark.parametrize(("name", "file"), [("claude", ".claude.json"), ("codex", ".codex/config.toml")])
def test_removal_keeps_what_the_agent_itself_has_added_since(start, set_up, name, file):
    agent = start(name)
    scope = ["--scope", "user"] * (name == "claude")
    agent.run(name, "mcp", "add", *scope, "first", "--", "true")
    path = agent.home / file
    original = path.read_text()
    set_up(name, agent)
    agent.run("smith-setup", "--agents", "--remove", "--only", name)
    assert path.read_text() == original

    set_up(name, agent)
    agent.run(name, "mcp", "add", *scope, "second", "--", "true")
    agent.run("smith-setup", "--agents", "--remove", "--only", name)
    assert "smith" not in path.read_text().replace(str(agent.project), "")
    agent.run(name, "mcp", "remove", *scope, "second")
    assert path.read_text() == original


def test_codex_keeps_a_notify_command_and_runs_the_hook_once_the_person_trusts_it(start, set_up, folder):
    agent = start("codex")
    config = agent.home / ".codex/config.toml"
    config.write_text('notify = ["true"]\n' + config.read_text())
    set_up("codex", agent)
    assert config.read_text().startswith('notify = ["true"]\n') and "trusted_hash" not in config.read_text()
    [hook] = json.loads(agent.run("bash", "-c", LIST_HOOKS))["result"]["data"][0]["hooks"]
    assert hook["trustStatus"] == "untrusted"
    config.write_text(f'{config.read_text()}\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
    agent.prompt(PROMPT, "The gondola was rounded twice.")
    imported(folder, "gondola", SECONDS)
