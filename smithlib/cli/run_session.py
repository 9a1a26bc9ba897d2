"""Opening the session that a run writes to, and telling the user which it is."""

import os

from ..core.errors import InputError, NotFoundError
from ..masking import Masker
from ..store.api import Store
from ..store.filters import Filter
from ..store.session import Session
from .console import Console
from .flags import Arguments


def current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise InputError("the current folder has been removed; change to another") from None


def ref_to_resume(store: Store, arguments: Arguments, console: Console) -> str | None:
    """Find the session that --resume or --continue names, or None for a new one."""
    if not getattr(arguments, "continue"):
        ref: str | None = arguments.resume
        return ref
    folder = os.path.realpath(arguments.cwd or current_folder())
    sessions = store.list(where=Filter(cwd=folder), on_error=lambda error: console.say(str(error)))
    for info in sessions:
        if info.cwd and os.path.realpath(info.cwd) == folder:
            return info.path
    raise NotFoundError(f"there is no session of {folder} to continue")


def open_session(
    store: Store, ref: str | None, arguments: Arguments, console: Console, masker: Masker | None = None
) -> Session:
    """Resume the session at `ref` or create one, and act on --name and --id-file."""
    session = store.create(arguments.name, masker=masker) if ref is None else store.resume(ref, masker=masker)
    try:
        if arguments.id_file is not None:
            with open(arguments.id_file, "w", encoding="utf-8") as file:
                file.write(session.id + "\n")
        if ref is not None and arguments.name is not None:
            session.rename(arguments.name)
    except BaseException:
        session.close()
        raise
    if session.saved_tail:
        console.say(f"an unfinished write was moved to {session.saved_tail}")
    console.say(f"session {session.id}")
    return session
