"""The requests and streams of OpenAI's Responses API. The server is asked to store nothing."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ...context.messages import Message
from ...core.model import Block, Image, Text, Thinking, ToolCall
from .failures import StreamError
from .openai_chat import data_url, disjoint_usage, result_text
from .protocol import OnPiece, Reply, Request, parse_call

_DELTAS = {
    "response.output_text.delta": "text",
    "response.refusal.delta": "text",
    "response.reasoning_summary_text.delta": "thinking",
    "response.reasoning_text.delta": "thinking",
    "response.function_call_arguments.delta": "call",
}


def request_body(request: Request) -> dict[str, Any]:
    body = {"input": [item for message in request.messages for item in _items(message)], "store": False}
    if request.system:
        body["instructions"] = request.system
    if request.tools:
        # A strict schema could have no optional arguments.
        body["tools"] = [
            {"type": "function", "name": t.name, "description": t.description, "parameters": t.schema, "strict": False}
            for t in request.tools
        ]
    return body


def _items(message: Message) -> Iterator[dict[str, Any]]:
    if message.role == "assistant":
        yield from (_output_item(block, message.phase) for block in message.blocks)
        return
    for answer in message.answers:
        text = result_text(answer)
        output = [_input_part(Text(text)), *map(_input_part, answer.images)] if answer.images else text
        yield {"type": "function_call_output", "call_id": answer.id, "output": output}
    if message.blocks:
        yield {"type": "message", "role": "user", "content": [_input_part(block) for block in message.blocks]}


def _input_part(block: Block) -> dict[str, Any]:
    if isinstance(block, Image):
        return {"type": "input_image", "image_url": data_url(block), "detail": "auto"}
    assert isinstance(block, Text)
    return {"type": "input_text", "text": block.text}


def _output_item(block: Block, phase: str) -> dict[str, Any]:
    if isinstance(block, ToolCall):
        arguments = json.dumps(block.arguments, ensure_ascii=False)
        return {"type": "function_call", "call_id": block.id, "name": block.name, "arguments": arguments}
    if isinstance(block, Thinking):
        id, _, encrypted = block.signature.partition(" ")
        summary = [{"type": "summary_text", "text": block.text}] if block.text else []
        return {"type": "reasoning", "id": id, "summary": summary, "encrypted_content": encrypted}
    assert isinstance(block, Text)
    return {"type": "message", "role": "assistant", "content": block.text} | ({"phase": phase} if phase else {})


def collect(events: Iterable[dict[str, Any]], on_piece: OnPiece) -> Reply | None:
    """Assemble the reply, or None if the stream stops short."""
    items = []
    for event in events:
        if event["type"] in _DELTAS:
            on_piece(_DELTAS[event["type"]], event["delta"])
        elif event["type"] == "response.output_item.done":
            items.append(event["item"])
        elif event["type"] in ("error", "response.failed"):
            raise StreamError(event.get("response", event))
        elif event["type"] in ("response.completed", "response.incomplete"):
            response = event["response"]
            return _reply(items or response.get("output") or [], response)
    return None


def _reply(items: list[dict[str, Any]], response: dict[str, Any]) -> Reply:
    counts = response.get("usage") or {}
    usage = disjoint_usage(counts.get("input_tokens"), counts.get("input_tokens_details"), counts.get("output_tokens"))
    reply = Reply([block for item in items if (block := _block(item))], usage)
    for message in (item for item in items if item["type"] == "message"):
        reply.phase = message.get("phase") or ""
        if any(part["type"] == "refusal" for part in message["content"]):
            reply.stop = "refusal"
    if reason := (response.get("incomplete_details") or {}).get("reason"):
        reply.stop = "refusal" if reason == "content_filter" else "length"
    return reply


def _block(item: dict[str, Any]) -> Block | None:
    """Convert an output item. The id and the encrypted form of reasoning are kept as its signature."""
    if item["type"] == "function_call":
        return parse_call(item.get("call_id"), item["name"], item["arguments"])
    if item["type"] == "reasoning":
        text = "\n\n".join(part["text"] for part in item.get("summary") or item.get("content") or ())
        return Thinking(text, f"{item['id']} {item['encrypted_content']}" if item.get("encrypted_content") else "")
    if item["type"] == "message":
        text = "".join(part.get("text") or part.get("refusal") or "" for part in item["content"])
        return Text(text) if text else None
    return None
