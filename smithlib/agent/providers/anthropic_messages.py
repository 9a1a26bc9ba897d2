"""Anthropic's Messages API, through its SDK."""

from __future__ import annotations

import json
import os
from base64 import b64encode
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import anthropic

from ...context.messages import Answer, Message
from ...core.model import Block, Image, Text, Thinking, ToolCall
from . import failures
from .protocol import OnPiece, Reply, Request, parse_call

_KEY = "ANTHROPIC_API_KEY"
_WINDOW = 200_000
_REPLY_TOKENS = 32_000
_UNKNOWN_MODEL_REPLY_TOKENS = 8192
_REDACTED = "redacted:"  # before the opaque data of a redacted thinking block, which is kept as a signature
_CACHED = {"cache_control": {"type": "ephemeral"}}
_STOPS = {"max_tokens": "length", "model_context_window_exceeded": "length", "refusal": "refusal"}
_USAGE = {
    "input": "input_tokens",
    "output": "output_tokens",
    "cache_read": "cache_read_input_tokens",
    "cache_write": "cache_creation_input_tokens",
}
_DELTAS = {
    "text_delta": ("text", "text"),
    "thinking_delta": ("thinking", "thinking"),
    "signature_delta": ("signature", "call"),
    "input_json_delta": ("partial_json", "call"),
}


class AnthropicProvider:
    name = "anthropic"

    def __init__(self, model: str, base_url: str | None) -> None:
        self.model = model
        base_url = base_url or os.environ.get("ANTHROPIC_BASE_URL") or None
        key = failures.environment_key(_KEY)
        token = None if key else failures.environment_key("ANTHROPIC_AUTH_TOKEN")
        if not (key or token or base_url):
            raise failures.missing_key(_KEY)
        with failures.translate_setup_errors("ANTHROPIC_BASE_URL"):
            self._client = anthropic.Anthropic(
                api_key=None if token else key or failures.NO_KEY,
                auth_token=token,
                base_url=base_url,
                max_retries=failures.RETRIES,
                http_client=anthropic.DefaultHttpxClient(),  # the SDK's own prints a traceback if it cannot be made
            )
        self._server = self._client.base_url.netloc.decode()

    @cached_property
    def _model_info(self) -> dict[str, Any]:
        """The model's limits and abilities, from a server that tells them."""
        try:
            return self._client.with_options(**failures.LOOKUP).models.retrieve(self.model).to_dict(warnings=False)
        except (anthropic.APIError, AttributeError, ValueError):
            return {}

    def window(self) -> int:
        return self._limit("max_input_tokens") or _WINDOW

    def _limit(self, name: str) -> int | None:
        value = self._model_info.get(name)
        return value if type(value) is int and value > 0 else None

    def reply(self, request: Request, on_piece: OnPiece) -> Reply:
        with (
            failures.translate_errors(anthropic, self._server, _KEY),
            self._client.messages.create(**self._body(request), stream=True) as events,
        ):
            if reply := _collect((event.to_dict(warnings=False) for event in events), on_piece):
                return reply
        raise failures.incomplete_stream(self._server)

    def _body(self, request: Request) -> dict[str, Any]:
        messages = [_message(message) for message in request.messages]
        most = min(self._limit("max_tokens") or _UNKNOWN_MODEL_REPLY_TOKENS, _REPLY_TOKENS)
        body: dict[str, Any] = {"model": self.model, "max_tokens": most, "messages": messages}
        if request.system:
            body["system"] = [{"type": "text", "text": request.system, **(_CACHED if request.cache else {})}]
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
                for tool in request.tools
            ]
        if request.cache:
            # The earlier mark is where the last request ended: a hit, however many blocks came since.
            for message in messages[::2][-2:]:
                message["content"][-1] |= _CACHED
        if self._supports_thinking("adaptive"):
            body["thinking"] = {"type": "adaptive", "display": "summarized"}
        elif self._supports_thinking("enabled") and _turn_began_with_thinking(request.messages):
            body["thinking"] = {"type": "enabled", "budget_tokens": most // 2}
        return body

    def _supports_thinking(self, type: str) -> bool:
        fact: Any = self._model_info
        for name in ("capabilities", "thinking", "types", type, "supported"):
            fact = isinstance(fact, dict) and fact.get(name)
        return bool(fact)


def _turn_began_with_thinking(messages: Sequence[Message]) -> bool:
    """Thinking on a budget cannot be switched on in the middle of a run of tool calls."""
    start = max(index for index, message in enumerate(messages) if message.role == "user" and not message.answers)
    return start == len(messages) - 1 or isinstance(messages[start + 1].blocks[0], Thinking)


def _message(message: Message) -> dict[str, Any]:
    return {"role": message.role, "content": [*map(_result, message.answers), *map(_block, message.blocks)]}


def _result(answer: Answer) -> dict[str, Any]:
    content = [_block(block) for block in (Text(answer.text), *(() if answer.error else answer.images))]
    return {"type": "tool_result", "tool_use_id": answer.id, "content": content, "is_error": answer.error}


def _block(block: Block) -> dict[str, Any]:
    if isinstance(block, ToolCall):
        return {"type": "tool_use", "id": block.id, "name": block.name, "input": block.arguments}
    if isinstance(block, Image):
        source = {"type": "base64", "media_type": block.media_type, "data": b64encode(block.data).decode()}
        return {"type": "image", "source": source}
    if isinstance(block, Thinking) and block.signature.startswith(_REDACTED):
        return {"type": "redacted_thinking", "data": block.signature.removeprefix(_REDACTED)}
    if isinstance(block, Thinking):
        return {"type": "thinking", "thinking": block.text, "signature": block.signature}
    return {"type": "text", "text": block.text}


def _collect(events: Iterable[dict[str, Any]], on_piece: OnPiece) -> Reply | None:
    """Assemble the reply, or None if the stream stops short. The SDK would pass half a call for a whole one."""
    started: dict[int, tuple[dict[str, Any], dict[str, list[str]]]] = {}
    usage = dict.fromkeys(_USAGE, 0)
    stop = ""
    for event in events:
        counts = event.get("usage") or event.get("message", {}).get("usage") or {}
        usage |= {ours: int(counts[theirs]) for ours, theirs in _USAGE.items() if counts.get(theirs)}
        if event["type"] == "content_block_start":
            started[event["index"]] = event["content_block"], {}
        elif event["type"] == "content_block_delta" and event["delta"]["type"] in _DELTAS:
            field, kind = _DELTAS[event["delta"]["type"]]
            started[event["index"]][1].setdefault(field, []).append(event["delta"][field])
            on_piece(kind, event["delta"][field])
        elif event["type"] == "message_delta":
            stop = _STOPS.get(event["delta"].get("stop_reason"), "")
        elif event["type"] == "message_stop":
            return Reply([block for parts in started.values() if (block := _finished(*parts))], usage, stop)
    return None


def _finished(start: dict[str, Any], pieces: dict[str, list[str]]) -> Block | None:
    def whole(field: str) -> str:
        return "".join([start.get(field) or "", *pieces.get(field, ())])

    if start["type"] == "tool_use":
        return parse_call(start["id"], start["name"], whole("partial_json") or json.dumps(start.get("input") or {}))
    if start["type"] == "thinking":
        return Thinking(whole("thinking"), whole("signature"))
    if start["type"] == "redacted_thinking":
        return Thinking("", _REDACTED + start["data"])
    return Text(whole("text")) if whole("text") else None
