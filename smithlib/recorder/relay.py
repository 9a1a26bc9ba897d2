"""Standing between a command and the user: output one way, keys and signals the other."""

from __future__ import annotations

import os
import select
import signal
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ptyprocess import PtyProcess

from .child import window_size
from .recording import Recording

_FORWARDED = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)
_READ = 64 * 1024
# More than a pseudo-terminal holds: all that the command wrote, but not a surviving child's endless output.
_READS_AFTER_EXIT = 16


def owns_keyboard() -> bool:
    """Whether stdin is a terminal that this process may read: a background job would be stopped for it."""
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return os.isatty(0)


@contextmanager
def raw_keyboard(keep_output_processing: bool) -> Iterator[None]:
    saved = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSADRAIN)
    if keep_output_processing:  # for the programs downstream, which write to the same terminal
        raw = termios.tcgetattr(0)
        termios.tcsetattr(0, termios.TCSADRAIN, [raw[0], saved[1], *raw[2:]])
    try:
        yield
    finally:
        with suppress(termios.error):  # the terminal may have hung up
            termios.tcsetattr(0, termios.TCSADRAIN, saved)


@contextmanager
def caught_signals() -> Iterator[int]:
    """A pipe that yields the number of each signal. Those that were ignored, as under nohup, stay so."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    for number in (*_FORWARDED, signal.SIGWINCH, signal.SIGCHLD):
        if number == signal.SIGCHLD or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    try:
        yield reading
    finally:
        signal.set_wakeup_fd(-1)


class Relay:
    def __init__(self, child: PtyProcess, recording: Recording, show: Callable[[bytes], None]) -> None:
        self._child = child
        self._recording = recording
        self._show = show

    def run(self, signals: int, keyboard: bool) -> int | None:
        """Until the command ends. Returns its status as a shell gives it, or None if it has stopped at a keyboard."""
        terminal = self._child.fd
        os.set_blocking(terminal, False)
        sources, keys = [signals, terminal, *[0] * keyboard], b""
        alive = self._child.isalive()
        while alive:
            watched = [fd for fd in sources if fd or not keys]
            readable, writable, _ = select.select(watched, [terminal] * bool(keys), [], self._recording.tick())
            if terminal in readable and self._pass_output() is None:
                sources.remove(terminal)
            if 0 in readable and not (keys := self._read(0) or b""):
                sources.remove(0)
            if writable:
                with suppress(BlockingIOError):
                    keys = keys[os.write(terminal, keys) :] if terminal in sources else b""
            if signals in readable:
                self._pass_signals(os.read(signals, 256))
                alive = self._child.isalive()
                if alive and keyboard and self._has_stopped():
                    break
        for _ in range(_READS_AFTER_EXIT):
            if not self._pass_output():
                break
        if alive:
            return None
        return int(128 + self._child.signalstatus if self._child.signalstatus else self._child.exitstatus)

    def _has_stopped(self) -> bool:
        if sys.platform != "linux":
            return False
        try:
            return bool(os.waitid(os.P_PID, self._child.pid, os.WSTOPPED | os.WNOHANG))
        except ChildProcessError:  # it has just ended
            return False

    def suspend(self) -> None:
        """Give the terminal back to the shell, and go on together after `fg`."""
        os.killpg(0, signal.SIGTSTP)
        self._child.setwinsize(*window_size())
        self.signal(signal.SIGCONT)

    @property
    def was_interrupted(self) -> bool:
        return bool(self._child.signalstatus == signal.SIGINT)

    def _read(self, fd: int) -> bytes | None:
        """Empty if nothing is ready, None at the end."""
        try:
            return os.read(fd, _READ) or None
        except BlockingIOError:
            return b""
        except OSError:  # how Linux tells that the other side has closed
            return None

    def _pass_output(self) -> int | None:
        """A pseudo-terminal gives 4 KiB at a time, so take all that is ready and handle it once."""
        pieces, size = [], 0
        while piece := self._read(self._child.fd):
            pieces.append(piece)
            if (size := size + len(piece)) >= _READ:
                break
        if size:
            self._recording.write(output := b"".join(pieces))
            self._show(output)
        return None if piece is None else size

    def _pass_signals(self, numbers: bytes) -> None:
        for number in numbers:
            if number == signal.SIGWINCH:
                self._child.setwinsize(*window_size())
            elif number in _FORWARDED:
                self.signal(number)

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, number)
            os.killpg(self._child.pid, signal.SIGCONT)  # a stopped command would never act on it
