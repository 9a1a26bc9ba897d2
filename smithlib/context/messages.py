"""Turns any history, from any tool, into messages that every provider accepts.

Roles alternate, starting with the user. Each call has a unique id, and its result opens the next message.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.model import Block, Image, Text, Thinking, ToolCall, ToolResult
from ..masking.trees import rebuild
from .images import IMAGE_BYTES, as_image
from .items import Item

UNKNOWN_OUTCOME = (
    "Outcome unknown: the session was interrupted before this call's result was recorded. It may have run "
    "in full, in part or not at all. Check the current state, and do not repeat it unless the user asks."
)
_IMAGES = 20  # with more in a request, Anthropic lowers its limit on their dimensions
_ALL_IMAGE_BYTES = 15_000_000
_INTRODUCTIONS = {"compaction": "Summary of the conversation so far:\n", "output": "Output of a recorded command:\n"}
_VALID_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass
class Answer:
    """A tool's result."""

    id: str
    text: str
    error: bool
    images: list[Image] = field(default_factory=list)


@dataclass
class Message:
    """A user's message has text and images, after `answers` to all the calls of the message before it."""

    role: str
    blocks: list[Block] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    phase: str = ""  # the provider's label for commentary or a final answer, which it wants to be sent back

    @property
    def is_empty(self) -> bool:
        return not (self.blocks or self.answers)


def well_formed(text: str) -> str:
    """Replace lone surrogates, which no request can hold. Invalid UTF-8 is stored as such surrogates."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def to_messages(items: Sequence[Item], provider: str, model: str) -> list[Message]:
    """The messages of a request, which begins and ends with something that the user says."""
    messages = paired(items, provider, model)
    for message in messages[0], messages[-1]:
        if message.is_empty:
            message.blocks.append(Text("(continue)"))
    return messages


def paired(items: Sequence[Item], provider: str = "", model: str = "") -> list[Message]:
    """The first and last messages are the user's, and may be empty. Only that model's own thinking is kept."""
    builder = _Builder(_sendable_images(items))
    for item in items:
        if item.kind == "assistant":
            builder.add_reply(item, own=(item.meta.get("provider"), item.meta.get("model")) == (provider, model))
        else:
            builder.add_input(item)
    return builder.finish()


def interrupted_calls(items: Sequence[Item]) -> list[ToolCall]:
    """The calls since the last prompt that have no result."""
    calls: dict[str, ToolCall] = {}
    for item in items:
        if item.kind == "user":
            calls.clear()
        for block in item.blocks:
            if isinstance(block, ToolCall) and item.kind == "assistant":
                calls[block.id] = block
            elif isinstance(block, ToolResult):
                calls.pop(block.id, None)
    return list(calls.values())


def _sendable_images(items: Sequence[Item]) -> dict[int, Image]:
    """The newest valid images that fit in one request, by the identity of their blocks."""
    chosen: dict[int, Image] = {}
    room = _ALL_IMAGE_BYTES
    for block in (block for item in reversed(items) for block in reversed(item.blocks) if isinstance(block, Image)):
        if len(chosen) < _IMAGES and len(block.data) <= min(room, IMAGE_BYTES) and (image := as_image(block.data)):
            chosen[id(block)] = image
            room -= len(block.data)
    return chosen


def _texts(text: str) -> Iterator[Text]:
    if text.strip():
        yield Text(well_formed(text))


def _object(arguments: Any) -> Any:
    return rebuild(arguments if isinstance(arguments, dict) else {"input": arguments}, lambda s, _: well_formed(s))


class _Builder:
    def __init__(self, images: dict[int, Image]) -> None:
        self._images = images
        self._messages = [Message("user")]
        self._answers: list[Answer] = []  # to the calls of the reply being built
        self._waiting: dict[str, list[Answer]] = {}  # by the stored id, which need not be unique
        self._ids: set[str] = set()

    def add_reply(self, item: Item, own: bool) -> None:
        blocks: list[Block] = []
        answers = []
        for index, block in enumerate(item.blocks):
            if isinstance(block, Text):
                blocks += _texts(block.text)
            elif isinstance(block, Thinking) and own and block.signature and not _SURROGATE.search(block.text):
                blocks.append(block)
            elif isinstance(block, ToolCall):
                call = self._call(block, f"smith_{item.ref.entry}_{index}")
                blocks.append(call)
                answers.append(Answer(call.id, UNKNOWN_OUTCOME, True))
                self._waiting.setdefault(block.id, []).append(answers[-1])
        while blocks and isinstance(blocks[-1], Thinking):  # a message may not end in thinking
            blocks.pop()
        if blocks:
            if self._messages[-1].role != "assistant":
                self._messages.append(Message("assistant"))
            self._messages[-1].blocks += blocks
            self._messages[-1].phase = str(item.meta.get("phase", "")) if own else ""
            self._answers += answers

    def _call(self, call: ToolCall, spare_id: str) -> ToolCall:
        id = call.id if _VALID_ID.fullmatch(call.id) and call.id not in self._ids else spare_id
        self._ids.add(id)
        return ToolCall(id, re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed", _object(call.arguments))

    def add_input(self, item: Item) -> None:
        answer = None
        for block in item.blocks:
            if isinstance(block, ToolResult):
                answer = self._answer(block)
            elif isinstance(block, Image) and (image := self._images.get(id(block))):
                (answer.images if answer else self._user().blocks).append(image)
            elif isinstance(block, Image):
                self._say("[an image was left out: it is invalid, too large or too old]")
            elif isinstance(block, Text) and block.text.strip():
                self._say(_INTRODUCTIONS.get(item.kind, "") + block.text)

    def _answer(self, result: ToolResult) -> Answer | None:
        if not (waiting := self._waiting.get(result.id)):
            self._say(f"Result of an earlier tool call:\n{result.text}")
            return None
        self._user()
        answer = waiting.pop()
        answer.text = well_formed(result.text) if result.text.strip() else "(no output)"
        answer.error = result.error
        return answer

    def _say(self, text: str) -> None:
        self._user().blocks.extend(_texts(text))

    def _user(self) -> Message:
        if self._messages[-1].role != "user":
            self._messages.append(Message("user", answers=self._answers))
            self._answers = []
        return self._messages[-1]

    def finish(self) -> list[Message]:
        self._user()
        return self._messages
