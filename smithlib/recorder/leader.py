"""The leader of a recorded command's pseudo-terminal, which does for the command what a shell would.

The kernel ignores Ctrl-Z for a process that leads its own session. So the command runs as the foreground job of a
small process, which passes signals on to it, and stops and ends as it does.
"""

import fcntl
import os
import signal
import termios
from contextlib import suppress
from typing import NoReturn

FORWARDED = {
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGTSTP,
    signal.SIGUSR1,
    signal.SIGUSR2,
}


def shell_status(wait_status: int) -> int:
    code = os.waitstatus_to_exitcode(wait_status)
    return code if code >= 0 else 128 - code


def lead(job_control: bool) -> None:
    """Between fork and exec, split a new session's process in two. Only the one that is to be the command returns.

    Its stdout is the pseudo-terminal. Without `job_control` there is no shell that would continue a stopped leader.
    """
    fcntl.ioctl(1, termios.TIOCSCTTY, 0)
    signal.set_wakeup_fd(-1)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {*FORWARDED, signal.SIGCHLD, signal.SIGTTOU})
    if command := os.fork():
        _follow(command, job_control)
    os.setpgid(0, 0)
    os.tcsetpgrp(1, os.getpid())
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _follow(command: int, job_control: bool) -> NoReturn:
    # Among these is the session's file, whose lock must not outlive smith.
    os.closerange(3, max(map(int, os.listdir("/dev/fd"))) + 1)
    while True:
        if (number := signal.sigwait({*FORWARDED, signal.SIGCHLD})) != signal.SIGCHLD:
            send(-command, number)
            continue
        changed, status = os.waitpid(command, os.WNOHANG | os.WUNTRACED)
        if changed and not os.WIFSTOPPED(status):
            _end_like(status)
        if changed and job_control:
            os.kill(os.getpid(), signal.SIGSTOP)
            send(-command, signal.SIGCONT)


def _end_like(status: int) -> NoReturn:
    """Exit with the command's status. Death by Ctrl-C is passed on as such, since it ends a shell's loop."""
    if os.waitstatus_to_exitcode(status) == -signal.SIGINT:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        signal.raise_signal(signal.SIGINT)
    os._exit(shell_status(status))


def send(target: int, number: int) -> None:
    """Signal a process, or with a negative id a group, and wake it if it is stopped and so could not act."""
    with suppress(ProcessLookupError, PermissionError):
        os.kill(target, number)
        if number not in (signal.SIGTSTP, signal.SIGCONT):
            os.kill(target, signal.SIGCONT)
