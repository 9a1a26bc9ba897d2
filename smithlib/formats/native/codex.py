"""Writes a rollout that Codex resumes."""

from collections.abc import Iterator

from ...context.messages import Answer, Message
from ...core.model import Block, Image, Text, ToolCall, iso_time
from ..content import text_of
from ..records import Record
from .handover import Handover, data_url, json_text, runs


def write(handover: Handover) -> Iterator[bytes]:
    time = iso_time(handover.thread.created)
    return handover.lines({"timestamp": time, **record} for record in _records(handover, time))


def _records(handover: Handover, time: str) -> Iterator[Record]:
    thread = handover.thread
    maker = {"originator": "smith", "cli_version": "0.0.0", "source": "cli"}
    yield {"type": "session_meta", "payload": {"id": thread.id, "timestamp": time, "cwd": thread.cwd, **maker}}
    for message in handover.messages:
        yield from _reply(message) if message.role == "assistant" else _input(message)


def _item(sort: str, **fields: object) -> Record:
    return {"type": "response_item", "payload": {"type": sort, **fields}}


def _shown(sort: str, text: str) -> Record:
    """The model is sent the items, and the person sees these events."""
    return {"type": "event_msg", "payload": {"type": sort, "message": text}}


def _reply(message: Message) -> Iterator[Record]:
    """Text comes first, since nothing but other calls may stand between a call and its output."""
    if text := text_of(message.blocks):
        yield _shown("agent_message", text)
        yield _item("message", role="assistant", content=[{"type": "output_text", "text": text}])
    for call in (block for block in message.blocks if isinstance(block, ToolCall)):
        yield _item("function_call", name=call.name, arguments=json_text(call.arguments).decode(), call_id=call.id)


def _input(message: Message) -> Iterator[Record]:
    for answer in message.answers:
        yield _item("function_call_output", call_id=answer.id, output=_output(answer))
    for is_typed, blocks in runs(message):
        yield _item("message", role="user", content=[_part(block) for block in blocks])
        if is_typed:
            yield _shown("user_message", text_of(blocks))


def _output(answer: Answer) -> str | list[Record]:
    return [_part(Text(answer.text)), *map(_part, answer.images)] if answer.images else answer.text


def _part(block: Block) -> Record:
    if isinstance(block, Image):
        return {"type": "input_image", "image_url": data_url(block)}
    return {"type": "input_text", "text": text_of([block])}
