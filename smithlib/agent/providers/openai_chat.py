"""The requests and streams of the Chat Completions API, which OpenAI and many other servers speak."""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...context.messages import Answer, Message
from ...core.model import Block, Image, Text, Thinking, ToolCall
from .protocol import OnPiece, Reply, Request, parse_call

_STOPS = {"length": "length", "content_filter": "refusal"}


def request_body(request: Request) -> dict[str, Any]:
    messages = [{"role": "system", "content": request.system}] if request.system else []
    messages += [wire for message in request.messages for wire in _messages(message)]
    body = {"messages": messages, "stream_options": {"include_usage": True}}
    functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in request.tools]
    return body | ({"tools": [{"type": "function", "function": f} for f in functions]} if functions else {})


def result_text(answer: Answer) -> str:
    """Say in the text that a call failed, since neither of OpenAI's APIs has a field for it."""
    return f"Error: {answer.text}" if answer.error else answer.text


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{b64encode(image.data).decode()}"


def _messages(message: Message) -> Iterator[dict[str, Any]]:
    if message.role == "assistant":
        calls = [_call(block) for block in message.blocks if isinstance(block, ToolCall)]
        yield {"role": "assistant", "content": _text(message.blocks) or None} | ({"tool_calls": calls} if calls else {})
        return
    for answer in message.answers:
        yield {"role": "tool", "tool_call_id": answer.id, "content": result_text(answer)}
    # A tool's message cannot hold images, so they follow in the user's.
    blocks = [*(image for answer in message.answers for image in answer.images), *message.blocks]
    if any(isinstance(block, Image) for block in blocks):
        yield {"role": "user", "content": [_part(block) for block in blocks]}
    elif blocks:
        yield {"role": "user", "content": _text(blocks)}


def _text(blocks: Sequence[Block]) -> str:
    return "\n\n".join(block.text for block in blocks if isinstance(block, Text))


def _part(block: Block) -> dict[str, Any]:
    if isinstance(block, Image):
        return {"type": "image_url", "image_url": {"url": data_url(block)}}
    return {"type": "text", "text": _text([block])}


def _call(call: ToolCall) -> dict[str, Any]:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    return {"id": call.id, "type": "function", "function": function}


@dataclass
class _Call:
    id: str | None
    name: str = ""
    arguments: list[str] = field(default_factory=list)


def collect(chunks: Iterable[dict[str, Any]], on_piece: OnPiece) -> Reply | None:
    """Assemble the reply, or None if the stream stops short."""
    pieces: dict[str, list[str]] = {"thinking": [], "text": []}
    calls: dict[Any, list[_Call]] = {}
    usage: dict[str, Any] = {}
    finish = None
    for chunk in chunks:
        usage = chunk.get("usage") or usage
        for choice in chunk.get("choices") or ():
            finish, delta = choice.get("finish_reason") or finish, choice.get("delta") or {}
            for kind, piece in (
                ("thinking", delta.get("reasoning_content") or delta.get("reasoning")),
                ("text", delta.get("content") or delta.get("refusal")),
            ):
                if piece:
                    pieces[kind].append(piece)
                    on_piece(kind, piece)
            for part in delta.get("tool_calls") or ():
                _extend(calls.setdefault(part.get("index"), []), part)
                on_piece("call", "")
    if finish is None:
        return None
    blocks: list[Block] = [Thinking("".join(pieces["thinking"]))] if pieces["thinking"] else []
    blocks += [Text("".join(pieces["text"]))] if pieces["text"] else []
    blocks += [parse_call(call.id, call.name, "".join(call.arguments)) for same in calls.values() for call in same]
    counts = usage.get("prompt_tokens"), usage.get("prompt_tokens_details"), usage.get("completion_tokens")
    return Reply(blocks, disjoint_usage(*counts), _STOPS.get(finish, ""))


def _extend(calls: list[_Call], part: dict[str, Any]) -> None:
    """Add a streamed part to its call. Some servers give all calls one index, so a new id starts a new call."""
    if not calls or part.get("id") not in (None, "", calls[-1].id):
        calls.append(_Call(part.get("id")))
    function = part.get("function") or {}
    calls[-1].name = calls[-1].name or function.get("name") or ""
    arguments = function.get("arguments") or ""
    calls[-1].arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))


def disjoint_usage(prompt: Any, details: Any, output: Any) -> dict[str, int]:
    """Convert OpenAI's counts to smith's. Its count for the prompt includes what was cached."""
    read, written = (int((details or {}).get(name) or 0) for name in ("cached_tokens", "cache_write_tokens"))
    fresh = max(int(prompt or 0) - read - written, 0)
    return {"input": fresh, "output": int(output or 0), "cache_read": read, "cache_write": written}
