"""The recorded command: a process on a pseudo-terminal that behaves as the real one would."""

from __future__ import annotations

import errno
import os
import shutil
import signal
import termios
from collections.abc import Sequence

from ptyprocess import PtyProcess

from ..core.errors import SmithError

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


def window_size() -> tuple[int, int]:
    for fd in range(3):
        if os.isatty(fd) and all(size := termios.tcgetwinsize(fd)):
            return size
    return 24, 80


def _inherited_descriptors() -> list[int]:
    """Such as those of <(...) and of make's job server."""
    inherited = []
    for fd in map(int, os.listdir("/dev/fd")):
        try:
            inherited += [fd] if fd > 2 and os.get_inheritable(fd) else []
        except OSError:
            continue  # the one that listed the folder
    return inherited


def spawn(argv: Sequence[str], session: str, stdin: int | None, to_terminal: bool) -> PtyProcess:
    """`stdin` goes to the command as it is; with None it reads the pseudo-terminal."""
    modes = termios.tcgetattr(0) if stdin is None else None
    # The pseudo-terminal invites a pager, which would wait for ever where nobody can see it or press a key.
    pagers = {} if stdin is None and to_terminal else _NO_PAGERS
    given = [] if stdin is None else [os.dup(stdin)]

    def prepare() -> None:
        for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores them, and that would be inherited
            signal.signal(number, signal.SIG_DFL)
        attributes = modes or termios.tcgetattr(1)
        if not to_terminal:
            attributes[1] &= ~termios.OPOST
        termios.tcsetattr(1, termios.TCSANOW, attributes)
        for fd in given:
            os.dup2(fd, 0)

    try:
        return PtyProcess.spawn(
            list(argv),
            env={**os.environ, **pagers, "SMITH_SESSION": session},
            preexec_fn=prepare,
            dimensions=window_size(),
            pass_fds=[*given, *_inherited_descriptors()],
        )
    except OSError as error:
        if error.errno == errno.ENOEXEC and (script := shutil.which(argv[0])):  # no #! line, which execvp(3) forgives
            return spawn(["/bin/sh", "--", script, *argv[1:]], session, stdin, to_terminal)
        kind = NoSuchCommandError if isinstance(error, FileNotFoundError) else CannotRunError
        raise kind(f"{argv[0]}: {os.strerror(error.errno) if error.errno else 'command not found'}") from None
    finally:
        for fd in given:
            os.close(fd)
