"""Checking a call's parameters against the signature of its method, so that each is declared once."""

from __future__ import annotations

from collections.abc import Callable
from inspect import Parameter, signature
from keyword import iskeyword
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_origin

from ..core.errors import InputError

_WORDS = {str: "a string", int: "a whole number from 0", bool: "true or false", list: "an array", dict: "an object"}


class _Declared(NamedTuple):
    keyword: str  # the name in Python
    types: list[type]


class Parameters:
    """A method's keyword-only parameters. One whose name Python reserves is declared with an underscore after it."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self._known: dict[str, _Declared] = {}
        self._required = []
        for name, parameter in signature(method, eval_str=True).parameters.items():
            if parameter.kind is Parameter.KEYWORD_ONLY:
                hint = parameter.annotation
                choices = get_args(hint) if isinstance(hint, UnionType) else (hint,)
                public = name[:-1] if iskeyword(name[:-1]) else name
                self._known[public] = _Declared(name, [get_origin(choice) or choice for choice in choices])
                if parameter.default is Parameter.empty:
                    self._required.append(public)

    def bind(self, given: dict[str, Any]) -> dict[str, Any]:
        """The keyword arguments for a call. An unknown name is refused, or a misspelt `key` would pass unnoticed."""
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
