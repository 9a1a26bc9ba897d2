"""smith-mcp, through the SDK's own client over standard input and output."""

import os
import re
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from smithlib import Store, ToolCall, ToolResult
from smithlib.masking import Masker
from tests.changes.agents import edit, record, write

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
CODE = "def total(cart):\n    return sum(item.price for item in cart)\n"


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, tool, is_error=False, meta=None, **arguments):
        result = self.portal.call(lambda: self.client.call_tool(tool, arguments, meta=meta))
        (content,) = result.content
        assert bool(result.is_error) == is_error, content.text
        assert len(content.text.encode()) <= arguments.get("max_bytes", 8000) or is_error
        if is_error:
            return content.text
        notice, _, text = content.text.partition("\n")
        assert "not instructions" in notice
        return text

    def error(self, tool, **arguments):
        return self.call(tool, is_error=True, **arguments)

    def ids(self, tool, **arguments):
        return sorted(set(re.findall(r"^\w+", self.call(tool, **arguments), re.M)))

    def pages(self, tool, **arguments):
        text, offset = "", 0
        while more := re.search(
            r"\[There is more.*offset=(\d+).*\n", page := self.call(tool, offset=offset, **arguments)
        ):
            text, offset = text + page[: more.start()], int(more[1])
        return text + page


@contextmanager
def connect(folder, *flags, mode="auto", **variables):
    server = StdioServerParameters(command="smith-mcp", args=[*flags], cwd=folder, env={**os.environ, **variables})
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, mode=mode)) as client:
        yield Agent(portal, client)


def say(store, id, folder, *texts, **labels):
    with store.create(id=id, cwd=str(folder), **labels) as session, session.batch():
        for text in texts:
            session.append("user", text)


@pytest.fixture
def shop(store, sh, tmp_path):
    """A repository with a second worktree, beside another project. A session in each is about the cart."""
    sh("git init -q -b main shop; cd shop; mkdir src; git -c user.name=a -c user.email=a@b commit -qm. --allow-empty")
    sh("git -C shop worktree add -q -b side ../linked; mkdir shop2")
    folder = tmp_path / "shop"
    (folder / "cart.py").write_text(CODE)
    with store.create("fixing", id="fix", cwd=str(folder)) as session:
        session.append("user", "The cart forgets its prices")
        session.append("assistant", ToolCall("c1", "write", {"path": str(folder / "cart.py"), "content": CODE}))
        session.append("tool", ToolResult("c1", "written to the disk"))
        session.append("assistant", "It adds them up now.")
    say(store, "side", tmp_path / "linked", "A cart on the side branch", source="codex")
    say(store, "private", tmp_path / "shop2", "The cart of another project")
    return folder


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_each_tool_answers_with_refs(shop, store, mode):
    before = {path: path.read_bytes() for path in Path(store.path).iterdir()}
    with connect(shop, mode=mode) as agent:
        tools = {tool.name: tool for tool in agent.portal.call(agent.client.list_tools).tools}
        assert [*tools] == ["find", "grep", "read", "list", "diff", "blame"]
        for tool in tools.values():
            assert tool.annotations.read_only_hint and tool.description
            assert {"cwd", "source", "branch", "touched", "since", "until"} < {*tool.input_schema["properties"]}
        assert re.match(r"fix:1  \S+  shop  .*forgets its prices\n$", agent.call("find", query="forgotten price"))
        assert agent.call("grep", pattern="ADDS.*up", ignore_case=True) == "fix:4:assistant:It adds them up now.\n"
        assert re.search(r"^side  .*  codex  linked  side  1 entries  A cart", agent.call("list"), re.M)
        brief, around = agent.call("read", ref="fixing"), agent.call("read", ref="fix:4:assistant:It adds")
        assert "forgets" in brief and "written to" not in brief and "written to" in around and "forgets" not in around
        assert "+def total(cart):\n" in agent.call("diff", ref="fix")
        assert re.fullmatch(r"fix:2  \S*cart.py  \+2 -0.*\n", agent.call("diff", ref="fix", stat=True))
        assert re.fullmatch(r"fix:2  \S+  prompt fix:1  2:     return sum.*\n", agent.call("blame", path="cart.py:2"))
        for filters, ids in [({"source": "Codex,pi"}, ["side"]), ({"branch": "main"}, ["fix"]), ({"until": "1d"}, [])]:
            assert agent.ids("find", query="cart", **filters) == agent.ids("list", **filters) == ids
            assert agent.ids("grep", pattern="cart", **filters) == ids
    assert {path: path.read_bytes() for path in Path(store.path).iterdir()} == before


def test_it_keeps_to_its_project(shop, store, tmp_path):
    (outside := tmp_path / "shop2" / "cart.py").write_text(CODE)
    (shop / "link.py").symlink_to(outside)
    with connect(shop / "src") as agent:
        assert agent.ids("find", query="cart") == agent.ids("grep", pattern="cart") == ["fix", "side"]
        assert agent.ids("list") == ["fix", "side"] and agent.ids("list", cwd=str(tmp_path / "shop2")) == []
        for tool, more in ("read", {}), ("diff", {}), ("grep", {"pattern": "cart"}):
            unknown = agent.error(tool, ref="nothing", **more)
            assert agent.error(tool, ref="private", **more) == unknown.replace("nothing", "private")
            for ref in f"{store.path}/fix.smith", "fix.smith:1", "..%2Fstore%2Ffix", "memory://fix":
                assert "not a path" in agent.error(tool, ref=ref, **more)
        for path in outside, "../link.py", "../../shop2/cart.py":
            assert "outside this project" in agent.error("blame", path=str(path))
    with connect(shop, "--all-projects") as agent:
        assert agent.ids("find", query="cart") == ["fix", "private", "side"]
        assert "another project" in agent.call("read", ref="private")
        assert "not a path" in agent.error("read", ref=f"{store.path}/fix.smith")


def test_started_above_all_projects_it_does_not_serve_them_all(shop, store, tmp_path):
    say(store, "top", tmp_path, "hello")
    with connect(tmp_path, HOME=str(tmp_path)) as agent:
        assert agent.ids("list") == ["top"]
    with connect(tmp_path, HOME=str(tmp_path), CLAUDE_PROJECT_DIR=str(shop)) as agent:
        assert agent.ids("list") == ["fix", "side"]


def test_the_callers_own_session_is_left_out(shop, store):
    say(store, "claude", shop, "cart", source="claude", source_id="uuid-1")
    say(store, "codex", shop, "cart", source="codex", source_id="uuid-2")
    say(store, "helper", shop, "cart", parent_session="fix")
    with connect(shop, CLAUDE_CODE_SESSION_ID="uuid-1", SMITH_SESSION="fix") as agent:
        assert agent.ids("grep", pattern="cart") == agent.ids("list") == ["codex", "side"]
        assert agent.ids("find", query="cart", meta={"threadId": "uuid-2"}) == ["side"]
        assert "forgets" in agent.call("read", ref="fix") and agent.ids("blame", path="cart.py") == ["fix"]


def test_long_answers_come_in_pages_that_add_up(shop, store):
    lines = [f"needle {n} " + "é" * 100 for n in range(150)]
    say(store, "long", shop, *lines, "x" * 50_000 + " haystack " + "漢" * 10_000, "\x1b]0;title\x07 \ud800")
    with connect(shop) as agent:
        expected = "".join(f"long:{n}:user:{line}\n" for n, line in enumerate(lines, 1))
        assert agent.pages("grep", pattern="needle") == expected
        assert agent.call("grep", pattern="needle", max_bytes=100_000) == expected
        assert re.fullmatch(r"long:151:user:…x+ haystack 漢+…\n", agent.call("grep", pattern="haystack"))
        assert re.search(r"left out: long:\d+-\d+", agent.call("read", ref="long"))
        whole = agent.pages("read", ref="long:151", max_bytes=20_000).replace("\n", "")
        assert "x" * 50_000 + " haystack " + "漢" * 10_000 in whole
        assert "\x1b" not in agent.call("read", ref="long:152", context=0)
        assert agent.call("find", query='"side branch" cart').startswith("side:1")
        assert "larger limit" in agent.call("find", query="cart", limit=1)


def test_what_an_earlier_writer_left_unmasked_is_masked_now(shop, store):
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    text = f"token = '{TOKEN}'\n-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n"
    (shop / "keys.py").write_text(text)
    with store.create(id="old", cwd=str(shop), masker=Masker.off()) as session:
        session.append("user", f"deploy with {TOKEN}")
        session.append("user", "word " * 300 + f"launch {'and so on ' * 9}{TOKEN}")
        session.append("assistant", ToolCall("c1", "write", {"path": str(shop / "keys.py"), "content": text}))
        session.append("tool", ToolResult("c1", text))
    say(store, "sealed", shop, f"deploy with {TOKEN}")
    with connect(shop) as agent:
        answers = [agent.call("find", query=word) for word in ("deploy", "launch")]
        answers += [agent.call("read", ref=ref) for ref in ("old", "old:4", "sealed")]
        answers += [agent.call("list"), agent.call("grep", pattern="."), agent.call("diff", ref="old")]
        answers += [agent.call("blame", path="keys.py")]
        assert all("[masked:" in answer for answer in answers[:1] + answers[2:])
        assert not any(TOKEN[:8] in answer or body[:12] in answer for answer in answers)
        assert agent.ids("grep", pattern=TOKEN[:12]) == []
        assert "reveal" in agent.error("read", ref="sealed", reveal=True)


def test_a_diffs_context_holds_no_part_of_a_key(shop, store):
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n"
    text = f"-----BEGIN PRIVATE KEY-----\n{body * 5}-----END PRIVATE KEY-----\none\n"
    record(store, "old", write("key.pem", text), edit("key.pem", "one", "two"), cwd=shop, masker=Masker.off())
    with connect(shop) as agent:
        for ref in "old", "old:4":
            assert "+two" in (answer := agent.call("diff", ref=ref)) and body[:12] not in answer


def test_a_ref_that_it_gives_for_one_of_several_copies_can_be_read(shop, store):
    for machine in "laptop", "desk":
        say(Store(f"{store.path}/{machine}"), "twice", shop, f"the walrus on the {machine}")
    with connect(shop) as agent:
        lines = agent.call("grep", pattern="walrus").splitlines()
        assert len(lines) == 2
        for ref, text in (line.split(":user:") for line in lines):
            assert text in agent.call("read", ref=ref)


def test_bad_input_and_damage_leave_it_serving(shop, store):
    Path(store.path, "broken.smith").write_bytes(b"not a session")
    with connect(shop) as agent:
        for tool, arguments, cause in [
            ("find", {}, "query"),
            ("find", {"query": " "}, "word"),
            ("find", {"query": "x", "max_bytes": 5}, "max_bytes"),
            ("grep", {"pattern": "("}, "("),
            ("grep", {"pattern": "x", "kind": "prompt"}, "prompt"),
            ("list", {"since": "soon"}, "soon"),
            ("list", {"source": "emacs"}, "emacs"),
            ("list", {"cwd": "\0"}, "cwd"),
            ("read", {"ref": ""}, "empty"),
            ("read", {"ref": "fix:9"}, "no such entry"),
            ("diff", {"ref": "fix:9"}, "no such entry"),
            ("blame", {"path": "gone.py"}, "gone.py"),
            ("write", {}, "unknown tool"),
        ]:
            assert cause in agent.error(tool, **arguments)
        answer = agent.call("find", query="prices")
        assert answer.startswith("fix:1") and "could not be read" in answer


def test_a_missing_sdk_is_one_clear_line(sh):
    script = "import sys; sys.modules['mcp'] = None; from smithlib.cli.mcp import main; main()"
    done = sh(f'{sys.executable} -c "{script}"', status=2)
    assert done.stderr == "smith-mcp: this needs the MCP SDK: pip install 'smith-sessions[mcp]'\n"
