"""The Chat Completions API of OpenAI and of the servers that copy it, through OpenAI's SDK."""

from __future__ import annotations

import json
import os
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import openai

from ...core.model import Block, Image, Text, Thinking, ToolCall
from . import failures
from .protocol import Message, OnPiece, Reply, Request, parse_call

_KEY = "OPENAI_API_KEY"
_WINDOW = 128_000
_STOPS = {"length": "length", "content_filter": "refusal"}


class OpenAIProvider:
    name = "openai"

    def __init__(self, model: str, base_url: str | None) -> None:
        self.model = model
        self._base_url = base_url or os.environ.get("OPENAI_BASE_URL") or None
        key = failures.environment_key(_KEY)
        if not (key or self._base_url):
            raise failures.missing_key(_KEY)
        with failures.translate_setup_errors("OPENAI_BASE_URL"):
            self._client = openai.OpenAI(
                api_key=key or failures.NO_KEY, base_url=self._base_url, max_retries=failures.RETRIES
            )
        self._server = self._client.base_url.netloc.decode()

    def window(self) -> int:
        """Look the window up in the list of models, where vLLM, llama.cpp and OpenRouter give it. OpenAI does not."""
        if not self._base_url:
            return _WINDOW
        try:
            listing = self._client.with_options(**failures.LOOKUP).models.list().data
            models: list[Any] = [model.to_dict(warnings=False) for model in listing]
            facts = next(model for model in models if model["id"] == self.model or len(models) == 1)
            return int(facts.get("max_model_len") or facts.get("context_length") or facts["meta"]["n_ctx"])
        except (openai.APIError, StopIteration, LookupError, AttributeError, TypeError, ValueError):
            return _WINDOW

    def reply(self, request: Request, on_piece: OnPiece) -> Reply:
        with (
            failures.translate_errors(openai, self._server, _KEY),
            self._client.chat.completions.create(**self._body(request), stream=True) as chunks,
        ):
            if reply := _collect((chunk.to_dict(warnings=False) for chunk in chunks), on_piece):
                return reply
        raise failures.incomplete_stream(self._server)

    def _body(self, request: Request) -> dict[str, Any]:
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages += [wire for message in request.messages for wire in _messages(message)]
        body = {"model": self.model, "messages": messages, "stream_options": {"include_usage": True}}
        functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in request.tools]
        return body | ({"tools": [{"type": "function", "function": f} for f in functions]} if functions else {})


def _messages(message: Message) -> Iterator[dict[str, Any]]:
    if message.role == "assistant":
        calls = [_call(block) for block in message.blocks if isinstance(block, ToolCall)]
        yield {"role": "assistant", "content": _text(message.blocks) or None} | ({"tool_calls": calls} if calls else {})
        return
    for answer in message.answers:
        yield {"role": "tool", "tool_call_id": answer.id, "content": "Error: " * answer.error + answer.text}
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
        url = f"data:{block.media_type};base64,{b64encode(block.data).decode()}"
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "text", "text": _text([block])}


def _call(call: ToolCall) -> dict[str, Any]:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    return {"id": call.id, "type": "function", "function": function}


@dataclass
class _Call:
    id: str | None
    name: str = ""
    arguments: list[str] = field(default_factory=list)


def _collect(chunks: Iterable[dict[str, Any]], on_piece: OnPiece) -> Reply | None:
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
    return Reply(blocks, _usage(usage), _STOPS.get(finish, ""))


def _extend(calls: list[_Call], part: dict[str, Any]) -> None:
    """Add a streamed part to its call. Some servers give all calls one index, so a new id starts a new call."""
    if not calls or part.get("id") not in (None, "", calls[-1].id):
        calls.append(_Call(part.get("id")))
    function = part.get("function") or {}
    calls[-1].name = calls[-1].name or function.get("name") or ""
    arguments = function.get("arguments") or ""
    calls[-1].arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))


def _usage(usage: dict[str, Any]) -> dict[str, int]:
    """Convert to smith's counts, which are disjoint. Here the prompt's count includes what was cached."""
    details = usage.get("prompt_tokens_details") or {}
    read, written = int(details.get("cached_tokens") or 0), int(details.get("cache_write_tokens") or 0)
    fresh = max(int(usage.get("prompt_tokens") or 0) - read - written, 0)
    output = int(usage.get("completion_tokens") or 0)
    return {"input": fresh, "output": output, "cache_read": read, "cache_write": written}
