"""Walks the strings of a JSON value, within the limit on nesting."""

from collections.abc import Callable, Iterable
from typing import Any

from ..core import limits
from ..core.errors import InputError
from .spans import SEPARATOR, encode

_TOO_DEEP = f"a value is nested more than {limits.NESTING} levels deep"
_TELLING = range(1000, 1 << 62)  # the numbers that could be secrets
_CONTAINERS = (dict, list, tuple)


def gather(value: Any, strings: list[str], depth: int = 1) -> None:
    """Append every string, each key just before its value, and the digits of each large number."""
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
                elif type(item) is int and item in _TELLING:
                    strings.append(str(item))
        else:
            for item in value:
                gather(item, strings, depth + 1)
    elif type(value) is int and value in _TELLING:
        strings.append(str(value))


def joined(values: Iterable[Any]) -> bytes:
    """Return all the strings of some values in one piece, so that one scan can clear them."""
    strings: list[str] = []
    for value in values:
        gather(value, strings)
    return encode(SEPARATOR.join(strings) + SEPARATOR)


class Rebuilder:
    """Copies a value that `gather` has accepted, in order, with the changes that a subclass makes."""

    def key(self, name: str) -> str:
        return name

    def string(self, text: str, key: str | None) -> str:
        """`key` is None for an item of a list."""
        return text

    def number(self, number: int, key: str | None) -> int | str:
        return number

    def lines(self, lines: list[str]) -> list[str]:
        """A list of strings comes here before each goes to `string`."""
        return lines

    def copy(self, value: Any, key: str | None = None) -> Any:
        if isinstance(value, str):
            return self.string(value, key)
        if isinstance(value, dict):
            return self._object(value)
        if isinstance(value, _CONTAINERS):
            items = self.lines(list(value)) if all(isinstance(item, str) for item in value) else value
            return [self.copy(item) for item in items]
        return self.number(value, key) if type(value) is int and value in _TELLING else value

    def _object(self, value: dict[Any, Any]) -> dict[Any, Any]:
        copy: dict[Any, Any] = {}
        repeats = 1
        for name, item in value.items():
            is_text = isinstance(name, str)
            new = stem = self.key(name) if is_text else name
            while new != name and (new in copy or new in value):
                repeats += 1  # two keys that became one placeholder both keep their values
                new = f"{stem}#{repeats}"
            copy[new] = self.copy(item, name if is_text else "")
        return copy


class _Mapper(Rebuilder):
    def __init__(self, change: Callable[[str, str], str]) -> None:
        self._change = change

    def key(self, name: str) -> str:
        return self._change(name, "")

    def string(self, text: str, key: str | None) -> str:
        return self._change(text, key or "")


def rebuild(value: Any, change: Callable[[str, str], str]) -> Any:
    """Return a copy with `change(string, its key)` for each string, keys included."""
    return _Mapper(change).copy(value)
