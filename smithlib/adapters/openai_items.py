"""The items of the OpenAI Responses API as entries, and back."""

from __future__ import annotations

import json
from typing import Any

from ..core.errors import InputError
from ..core.model import Draft, Entry, Masked, Text, Thinking, ToolCall, ToolResult
from ..masking import Masker
from ..storage import encode_value
from .template import Parts, Path, Split, has_strings, join, lost_signatures, parts

_KINDS = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}
_SPEAKERS = ("user", "assistant", "system")
WITHHELD: dict[str, Any] = {"type": "smith_withheld"}  # stands for reasoning that lost its encrypted content


def to_masked(item: Any, masker: Masker) -> Masked:
    if not isinstance(item, dict):
        raise InputError(f"an item must be a dict, not {type(item).__name__}")
    role, content = item.get("role"), item.get("content")
    if [*item] == ["role", "content"] and role in _SPEAKERS and isinstance(content, str):
        return masker.draft(Draft(role, (Text(content),)))
    split, shape = Split(item), str(item.get("type", "message"))
    if shape == "message" and (kind := _KINDS.get(str(role))):
        _add_parts(split, split.add_content(content, ("content",)))
    elif shape == "reasoning":
        kind = "assistant"
        _add_reasoning(split, item)
    elif shape.endswith("_call_output") and (has_strings(item, "call_id") or has_strings(item, "id")):
        kind = "tool"
        _add_result(split, item)
    elif shape.endswith("_call"):
        kind = "assistant"
        _add_call(split, item, masker)
        _add_hosted_results(split, item)
    else:
        kind = "event"
        split.add(Text(shape))
    draft = Draft(kind, split.blocks, split.meta())
    if split.sealed_only:
        return masker.draft(
            draft, Draft(kind, split.blocks, draft.meta | {"sdk": draft.meta["sdk"] | split.sealed_only})
        )
    return masker.draft(draft)


def to_item(entry: Entry) -> dict[str, Any] | None:
    """The item that an entry holds. Of an entry that another program added, only what was said is kept."""
    item = join(entry)
    if item is None:
        texts = [block.text for block in entry.blocks if isinstance(block, Text)] if entry.kind in _SPEAKERS else ()
        return {"role": entry.kind, "content": "\n".join(texts)} if texts else None
    return WITHHELD if item.get("type") == "reasoning" and lost_signatures(entry) else item


def is_reply(item: dict[str, Any]) -> bool:
    return item.get("role") == "assistant" or str(item.get("type")).endswith("_call")


def detach_reply(newest_first: list[Any]) -> None:
    """Take the ids from the reply that followed withheld reasoning, since by them the provider would miss it.

    The calls of the provider's own tools go altogether, as they are nothing without their ids.
    """
    for index in reversed(range(len(newest_first))):
        item = newest_first[index]
        if not is_reply(item):
            return
        item.pop("id", None)
        if "role" not in item and "call_id" not in item:
            del newest_first[index]


def _add_parts(split: Split, found: Parts) -> None:
    for part, at in found:
        if name := next((name for name in ("text", "refusal") if has_strings(part, name)), None):
            split.add(Text(part[name]), text=(*at, name))
        else:
            _add_image(split, part, at)


def _add_image(split: Split, part: dict[str, Any], path: Path) -> None:
    if has_strings(part, "image_url") and part["image_url"].startswith("data:"):
        media_type, found, encoded = part["image_url"][5:].partition(";base64,")
        if found:
            split.add_image(media_type, encoded, url=(*path, "image_url"))


def _add_reasoning(split: Split, item: dict[str, Any]) -> None:
    found = parts(item.get("summary"), ("summary",)) + parts(item.get("content"), ("content",))
    texts = [(part["text"], (*at, "text")) for part, at in found if has_strings(part, "text")]
    if has_strings(item, "encrypted_content") and item["encrypted_content"]:
        split.add_signed(texts, item["encrypted_content"], ("encrypted_content",))
    else:
        for text, path in texts:
            split.add(Thinking(text), text=path)


def _add_result(split: Split, item: dict[str, Any]) -> None:
    output, id = item.get("output"), item["call_id" if has_strings(item, "call_id") else "id"]
    if isinstance(output, str):
        split.add(ToolResult(id, output), text=("output",))
        return
    _add_parts(split, split.add_result(id, False, parts(output, ("output",))))
    if isinstance(output, dict):
        _add_image(split, output, ("output",))
    for part, at in parts(output, ("output",)):
        split.add_texts(part, at, "stdout", "stderr")


def _add_call(split: Split, item: dict[str, Any], masker: Masker) -> None:
    id, name = str(item.get("call_id") or item.get("id") or ""), str(item.get("name") or item["type"])
    field = next(
        (field for field in ("arguments", "input", "action", "operation", "code", "queries") if field in item), None
    )
    if field is None:
        split.add(ToolCall(id, name, {}))
    elif field != "arguments" or (arguments := _parsed(item[field])) is None:
        split.add(ToolCall(id, name, item[field]), arguments=(field,))
    elif masker.value(both := [arguments, item[field]]) == both:
        split.add(ToolCall(id, name, arguments))  # the model's own spelling stays, for the provider's cache
    else:
        split.add_spelled(ToolCall(id, name, arguments), field)


def _add_hosted_results(split: Split, item: dict[str, Any]) -> None:
    """Add the results of a tool that the provider runs, which lie in the call's own item."""
    split.add_texts(item, (), "output")
    for part, at in parts(item.get("outputs"), ("outputs",)) + parts(item.get("results"), ("results",)):
        split.add_texts(part, at, "logs", "text")


def _parsed(text: Any) -> Any:
    try:
        encode_value(value := json.loads(text))
    except (ValueError, TypeError, RecursionError):
        return None
    return value
