"""smith-run --rpc: serve JSON-RPC on stdin and stdout until the input ends or a signal comes."""

from __future__ import annotations

import os
import signal

from ..core.errors import InputError
from ..residency import Residency
from ..rpc.server import Server
from ..rpc.turns import AgentOptions
from ..store.api import Store
from .console import Console
from .flags import Arguments

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_GRACE_SECONDS = 10


def execute(store: Store, arguments: Arguments, console: Console) -> int:
    if os.path.exists(store.path) and not os.path.isdir(store.path):
        raise InputError(f"{store.path}: the store is not a folder")
    targets = {"hot": arguments.hot, "cold_bytes": arguments.cold_bytes}
    options = AgentOptions(
        arguments.model,
        arguments.base_url,
        arguments.mock,
        bool(arguments.yes),
        arguments.max_turns,
        arguments.context_window,
    )

    def write(data: bytes) -> None:
        console.write(data)
        console.flush()

    received, stop_fd = _catch_signals()
    with Residency(store, **{name: value for name, value in targets.items() if value is not None}) as sessions:
        Server(sessions, write, options).serve(0, stop_fd)
    return 128 + received[0] if received else 0


def _catch_signals() -> tuple[list[int], int]:
    """A signal makes the descriptor readable, so that no exception lands in the middle of a change."""
    received: list[int] = []
    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    signal.set_wakeup_fd(writable)

    def note(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            signal.alarm(_GRACE_SECONDS)  # a client that has stopped reading must not keep the server alive

    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, note)
    return received, readable
