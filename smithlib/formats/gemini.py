"""Gemini CLI's chats: one JSON document, or lines that add, replace and rewind messages."""

import glob
import os
import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from ..core.model import Block, Text, Thinking, ToolCall
from . import content
from .records import Record, parse_object
from .steps import ROOT, Add, Alias, Files, Format, Identity, Nested, Rewind, Step, Usage, label, time_of

_GENERATED = (
    "<session_context>",
    "<hook_context>",
    "<state_snapshot>",
    "System: Please continue",
    "This is the Gemini CLI.",
)
_OLD_SUBAGENT = "Your task is to do a deep investigation of the codebase"
_REFERENCED = "--- Content from referenced files ---"
_START = re.compile(rb'"startTime":\s*"([\w:.+-]+)"')


class Gemini(Format):
    tool = "gemini"

    @staticmethod
    def recognises(record: Record) -> bool:
        return isinstance(record.get("sessionId"), str) and ("projectHash" in record or "startTime" in record)

    @staticmethod
    def identify(records: Iterable[Record], files: Files) -> Identity | None:
        """Two files can share an id, so a session is named by its start as well."""
        header = next(iter(records))
        id, start = header["sessionId"][:200], time_of(header) or 0
        folder, is_subagent = os.path.basename(os.path.dirname(files.path)), header.get("kind") == "subagent"
        parent = _parent_name(files, folder, start) if is_subagent and folder != "chats" else None
        cwd = _project_root(files, "../.." if parent else "..", header.get("projectHash"))
        return Identity(f"{id} {start}", id, start, cwd, parent, unattended=is_subagent)

    def steps(self, record: Record) -> Iterable[Step]:
        if "$rewindTo" in record:
            return [Rewind(f"{record['$rewindTo']}/start", inclusive=True)]
        if "id" in record:
            return self._message(record)
        if "$set" not in record and "sessionId" not in record:
            return [content.unknown(self.timed_key(record, "unknown"), next(iter(record), None), record)]
        header = record.get("$set", record)
        self.title = label(header.get("summary")) or self.title
        if not isinstance(header.get("messages"), list):
            return ()
        return [Rewind(ROOT), *map(Nested, header["messages"])]

    def _message(self, message: Record) -> list[Step]:
        key, sort, blocks = str(message["id"]), message["type"], _blocks(message.get("content"))
        made: list[Step] = [Alias(f"{key}/start")]
        if sort == "gemini":
            return [*made, *self._reply(message, key, blocks)]
        text = "".join([block.text for block in blocks if isinstance(block, Text)])
        if sort != "user":
            return [*made, content.event(key, sort, text)]
        if not blocks:
            return made
        if text.startswith(_OLD_SUBAGENT):
            self.state["unattended"] = True
        if text.lstrip().startswith(_GENERATED):
            return [*made, content.injected(key, blocks)]
        if self.identity.unattended or self.state.get("unattended"):
            return [*made, self.task(key, blocks)]
        typed, marker, files = text.partition(_REFERENCED)
        if not marker:
            return [*made, Add(key, "user", blocks)]
        images = [block for block in blocks if not isinstance(block, Text)]
        return [*made, *content.prompt(key, [Text(marker + files)], [Text(typed.strip()), *images])]

    def _reply(self, message: Record, key: str, blocks: list[Block]) -> list[Step]:
        """Calls and counts join a message after it was first written, so each is a step of its own."""
        model = message.get("model")
        thoughts = [*map(_thought, message.get("thoughts") or ())]
        made: list[Step] = (
            [Add(key, "assistant", [*thoughts, *blocks], content.reply_meta(model))] if thoughts or blocks else []
        )
        for index, call in enumerate(message.get("toolCalls") or ()):
            id = call.get("id") or f"{key}-{index}"
            block = ToolCall(id, call["name"], call.get("args", {}))
            made.append(Add(f"{key}/call {index}", "assistant", [block], content.reply_meta(model)))
            if call.get("result") is not None:
                failed = call.get("status") in ("error", "cancelled")
                made.append(
                    Add(f"{key}/result {index}", "tool", content.tool_result(id, _result(call["result"]), failed))
                )
        sent, output, cached, thought, tool = content.counts(
            message.get("tokens") or {}, "input", "output", "cached", "thoughts", "tool"
        )
        meta = content.reply_meta(model, (sent + tool - cached, output + thought, cached))
        return [*made, Usage(f"{key}/usage", meta)] if "usage" in meta else made


def _thought(thought: Record) -> Thinking:
    return Thinking(f"{thought.get('subject') or ''}\n{thought.get('description') or ''}".strip())


def _parts(value: Any) -> list[Record]:
    parts = value if isinstance(value, list) else [value] if value else []
    return [{"text": part} if isinstance(part, str) else part for part in parts]


def _blocks(value: Any) -> list[Block]:
    """Calls and responses among the parts only mirror `toolCalls`."""
    return [_block(part) for part in _parts(value) if not part.keys() & {"functionCall", "functionResponse"}]


def _block(part: Record) -> Block:
    if "text" in part:
        return Thinking(part["text"]) if part.get("thought") else Text(part["text"])
    if str((inline := part.get("inlineData", {})).get("mimeType")).startswith("image/"):
        return content.image(inline["mimeType"], inline["data"])
    return content.unknown_block(part)


def _result(value: Any) -> list[Block]:
    blocks: list[Block] = []
    for answer in (part["functionResponse"] for part in _parts(value) if "functionResponse" in part):
        response = answer.get("response") or {}
        text = response.get("output", response.get("error", response))
        blocks += [Text(text if isinstance(text, str) else content.as_json(text))]
        blocks += _blocks(answer.get("parts"))
    return blocks + _blocks(value)


def _parent_name(files: Files, id: str, start: int) -> str:
    """Of the files with the parent's id, the last that began before the subagent."""
    names = files.glob(f"../session-*-{glob.escape(id[:8])}.json*")
    found = [match[1].decode() for name in names if (match := _START.search(files.read(name)))]
    starts = [time_of({"startTime": text}) or 0 for text in found]
    return f"{id} {max([time for time in starts if time <= start], default=None)}"


def _project_root(files: Files, project: str, digest: object) -> str | None:
    if root := os.fsdecode(files.read(f"{project}/.project_root")).strip("\ufeff \r\n"):
        return label(root)
    listed = parse_object(files.read(f"{project}/../../projects.json")).get("projects")
    folder = os.path.basename(os.path.normpath(os.path.join(files.path, "..", project)))
    for root, name in listed.items() if isinstance(listed, dict) else ():
        if name == folder or sha256(root.encode("utf-8", "replace")).hexdigest() == digest:
            return label(root)
    return None
