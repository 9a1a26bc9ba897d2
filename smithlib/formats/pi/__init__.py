"""pi's sessions: a list in version 1, a tree from version 2. pi rewrites the one as the other, with new ids."""

import re
from collections.abc import Iterable
from typing import Any

from ...core.model import Block, Text, Thinking, ToolCall
from .. import content
from ..base import Files, Format, Identity
from ..content import Prompt
from ..records import Record
from ..steps import ROOT, Add, Alias, Rank, Rewind, Step, label, stem, time_of
from . import results

_USAGE = ("input", "output", "cacheRead", "cacheWrite")
_BOOKKEEPING = ("thinking_level_change", "custom")
_SKILL = re.compile(r'(<skill name="([^"]+)"[^\n]*>\n.*?\n</skill>)(?:\n\n(.*))?', re.DOTALL)
_FILE = re.compile(r'^<(file) name="[^\n]*?">', re.MULTILINE)
_RECENT = 32


class Pi(Format):
    tool = "pi"

    @staticmethod
    def recognises(record: Record) -> bool:
        if record.get("type") == "message":  # the header was lost
            return isinstance(record.get("message"), dict) and "timestamp" in record and "sessionId" not in record
        return record.get("type") == "session" and isinstance(record.get("id"), str)

    @staticmethod
    def identify(records: Iterable[Record], files: Files) -> Identity | None:
        first = next(iter(records))
        id = (first["type"] == "session" and label(first["id"])) or _id_in(files.path)
        origin = label(first.get("parentSession") or first.get("branchedFrom"))
        return Identity(id, id, time_of(first) or 0, label(first.get("cwd")), origin=origin and _id_in(origin))

    def convert(self, record: Record) -> Iterable[Step]:
        index = self.state["index"] = self.state.get("index", -1) + 1
        sort, message = record["type"], record.get("message")
        if sort == "session":
            self.locate(record.get("cwd"))
            return ()
        # What a split session copied from its parent keeps its times, which precede the header's.
        self.is_copy = bool(self.identity.origin) and (time_of(record) or 0) < self.identity.created
        key = self.timed_key(record, message.get("toolCallId", "") if sort == "message" and message else sort)
        parent = None if "parentId" not in record else f"id {record['parentId']}" if record["parentId"] else ROOT
        name = f"id {record['id']}" if "id" in record else f"index {index}"
        content.remember(self.state.setdefault("parents", {}), label(name), label(parent) or ROOT, _RECENT)
        if sort == "context_edit" and not record.get("replacement"):
            return self._omission(name, f"id {record['targetId']}")
        self.state.pop("omitted", None)
        made = self._message(record["message"], key) if sort == "message" else self._other(record, key)
        if not made:
            return [Alias(name, parent)]
        made[0].parent = parent
        return [*made, Alias(name)]

    def _omission(self, name: str, target: str) -> list[Step]:
        """When the model goes on without the last messages, such as a reply that failed, they become a branch."""
        omitted = self.state["omitted"] = [*self.state.get("omitted", ()), label(name), label(target)][-2 * _RECENT :]
        last, parents = name, dict(self.state["parents"])
        while last in omitted and last in parents:
            last = parents.pop(last)
        return [Rewind(last, inclusive=True), Alias(name)]

    def _message(self, message: Record, key: str) -> list[Add]:
        role = message["role"]
        if role == "bashExecution":
            return results.shell_command(message, key, self)
        if role not in ("user", "assistant", "toolResult", "system", "custom", "hookMessage"):
            return content.unknown(key, role, message)
        blocks = _blocks(message["content"])
        if role == "user":
            return _split_prompt(blocks).entries(key)
        if role == "assistant":
            return self._reply(message, key, blocks)
        if role == "toolResult":
            blocks = [results.whole(block, self) for block in blocks]
            result = content.tool_result(message["toolCallId"], blocks, message.get("isError"))
            meta = {**self._usage(message), **results.changes(message)}
            return [Add(key, "tool", result, meta), *results.nested_changes(message, key)]
        return self._system(message, key, blocks) if role == "system" else [content.injected(key, blocks)]

    def _reply(self, message: Record, key: str, blocks: list[Block]) -> list[Add]:
        model = self.state["model"] = label(message.get("responseModel") or message.get("model"))
        meta = self._usage(message) or content.reply_meta(model)
        failure = [content.event(key + "/error", "error", text)] if (text := message.get("errorMessage")) else []
        return [Add(key, "assistant", blocks, meta), *failure] if blocks or "usage" in meta else failure

    def _system(self, message: Record, key: str, blocks: list[Block]) -> list[Add]:
        """The first is the system prompt, and later ones amend it."""
        texts = [content.text_of(blocks), *(message.get("sections") or {}).values()]
        if not (text := "\n\n".join(filter(None, texts))):
            return []
        is_first, self.state["prompted"] = "prompted" not in self.state, True
        return [
            Add(key, "system", [Text(text)], {"harness": True} if is_first else {"injected": True, "harness": True})
        ]

    def _amounts(self, holder: Record) -> list[int]:
        return content.counts(holder.get("usage") or {}, *_USAGE)

    def _usage(self, holder: Record) -> dict[str, Any]:
        """The meta of whatever cost tokens. Only a reply names its model, so the rest is the latest one's."""
        meta = content.reply_meta(self.state.get("model"), self._amounts(holder))
        return meta if "usage" in meta else {}

    def _other(self, record: Record, key: str) -> list[Add]:
        sort = record["type"]
        if sort == "compaction":
            id = record.get("firstKeptEntryId")
            kept = f"id {id}" if id else f"index {record.get('firstKeptEntryIndex')}"
            return [Add(key, "compaction", [Text(record["summary"])], self._usage(record), first_kept=kept)]
        if sort in ("branch_summary", "custom_message"):
            blocks = _blocks(record.get("summary") or record.get("content") or "")
            return [Add(key, "system", blocks, {"injected": True, **self._usage(record)})]
        if sort == "context_edit":
            return [content.injected(key, _blocks(record["replacement"]["content"]))]
        if sort == "usage":
            return content.spent(key, record.get("model") or self.state.get("model"), self._amounts(record))
        if sort == "model_change":
            self.state["model"] = label(record.get("modelId"))
            return [content.event(key, sort, f"model: {record.get('provider')}/{record.get('modelId')}")]
        if sort == "label":
            return [content.event(key, sort, record["label"])] if record.get("label") else []
        if sort == "session_info":
            self.entitle(record.get("name"), Rank.CUSTOM)
            return []
        return [] if sort in _BOOKKEEPING else content.unknown(key, sort, record)


def _id_in(path: str) -> str:
    """Files are named TIME_ID."""
    return stem(path.replace("\\", "/")).split("_", 1)[-1]


def _split_prompt(message: list[Block]) -> Prompt:
    prompt = Prompt()
    for block in message:
        if not isinstance(block, Text):
            prompt.typed.append(block)
        elif skill := _SKILL.fullmatch(block.text):
            prompt.added.append(Text(skill[1]))
            prompt.typed.append(Text(f"/skill:{skill[2]} {skill[3] or ''}".strip()))
        else:
            prompt.take(block.text, _FILE)
    return prompt


def _blocks(parts: Any) -> list[Block]:
    return content.blocks_of(parts, _block)


def _block(part: Record) -> Block | None:
    sort = part.get("type")
    if sort == "text":
        return Text(part["text"])
    if sort == "toolCall":
        return ToolCall(part["id"], part["name"], part.get("arguments", {}))
    if sort == "thinking":
        return Thinking(part["thinking"])
    return content.image(part.get("mimeType"), part["data"]) if "data" in part else content.unknown_block(part)
