"""smith-run --observe: watch a session without being able to change it."""

from __future__ import annotations

from ..errors import InputError
from ..observer import observe
from . import inputs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..api import Store
    from .console import Console
    from .flags import Arguments

_FOR_WRITERS = ("--name", "--model", "--base-url", "--mock", "--yes", "--max-turns", "--id-file", "--json")


def execute(store: Store, arguments: Arguments, console: Console) -> int:
    if arguments.operands:
        raise InputError("the observer is read-only and takes no prompt")
    for flag in _FOR_WRITERS:
        inputs.at_most_one(arguments, "--observe", flag)
    return observe(store, arguments.observe)
