"""smith-run --observe: watch a session without being able to change it, or first pick one."""

import os

from ..core.errors import InputError
from ..observer import observe, pick
from ..store.api import Store
from . import inputs
from .console import Console
from .flags import Arguments
from .hints import advise_if_empty


def execute(store: Store, arguments: Arguments, console: Console) -> int:
    if arguments.observe != "-":
        return observe(store, arguments.observe)
    if os.isatty(0) or not console.is_terminal:
        return 1 if advise_if_empty(store, console) else pick(store)
    if not (among := [ref for batch in inputs.ref_batches(["-"], console) for ref in batch]):
        raise InputError("standard input named no session to pick from")
    with open(os.ttyname(1), "rb") as terminal:  # the keys come from there; macOS cannot poll /dev/tty
        os.dup2(terminal.fileno(), 0)
    return pick(store, among)
