"""GitHub Copilot CLI's events. Those of its subagents lie among them, and each subagent gets a line of its own."""

import re
from collections.abc import Iterable

from ..core.model import Block, Text, Thinking, ToolCall
from . import content
from .base import Files, Format, Identity
from .content import Prompt
from .records import Record
from .steps import ROOT, Add, Describe, Step, label, stem, time_of

_FAMILIES = ("session.", "user.", "assistant.", "tool.", "system.")
_BOOKKEEPING = re.compile(
    r"assistant\.turn_|model\.|hook\.|permission\.|subagent\.(?!failed)|external_tool\.|human_response\.|skill\.\w+_ref"
    r"|session\.(?:usage_checkpoint|truncation|auto_mode_resolved|task_complete)"
)
_PLACES = ("session.start", "session.resume", "session.context_changed")
_TOLD = ("system.notification", "skill.invoked", "skill.context_delivered", "session.mode_notice_delivered")
_BY_PROGRAM = re.compile(r"(?:skill|agent|schedule|system|hook|autopilot|instruction|jit|mcp|extension)")
_CLOCK = re.compile(r"<current_datetime>.*?</current_datetime>")
_ANSWER = re.compile(r"User (?:responded|selected): (.*)", re.DOTALL)
_FEEDBACK = re.compile(r"The user rejected this tool call\. User feedback: (.*)", re.DOTALL)
_EXIT_STATUS = re.compile(r"<[^<>\n]* with exit code -?[1-9]\d*>\s*\Z")
_ORIGIN = re.compile(r"Forked from .*\(([\w-]+)\) as ", re.DOTALL)
_WORKSPACE = "workspace.yaml"
_NAME = re.compile(r"^(name|summary): (?:[|>].*\n +)?(.+)", re.MULTILINE)
_MOST_REMEMBERED = 128


class Copilot(Format):
    tool = "copilot"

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
        after = next((record for record in rest if (time_of(record) or created) >= created), {})
        origin = _ORIGIN.match(str(after.get("data", {}).get("message")))
        return Identity(id, id, created, label(start.get("context", {}).get("cwd")), origin=origin and origin[1])

    @staticmethod
    def side_files(identity: Identity, path: str) -> list[str]:
        return [_WORKSPACE] if stem(path) == "events" else []

    def finish(self) -> Iterable[Step]:
        text = self.files.read(_WORKSPACE).decode("utf-8-sig", "replace") if stem(self.files.path) == "events" else ""
        names = {field: _unquoted(value.strip()) for field, value in _NAME.findall(text)}
        return [Describe(names.get("name") or names.get("summary"))]

    def convert(self, record: Record) -> Iterable[Step]:
        sort, data = record["type"], record.get("data") or {}
        key = label(record.get("id")) or self.timed_key(record, sort)
        agent = label(record.get("agentId") or data.get("parentToolCallId")) or ""
        self.is_copy = (time_of(record) or self.identity.created) < self.identity.created
        self.state["model"] = (
            not agent and label(data.get("newModel") or data.get("selectedModel"))
        ) or self.state.get("model")
        made = self._entries(record, sort, data, key, agent)
        for entry in made:
            if agent:
                lines = self.state.setdefault("agents", {})
                entry.parent, entry.aside = lines.pop(agent, ROOT), True
                content.remember(lines, agent, entry.key, _MOST_REMEMBERED)
            elif entry.kind == "user" or "compacting" in self.state:
                content.remember(self.state.setdefault("kept", {}), entry.key, entry.kind, _MOST_REMEMBERED)
        return made

    def _entries(self, record: Record, sort: str, data: Record, key: str, agent: str) -> list[Add]:
        if sort == "user.message":
            return self._prompt(data, key, agent)
        if sort == "assistant.message":
            return self._reply(data, key, agent)
        if sort == "assistant.reasoning":
            return [Add(key, "assistant", [Thinking(data["content"])])] if data["content"] else []
        if sort.startswith("tool.") and "toolCallId" in data:
            return self._tool(sort, data, key)
        if sort == "system.message":
            return [content.injected(key, [Text(data["content"])], harness=True)]
        if sort in _TOLD:
            return [content.injected(key, [Text(data["content"])])] if data.get("content") else []
        if sort in _PLACES:
            place = data.get("context", data)
            self.locate(place.get("cwd"), place.get("branch"))
            return []
        if sort == "session.binary_asset":
            return [Add(key, "event", _attached([data]), {"type": sort})]
        if sort == "session.usage_record":
            self.state.setdefault("requests", {})[agent] = _amounts(data["usage"])
            return []
        if sort == "session.compaction_start":
            self.state.update({} if agent else {"compacting": True})
            return []
        if sort == "session.compaction_complete":
            return self._compaction(data, key, agent)
        if sort == "session.shutdown":
            return self._remainder(data.get("modelMetrics") or {}, key)
        return [] if _BOOKKEEPING.match(sort) else content.unknown(key, sort, data)

    def _prompt(self, data: Record, key: str, agent: str) -> list[Add]:
        sent = _CLOCK.sub("", data.get("transformedContent") or "")
        prompt = Prompt.around(data["content"], sent, _attached(data.get("attachments")))
        prompt.added += [Text(it["text"]) for it in data.get("attachments") or () if it.get("text", sent) not in sent]
        if agent or data.get("isAutopilotContinuation") or _BY_PROGRAM.match(data.get("source") or ""):
            prompt = Prompt(added=prompt.typed + prompt.added)
        made = prompt.entries(key)
        for entry in made:
            entry.mid_turn = data.get("delivery") == "steering"
        return made

    def _reply(self, data: Record, key: str, agent: str) -> list[Add]:
        blocks: list[Block] = [Thinking(data["reasoningText"])] if data.get("reasoningText") else []
        blocks += [Text(data["content"])] if data.get("content") else []
        for call in data.get("toolRequests") or ():
            blocks.append(ToolCall(call["toolCallId"], call["name"], call.get("arguments", {})))
            self._running(call["toolCallId"], call["name"])
        self.state["replies"] = self.state.get("replies", 0) + 1
        amounts = self.state.get("requests", {}).pop(agent, None) or _amounts(data)
        meta = self._count(data.get("model"), amounts)
        return [Add(key, "assistant", blocks, meta)] if blocks else content.spent(key, meta.get("model"), amounts)

    def _running(self, id: str, tool: str) -> None:
        content.remember(self.state.setdefault("running", {}), label(id), label(tool), _MOST_REMEMBERED)

    def _tool(self, sort: str, data: Record, key: str) -> list[Add]:
        id, running = data["toolCallId"], self.state.get("running", {})
        if sort == "tool.user_requested":
            self._running(id, "!")
            return [Add(key, "user", [Text("!" + (data["arguments"].get("command") or data["toolName"]))])]
        if sort == "tool.execution_start" and id not in running:  # no reply asked for it
            self._running(id, data["toolName"])
            return [Add(key, "assistant", [ToolCall(id, data["toolName"], data.get("arguments", {}))])]
        if sort != "tool.execution_complete":
            return []
        tool, result, error = running.pop(id, None), data.get("result") or {}, data.get("error") or {}
        text = "\n".join(filter(None, [_field(result, "content"), _field(error, "message")]))
        if tool == "!":
            return [Add(key, "output", [Text(text)])]
        failed = data.get("success") is False or _EXIT_STATUS.search(text[-200:])
        attached = _attached(result.get("binaryResultsForLlm")) if isinstance(result, dict) else []
        words = (_ANSWER if tool == "ask_user" else _FEEDBACK).match(text)
        entry = Add(key, "tool", content.tool_result(id, [Text(text), *attached], failed))
        return [entry, *content.said(key, words.groups() if words else ())]

    def _compaction(self, data: Record, key: str, agent: str) -> list[Add]:
        """It keeps every prompt, and whatever was said while the summary was being written."""
        used, kept = data.get("compactionTokensUsed") or {}, {} if agent else self.state.get("kept", {})
        meta = self._count(used.get("model"), _amounts(used))
        if not agent:
            self.state.pop("compacting", None)
            self.state["kept"] = {name: kind for name, kind in kept.items() if kind == "user"}
        if not data.get("summaryContent"):
            return [Add(key, "event", [Text(data.get("error") or "compaction failed")], {**meta, "type": "error"})]
        entries = [Add(name, kind, []) for name, kind in kept.items()]
        return [Add(key, "compaction", [Text(data["summaryContent"])], meta, kept=entries)]

    def _count(self, model: object, amounts: list[int]) -> Record:
        """The meta of a request, whose tokens the totals at the end of this run will hold too."""
        name, counted = label(model) or self.state.get("model"), self.state.setdefault("counted", {})
        counted[name or ""] = [*map(sum, zip(counted.get(name or "", [0] * 4), amounts, strict=True))]
        return content.reply_meta(name, amounts)

    def _remainder(self, metrics: Record, key: str) -> list[Add]:
        """What the totals hold beyond the requests' own counts. Older releases have little else.

        Some releases start the totals anew at a resume, and others go on with them. The number of requests tells.
        """
        totals = {model: _amounts(metric.get("usage") or {}) for model, metric in metrics.items()}
        requests = sum(metric.get("requests", {}).get("count", 0) for metric in metrics.values())
        counted, replies = self.state.pop("counted", {}), self.state.pop("replies", 0)
        earlier_requests, earlier = self.state.get("totals", (0, {}))
        goes_on = requests >= earlier_requests and requests - replies >= earlier_requests / 2
        if totals:
            self.state["totals"] = [requests, totals]
        made = []
        for model, amounts in totals.items():
            known = [counted.get(model) or counted.pop("", None), earlier.get(model) if goes_on else None]
            columns = zip(amounts, *filter(None, known), strict=True)
            made += content.spent(f"{key}/{model}", model, [total - sum(parts) for total, *parts in columns])
        return made


def _amounts(usage: Record) -> list[int]:
    """Copilot's input includes what the cache gave and took."""
    sent, output, read, written = content.counts(
        usage, "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"
    )
    return [max(sent - read - written, 0), output, read, written]


def _field(value: Record | str, name: str) -> str | None:
    return value if isinstance(value, str) else value.get(name)


def _attached(files: Iterable[Record] | None) -> list[Block]:
    return [content.image(it.get("mimeType"), it["data"]) for it in files or () if isinstance(it.get("data"), str)]


def _unquoted(scalar: str) -> str:
    if scalar.startswith("'"):
        return scalar[1:].removesuffix("'").replace("''", "'")
    return content.decoded(scalar) or scalar.strip('"') if scalar.startswith('"') else scalar
