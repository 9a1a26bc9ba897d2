"""Checking a call's parameters against the signature of its method, so that each is declared once."""

from __future__ import annotations

from collections.abc import Callable
from inspect import Parameter, signature
from keyword import iskeyword
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from ..core.errors import InputError

_WORDS = {str: "a string", int: "a whole number from 0", bool: "true or false", list: "an array", dict: "an object"}


class Parameters:
    """Those that are keyword-only. One whose name Python reserves ends in an underscore."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self._known: dict[str, tuple[str, list[type]]] = {}
        self._required = []
        for name, parameter in signature(method, eval_str=True).parameters.items():
            if parameter.kind is Parameter.KEYWORD_ONLY:
                hint = parameter.annotation
                choices = get_args(hint) if isinstance(hint, UnionType) else (hint,)
                public = name[:-1] if iskeyword(name[:-1]) else name
                self._known[public] = name, [get_origin(choice) or choice for choice in choices]
                self._required += [public] if parameter.default is Parameter.empty else []

    def bind(self, given: dict[str, Any]) -> dict[str, Any]:
        """An unknown name is refused: a misspelt `key` or `guards` must not pass unnoticed."""
        bound = {}
        for public, value in given.items():
            if public not in self._known:
                raise InputError(f"unknown parameter {public[:80]!r}: this takes {', '.join(self._known) or 'none'}")
            name, types = self._known[public]
            if type(value) not in types or (type(value) is int and not 0 <= value < 1 << 62):
                raise InputError(f"'{public}' must be {' or '.join(_WORDS[t] for t in types if t is not NoneType)}")
            bound[name] = value
        for public in self._required:
            if public not in given:
                raise InputError(f"the parameter '{public}' is missing")
        return bound
