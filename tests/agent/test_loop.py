"""The loop: permissions, limits, instructions, scripts, and many turns at once."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from smithlib.agent import Agent, Hooks, SessionConversation, Workspace, choose_provider
from smithlib.core.errors import InputError
from smithlib.masking import Masker, Vault
from tests.agent.scripts import bash, call, write_script


def test_decisions_are_recorded_and_a_read_needs_none(rig):
    replies = bash("touch a"), call("write", path="b", content=""), call("read", path="b"), "done"
    outcome = rig.scripted(*replies, permit=lambda call: call.name == "write").prompt("go")
    assert (outcome.stop, outcome.denied) == ("done", True)
    assert [entry.meta["permission"] for entry in rig.entries("event")] == ["denied", "allowed"]
    assert [path.name for path in rig.folder.iterdir()] == ["b"]


def test_a_guard_can_deny_a_read(rig):
    agent = rig.scripted(call("read", path="f"), "done", guarded=lambda _: True, permit=lambda _: False)
    assert agent.prompt("go").denied


def test_the_last_allowed_request_has_its_calls_answered(rig):
    assert rig.scripted(*[bash("true")] * 3, max_turns=2).prompt("go").stop == "max_turns"
    assert len(rig.entries("assistant")) == len(rig.results()) == 2


def test_instructions_come_from_the_repository_root_down_and_are_stored_when_they_change(rig):
    (rig.folder.parent / "AGENTS.md").write_text("outside")
    (rig.folder / ".git").mkdir()
    (rig.folder / "AGENTS.md").write_bytes(b"\xef\xbb\xbfroot rule\r\nsecond\r\n")
    rig.folder /= "src"
    rig.folder.mkdir()
    for text in "near rule", "near rule", "new rule":
        (rig.folder / "agents.md").write_text(text)
        rig.scripted("ok").prompt("go")
    first, second = (entry.text for entry in rig.entries("system"))
    assert ":\n\nroot rule\nsecond\n" in first and first.endswith("near rule") and "outside" not in first
    assert second == first.replace("near rule", "new rule")


@pytest.mark.parametrize(
    ("data", "message"), [("rule".encode("utf-16"), "UTF-16"), (b"x" * 300_000, "256 KiB")], ids=["utf-16", "long"]
)
def test_unusable_instructions_are_refused(rig, data, message):
    (rig.folder / "AGENTS.md").write_bytes(data)
    with pytest.raises(InputError, match=message):
        rig.scripted("ok").prompt("go")


def test_a_system_prompt_that_somebody_else_wrote_stays_in_force(rig):
    rig.session.append("system", "Answer in French.")
    for text in "one", "two":
        (rig.folder / "AGENTS.md").write_text(text)
        rig.scripted("ok").prompt("go")
    text = rig.entries("system")[-1].text
    assert text.startswith("Answer in French.\n\nYou are") and text.count("You are") == 1


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"text":"a"}\n{"text":', "script:2: not one JSON object"),
        (b'"text"', "script:1: a reply is an object"),
        (b'{"txt":"a"}', "unknown field 'txt'"),
        (b'{"text":1}', "text must be a string"),
        (b'{"tool_calls":[{}]}', 'with a "name"'),
        (b'{"usage":{"input":"1"}}', "whole numbers"),
        (b"\n", "no replies"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_broken_script_is_refused_with_its_line(tmp_path, data, message):
    (tmp_path / "script").write_bytes(data)
    with pytest.raises(InputError, match=message):
        choose_provider(mock=str(tmp_path / "script"))


def test_a_script_may_have_a_bom_crlf_blank_lines_and_line_separators(rig, tmp_path):
    (tmp_path / "script").write_bytes('\ufeff\r\n{"text":"a\u2028b"} \r\n\r\n'.encode())
    assert rig.agent(choose_provider(mock=str(tmp_path / "script"))).prompt("go").reply.text == "a\u2028b"


class Reopening:
    """A conversation whose session is closed between any two calls."""

    def __init__(self, store):
        self.store, self.vault = store, Vault()
        self.masker = Masker(vault=self.vault)
        with store.create() as session:
            self.id = session.id

    def append(self, *arguments, **options):
        with self.store.resume(self.id, masker=self.masker) as session:
            return SessionConversation(session, self.vault).append(*arguments, **options)

    @contextmanager
    def effective(self):
        with self.store.open(self.id) as reader:
            yield reader.effective()


def test_many_turns_run_at_once_on_sessions_that_keep_being_closed(store, tmp_path):
    script = write_script(tmp_path, bash("echo $SMITH_SESSION"), "done")

    def turn(conversation):
        seen = []
        hooks = Hooks(entry=seen.append, permit=lambda _: True)
        Agent(conversation, choose_provider(mock=script), Workspace(str(tmp_path), store.path), hooks).prompt("go")
        return seen[-2].text.strip()

    conversations = [Reopening(store) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(turn, conversations)) == [conversation.id for conversation in conversations]
