"""Writes a transcript that Claude Code resumes."""

from collections.abc import Iterator
from uuid import UUID, uuid5

from ...context.messages import Answer, Message
from ...core.model import Block, Image, Text, ToolCall, iso_time
from ..records import Record
from .handover import Handover, base64, runs

# With this name on its replies, Claude Code goes on with the person's own model.
_NO_MODEL = "<synthetic>"


def write(handover: Handover) -> Iterator[bytes]:
    return handover.lines(_records(handover))


def _records(handover: Handover) -> Iterator[Record]:
    thread, parent = handover.thread, None
    envelope = {"isSidechain": False, "userType": "external", "cwd": thread.cwd, "sessionId": thread.id}
    for record in (record for message in handover.messages for record in _messages(message)):
        uuid = str(uuid5(UUID(thread.id), parent or ""))
        if record["type"] == "assistant":
            record["message"]["id"] = uuid
        yield {"parentUuid": parent, **envelope, **record, "uuid": uuid, "timestamp": iso_time(thread.created)}
        parent = uuid
    if handover.title:
        yield {"type": "ai-title", "aiTitle": handover.title, "sessionId": thread.id}


def _messages(message: Message) -> Iterator[Record]:
    if message.role == "assistant":
        content = [_block(block) for block in message.blocks]
        usage = {"input_tokens": 0, "output_tokens": 0}
        reply = {"type": "message", "role": "assistant", "model": _NO_MODEL, "content": content, "usage": usage}
        yield {"type": "assistant", "message": reply}
        return
    for answer in message.answers:
        yield _user([_result(answer)])
    for is_typed, blocks in runs(message):
        yield {**_user([_block(block) for block in blocks]), **({} if is_typed else {"isMeta": True})}


def _user(content: list[Record]) -> Record:
    return {"type": "user", "message": {"role": "user", "content": content}}


def _result(answer: Answer) -> Record:
    content = [_block(Text(answer.text)), *map(_block, answer.images)] if answer.images else answer.text
    return {"type": "tool_result", "tool_use_id": answer.id, "content": content, "is_error": answer.error}


def _block(block: Block) -> Record:
    if isinstance(block, ToolCall):
        return {"type": "tool_use", "id": block.id, "name": block.name, "input": block.arguments}
    if isinstance(block, Image):
        return {"type": "image", "source": {"type": "base64", "media_type": block.media_type, "data": base64(block)}}
    return {"type": "text", "text": block.text}
