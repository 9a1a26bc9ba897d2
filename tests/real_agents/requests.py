"""What an agent sent to the server, in the same terms for all four APIs."""

import json
from dataclasses import dataclass

from smithlib.core.model import ToolCall
from tests.agent.streams import Say

_HISTORY = {"messages": "messages", "chat": "messages", "responses": "input", "gemini": "contents"}


@dataclass
class Request:
    """`api` is messages, responses, chat or gemini. `reply` and `usage` are what the server answered."""

    api: str
    model: str
    body: dict
    reply: Say | None = None
    usage: dict | None = None
    is_side: bool = False  # no part of the conversation

    @property
    def history(self):
        """The conversation, as the API spells it."""
        return [item for item in self.body[_HISTORY[self.api]] if item.get("type") != "additional_tools"]

    @property
    def texts(self):
        """Every string in the conversation, in order."""
        return [value for value in _values(self.history) if isinstance(value, str)]

    def says(self, text):
        return any(text in string for string in self.texts)

    @property
    def tools(self):
        """The names of the tools that are offered, and of their namespaces."""
        offered = [item.get("tools") for item in (self.body, *self.body[_HISTORY[self.api]])]
        return [item["name"] for item in _objects(offered) if isinstance(item.get("name"), str)]

    @property
    def calls(self):
        return [call for item in _objects(self.history) if (call := _call(item))]

    @property
    def results(self):
        """The text of each result, by its call's id."""
        return dict(result for item in _objects(self.history) if (result := _result(item)))


def _values(value):
    yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)


def _objects(value):
    return (inner for inner in _values(value) if isinstance(inner, dict))


def _call(item):
    match item:
        case {"type": "tool_use", "id": id, "name": name, "input": arguments}:
            return ToolCall(id, name, arguments)
        case {"type": "custom_tool_call", "call_id": id, "name": name, "input": text}:
            return ToolCall(id, name, {"input": text})  # as smith stores it
        case {"type": "function_call", "call_id": id, "name": name, "arguments": text}:
            return ToolCall(id, name, json.loads(text))
        case {"id": id, "function": {"name": name, "arguments": text}}:
            return ToolCall(id, name, json.loads(text))
        case {"functionCall": call}:
            return ToolCall(call.get("id"), call["name"], call["args"])
    return None


def _result(item):
    match item:
        case {"type": "tool_result", "tool_use_id": id} | {"role": "tool", "tool_call_id": id}:
            return id, _text(item.get("content", ""))
        case {"type": "function_call_output" | "custom_tool_call_output", "call_id": id, "output": output}:
            return id, _text(output)
        case {"functionResponse": {"id": id, "response": response}}:
            return id, _text(response.get("output") or response.get("error", ""))
    return None


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
