"""pi's sessions: a list in version 1, a tree from version 2. pi rewrites the one as the other, with new ids."""

from collections.abc import Iterable
from functools import partial

from ..core.model import Block, Text, Thinking, ToolCall
from . import content
from .records import Record
from .steps import ROOT, Add, Alias, Files, Format, Identity, Step, label, stem, time_of

_USAGE = ("input", "output", "cacheRead", "cacheWrite")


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

    def steps(self, record: Record) -> Iterable[Step]:
        index = self.state["index"] = self.state.get("index", -1) + 1
        sort, message = record["type"], record.get("message")
        if sort == "session":
            return ()
        key = self.timed_key(record, message.get("toolCallId", "") if sort == "message" and message else sort)
        made = self._message(record, key) if sort == "message" else self._other(record, key)
        parent = None if "parentId" not in record else f"id {record['parentId']}" if record["parentId"] else ROOT
        name = f"id {record['id']}" if "id" in record else f"index {index}"
        if not made:
            return [Alias(name, parent)]
        made[0].parent = parent
        return [*made, Alias(name)]

    def _message(self, record: Record, key: str) -> list[Add]:
        message = record["message"]
        role = message["role"]
        if role == "bashExecution":
            command = Add(key + "/command", "user", [Text("!" + message["command"])])
            return [command, Add(key, "output", [Text(message.get("output") or "")])]
        if role not in ("user", "assistant", "toolResult", "custom", "hookMessage"):
            return [content.unknown(key, role, message)]
        blocks = _blocks(message["content"])
        if role == "toolResult":
            return [Add(key, "tool", content.tool_result(message["toolCallId"], blocks, message.get("isError")))]
        if role != "assistant":
            return [Add(key, "user", blocks) if role == "user" else content.injected(key, blocks)]
        # What a split session copied from its parent keeps its times, which precede the header's.
        inherited = bool(self.identity.origin) and (time_of(record) or 0) < self.identity.created
        meta = content.reply_meta(message.get("model"), content.counts(message.get("usage") or {}, *_USAGE), inherited)
        failure = [content.event(key + "/error", "error", text)] if (text := message.get("errorMessage")) else []
        return [Add(key, "assistant", blocks, meta), *failure] if blocks or "usage" in meta else failure

    def _other(self, record: Record, key: str) -> list[Add]:
        sort = record["type"]
        if sort == "compaction":
            id = record.get("firstKeptEntryId")
            kept = f"id {id}" if id else f"index {record.get('firstKeptEntryIndex')}"
            return [Add(key, "compaction", [Text(record["summary"])], first_kept=kept)]
        if sort in ("branch_summary", "custom_message"):
            return [content.injected(key, _blocks(record.get("summary") or record.get("content") or ""))]
        if sort == "model_change":
            return [content.event(key, sort, f"model: {record.get('provider')}/{record.get('modelId')}")]
        if sort == "session_info":
            self.title = label(record.get("name"))
        if sort in ("session_info", "thinking_level_change"):
            return []
        return [content.unknown(key, sort, {name: record[name] for name in record if name not in ("id", "parentId")})]


def _id_in(path: str) -> str:
    """Files are named TIME_ID."""
    return stem(path.replace("\\", "/")).split("_", 1)[-1]


def _block(part: Record) -> Block:
    sort = part.get("type")
    if sort == "text":
        return Text(part["text"])
    if sort == "toolCall":
        return ToolCall(part["id"], part["name"], part.get("arguments", {}))
    if sort == "thinking":
        return Thinking(part["thinking"])
    return content.image(part.get("mimeType"), part["data"]) if sort == "image" else content.unknown_block(part)


_blocks = partial(content.blocks_of, block=_block)
