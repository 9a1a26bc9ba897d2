"""On generated conversations full of secrets, each back end gives back exactly what its SDK's own store does."""

import asyncio
import json
import string
from pathlib import Path
from random import Random

import pytest
from agents import SQLiteSession
from claude_agent_sdk import InMemorySessionStore

from smithlib import MissingKeyError
from smithlib.adapters.claude_sdk import SmithSessionStore
from smithlib.adapters.openai_agents import SmithSession
from smithlib.masking import key_path
from smithlib.residency import Residency
from tests.conftest import EFFORT

SEEDS = range(4 * EFFORT)
KEY = {"project_key": "shop", "session_id": "chat"}


class Talk:
    """Makes up text and values with secrets in them, and remembers the secrets."""

    def __init__(self, seed):
        self.random, self.secrets = Random(seed), []

    def secret(self, prefix="", length=24):
        self.secrets.append(prefix + "".join(self.random.choices(string.ascii_letters + string.digits, k=length)))
        return self.secrets[-1]

    def text(self):
        makers = [
            lambda: f"use {self.secret('ghp_', 36)} here",
            lambda: f"DB_PASSWORD={self.secret()}",
            lambda: f"postgres://app:{self.secret()}@db/main",
            lambda: json.dumps({"confirmation_token": self.secret()}),
            lambda: "[masked:secret] only looks like a placeholder",
            lambda: 'plain "words", é 漢 \ud800 \x1b[31m \0',
        ]
        return "\n".join(self.random.choice(makers)() for _ in range(self.random.randrange(4)))

    def shuffled(self, **members):
        return dict(self.random.sample([*members.items()], len(members)))

    def arguments(self):
        more = self.random.choice([{}, {"api_key": self.secret()}, {self.secret("ghp_", 36): [1.5, None]}])
        return self.shuffled(zone=2**70, a=self.text(), nested=[self.shuffled(y=True, x=self.text(), mm=[])], **more)

    def openai_item(self, n):
        choice, part = self.random.choice, lambda type: self.shuffled(type=type, text=self.text())
        spelled = json.dumps(self.arguments(), indent=choice([None, 1]), ensure_ascii=choice([True, False]))
        spelled = spelled.replace("/", choice(["/", "\\/"]))
        members = [
            {"role": choice(["user", "system", "developer"]), "content": self.text()},
            {"type": "message", "id": f"m{n}", "role": "assistant", "content": [part("output_text")]},
            {"type": "reasoning", "id": f"r{n}", "summary": [part("summary_text"), part("summary_text")]}
            | {"encrypted_content": f"gAAAA{n}"},
            {"type": "function_call", "id": f"f{n}", "call_id": f"c{n}", "name": "refund", "arguments": spelled},
            {"type": "function_call_output", "call_id": f"c{n}", "output": choice([self.text(), [part("input_text")]])},
            {"type": "web_search_call", "id": f"w{n}", "action": self.arguments()},
        ]
        return self.shuffled(**choice(members))

    def claude_record(self, n):
        parts = {
            "assistant": [
                self.shuffled(type="thinking", thinking=self.text(), signature=f"signed{n}"),
                self.shuffled(type="text", text=self.text()),
                self.shuffled(type="tool_use", id=f"t{n}", name="Bash", input=self.arguments()),
            ],
            "user": [self.shuffled(type="tool_result", tool_use_id=f"t{n}", content=self.text())],
        }
        role = self.random.choice([*parts])
        message = self.shuffled(role=role, content=parts[role], id=f"m{n // 2}", usage={"output_tokens": n})
        return self.shuffled(type=role, uuid=f"u{n}", message=message, toolUseResult=self.arguments())

    def check_hidden(self, store, sh):
        """No secret is in clear in the files or in what a command shows."""
        shown = sh("smith-ls --ids | smith-cat --json", text=False).stdout
        assert b"[masked:github-token]" in shown
        seen = shown + b"".join(path.read_bytes() for path in Path(store.path).iterdir())
        assert [secret for secret in self.secrets if secret.encode() in seen] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_the_openai_session_equals_sqlite(store, sh, seed):
    talk, reference = Talk(seed), SQLiteSession("chat")

    async def converse(sessions):
        for n in range(60):
            ours, random = SmithSession("chat", sessions), talk.random
            items = [talk.openai_item(3 * n + k) for k in range(random.randrange(4))]
            steps = [("add_items", items)] * 12 + [("pop_item",), ("get_items", random.randrange(5)), ("get_items",)]
            name, *arguments = ("clear_session",) if n == 10 else random.choice(steps)
            for call, given in (name, arguments), ("get_items", ()):
                answers = [await getattr(session, call)(*given) for session in (ours, reference)]
                assert json.dumps(answers[0]) == json.dumps(answers[1])
            random.choice([ours.close, sessions.close, list, list])()

    with Residency(store) as sessions:
        asyncio.run(converse(sessions))
    reference.close()
    talk.check_hidden(store, sh)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_claude_store_equals_the_one_in_memory(store, sh, seed):
    talk, reference = Talk(seed), InMemorySessionStore()

    async def converse(sessions):
        for n in range(25):
            ours, key = SmithSessionStore(sessions), talk.random.choice([KEY, KEY, KEY | {"subpath": "subagents/a"}])
            records = [talk.claude_record(2 * n), talk.claude_record(2 * n + 1)]
            await reference.append(key, json.loads(json.dumps(records)))
            await ours.append(key, records)
            assert json.dumps(await ours.load(key)) == json.dumps(await reference.load(key))
            talk.random.choice([lambda ours=ours, key=key: ours.release(key), sessions.close, list])()

    with Residency(store) as sessions:
        asyncio.run(converse(sessions))
    talk.check_hidden(store, sh)


def test_without_the_key_the_values_are_an_error_and_placeholders_can_be_had(store):
    talk = Talk(0)
    item = {"role": "user", "content": talk.secret("ghp_", 36)}
    with Residency(store) as sessions:
        session = SmithSession("chat", sessions)
        asyncio.run(session.add_items([item]))
    Path(key_path()).unlink()
    with Residency(store) as sessions:
        with pytest.raises(MissingKeyError, match="reveal=False"):
            asyncio.run(SmithSession("chat", sessions).get_items())
        accepting = SmithSession("chat", sessions, reveal=False)
        asyncio.run(accepting.add_items([{"role": "user", "content": "more"}]))
        assert [item["content"] for item in asyncio.run(accepting.get_items())] == ["[masked:github-token]", "more"]
