"""The order of the keys in a JSON value, which storage does not keep and a provider's prompt cache depends on.

Each object gives its keys' ranks in sorted order, such as "2 0 1". Commas join the objects, outermost first.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

_CONTAINERS = (dict, list, tuple)


def key_order(value: dict[str, Any]) -> str:
    objects: list[str] = []
    try:
        _note(value, objects)
    except (TypeError, RecursionError):
        return ""  # storage refuses such a value, and says why
    return ",".join(objects)


def reorder(value: dict[str, Any], order: str) -> dict[str, Any]:
    """The same value with its keys in that order. If masking has changed the keys, only the order suffers."""
    ordered: dict[str, Any] = _reordered(value, iter(order.split(",")))
    return ordered


def _note(value: Any, objects: list[str]) -> None:
    if isinstance(value, dict):
        objects.append(_ranks(tuple(value)))
        value = value.values()
    for item in value:
        if isinstance(item, _CONTAINERS):
            _note(item, objects)


def _reordered(value: Any, objects: Iterator[str]) -> Any:
    if isinstance(value, dict):
        keys = _arranged(tuple(value), next(objects, ""))
        return {key: _reordered(item, objects) if isinstance(item := value[key], _CONTAINERS) else item for key in keys}
    return [_reordered(item, objects) if isinstance(item, _CONTAINERS) else item for item in value]


@lru_cache(maxsize=256)  # an SDK's objects come in few shapes
def _ranks(keys: tuple[str, ...]) -> str:
    rank = {key: str(number) for number, key in enumerate(sorted(keys))}
    return " ".join(map(rank.__getitem__, keys))


@lru_cache(maxsize=256)
def _arranged(keys: tuple[str, ...], ranks: str) -> tuple[str, ...]:
    by_rank = {str(number): key for number, key in enumerate(sorted(keys))}
    order = ranks.split()
    return tuple(map(by_rank.__getitem__, order)) if sorted(order) == sorted(by_rank) else keys
