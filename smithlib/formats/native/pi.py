"""Writes a session that pi resumes."""

from collections.abc import Iterator

from ...context.messages import Message
from ...core.model import Block, Image, Text, ToolCall, iso_time
from ..records import Record
from .handover import NOTE_TAG, Handover, base64, runs

_NOTHING = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0)
_USAGE = {**_NOTHING, "totalTokens": 0, "cost": {**_NOTHING, "total": 0}}
_MAKER = {"api": "smith", "provider": "smith", "model": "<earlier>"}


def write(handover: Handover) -> Iterator[bytes]:
    return handover.lines(_records(handover))


def _records(handover: Handover) -> Iterator[Record]:
    thread, parent = handover.thread, None
    time = iso_time(thread.created)
    yield {"type": "session", "version": 3, "id": thread.id, "timestamp": time, "cwd": thread.cwd}
    for index, entry in enumerate(_entries(handover), 1):
        if "message" in entry:
            entry["message"]["timestamp"] = thread.created
        yield {**entry, "id": f"{index:08x}", "parentId": parent, "timestamp": time}
        parent = f"{index:08x}"


def _entries(handover: Handover) -> Iterator[Record]:
    if handover.title:
        yield {"type": "session_info", "name": handover.title}
    names: dict[str, str] = {}
    for message in handover.messages:
        if message.role == "assistant":
            names = {block.id: block.name for block in message.blocks if isinstance(block, ToolCall)}
            reason = "toolUse" if names else "stop"
            yield _message("assistant", message.blocks, **_MAKER, usage=_USAGE, stopReason=reason)
        else:
            yield from _input(message, names)


def _input(message: Message, names: dict[str, str]) -> Iterator[Record]:
    for answer in message.answers:
        blocks: list[Block] = [Text(answer.text), *answer.images]
        yield _message("toolResult", blocks, toolCallId=answer.id, toolName=names[answer.id], isError=answer.error)
    for is_typed, blocks in runs(message):
        if is_typed:
            yield _message("user", blocks)
        else:
            yield {"type": "custom_message", "customType": NOTE_TAG, "content": _content(blocks), "display": False}


def _message(role: str, blocks: list[Block], **fields: object) -> Record:
    return {"type": "message", "message": {"role": role, "content": _content(blocks), **fields}}


def _content(blocks: list[Block]) -> list[Record]:
    return [_block(block) for block in blocks]


def _block(block: Block) -> Record:
    if isinstance(block, ToolCall):
        return {"type": "toolCall", "id": block.id, "name": block.name, "arguments": block.arguments}
    if isinstance(block, Image):
        return {"type": "image", "data": base64(block), "mimeType": block.media_type}
    return {"type": "text", "text": block.text}
