"""A scripted model: each request is answered by the next line of a file."""

from __future__ import annotations

import json
from typing import Any

from ...core.errors import InputError
from ...core.model import USAGE_COUNTS, Block, Text, Thinking
from .protocol import OnPiece, ProviderError, Reply, Request, parse_call

_FIELDS = {"text": str, "thinking": str, "tool_calls": list, "usage": dict}
_JSON_NAMES = {str: "a string", list: "a list", dict: "an object"}
_FILE_BYTES = 64 << 20


class MockProvider:
    """Replies from a script. All of it is checked at once, so that a mistake shows before anything runs."""

    name = model = "mock"

    def __init__(self, path: str) -> None:
        self._path = path
        self._replies = iter(_read_script(path))

    def window(self) -> int:
        return 200_000

    def reply(self, request: Request, on_piece: OnPiece) -> Reply:
        if (reply := next(self._replies, None)) is None:
            raise ProviderError(f"{self._path}: the script has no reply left")
        for block in reply.blocks:
            if isinstance(block, Text | Thinking):
                on_piece("text" if isinstance(block, Text) else "thinking", block.text)
        return reply


def _read_script(path: str) -> list[Reply]:
    try:
        with open(path, "rb") as file:
            data = file.read(_FILE_BYTES + 1)
        if len(data) > _FILE_BYTES:
            raise InputError(f"{path}: longer than the limit of {_FILE_BYTES >> 20} MiB for a script")
        lines = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text") from None
    replies = []
    for number, line in enumerate(lines, 1):
        try:
            replies += [_reply(json.loads(line))] if line.strip() else []
        except json.JSONDecodeError as error:
            raise InputError(f"{path}:{number}: not one JSON object: {error.msg} at column {error.colno}") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}:{number}: {error}") from None
    if not replies:
        raise InputError(f"{path}: the script has no replies")
    return replies


def _reply(value: Any) -> Reply:
    if not isinstance(value, dict):
        raise InputError('a reply is an object, such as {"text": "Done."}')
    fields = {name: field for name, field in value.items() if field is not None}
    for name, field in fields.items():
        if name not in _FIELDS:
            raise InputError(f"unknown field {name!r}: use {', '.join(_FIELDS)}")
        if not isinstance(field, _FIELDS[name]):
            raise InputError(f"{name} must be {_JSON_NAMES[_FIELDS[name]]}")
    usage = dict.fromkeys(USAGE_COUNTS, 0) | fields.get("usage", {})
    if len(usage) != len(USAGE_COUNTS) or not all(type(count) is int and count >= 0 for count in usage.values()):
        raise InputError(f"usage has whole numbers for {', '.join(USAGE_COUNTS)}")
    blocks: list[Block] = [Thinking(fields["thinking"])] if fields.get("thinking") else []
    blocks += [Text(fields["text"])] if fields.get("text") else []
    return Reply(blocks + [_call(call) for call in fields.get("tool_calls", ())], usage)


def _call(call: Any) -> Block:
    if not (isinstance(call, dict) and isinstance(call.get("name"), str) and isinstance(call.get("id", ""), str)):
        raise InputError('a tool call is an object with a "name" and "arguments"')
    arguments = call.get("arguments", {})
    return parse_call(call.get("id"), call["name"], arguments if isinstance(arguments, str) else json.dumps(arguments))
