"""smith-run [PROMPT]: one turn with the agent, or a conversation on the terminal."""

from __future__ import annotations

import os

from ..agent import choose_provider
from ..agent.terminal.display import Display
from ..agent.terminal.driver import Driver
from ..agent.terminal.permission import Permissions
from ..agent.terminal.stdin import read_prompt
from ..core.errors import BusyError, InputError
from ..core.refs import parse_ref
from ..masking import Masker, Vault
from ..store.api import Store
from .console import Console
from .flags import Arguments
from .run_session import current_folder, open_session


def execute(store: Store, arguments: Arguments, console: Console) -> int:
    on_terminal = os.isatty(0) and console.is_terminal and not (arguments.no_stdin or arguments.json)
    try:
        if arguments.resume is not None:
            _check_free(store, arguments.resume)
        return _converse(store, arguments, console, on_terminal and not (arguments.operands or arguments.compact))
    except BusyError as error:
        if not on_terminal:
            raise
        from ..observer import observe

        status = observe(store, arguments.resume)
        if arguments.operands or arguments.compact:
            raise BusyError(f"{error}; nothing was sent", error.pid) from None
        return status


def _check_free(store: Store, ref: str) -> None:
    """Report a session that is missing or busy before a model is needed or stdin is waited for."""
    with store.open(ref, on_damage=lambda _: None) as reader:
        held = reader.writer_pid is not None
    if held:
        store.resume(parse_ref(ref).session).close()


def _converse(store: Store, arguments: Arguments, console: Console, interactive: bool) -> int:
    folder = current_folder()
    provider = choose_provider(arguments.model, arguments.base_url, arguments.mock)
    prompt = read_prompt(arguments.operands, not (arguments.no_stdin or os.isatty(0)), console.say)
    if not (prompt or interactive or arguments.compact):
        raise InputError("there is no prompt: give one as an argument or on standard input")
    vault, display = Vault(), Display(console, arguments.json)
    permissions = Permissions(arguments.yes, display.say)
    session = open_session(store, arguments, console, Masker(vault=vault))
    driver = Driver(
        store, folder, session, vault, provider, display, permissions, arguments.max_turns, arguments.context_window
    )
    with driver:
        if interactive:
            from ..agent.terminal.chat import Chat

            return Chat(driver, console, arguments.base_url).run()
        status = driver.compact("") if arguments.compact else 0
        return status or (driver.prompt(prompt) if prompt else 0)
