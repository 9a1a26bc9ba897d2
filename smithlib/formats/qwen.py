"""Qwen Code's chats: a tree of records, whose messages have the parts of the Gemini API."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from ..core.model import Block, Text, ToolCall
from . import content
from .base import Files, Format, Identity
from .content import Prompt, field_at
from .gemini import messages
from .records import Record, parse_object
from .steps import ROOT, Add, Alias, Rank, Rewind, Step, label, stem, time_of

_BOOKKEEPING = re.compile(
    r"ui_telemetry|at_command|microcompaction|user_text_elements|goal_\w+|turn_\w+|agent_\w+|session_\w+"
    r"|\w+_(?:snapshot|checkpoint)"
)
_BY_A_PERSON = (None, "mid_turn_user_message", "realtime_message")
_MID_TURN = re.compile(r"\s*\[User message received [^\]\n]*\]: ")
_SPANS = re.compile(r"<(system-reminder|qwen:user-prompt-submit-context)>")
_SAVED = re.compile(r"output (?:has been )?saved to: [^\n]*[/\\]tmp[/\\](\w+)[/\\]((?:tool-results[/\\])?\w[\w.-]*\w)")
_ANSWERED = "User has provided the following answers"
_ANSWER = re.compile(r"^\*\*[^\n]*?\*\*: (.*)", re.MULTILINE)
_USAGE = [f"{name}TokenCount" for name in ("prompt", "candidates", "thoughts", "cachedContent", "total")]
_CREATED = ("Successfully created", "Created new file")
_SUMMARY_MESSAGES = 2  # the summary and its acknowledgement, where a record does not say


class Qwen(Format):
    tool = "qwen"

    @staticmethod
    def recognises(record: Record) -> bool:
        return "sessionId" in record and ("systemPayload" in record or field_at(record, "message", "parts") is not None)

    @staticmethod
    def identify(records: Iterable[Record], files: Files) -> Identity | None:
        first = next(iter(records))
        id, agent = first["sessionId"][:200], label(first.get("agentId"))
        identity = Identity(id, id, time_of(first) or 0, label(first.get("cwd")))
        if agent:
            identity.name, identity.source_id, identity.parent, identity.unattended = f"{id} {agent}", agent, id, True
        identity.origin = label(field_at(first, "forkedFrom", "sessionId"))
        return identity

    @staticmethod
    def side_files(identity: Identity, path: str) -> list[str]:
        return [f"{stem(path)}.meta.json"] if identity.parent else []

    def convert(self, record: Record) -> Iterable[Step]:
        key = label(record.get("uuid")) or self.timed_key(record, record["type"])
        parent = label(record.get("parentUuid")) or (ROOT if "parentUuid" in record else None)
        self.locate(record.get("cwd"), record.get("gitBranch"))
        self.is_copy = bool(record.get("forkedFrom"))
        if record.get("subtype") == "rewind":
            return [Rewind(parent or ROOT, inclusive=True), Alias(key)]
        if not (made := self._entries(record, key)):
            return [Alias(key, parent)] if "uuid" in record else []
        made[0].parent = parent
        sent = record.get("message") if record["type"] in ("user", "assistant") else None
        ends = [] if made[-1].key == key else [Alias(key)]
        return [*made, *ends, *([Alias(_by_content(sent), made[0].key, movable=True)] if sent else [])]

    def _entries(self, record: Record, key: str) -> list[Add]:
        sort, subtype, payload = record["type"], record.get("subtype"), record.get("systemPayload") or {}
        parts = messages.parts(field_at(record, "message", "parts"))
        if sort == "user":
            return self._prompt(record, key, messages.blocks(parts), payload.get("displayText"))
        if sort == "assistant":
            return self._reply(record, key, parts)
        if sort == "tool_result":
            return self._results(record.get("toolCallResult") or {}, key, parts)
        if parts:
            return [content.injected(key, messages.blocks(parts), harness=str(subtype).endswith("_snapshot"))]
        if subtype == "chat_compression":
            return _compaction(payload, key)
        if subtype == "slash_command" and payload.get("phase") == "invocation":
            self.state["expanded"] = bool(payload.get("sentToModel"))
            return [Add(key, "user", [Text(payload["rawCommand"])])]
        if subtype == "slash_command":
            return content.unknown(key, subtype, {"output": payload.get("outputHistoryItems")})
        if subtype == "custom_title":
            rank = Rank.GENERATED if payload.get("titleSource") == "auto" else Rank.CUSTOM
            self.entitle(payload["customTitle"], rank)
            return []
        return [] if _BOOKKEEPING.fullmatch(subtype or "") else content.unknown(key, subtype or sort, record)

    def _prompt(self, record: Record, key: str, blocks: list[Block], shown: str | None) -> list[Add]:
        is_typed = record.get("subtype") in _BY_A_PERSON and record.get("provenance", "real_user") == "real_user"
        if self.state.pop("expanded", False) or not (is_typed or self.identity.unattended):
            return [content.injected(key, blocks)]
        text, attached = _MID_TURN.sub("", content.text_of(blocks), count=1), content.attached_to(blocks)
        if shown:
            prompt = Prompt.around(shown, text, attached)
        else:
            own, marker, files = text.partition(messages.REFERENCED)
            prompt = Prompt.without(_SPANS, [Text(own.strip() if marker else own), *attached])
            prompt.added += [Text(marker + files)] if marker else []
        made = self.prompt(key, prompt)
        for entry in made:
            entry.mid_turn = record.get("subtype") == "mid_turn_user_message"
        return made

    def _reply(self, record: Record, key: str, parts: list[Record]) -> list[Add]:
        self.state.pop("expanded", None)
        calls = [part["functionCall"] for part in parts if "functionCall" in part]
        blocks = messages.blocks([part for part in parts if part.get("text") != ""])
        blocks += [ToolCall(call.get("id") or call["name"], call["name"], call.get("args", {})) for call in calls]
        sent, output, thought, cached, total = content.counts(record.get("usageMetadata") or {}, *_USAGE)
        amounts = [sent - cached, content.with_reasoning(output, thought, total - sent), cached]
        model = record.get("model") or self._subagents_model
        if not blocks:
            return content.spent(key, model, amounts)
        return [Add(key, "assistant", blocks, content.reply_meta(model, amounts))]

    @cached_property
    def _subagents_model(self) -> object:
        meta = parse_object(b"".join(map(self.files.read, self.side_files(self.identity, self.files.path))))
        return meta.get("model") or field_at(meta, "persistedCliFlags", "model")

    def _results(self, outcome: Record, key: str, parts: list[Record]) -> list[Add]:
        made, attached = [], [part for part in parts if "functionResponse" not in part]
        for index, response in enumerate(part["functionResponse"] for part in parts if "functionResponse" in part):
            id, name = response.get("id") or response["name"], f"{key}/{index}"
            blocks = messages.result([{"functionResponse": response}, *([] if index else attached)], id)
            text = content.text_of(blocks)
            failed = field_at(response, "response", "error") or messages.has_failed(outcome | response, text)
            meta = {} if failed else self._changes(id, outcome.get("resultDisplay"), text)
            whole = [Text(self._whole(text)), *content.attached_to(blocks)]
            made.append(Add(name, "tool", content.tool_result(id, whole, failed), meta))
            made += content.said(name, _ANSWER.findall(text) if text.startswith(_ANSWERED) else ())
        return made

    def _whole(self, text: str) -> str:
        if not (saved := _SAVED.search(text[:500])):
            return text
        home = "../" * (4 if self.identity.parent or "/chats/archive/" in self.files.path else 3)
        return self.whole_output(f"{home}tmp/{saved[1]}/{saved[2]}", text)

    def _changes(self, call: str, shown: Any, text: str) -> Record:
        """The texts that were shown of a file, unless they were cut."""
        path, after = field_at(shown, "filePath"), field_at(shown, "newContent")
        if not path or after is None or shown.get("truncatedForSession"):
            return {}
        before = None if text.startswith(_CREATED) else shown.get("originalContent")
        return {"changes": [self.change_note(call, path, before, after)]}


def _compaction(payload: Record, key: str) -> list[Add]:
    """The new history is a summary, perhaps some files, and then copies of the messages that it keeps."""
    history, size = payload["compressedHistory"], payload.get("summaryPrefixLength", _SUMMARY_MESSAGES)
    blocks = [block for it in history[:size] if it.get("role") == "user" for block in messages.blocks(it["parts"])]
    return [Add(key, "compaction", blocks, first_kept=_by_content(history[size]) if history[size:] else None)]


def _by_content(message: Record) -> str:
    """The key of the latest message that ends as this one does."""
    last = (messages.parts(message.get("parts")) or [{}])[-1]
    sign = label(field_at(last, "functionCall", "id")) or content.digest(last.get("text", ""))
    return f"{message.get('role')} {sign}"
