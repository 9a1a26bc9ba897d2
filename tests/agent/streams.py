"""A scripted reply, and the events in which each API streams it. Usage is given in smith's four counts."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from tests.agent import rules


class Call(NamedTuple):
    """A tool call. Arguments that are a string are sent as they are."""

    name: str
    arguments: Any
    freeform: bool = False  # a custom tool of the Responses API, whose input is text
    namespace: str = ""  # of the Responses API


@dataclass
class Say:
    """A reply. Each call is a Call, or just its name and arguments."""

    text: str = ""
    calls: tuple = ()
    thinking: str = ""
    redacted: bool = False
    stop: str = ""
    ending: str = "whole"  # or: quiet (the stream just ends), reset (in mid-chunk), error, garbage, hang

    def __post_init__(self):
        self.calls = [Call(*call) for call in self.calls]


def encode(event):
    """One server-sent event."""
    if event == "[DONE]":
        return b"data: [DONE]\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def _text(value):
    return value if isinstance(value, str) else json.dumps(value)


def _halves(value):
    text = _text(value)
    return [text[: len(text) // 2], text[len(text) // 2 :]] if text else []


def _prompt_tokens(usage):
    return usage["input"] + usage["cache_read"] + usage["cache_write"]


def messages(say, serial, model, usage):
    counts = {
        "input_tokens": usage["input"],
        "cache_read_input_tokens": usage["cache_read"],
        "cache_creation_input_tokens": usage["cache_write"],
        "output_tokens": 1,
    }
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": {**message, "usage": counts}}
    blocks = [({"type": "redacted_thinking", "data": rules.REDACTED}, [])] if say.redacted else []
    if say.thinking:
        deltas = [{"type": "thinking_delta", "thinking": half} for half in _halves(say.thinking)]
        deltas.append({"type": "signature_delta", "signature": rules.signature(say.thinking)})
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if say.text:
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": h} for h in _halves(say.text)]))
    for index, call in enumerate(say.calls):
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(call.arguments)]
        blocks.append(({"type": "tool_use", "id": f"toolu_{serial}_{index}", "name": call.name, "input": {}}, deltas))
    for index, (start, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    reason = {"length": "max_tokens", "refusal": "refusal", "": "tool_use" if say.calls else "end_turn"}[say.stop]
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": usage["output"]}}
    yield {"type": "message_stop"}


def chat(say, serial, model, usage):
    chunk = {"id": f"chatcmpl-{serial}", "object": "chat.completion.chunk", "created": 0, "model": model}
    deltas = [{"role": "assistant"}, *({"reasoning_content": half} for half in _halves(say.thinking))]
    deltas += [{"content": half} for half in _halves(say.text)]
    for index, call in enumerate(say.calls):
        start = {"index": index, "id": f"call_{serial}_{index}", "type": "function", "function": {"name": call.name}}
        parts = [start, *({"index": index, "function": {"arguments": half}} for half in _halves(call.arguments))]
        deltas += [{"tool_calls": [part]} for part in parts]
    yield from ({**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas)
    reason = {"length": "length", "refusal": "content_filter", "": "tool_calls" if say.calls else "stop"}[say.stop]
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
    counts = {
        "prompt_tokens": _prompt_tokens(usage),
        "completion_tokens": usage["output"],
        "total_tokens": sum(usage.values()),
        "prompt_tokens_details": {"cached_tokens": usage["cache_read"], "cache_write_tokens": usage["cache_write"]},
    }
    yield {**chunk, "choices": [], "usage": counts}
    yield "[DONE]"


def responses(say, serial, model, usage):
    response = {"id": f"resp_{serial}", "object": "response", "model": model}
    yield {"type": "response.created", "response": response}
    items = list(_response_items(say, serial))
    for index, (item, delta_type, text) in enumerate(items):
        place = {"output_index": index, "item_id": item["id"], "content_index": 0, "summary_index": 0}
        empty = {name: type(item[name])() for name in ("content", "summary", "arguments", "input") if name in item}
        yield {"type": "response.output_item.added", "output_index": index, "item": item | empty}
        yield from ({"type": f"response.{delta_type}.delta", **place, "delta": half} for half in _halves(text))
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    response["output"] = [item for item, _, _ in items]
    response["usage"] = {
        "input_tokens": _prompt_tokens(usage),
        "input_tokens_details": {"cached_tokens": usage["cache_read"], "cache_write_tokens": usage["cache_write"]},
        "output_tokens": usage["output"],
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": sum(usage.values()),
    }
    if say.stop:
        reason = {"length": "max_output_tokens", "refusal": "content_filter"}[say.stop]
        yield {"type": "response.incomplete", "response": {**response, "incomplete_details": {"reason": reason}}}
    else:
        yield {"type": "response.completed", "response": {**response, "status": "completed"}}


def _response_items(say, serial):
    """Each output item, with the type and the text of its deltas."""
    if say.thinking:
        summary = [{"type": "summary_text", "text": say.thinking}]
        item = {"type": "reasoning", "id": f"rs_{serial}", "summary": summary}
        yield item | {"encrypted_content": rules.signature(say.thinking)}, "reasoning_summary_text", say.thinking
    if say.text:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        item = {"type": "message", "id": f"msg_{serial}", "role": "assistant", "content": content}
        yield item | {"phase": "commentary" if say.calls else "final_answer"}, "output_text", say.text
    for index, call in enumerate(say.calls):
        item = {"call_id": f"call_{serial}_{index}", "name": call.name}
        item |= {"namespace": call.namespace} if call.namespace else {}
        text = _text(call.arguments)
        if call.freeform:
            item |= {"type": "custom_tool_call", "id": f"ctc_{serial}_{index}", "input": text}
            yield item, "custom_tool_call_input", text
        else:
            item |= {"type": "function_call", "id": f"fc_{serial}_{index}", "arguments": text}
            yield item, "function_call_arguments", text


def gemini(say, serial, model, usage):
    parts = [{"text": say.thinking, "thought": True}] if say.thinking else []
    parts += [{"text": say.text}] if say.text else []
    for index, call in enumerate(say.calls):
        parts.append({"functionCall": {"id": f"call_{serial}_{index}", "name": call.name, "args": call.arguments}})
    yield {
        "responseId": f"response-{serial}",
        "modelVersion": model,
        "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": _prompt_tokens(usage),
            "cachedContentTokenCount": usage["cache_read"],
            "candidatesTokenCount": usage["output"],
            "totalTokenCount": sum(usage.values()),
        },
    }
