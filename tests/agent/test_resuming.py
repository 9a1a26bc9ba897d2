"""No history makes a provider reject a session for ever."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smithlib import Store
from smithlib.agent import ProviderError, choose_provider
from smithlib.agent.providers import openai_chat, openai_responses
from smithlib.agent.providers.protocol import Request
from smithlib.agent.tools import TOOLS
from smithlib.context.items import Item
from smithlib.context.messages import to_messages
from smithlib.core.model import Image, Ref, Text, Thinking, ToolCall, ToolResult
from tests.agent import rules
from tests.agent.scripts import TOKEN, bash, write_script
from tests.agent.server import Say

TRUNCATED = rules.png()[:20]


def test_a_call_cut_off_by_a_kill_has_an_unknown_outcome_and_is_not_run_again(rig, provider, server, sh, tmp_path):
    write_script(tmp_path, bash("echo ran >> marks; kill -9 $PPID"))
    sh("smith-run --name killed --yes --mock script.jsonl go; exit $?", status=137)
    rig.open("killed")
    for _ in range(2):
        rig.agent(provider).prompt("go on")
    (result,) = rig.results()
    assert result.error and result.text.startswith("Outcome unknown") and "Outcome unknown" in server.last
    assert (tmp_path / "marks").read_text() == "ran\n" and not (rig.folder / "marks").exists()


def test_a_fork_a_branch_or_a_compaction_may_cut_anywhere(rig, provider, server):
    server.script = [Say("Two.", (("bash", {"command": "echo a"}), ("read", {"path": "none"})), "Hm.")]
    rig.agent(provider).prompt("go")
    original, count = rig.session.id, rig.session.count
    for number in range(1, count + 1):
        rig.open(rig.store.fork(f"{original}:{number}"))
        rig.agent(provider).prompt("forked")
        rig.open(f"{original}:{number}")
        rig.agent(provider).prompt("branched")
        rig.session.select(count)
        rig.session.compact("the summary", number)
        rig.agent(provider).prompt("compacted")
    assert not server.refusals and len(server.requests) == 2 + 3 * count


def test_thinking_that_was_masked_is_not_sent_again(rig, claude, server):
    server.script = [Say("Seen.", thinking=f"The key is {TOKEN}.")]
    for _ in range(2):
        rig.agent(claude).prompt("go")
    assert "The key is" not in server.last and "Seen." in server.last and not server.refusals


def test_another_models_thinking_is_left_out(rig, provider, server):
    rig.session.append("user", "hi")
    rig.session.append("assistant", [Thinking("foreign idea", "c2ln"), Text("hello")], meta={"model": "test"})
    rig.agent(provider).prompt("go")
    assert "foreign idea" not in server.last and not server.refusals


def test_another_tools_account_of_its_sandbox_is_left_out_and_its_findings_are_not(rig, provider, server):
    rig.session.append("system", "You are another agent.", meta={"harness": True})
    rig.session.append("system", "The sandbox is read-only.", meta={"injected": True, "harness": True})
    rig.session.append("system", "The subagent found the bug.", meta={"injected": True})
    rig.agent(provider).prompt("go")
    assert "another agent" not in server.last and "sandbox" not in server.last and "found the bug" in server.last


def test_a_signature_that_no_longer_holds_costs_one_refusal(rig, claude, server):
    rig.session.append("user", "hi")
    rig.session.append(
        "assistant", [Thinking("idea", "stale"), Text("a")], meta={"model": "test", "provider": "anthropic"}
    )
    for _ in range(2):
        assert rig.agent(claude).prompt("go").stop == "done"
    assert len(server.refusals) == 1


def test_a_stale_signature_costs_no_image(rig, claude, server):
    rig.session.append("user", [Image("image/png", rules.png(1))])
    meta = {"model": "test", "provider": "anthropic"}
    rig.session.append("assistant", [Thinking("idea", "stale"), Text("a")], meta=meta)
    for shade in 2, 3:
        rig.agent(claude).prompt([Image("image/png", rules.png(shade))])
        assert server.last.count("image/png") == shade and "idea" not in server.last
    assert len(server.refusals) == 1


@pytest.mark.parametrize("data", [b"not an image", b"", rules.png() + bytes(4_000_000)], ids=len)
def test_an_image_that_no_provider_takes_is_left_out_and_later_ones_are_sent(rig, provider, server, data):
    assert rig.agent(provider).prompt([Text("see"), Image("image/png", data)]).stop == "done"
    assert "image/png" not in server.last
    rig.agent(provider).prompt([Image("image/jpeg", rules.png())])
    assert server.last.count("image/png") == 1 and not server.refusals


def test_a_rejected_attachment_fails_its_turn_and_is_left_out_of_later_ones(rig, provider, server):
    with pytest.raises(ProviderError, match="Could not process image"):
        rig.agent(provider).prompt([Text("see"), Image("image/png", TRUNCATED)])
    assert not server.requests
    for shade in 1, 2:
        rig.open(rig.store.fork(rig.session.id))
        rig.agent(provider).prompt([Image("image/png", rules.png(shade))])
        assert server.last.count("image/png") == shade
    assert len(server.refusals) == 2


def test_a_rejected_image_that_a_tool_read_is_left_out_and_the_attachment_stays(rig, provider, server):
    (rig.folder / "shot").write_bytes(TRUNCATED)
    server.script = [Say(calls=(("read", {"path": "shot"}),))]
    assert rig.agent(provider).prompt([Image("image/png", rules.png())]).stop == "done"
    assert server.last.count("image/png") == 1 and "could not take" in server.last


def test_what_an_earlier_release_left_out_stays_out(rig, provider, server):
    rig.session.append("user", [Image("image/png", TRUNCATED)])
    rig.session.append("event", "the images and thinking so far are left out", meta={"plain": True})
    rig.agent(provider).prompt("go")
    assert not server.refusals


def test_an_image_that_a_tool_read_is_sent(rig, provider, server):
    (rig.folder / "shot").write_bytes(rules.png())
    server.script = [Say(calls=(("read", {"path": "shot"}), ("bash", {"command": "true"})))]
    rig.agent(provider).prompt("look")
    assert server.last.count("image/png") == 1 and not server.refusals


def test_lone_surrogates_and_invalid_bytes_stay_in_the_file_but_not_the_request(rig, provider, server):
    server.script = [Say("\ud83d", (("bash", {"command": r"printf 'a\377b'"}), ("read", {"path": "\ud800"})))]
    assert rig.agent(provider).prompt("half \ud83d").stop == "done"
    assert "half \ufffd" in server.last and "a\ufffdb" in server.last
    assert rig.entries("user")[0].text == "half \ud83d" and rig.results()[0].text == "a\udcffb"


def test_order_is_by_position_when_the_clock_steps_back(rig, provider, server):
    for kind, text, time in ("user", "first", 3000), ("assistant", "second", 2000), ("user", "third", 1000):
        rig.session.append(kind, text, time=time)
    rig.agent(provider).prompt("fourth")
    assert server.last.index("first") < server.last.index("second") < server.last.index("third")


def test_a_recorded_command_reaches_the_model_as_its_head_and_tail(rig, provider, server, sh):
    sh("smith-run --name build -- sh -c 'seq 200000; exit 7' >/dev/null", status=7)
    rig.open("build")
    rig.agent(provider).prompt("why?")
    assert all(text in server.last for text in ("seq 200000; exit 7", "199999", "exit status 7", "left out"))
    assert len(server.last) < 30_000


def test_a_huge_imported_result_reaches_the_model_as_its_head_and_tail(rig, provider, server):
    rig.session.append("assistant", [ToolCall("a", "Bash", {})])
    ref = rig.session.append("tool", [ToolResult("a", "first " + "x" * 2_000_000 + " last")])
    rig.agent(provider).prompt("go")
    assert all(text in server.last for text in ("first x", "x last", f"smith-cat --format raw {ref}"))
    assert len(server.last) < 50_000 and not server.summaries


TEXTS = st.sampled_from(["", " \n", "words", "\ud800"])
IDS = st.sampled_from(["a", "b", "", "x|y", "long" * 20])
BLOCKS = st.one_of(
    st.builds(Text, TEXTS),
    st.builds(Thinking, TEXTS, st.sampled_from(["", "foreign"])),
    st.builds(Image, st.just("image/gif"), st.sampled_from([b"", rules.png()])),
    st.builds(
        ToolCall, IDS, st.sampled_from(["bash", "", "mcp.a/b" * 20]), st.sampled_from([{"\ud800": 1}, "raw", None])
    ),
    st.builds(ToolResult, IDS, TEXTS, st.booleans()),
)
KINDS = st.sampled_from(["user", "assistant", "assistant", "tool", "system", "compaction"])


@given(st.lists(st.tuples(KINDS, st.lists(BLOCKS, max_size=4)), max_size=10))
def test_any_history_makes_a_valid_request(claude, history):
    items = [Item(Ref("s", number), kind, blocks, {}) for number, (kind, blocks) in enumerate(history, 1)]
    request = Request("system", to_messages(items, "any", "test"), TOOLS)
    rules.check_anthropic(claude._body(request))
    rules.check_chat(openai_chat.request_body(request))
    rules.check_responses(openai_responses.request_body(request))


def test_every_imported_sample_resumes_with_both_providers(rig, server, samples, sh, tmp_path):
    sh(f"smith-import -q --dir imported {samples / 'home'}", status=None)
    rig.store = Store(tmp_path / "imported")
    sessions = rig.store.list(subagents=True)
    assert {info.source for info in sessions} == {"claude", "codex", "pi", "gemini"}
    providers = [choose_provider(f"{api}/test", server.url(api)) for api in ("anthropic", "openai")]
    for info in sessions:
        rig.open(info.path)
        for provider in providers:
            assert rig.agent(provider, window=1_000_000).prompt("go on").reply.text == "ok"
        assert not server.refusals, info.path
        server.requests.clear()
    assert rig.store.verify() == []
