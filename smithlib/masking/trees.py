"""Walks the strings of a JSON value, within the limit on nesting."""

from collections.abc import Callable
from typing import Any

from ..core import limits
from ..core.errors import InputError

_TOO_DEEP = f"a value is nested more than {limits.NESTING} levels deep"
_CONTAINERS = (dict, list, tuple)


def gather(value: Any, strings: list[str], depth: int = 1) -> None:
    """Appends every string, each key just before its value."""
    if isinstance(value, str):
        strings.append(value)
    elif isinstance(value, _CONTAINERS):
        if depth > limits.NESTING:
            raise InputError(_TOO_DEEP)
        if isinstance(value, dict):
            for key, item in value.items():
                if isinstance(key, str):
                    strings.append(key)
                if isinstance(item, str):
                    strings.append(item)
                elif isinstance(item, _CONTAINERS):
                    gather(item, strings, depth + 1)
        else:
            for item in value:
                gather(item, strings, depth + 1)


def rebuild(
    value: Any,
    change: Callable[[str, str], str],
    change_lines: Callable[[list[str]], list[str]] = list,
    key: str = "",
) -> Any:
    """A copy with `change(string, its key)` for each string. `gather` must have accepted the value.

    A list of strings goes through `change_lines` first.
    """
    if isinstance(value, str):
        return change(value, key)
    if isinstance(value, dict):
        copy: dict[Any, Any] = {}
        repeats = 1
        for name, item in value.items():
            is_text = isinstance(name, str)
            new = stem = change(name, "") if is_text else name
            while new != name and (new in copy or new in value):
                repeats += 1  # two keys that became one placeholder both keep their values
                new = f"{stem}#{repeats}"
            copy[new] = rebuild(item, change, change_lines, name if is_text else "")
        return copy
    if isinstance(value, _CONTAINERS):
        items = change_lines(list(value)) if all(isinstance(item, str) for item in value) else value
        return [rebuild(item, change, change_lines) for item in items]
    return value
