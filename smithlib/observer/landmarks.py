"""The entries between which the observer can jump."""

from collections.abc import Callable
from typing import NamedTuple

from ..changes.calls import action_of
from ..core.model import ToolCall
from ..storage import Reader


class Landmark(NamedTuple):
    name: str
    is_at: Callable[[Reader, int], bool]


def _is_prompt(reader: Reader, number: int) -> bool:
    return reader.link(number)[1] == "user"


def _is_change(reader: Reader, number: int) -> bool:
    entries = reader.read([number] if reader.link(number)[1] == "assistant" else [])
    blocks = (block for entry in entries if entry.tool_names for block, _ in entry.stream())
    return any(isinstance(block, ToolCall) and action_of(block).changes for block in blocks)


PROMPT, CHANGE = Landmark("prompt", _is_prompt), Landmark("change", _is_change)
