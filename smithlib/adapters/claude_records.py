"""The transcript records that the Claude Agent SDK mirrors, each as one entry, and back without loss.

What a record means is for formats/claude to say. This module only notes where in the record each block came from.
"""

from typing import Any

from ..core.errors import InputError
from ..core.model import USAGE_COUNTS, Draft, Entry, Text, Thinking, ToolCall, ToolResult
from ..formats.claude import Claude
from .template import Parts, Path, Split, has_strings, join, lost_signatures, parts


def message_of(record: dict[str, Any]) -> dict[str, Any]:
    message = record.get("message")
    return message if isinstance(message, dict) and record.get("type") in ("user", "assistant") else {}


def to_draft(record: Any) -> Draft:
    if not isinstance(record, dict):
        raise InputError(f"a transcript entry must be a dict, not {type(record).__name__}")
    split, message = Split(record), message_of(record)
    if message:
        _add_parts(split, split.add_content(message.get("content"), ("message", "content")))
    else:
        field = next((name for name in ("content", "summary", "customTitle") if has_strings(record, name)), None)
        split.add(Text(record[field] if field else str(record.get("type"))), **({"text": (field,)} if field else {}))
        if isinstance(attached := record.get("attachment"), dict):
            split.add_texts(attached, ("attachment",), "content", "prompt")
    kind, meta = Claude.classify(record) if message else ("event", {})
    if kind == "assistant":
        meta["usage"] = dict.fromkeys(USAGE_COUNTS, 0) | meta.get("usage", {})
    return Draft(kind, split.blocks, split.meta(**meta))


def to_record(entry: Entry) -> dict[str, Any] | None:
    """None for an entry that another program added."""
    record = join(entry)
    if record and (message := message_of(record)) and (lost := [path[2] for path in lost_signatures(entry)]):
        kept = [part for index, part in enumerate(message["content"]) if index not in lost]
        message["content"] = kept or [{"type": "text", "text": "[masked]"}]
    return record


def _add_parts(split: Split, found: Parts) -> None:
    for part, at in found:
        type = part.get("type")
        if type == "text" and has_strings(part, "text"):
            split.add(Text(part["text"]), text=(*at, "text"))
        elif type == "thinking" and has_strings(part, "thinking"):
            signature = part["signature"] if has_strings(part, "signature") else ""
            signed = {"signature": (*at, "signature")} if signature else {}
            split.add(Thinking(part["thinking"], signature), text=(*at, "thinking"), **signed)
        elif type == "redacted_thinking" and has_strings(part, "data") and part["data"]:
            split.add(Thinking("", part["data"]), signature=(*at, "data"))
        elif type in ("tool_use", "server_tool_use") and has_strings(part, "id", "name") and "input" in part:
            split.add(ToolCall(part["id"], part["name"], part["input"]), arguments=(*at, "input"))
        elif type == "tool_result" and has_strings(part, "tool_use_id"):
            _add_result(split, part, at)
        elif type in ("image", "document") and isinstance(source := part.get("source"), dict):
            if source.get("type") == "text" and has_strings(source, "data"):
                split.add(Text(source["data"]), text=(*at, "source", "data"))
            else:
                split.add_image(source.get("media_type"), source.get("data"), base64=(*at, "source", "data"))


def _add_result(split: Split, part: dict[str, Any], path: Path) -> None:
    id, error = part["tool_use_id"], bool(part.get("is_error"))
    if has_strings(part, "content"):
        split.add(ToolResult(id, part["content"], error), text=(*path, "content"))
    else:
        _add_parts(split, split.add_result(id, error, parts(part.get("content"), (*path, "content"))))
