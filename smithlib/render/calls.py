"""A tool call as one line, or as an outline of its arguments."""

from __future__ import annotations

from ..changes.calls import action_of, ordered_arguments
from .columns import ELLIPSIS
from .safe import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..core.model import ToolCall

_HEADINGS = ("question", "subject", "title", "skill", "name")


def shortened(text: str, length: int) -> str:
    """The start of a text, on one line."""
    line = one_line(" ".join(text[: 4 * length].split()))
    return line if len(line) <= length and len(text) <= 4 * length else line[: length - 1] + ELLIPSIS


def call_summary(call: ToolCall, folder: str | None, length: int = 100) -> str:
    """What a call is about, in one line, with the paths inside `folder` given from there."""
    action = action_of(call)
    if action.changes:
        subject = ", ".join(dict.fromkeys(relative(change.path, folder) for change in action.changes))
    elif action.kind == "command":
        subject = action.subject.removeprefix(f"cd {folder} && ")
    else:
        subject = relative(action.subject, folder)
    return shortened(subject or _most_telling(call.arguments) or _flat(call.arguments), length)


def relative(path: str, folder: str | None) -> str:
    is_inside = folder and path.startswith((f"{folder}/", f"{folder}\\"))
    return path[len(folder or "") + 1 :] if is_inside else path


def _strings(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each string in a call's arguments that is not blank, after its name."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _strings(item, key)
    elif isinstance(value, str) and value.strip():
        yield name, value


def _most_telling(arguments: Any) -> str:
    """Of a tool that is not known, an argument that is named like a heading, or else the longest."""
    return max(_strings(arguments), key=lambda item: (item[0] in _HEADINGS, len(item[1])), default=("", ""))[1]


def _flat(arguments: Any) -> str:
    return ", ".join(argument_lines(arguments)) if arguments else ""


def argument_lines(value: Any, indent: str = "") -> Iterator[str]:
    """A tool's arguments as an outline, with strings as they are, not as JSON spells them."""
    if not (value and isinstance(value, dict | list)):
        yield indent + _scalar(value).replace("\n", "\n" + indent)
        return
    items = (
        [(f"{one_line(str(key))}:", item) for key, item in ordered_arguments(value)]
        if isinstance(value, dict)
        else [("-", item) for item in value]
    )
    for label, item in items:
        if (item and isinstance(item, dict | list)) or (isinstance(item, str) and "\n" in item):
            yield indent + label
            yield from argument_lines(item, indent + "  ")
        else:
            yield f"{indent}{label} {_scalar(item)}"


def _scalar(value: Any) -> str:
    if isinstance(value, str):
        return value.removesuffix("\n")
    return "null" if value is None else str(value).lower()
