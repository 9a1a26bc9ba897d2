"""Opening the session that a run writes to, and telling the user which it is."""

from __future__ import annotations

import os

from ..core.errors import InputError
from ..masking import Masker
from ..store.api import Store
from ..store.session import Session
from .console import Console
from .flags import Arguments


def current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise InputError("the current folder has been removed; change to another") from None


def open_session(store: Store, arguments: Arguments, console: Console, masker: Masker | None = None) -> Session:
    """Create or resume the session, as --resume, --name and --id-file say."""
    if arguments.resume is None:
        session = store.create(arguments.name, masker=masker)
    else:
        session = store.resume(arguments.resume, masker=masker)
    try:
        if arguments.id_file is not None:
            with open(arguments.id_file, "w", encoding="utf-8") as file:
                file.write(session.id + "\n")
        if arguments.resume is not None and arguments.name is not None:
            session.rename(arguments.name)
    except BaseException:
        session.close()
        raise
    if session.saved_tail:
        console.say(f"an unfinished write was moved to {session.saved_tail}")
    console.say(f"session {session.id}")
    return session
