"""The one place where a command starts, and where any failure becomes a message and an exit status."""

from __future__ import annotations

import gc
import os
import sys

from .. import __version__
from ..core.errors import SmithError
from .console import Console

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn

    from .flags import Arguments, Command

    Execute = Callable[[Arguments, Console], int | None]

_SIGPIPE = 13
INTERRUPTED = 130
OWN_FAILURE = 125  # in place of 2, where 2 could be the status of a command that is run


def run(command: Command, execute: Execute) -> NoReturn:
    """The status is that of the first error reported, else what `execute` returns."""
    gc.freeze()  # all that is loaded stays, so no collection need look at it
    gc.set_threshold(50_000)  # commands make many small objects and almost no cycles
    gc.enable()
    _fill_standard_descriptors()
    console = Console(command.name)
    try:
        status = _attempt(command, execute, console)
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        status = None
    console.wait_for_pager()
    if status is None:
        die_by(_SIGPIPE)
    os._exit(status)  # everything is flushed, and tearing the interpreter down takes milliseconds


def die_by(number: int) -> NoReturn:
    import signal

    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    os._exit(128 + number)


def _fill_standard_descriptors() -> None:
    """Were one closed, a session file could take its number and be printed into."""
    while (fd := os.open(os.devnull, os.O_RDONLY)) <= 2:
        os.set_inheritable(fd, True)
    os.close(fd)


def _attempt(command: Command, execute: Execute, console: Console) -> int:
    failure = OWN_FAILURE if command.keeps_rest and "--" in sys.argv else SmithError.status
    try:
        try:
            arguments = command.parse(sys.argv[1:])
            if arguments.help or arguments.version:
                console.line(command.help().rstrip() if arguments.help else f"{command.name} {__version__}")
                return 0
            status = execute(arguments, console)
            return console.status or status or 0
        finally:
            console.flush()
    except SmithError as error:
        console.say(str(error))
        return failure if error.status == SmithError.status else error.status
    except BrokenPipeError:
        raise
    except OSError as error:
        console.say(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
    except MemoryError:
        console.say("out of memory")
    except Exception as error:
        if os.environ.get("SMITH_DEBUG"):
            raise
        console.say(f"internal error: {type(error).__name__}: {error} (SMITH_DEBUG=1 shows where)")
    return failure
