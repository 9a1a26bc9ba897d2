"""The documented rules of each API for a request's messages. Breaking one raises Refused, with the API's reason."""

import base64
import hashlib
import json
import re
import struct
import zlib

FORMATS = {"image/png": b"\x89PNG", "image/jpeg": b"\xff\xd8\xff", "image/gif": b"GIF8", "image/webp": b"RIFF"}
NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
REDACTED = "b3BhcXVl"


class Refused(Exception):
    pass


def require(condition, reason):
    if not condition:
        raise Refused(reason)


def signature(thinking):
    return hashlib.sha256(thinking.encode()).hexdigest()


def png(shade=0):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    head, pixel = struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0), zlib.compress(bytes([0, shade]))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + head) + chunk(b"IDAT" + pixel) + chunk(b"IEND")


def check_text(body):
    try:
        json.dumps(body, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise Refused("The request body is not valid JSON: no low surrogate in string") from None


def check_image(media_type, encoded):
    require(len(encoded) <= 5 << 20, "image exceeds 5 MB maximum")
    data = base64.b64decode(encoded, validate=True)
    require(data.startswith(FORMATS.get(media_type, b"none")), "image does not match the provided media type")
    require(media_type != "image/png" or b"IEND" in data, "Could not process image")


def check_anthropic(body):
    check_text(body)
    messages = body["messages"]
    require(body["max_tokens"] > 0, "max_tokens: Field required")
    require(messages and messages[0]["role"] == "user", "the first message must use the user role")
    require(messages[-1]["role"] == "user", "this model does not support prefill")
    blocks = [*body.get("system", ()), *(block for message in messages for block in message["content"])]
    require(sum("cache_control" in block for block in blocks) <= 4, "at most 4 blocks may have cache_control")
    ids = [block["id"] for block in blocks if block["type"] == "tool_use"]
    require(len(ids) == len(set(ids)), "tool_use ids must be unique")
    require(not ids or body.get("tools"), "tool_use blocks need tools to be defined")
    for block in blocks:
        _check_anthropic_block(block)
    owed = []
    for message in messages:
        content, types = message["content"], {block["type"] for block in message["content"]}
        require(content, "all messages must have non-empty content")
        foreign = {"user": {"tool_use", "thinking", "redacted_thinking"}, "assistant": {"tool_result", "image"}}
        require(not types & foreign[message["role"]], "a block is in a message of the wrong role")
        require(content[-1]["type"] != "thinking", "the final block in an assistant message cannot be thinking")
        results = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
        require(sorted(results) == sorted(owed), "each tool_use needs its tool_result in the next message")
        require(all(block["type"] == "tool_result" for block in content[: len(owed)]), "tool_result must come first")
        owed = [block["id"] for block in content if block["type"] == "tool_use"]
    if body.get("thinking", {}).get("type") == "enabled":
        _check_thinking_budget(body)


def _check_thinking_budget(body):
    messages = body["messages"]
    require(1024 <= body["thinking"]["budget_tokens"] < body["max_tokens"], "budget_tokens is out of range")
    prompts = [i for i, m in enumerate(messages) if m["role"] == "user" and m["content"][0]["type"] != "tool_result"]
    for reply in messages[prompts[-1] + 1 :][:1]:
        require("thinking" in reply["content"][0]["type"], "the final assistant turn must start with a thinking block")


def _check_anthropic_block(block):
    match block["type"]:
        case "text":
            require(block["text"].strip(), "text content blocks must contain non-whitespace text")
        case "thinking":
            require(block["signature"] == signature(block["thinking"]), "Invalid `signature` in `thinking` block")
        case "redacted_thinking":
            require(block["data"] == REDACTED, "Invalid `data` in `redacted_thinking` block")
        case "image":
            check_image(block["source"]["media_type"], block["source"]["data"])
        case "tool_use":
            require(re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]), "tool_use.id should match its pattern")
            require(NAME.fullmatch(block["name"]), "tool_use.name should match its pattern")
            require(isinstance(block["input"], dict), "tool_use.input should be a valid dictionary")
        case "tool_result":
            require(block["content"] or not block.get("is_error"), "content cannot be empty if is_error is true")
            for inner in block["content"]:
                _check_anthropic_block(inner)
        case other:
            raise Refused(f"unknown block type {other}")


def check_chat(body):
    check_text(body)
    require(body["messages"], "messages is too short")
    require(body.get("tools") != [], "tools is too short")
    owed = []
    for message in body["messages"]:
        content, calls = message["content"], message.get("tool_calls")
        if message["role"] == "tool":
            require(message["tool_call_id"] in owed, "a tool message must answer a preceding message's tool_calls")
            require(isinstance(content, str), "a tool message holds only text")
            owed.remove(message["tool_call_id"])
            continue
        require(not owed, "tool_calls must be followed by tool messages responding to each tool_call_id")
        require(calls != [], "tool_calls is too short")
        require(content is not None or calls, "content is required unless there are tool_calls")
        for call in calls or ():
            require(len(call["id"]) <= 40 and call["id"] not in owed, "a tool call's id is too long, or repeated")
            require(NAME.fullmatch(call["function"]["name"]), "function.name should match its pattern")
            require(isinstance(json.loads(call["function"]["arguments"]), dict), "arguments must be a JSON object")
            owed.append(call["id"])
        for part in content if isinstance(content, list) else ():
            if part["type"] == "image_url":
                require(message["role"] == "user", "images are allowed only in user messages")
                check_image(*part["image_url"]["url"].removeprefix("data:").split(";base64,"))
    require(not owed, "tool_calls must be followed by tool messages responding to each tool_call_id")


def check_responses(body):
    check_text(body)
    items = body["input"]
    require(items, "input is too short")
    require(all(tool["strict"] is False for tool in body.get("tools", ())), "a strict schema must require everything")
    owed = []
    for item, following in zip(items, [*items[1:], {"role": "user"}], strict=True):
        parts = item.get("content") or item.get("output")
        for part in parts if isinstance(parts, list) else ():
            require(item.get("role") != "assistant", "an assistant's content cannot be input")
            if part["type"] == "input_image":
                check_image(*part["image_url"].removeprefix("data:").split(";base64,"))
        if item["type"] == "reasoning":
            summary = "".join(part["text"] for part in item["summary"])
            require(item["encrypted_content"] == signature(summary), "The encrypted content could not be verified")
            require(item["id"].startswith("rs_"), "Invalid id: expected one that begins with rs_")
            require(following.get("role") != "user", "reasoning was provided without its required following item")
        elif item["type"] == "function_call":
            require(len(item["call_id"]) <= 64 and item["call_id"] not in owed, "call_id is too long, or repeated")
            require(NAME.fullmatch(item["name"]), "name should match its pattern")
            owed.append(item["call_id"])
        elif item["type"] == "function_call_output":
            require(item["call_id"] in owed, "No tool call found for function call output")
            owed.remove(item["call_id"])
    require(not owed, "No tool output found for function call")
