"""GitHub Copilot CLI's events. Those of its subagents lie among them, and each subagent gets a line of its own."""

import re
from collections.abc import Iterable
from typing import Any

from ...core.model import Block, Text, Thinking, ToolCall
from .. import content
from ..base import Files, Format, Identity
from ..content import Prompt
from ..records import Record
from ..steps import ROOT, Add, Describe, Step, label, stem, time_of
from .usage import Tokens

_FAMILIES = ("session.", "user.", "assistant.", "tool.", "system.")
_BOOKKEEPING = re.compile(
    r"assistant\.turn_|model\.|hook\.|permission\.|subagent\.(?!failed)|external_tool\.|human_response\.|skill\.\w+_ref"
    r"|session\.(?:usage_checkpoint|truncation|auto_mode_resolved|task_complete)"
)
_PLACES = ("session.start", "session.resume", "session.context_changed")
_TOLD = ("system.notification", "skill.invoked", "skill.context_delivered", "session.mode_notice_delivered")
_TYPED_SOURCES = ("user", "command-", "autopilot-objective")
_CLOCK = re.compile(r"<current_datetime>.*?</current_datetime>")
_ANSWER = re.compile(r"User (?:responded|selected):\s*(.*)", re.DOTALL)
_FEEDBACK = re.compile(r"The user rejected this tool call\. User feedback: (.*)", re.DOTALL)
_EXIT_STATUS = re.compile(r"<[^<>\n]* with exit code -?[1-9]\d*>\s*\Z")
_ORIGIN = re.compile(r"Forked from .*\(([\w-]+)\) as ", re.DOTALL)
_NAME = re.compile(r"^(name|summary): (?:[|>].*\n +)?(.+)", re.MULTILINE)  # YAML, plain or as a block
_SHELL = "!"  # in place of a tool's name, for a command that the person ran
_MOST_REMEMBERED = 128


class Copilot(Format):
    tool = "copilot"

    def __init__(self, identity: Identity, state: dict[str, Any], files: Files) -> None:
        super().__init__(identity, state, files)
        self._tokens = Tokens(state)

    @staticmethod
    def recognises(record: Record) -> bool:
        return str(record.get("type")).startswith(_FAMILIES) and isinstance(record.get("data"), dict)

    @staticmethod
    def identify(records: Iterable[Record], files: Files) -> Identity | None:
        """A fork's copied events keep their times, and a notice after them names its origin."""
        rest = iter(records)
        first = next(rest)
        start = first["data"] if first["type"] == "session.start" else {}
        id = label(start.get("sessionId")) or content.name_of(files.path, first)
        created = time_of(start) or time_of(first) or 0
        notice = next((record for record in rest if (time_of(record) or created) >= created), {})
        origin = _ORIGIN.match(str(content.field_at(notice, "data", "message")))
        cwd = label(content.field_at(start, "context", "cwd"))
        return Identity(id, id, created, cwd, origin=origin and origin[1])

    @staticmethod
    def side_files(identity: Identity, path: str) -> list[str]:
        return ["workspace.yaml"] if stem(path) == "events" else []

    def finish(self) -> Iterable[Step]:
        data = b"".join(map(self.files.read, self.side_files(self.identity, self.files.path)))
        fields = dict(_NAME.findall(data.decode("utf-8-sig", "replace")))
        return [Describe(_unquoted(fields.get("name", fields.get("summary", "")).strip()))]

    def convert(self, record: Record) -> Iterable[Step]:
        sort, data = record["type"], record.get("data", record) or {}
        key = label(record.get("id")) or self.timed_key(record, sort)
        agent = label(record.get("agentId") or data.get("parentToolCallId")) or ""
        self.is_copy = bool(self.identity.origin) and (time_of(record) or 0) < self.identity.created
        if not agent and (model := label(data.get("newModel") or data.get("selectedModel"))):
            self.state["model"] = model
        made = self._entries(sort, data, key, agent)
        for entry in made:
            if agent:
                entry.parent, entry.aside = self.state.get("agents", {}).pop(agent, ROOT), True
                self._remember("agents", agent, entry.key)
            elif entry.kind == "user" or self.state.get("compacting"):
                self._remember("kept", entry.key, entry.kind)
        return made

    def _remember(self, name: str, key: str, value: str) -> None:
        content.remember(self.state.setdefault(name, {}), label(key), label(value), _MOST_REMEMBERED)

    def _entries(self, sort: str, data: Record, key: str, agent: str) -> list[Add]:
        if sort == "user.message":
            return _prompt(data, key, agent)
        if sort == "assistant.message":
            return self._reply(data, key, agent)
        if sort == "assistant.reasoning":
            return [Add(key, "assistant", [Thinking(data["content"])])] if data.get("content") else []
        if sort.startswith("tool.") and "toolCallId" in data:
            return self._tool(sort, data, key)
        if sort == "system.message" or sort in _TOLD:
            return [content.injected(key, [Text(data["content"])], sort not in _TOLD)] if data.get("content") else []
        if sort == "session.binary_asset":
            return [Add(key, "event", _attached([data]), {"type": sort})]
        if sort.startswith("session.compaction_"):
            return self._compaction(sort == "session.compaction_start", data, key, agent)
        if sort == "session.shutdown":
            return self._tokens.remainder(data.get("modelMetrics") or {}, key)
        if sort in _PLACES:
            place = data.get("context") or data
            self.locate(place.get("cwd"), place.get("branch"))
        elif sort == "session.usage_record":
            self._tokens.expect(agent, data["usage"])
        elif not _BOOKKEEPING.match(sort):
            return content.unknown(key, sort, data)
        return []

    def _reply(self, data: Record, key: str, agent: str) -> list[Add]:
        blocks: list[Block] = [Thinking(data["reasoningText"])] if data.get("reasoningText") else []
        blocks += [Text(data["content"])] if data.get("content") else []
        blocks += [self._call(request, request["name"]) for request in data.get("toolRequests") or ()]
        meta = self._tokens.of_reply(agent, data)
        return [Add(key, "assistant", blocks, meta)] if blocks or "usage" in meta else []

    def _call(self, request: Record, tool: str) -> ToolCall:
        self._remember("running", request["toolCallId"], tool)
        return ToolCall(request["toolCallId"], tool, request.get("arguments", {}))

    def _tool(self, sort: str, data: Record, key: str) -> list[Add]:
        id, running = data["toolCallId"], self.state.get("running", {})
        if sort == "tool.user_requested":
            self._remember("running", id, _SHELL)
            command = content.field_at(data, "arguments", "command")
            return [Add(key, "user", [Text(_SHELL + command)])] if command else []
        if sort == "tool.execution_start" and id not in running:  # no reply has asked for it
            return [Add(key, "assistant", [self._call(data, data["toolName"])])]
        if sort != "tool.execution_complete":
            return []
        tool = running.pop(id, None)
        text = "\n".join(filter(None, [_text(data.get("result"), "content"), _text(data.get("error"), "message")]))
        if tool == _SHELL:
            return [Add(key, "output", [Text(text)])]
        failed = data.get("success") is False or _EXIT_STATUS.search(text[-200:])
        blocks = [Text(text), *_attached(content.field_at(data, "result", "binaryResultsForLlm"))]
        words = (_ANSWER if tool == "ask_user" else _FEEDBACK).match(text)
        entry = Add(key, "tool", content.tool_result(id, blocks, failed))
        return [entry, *content.said(key, words.groups() if words else ())]

    def _compaction(self, is_start: bool, data: Record, key: str, agent: str) -> list[Add]:
        """It keeps every prompt, and whatever was said while the summary was being written."""
        kept = {} if agent else self.state.get("kept", {})
        if not agent:
            self.state.update(compacting=is_start, kept={name: kind for name, kind in kept.items() if kind == "user"})
        if is_start:
            return []
        meta = self._tokens.of_summary(data.get("compactionTokensUsed") or {})
        if not data.get("summaryContent"):
            return [Add(key, "event", [Text(data.get("error") or "no summary")], {**meta, "type": "compaction"})]
        entries = [Add(name, kind, []) for name, kind in kept.items()]
        return [Add(key, "compaction", [Text(data["summaryContent"])], meta, kept=entries)]


def _prompt(data: Record, key: str, agent: str) -> list[Add]:
    sent, attachments = _CLOCK.sub("", data.get("transformedContent") or ""), data.get("attachments") or ()
    prompt = Prompt.around(data["content"], sent, _attached(attachments))
    prompt.added += [Text(selection["text"]) for selection in attachments if selection.get("text", sent) not in sent]
    if agent or data.get("isAutopilotContinuation") or not (data.get("source") or "user").startswith(_TYPED_SOURCES):
        prompt = Prompt(added=prompt.typed + prompt.added)
    made = prompt.entries(key)
    for entry in made:
        entry.mid_turn = data.get("delivery") == "steering"
    return made


def _text(value: Any, name: str) -> str:
    found = value.get(name) if isinstance(value, dict) else value
    return content.as_text(found)


def _attached(files: Iterable[Record] | None) -> list[Block]:
    return [content.image(it.get("mimeType"), it["data"]) for it in files or () if isinstance(it.get("data"), str)]


def _unquoted(scalar: str) -> str:
    if scalar.startswith("'"):
        return scalar[1:].removesuffix("'").replace("''", "'")
    return str(content.decoded(scalar) or scalar.strip('"')) if scalar.startswith('"') else scalar
