"""smith-run [PROMPT]: one turn with the agent, or a conversation on the terminal."""

from __future__ import annotations

import os

from ..agent import choose_provider
from ..agent.terminal.display import Display
from ..agent.terminal.driver import Driver
from ..agent.terminal.permission import Permissions
from ..agent.terminal.questions import ask, can_ask
from ..agent.terminal.stdin import read_prompt
from ..core.errors import BusyError, InputError
from ..core.refs import parse_ref
from ..masking import Masker, Vault
from ..render.safe import one_line
from ..store.api import Store
from ..store.session import Session
from .console import Console
from .flags import Arguments
from .run_session import current_folder, open_session, ref_to_resume

_YES = ("y", "yes")


def execute(store: Store, arguments: Arguments, console: Console) -> int:
    on_terminal = os.isatty(0) and console.is_terminal and not (arguments.no_stdin or arguments.json)
    has_work = arguments.operands or arguments.compact
    ref = ref_to_resume(store, arguments, console)
    try:
        return _converse(store, ref, arguments, console, interactive=on_terminal and not has_work)
    except BusyError as error:
        if not on_terminal or ref is None:
            raise
        from ..observer import observe

        status = observe(store, ref)
        if has_work:
            raise BusyError(f"{error}; nothing was sent", error.pid) from None
        return status


def _converse(store: Store, ref: str | None, arguments: Arguments, console: Console, interactive: bool) -> int:
    folder = _working_folder(None if ref is None else _folder_of_free(store, ref), arguments.cwd, console)
    provider = choose_provider(arguments.model, arguments.base_url, arguments.mock)
    prompt = read_prompt(arguments.operands, not (arguments.no_stdin or os.isatty(0)), console.say)
    if not (prompt or interactive or arguments.compact):
        raise InputError("there is no prompt: give one as an argument or on standard input")
    vault, display = Vault(), Display(console, arguments.json)
    permissions = Permissions(arguments.yes, display.say, console.colour)
    session = open_session(store, ref, arguments, console, Masker(vault=vault))
    driver = Driver(
        store, folder, session, vault, provider, display, permissions, arguments.max_turns, arguments.context_window
    )
    with driver:
        _record_folder(session, folder)
        if interactive:
            from ..agent.terminal.chat import Chat

            return Chat(driver, console, arguments.base_url).run()
        status = driver.compact("") if arguments.compact else 0
        return status or (driver.prompt(prompt) if prompt else 0)


def _record_folder(session: Session, folder: str) -> None:
    """Make the folder the session's own, and keep the earlier ones for the --cwd filter."""
    summary = session.reader.summary
    if summary.cwd != folder:
        session.describe(cwd=folder, folders="\n".join(dict.fromkeys([*summary.working_folders, folder])))


def _folder_of_free(store: Store, ref: str) -> str | None:
    """Read a session's folder. One that is missing or busy is reported before a model or stdin is waited for."""
    with store.open(ref, on_damage=lambda _: None) as reader:
        folder, is_held = reader.summary.cwd, reader.writer_pid is not None
    if is_held:
        store.resume(parse_ref(ref).session).close()
    return folder


def _working_folder(recorded: str | None, chosen: str | None, console: Console) -> str:
    """Choose where the tools work: as --cwd says, else in the session's own folder, else here."""
    if chosen is not None:
        if not os.path.isdir(chosen):
            raise InputError(f"--cwd: {chosen!r} is not a folder")
        return os.path.realpath(chosen)
    if not recorded:
        return current_folder()
    if os.path.isabs(recorded) and os.path.isdir(recorded):
        if not os.path.samefile(recorded, os.curdir):
            console.say(f"working in {recorded}, the session's folder")
        return recorded
    problem = f"the session's folder {recorded} is gone"
    if can_ask() and ask(one_line(f"{problem}. Work in {current_folder()} instead? [y/N]") + " ").lower() in _YES:
        return current_folder()
    raise InputError(f"{problem}; name another with --cwd DIR")
