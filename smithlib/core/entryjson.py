"""Entries and blocks as the JSON values of smith(7), in both directions."""

from __future__ import annotations

import binascii

from .errors import InputError
from .model import Image, Text, Thinking, ToolCall, ToolResult, iso_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .model import Block, Entry


def block_to_json(block: Block) -> dict[str, Any]:
    if isinstance(block, Text):
        return {"type": "text", "text": block.text}
    if isinstance(block, ToolCall):
        return {"type": "tool_call", "id": block.id, "name": block.name, "arguments": block.arguments}
    if isinstance(block, ToolResult):
        return {"type": "tool_result", "id": block.id, "error": block.error, "text": block.text}
    if isinstance(block, Thinking):
        signed = {"signature": block.signature} if block.signature else {}
        return {"type": "thinking", **signed, "text": block.text}
    data = binascii.b2a_base64(block.data, newline=False).decode()
    return {"type": "image", "media_type": block.media_type, "data": data}


def entry_head(entry: Entry) -> dict[str, Any]:
    """The fields that come before an entry's blocks."""
    return {
        "ref": f"{entry.session}:{entry.number}",
        "session": entry.session,
        "entry": entry.number,
        "parent": entry.parent,
        "time": iso_time(entry.time_ms),
        "kind": entry.kind,
    }


def entry_to_json(entry: Entry) -> dict[str, Any]:
    value = entry_head(entry)
    value["blocks"] = [block_to_json(block) for block in entry.blocks]
    value["meta"] = entry.meta
    return value


def block_from_json(value: Any) -> Block:
    if not isinstance(value, dict):
        raise InputError("a block must be an object")
    kind = value.get("type")

    def string(name: str, default: str | None = None) -> str:
        field = value.get(name, default)
        if not isinstance(field, str):
            raise InputError(f"a {kind} block needs a string '{name}'")
        return field

    if kind == "text":
        return Text(string("text"))
    if kind == "thinking":
        return Thinking(string("text"), string("signature", ""))
    if kind == "tool_call":
        return ToolCall(string("id"), string("name"), value.get("arguments", {}))
    if kind == "tool_result":
        return ToolResult(string("id"), string("text"), bool(value.get("error")))
    if kind == "image":
        media_type, data = string("media_type"), string("data")
        try:
            return Image(media_type, binascii.a2b_base64(data, strict_mode=True))
        except ValueError:
            raise InputError("an image block's 'data' must be base64") from None
    raise InputError(f"unknown block type {kind!r}: use text, thinking, image, tool_call or tool_result")
