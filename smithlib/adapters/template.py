"""An SDK's JSON as blocks and meta, and back without loss.

What a person would read moves into blocks, where cat and grep see it. `meta.sdk` keeps the rest, with nulls in
the gaps, and `meta.inlay` lists the gaps: a block's position, its field, and the path to the gap. The gap for
a `span`, which is a stretch of a block's text, holds its start and stop. Storage sorts the keys of objects, so
`meta.order` says where each key stood.
"""

from __future__ import annotations

import json
from binascii import a2b_base64, b2a_base64
from typing import Any

from ..core.errors import DamageError
from ..core.model import Block, Entry, Image, Text, Thinking, ToolCall, ToolResult
from .keyorder import key_order, reorder

Path = tuple[str | int, ...]
Parts = list[tuple[dict[str, Any], Path]]
# How deep each lies in its part, and the type of a text part in the same API.
_IMAGE_FIELDS = {"base64": (2, "text"), "url": (1, "input_text")}


class Split:
    """Takes a value apart into blocks and a template. The value itself is never changed."""

    def __init__(self, value: dict[str, Any]) -> None:
        self.blocks: list[Block] = []
        self._value = value
        self.sealed_only: dict[str, str] = {}  # members that the template has only when it is revealed
        self._rest = dict(value)
        self._copies: set[int] = set()
        self._gaps: list[list[str | int]] = []

    def add(self, block: Block, **paths: Path) -> None:
        """Add a block. `paths` say where its fields came from."""
        for field, path in paths.items():
            self._open_gap(field, path, None)
        self.blocks.append(block)

    def add_texts(self, part: dict[str, Any], path: Path, *names: str) -> None:
        """Add each of these fields that is a string."""
        for name in names:
            if has_strings(part, name):
                self.add(Text(part[name]), text=(*path, name))

    def add_signed(self, texts: list[tuple[str, Path]], signature: str, path: Path) -> None:
        """Add one block for all the texts, so that masking any of them takes the signature away."""
        start = 0
        for text, at in texts:
            self._open_gap("span", at, [start, start + len(text)])
            start += len(text) + 1
        self.add(Thinking("\n".join(text for text, _ in texts), signature), signature=path)

    def add_spelled(self, call: ToolCall, member: str) -> None:
        """Add a call whose arguments are the JSON text in `member`, and hold a secret.

        Masking inside that text could miss the secret or break the JSON, so the text as a whole is only sealed.
        """
        self.sealed_only[member] = self._rest[member]
        self._open_gap("json", (member,), "")
        self.blocks.append(call)

    def _open_gap(self, field: str, path: Path, left: Any) -> None:
        holder: Any = self._rest
        for step in path[:-1]:
            if id(holder[step]) not in self._copies:
                holder[step] = holder[step].copy()
                self._copies.add(id(holder[step]))
            holder = holder[step]
        holder[path[-1]] = left
        self._gaps.append([len(self.blocks), field, *path])

    def add_content(self, content: Any, path: Path) -> Parts:
        """Add content that is a string. Of content that is a list, return the parts."""
        if isinstance(content, str):
            self.add(Text(content), text=path)
        return parts(content, path)

    def add_result(self, id: str, error: bool, content: Parts) -> Parts:
        """The first part that has text becomes the result's text. Returns the others."""
        for index, (part, path) in enumerate(content):
            if has_strings(part, "text"):
                self.add(ToolResult(id, part["text"], error), text=(*path, "text"))
                return content[:index] + content[index + 1 :]
        self.add(ToolResult(id, "", error))
        return content

    def add_image(self, media_type: Any, encoded: Any, **paths: Path) -> None:
        """Add an image if it would come back as it was. Otherwise it stays in the template."""
        try:
            data = a2b_base64(encoded, strict_mode=True)
        except (ValueError, TypeError):
            return
        if isinstance(media_type, str) and _base64(data) == encoded:
            self.add(Image(media_type, data), **paths)

    def meta(self, **more: Any) -> dict[str, Any]:
        return {**more, "sdk": self._rest, "inlay": self._gaps, "order": key_order(self._value)}


def join(entry: Entry) -> dict[str, Any] | None:
    """The SDK's value, or None if no SDK wrote the entry. It is built in the entry's meta, so pass an unshared one."""
    meta = entry.meta
    value = meta.get("sdk")
    if not isinstance(value, dict) or "inlay" not in meta:
        return None
    try:
        for index, field, *path in meta["inlay"]:
            block, holder = entry.blocks[index], value
            if field in _IMAGE_FIELDS and isinstance(block, Text):  # it held a scrubbed string
                path = path[: -_IMAGE_FIELDS[field][0]]
            for step in path[:-1]:
                holder = holder[step]
            holder[path[-1]] = _field(block, field, holder[path[-1]])
    except (LookupError, TypeError, ValueError, AttributeError):
        raise DamageError(f"{entry.ref}: the SDK's record does not fit the entry's blocks") from None
    if isinstance(order := meta.get("order"), str):
        value = reorder(value, order)
    return value


def lost_signatures(entry: Entry) -> list[list[Any]]:
    """The paths of the signatures that masking took. A provider would refuse such thinking for ever."""
    gaps = (gap for gap in entry.meta["inlay"] if gap[1] == "signature")
    return [path for index, _, *path in gaps if not getattr(entry.blocks[index], "signature", "")]


def _field(block: Any, field: str, left: Any) -> Any:
    if field == "span":
        return block.text[slice(*left)]
    if field == "json":
        return left or json.dumps(block.arguments, ensure_ascii=False)
    if field not in _IMAGE_FIELDS:
        return getattr(block, field)
    if isinstance(block, Text):
        return {"type": _IMAGE_FIELDS[field][1], "text": block.text}
    return _base64(block.data) if field == "base64" else f"data:{block.media_type};base64,{_base64(block.data)}"


def _base64(data: bytes) -> str:
    return b2a_base64(data, newline=False).decode()


def parts(content: Any, path: Path) -> Parts:
    """The objects in a list, each with its path."""
    listed = enumerate(content) if isinstance(content, list) else ()
    return [(part, (*path, index)) for index, part in listed if isinstance(part, dict)]


def has_strings(value: dict[str, Any], *names: str) -> bool:
    return all(isinstance(value.get(name), str) for name in names)
