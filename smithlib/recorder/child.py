"""Starting the recorded command, with its output on pipes or on a pseudo-terminal."""

from __future__ import annotations

import errno
import os
import shutil
import termios
import tty
from collections.abc import Sequence
from functools import partial
from subprocess import DEVNULL, Popen
from typing import Any, NamedTuple

from ..core.errors import SmithError
from . import leader
from .terminal import foreground_group, owns_keyboard, window_size

STDOUT, STDERR = 1, 2
_NO_PAGERS = dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER", "GH_PAGER", "SYSTEMD_PAGER", "AWS_PAGER"), "cat")


class CannotRunError(SmithError):
    status = 126


class NoSuchCommandError(SmithError):
    status = 127


def check_runnable(program: str) -> None:
    if not shutil.which(program):
        if shutil.which(program, os.F_OK) or (os.sep in program and os.path.exists(program)):
            raise CannotRunError(f"{program}: permission denied")
        raise NoSuchCommandError(f"{program}: command not found")


class Wiring(NamedTuple):
    """How the command's streams are connected."""

    pty: bool  # its stdout is a pseudo-terminal, and else a pipe
    on_screen: bool  # what it prints goes straight to a terminal
    stdin: bool  # it may read smith's standard input

    @property
    def relays_keys(self) -> bool:
        return self.pty and self.stdin and owns_keyboard()


class Child(NamedTuple):
    """A running command. On a pseudo-terminal, `process` is its leader."""

    process: Popen[bytes]
    outputs: dict[int, int]  # the descriptor to read for STDOUT, and for STDERR if that is apart
    terminal: int | None


def spawn(argv: Sequence[str], session: str, wiring: Wiring) -> Child:
    ours, theirs = _open_terminal(wiring) if wiring.pty else os.pipe()
    outputs, given = {STDOUT: ours}, {"stdout": theirs, "stderr": theirs}
    # Two streams that end in one place share a channel, which alone keeps their order.
    if not os.path.sameopenfile(STDOUT, STDERR):
        outputs[STDERR], given["stderr"] = os.pipe()
    options: dict[str, Any] = {"env": {**os.environ, "SMITH_SESSION": session}}
    if wiring.relays_keys:
        options["stdin"] = theirs
    elif not wiring.stdin or (wiring.pty and os.isatty(0)):
        options["stdin"] = DEVNULL
    if wiring.pty:
        options |= {"start_new_session": True, "preexec_fn": partial(leader.lead, foreground_group() is not None)}
        if not (wiring.relays_keys and wiring.on_screen):  # a pager would wait for keys that never come
            options["env"] |= _NO_PAGERS
    try:
        return Child(_start(argv, **given, **options), outputs, ours if wiring.pty else None)
    finally:
        for fd in set(given.values()):
            os.close(fd)


def _open_terminal(wiring: Wiring) -> tuple[int, int]:
    """Open a pseudo-terminal that behaves as the user's does."""
    ours, theirs = os.openpty()
    modes = termios.tcgetattr(0 if wiring.relays_keys else theirs)
    if not wiring.on_screen:
        modes[tty.OFLAG] &= ~termios.OPOST
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    termios.tcsetwinsize(theirs, window_size())
    return ours, theirs


def _start(argv: Sequence[str], **options: Any) -> Popen[bytes]:
    """Start the program with all that smith inherited, such as the descriptors of <(...) and of make's jobs."""
    try:
        return Popen(argv, close_fds=False, **options)
    except OSError as error:
        if error.errno == errno.ENOEXEC and (script := shutil.which(argv[0])):  # no #! line, which execvp(3) forgives
            return _start(["/bin/sh", "--", script, *argv[1:]], **options)
        kind = NoSuchCommandError if isinstance(error, FileNotFoundError) else CannotRunError
        raise kind(f"{argv[0]}: {error.strerror}") from None
