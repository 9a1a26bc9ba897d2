"""The blocks, meta and entries that every format builds in the same way."""

import binascii
import json
from collections.abc import Callable, Iterable
from typing import Any

from ..core.model import USAGE_COUNTS, Block, Image, Text, ToolResult
from ..masking import Masker
from ..masking.spans import decode, encode
from .records import Record
from .steps import Add, label


def counts(values: Record, *names: str) -> list[int]:
    amounts = map(values.get, names)
    return [int(amount) if isinstance(amount, int | float) and 0 < amount < 2**63 else 0 for amount in amounts]


def reply_meta(model: object, amounts: Iterable[int] = (), inherited: bool = False) -> dict[str, Any]:
    """`amounts` are in the order of USAGE_COUNTS."""
    meta: dict[str, Any] = {"model": name} if (name := label(model)) else {}
    if usage := {name: amount for name, amount in zip(USAGE_COUNTS, amounts, strict=False) if amount > 0}:
        meta["usage"] = usage
    if inherited:
        meta["inherited"] = True
    return meta


def blocks_of(content: Any, block: Callable[[Record], Block]) -> list[Block]:
    """Content that is a string or a list of parts."""
    return [Text(content)] if isinstance(content, str) else [block(part) for part in content]


def image(media_type: object, base64: str) -> Block:
    try:
        return Image(label(media_type) or "image/png", binascii.a2b_base64(base64, strict_mode=True))
    except ValueError:
        return Text("[an image that is not valid base64]")


def injected(key: str, blocks: list[Block]) -> Add:
    return Add(key, "system", blocks, {"injected": True})


def event(key: str, sort: object, text: str = "") -> Add:
    name = label(sort) or "unknown"
    return Add(key, "event", [Text(text or name)], {"type": name})


def as_json(value: object) -> str:
    """Masked as JSON, since in plain text its escapes would hide a secret, and so would a cut."""
    return decode(Masker().source(encode(json.dumps(value, ensure_ascii=False))))


def unknown_block(value: object) -> Text:
    """Something that this release has no name for, as JSON. The stored source has what is cut off."""
    return Text(as_json(value)[:2000])


def unknown(key: str, sort: object, record: Record) -> Add:
    return event(key, sort, unknown_block(record).text)


def prompt(key: str, boilerplate: list[Block], typed: list[Block]) -> list[Add]:
    """A message in the user's role, split into what the tool put there and what the person did."""
    if not typed:
        return [injected(key, boilerplate)]
    return [*([injected(key + "/injected", boilerplate)] if boilerplate else []), Add(key, "user", typed)]


def tool_result(id: str, content: list[Block], error: object) -> list[Block]:
    text = "\n".join([block.text for block in content if isinstance(block, Text)])
    return [ToolResult(id, text, bool(error)), *[block for block in content if isinstance(block, Image)]]
