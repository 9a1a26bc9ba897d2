"""Gemini CLI's chats: one JSON document, or lines that add, replace, restate and rewind messages."""

import re
from collections.abc import Iterable
from typing import Any

from ...core.model import Block, Text, Thinking, ToolCall
from .. import content
from ..base import Files, Format, Identity
from ..records import Record
from ..steps import ROOT, Add, Alias, Nested, Rewind, Step, Usage, label, time_of
from . import messages, surroundings

_OLD_SUBAGENT = "Your task is to do a deep investigation of the codebase"
_SUMMARY = re.compile(r"\s*(?:```\w*\s*)?(?:<scratchpad>.*?)?<state_snapshot>", re.DOTALL)
_ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
_MOST_RUNNING = 64


class Gemini(Format):
    """A resume restates the messages under their own ids. A compaction restates those that it keeps under new ones."""

    tool = "gemini"
    identify = staticmethod(surroundings.identify)
    side_files = staticmethod(surroundings.side_files)

    def __init__(self, identity: Identity, state: dict[str, Any], files: Files) -> None:
        super().__init__(identity, state, files)
        self._restated: set[object] = set()  # ids
        self._compaction: Add | None = None  # while the messages that it keeps are being restated

    @staticmethod
    def recognises(record: Record) -> bool:
        return isinstance(record.get("sessionId"), str) and ("projectHash" in record or "startTime" in record)

    def convert(self, record: Record) -> Iterable[Step]:
        if "id" in record:
            return self._message(record)
        self._compaction = None
        self.state.pop("restating", None)
        if "$rewindTo" in record:
            return [Rewind(f"{record['$rewindTo']}/start", inclusive=True)]
        if "$patch" in record:  # it respells earlier messages, or drops those that a compaction replaced
            return ()
        if "$set" not in record and "sessionId" not in record:
            return content.unknown(self.timed_key(record, "unknown"), next(iter(record), None), record)
        header = record.get("$set", record)
        self.entitle(header.get("summary"))
        for folder in header.get("directories") or ():
            self.locate(folder)
        listed = header.get("messages")
        if not isinstance(listed, list):
            return ()
        return self._restatement(listed) if "$set" in record else [Rewind(ROOT), *map(Nested, listed)]

    def _restatement(self, listed: list[Record]) -> list[Step]:
        summaries = [index for index, message in enumerate(listed) if _is_summary(message)]
        if summaries and self.state.get("answered"):
            is_new = listed[summaries[-1]]["id"] != self.state.get("summary")
            return [*map(Nested, listed[summaries[-1] :]), Nested({"$patch": {}})] if is_new else []
        self._restated = {message.get("id") for message in listed if isinstance(message, dict)}
        return [Rewind(ROOT), *map(Nested, listed)]

    def _message(self, message: Record) -> list[Step]:
        key, sort, blocks = str(message["id"]), message["type"], messages.blocks(message.get("content"))
        if key.startswith(surroundings.FORK_NOTICE):  # the messages of another session follow, with their own times
            self.state["forked"] = True
        self.is_copy = "forked" in self.state and (time_of(message) or 0) < self.identity.created
        if self._is_kept_copy(message, blocks):
            return []
        if sort == "gemini":
            made = self._reply(message, key, blocks)
        elif sort == "user":
            made = [*self._responses(message), *self._user(message, key, blocks)]
        else:
            made = [Add(key, "event", blocks or [Text(sort)], {"type": label(sort)})]
        is_history = any(
            "functionCall" in part or part.get("thought") for part in messages.parts(message.get("content"))
        )
        for step in made if is_history or key in self._restated else ():
            if isinstance(step, Add):
                step.restated = True
        self._restated.discard(key)
        return [Alias(f"{key}/start"), *made]

    def _is_kept_copy(self, message: Record, blocks: list[Block]) -> bool:
        """Whether this is among the messages that follow a summary only to keep them in the context."""
        text = content.text_of(blocks)
        if text == _ACKNOWLEDGEMENT and not message.get("model"):
            self.state["restating"] = self.state.pop("compacting", False)
            return True
        if not self.state.get("restating"):
            return False
        if self._compaction and text and message["type"] == "user":
            self._compaction.first_kept, self._compaction = _by_text(text), None
        return True

    def _user(self, message: Record, key: str, blocks: list[Block]) -> list[Step]:
        text = content.text_of(blocks)
        if _is_summary(message):
            self._compaction = Add(key, "compaction", blocks)
            # In a file that opens with a summary, the messages after it are all that there is of them.
            self.state.update(summary=label(key), compacting=self.state.get("answered", False))
            return [self._compaction]
        if shell := messages.shell_command(key, text):
            return [*shell]
        if text.startswith(_OLD_SUBAGENT):
            self.state["unattended"] = True
        displayed = messages.blocks(message.get("displayContent"))
        shown = content.text_of(displayed)
        if messages.urges_on(text, shown, content.digest(shown) == self.state.get("prompt")):
            return [content.injected(key, blocks)]
        prompt = messages.split_prompt(blocks, displayed)
        if any("functionResponse" in part for part in messages.parts(message.get("content"))):
            prompt.typed = [block for block in prompt.typed if isinstance(block, Text)]  # the result has the rest
        if not prompt.typed:
            return [content.injected(key, prompt.added, text.startswith(messages.HARNESS))] if prompt.added else []
        self.state["prompt"] = content.digest(content.text_of(prompt.typed))
        is_task = self.identity.unattended or self.state.get("unattended")
        made = [self.task(key, blocks)] if is_task else prompt.entries(key)
        return [*made, Alias(_by_text(text), made[0].key, movable=True)]

    def _reply(self, message: Record, key: str, blocks: list[Block]) -> list[Step]:
        """Calls and counts join a message after it was first written, so each is a step of its own."""
        model = message.get("model")
        self.state["answered"] = True
        if thoughts := message.get("thoughts"):
            blocks = [*map(messages.thought, thoughts), *[it for it in blocks if not isinstance(it, Thinking)]]
        made: list[Step] = [Add(key, "assistant", blocks, content.reply_meta(model))] if blocks else []
        spelled = [part["functionCall"] for part in messages.parts(message.get("content")) if "functionCall" in part]
        for index, call in enumerate(message.get("toolCalls") or spelled):
            id, result = call.get("id") or f"{key}-{index}", f"{key}/result {index}"
            block = ToolCall(id, call["name"], call.get("args", {}))
            made.append(Add(f"{key}/call {index}", "assistant", [block], content.reply_meta(model)))
            content.remember(self.state.setdefault("running", {}), label(id), label(result), _MOST_RUNNING)
            if call.get("result") is not None:
                made += self._result(call, id, call["result"])
        sent, output, cached, thought, tool = content.counts(
            message.get("tokens") or {}, "input", "output", "cached", "thoughts", "tool"
        )
        meta = content.reply_meta(model, (sent + tool - cached, output + thought, cached))
        return [*made, Usage(f"{key}/usage", meta)] if "usage" in meta else made

    def _responses(self, message: Record) -> list[Add]:
        """Results in the user's role. Most only repeat what their call already holds."""
        made = []
        for part in messages.parts(message.get("content")):
            if (response := part.get("functionResponse")) and response.get("id") in self.state.get("running", ()):
                status = "error" if "error" in (response.get("response") or {}) else "success"
                made += self._result({**response, "status": status}, response["id"], part)
        for entry in made:
            entry.restated = True
        return made

    def _result(self, call: Record, id: str, value: object) -> list[Add]:
        key, blocks, shown = self.state["running"].pop(label(id)), messages.result(value, id), call.get("resultDisplay")
        text = content.text_of(blocks)
        whole = Text(surroundings.whole_output(text, shown, self.identity, self.files))
        attached, failed = [block for block in blocks if not isinstance(block, Text)], messages.has_failed(call, text)
        note = None if failed else messages.change_note(id, shown, self)
        entry = Add(
            key, "tool", content.tool_result(id, [whole, *attached], failed), {"changes": [note]} if note else {}
        )
        return [entry, *content.said(key, messages.words_in_result(call, text))]


def _is_summary(message: object) -> bool:
    if not isinstance(message, dict) or message.get("type") != "user":
        return False
    first = next(iter(messages.parts(message.get("content"))), {})
    return bool(_SUMMARY.match(first.get("text", "")))


def _by_text(text: str) -> str:
    """The key of the latest prompt that says this."""
    return f"user {content.digest(text)}"
