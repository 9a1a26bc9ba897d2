"""Standing between a command and the user: output one way, keys and signals the other."""

from __future__ import annotations

import os
import signal
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from select import select

from .child import Child, Wiring
from .leader import FORWARDED, send, shell_status
from .recording import Recording
from .terminal import foreground_group, raw_keyboard, window_size

_FROM_KEYS = (signal.SIGINT, signal.SIGQUIT)
_READ = 64 * 1024
# More than a pipe holds: all that the command wrote, but not a surviving child's endless output.
_READS_AFTER_EXIT = 32
_LINGER_SECONDS = 0.3  # the tee of `> >(tee log)` outlives its shell by a moment


@contextmanager
def caught_signals() -> Iterator[int]:
    """Give a pipe that yields the number of each signal. Those that were ignored, as under nohup, stay so."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    for number in (*FORWARDED, signal.SIGWINCH):
        if signal.getsignal(number) != signal.SIG_IGN and (number != signal.SIGTSTP or foreground_group()):
            signal.signal(number, lambda *_: None)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    try:
        yield reading
    finally:
        signal.set_wakeup_fd(-1)


class Relay:
    """`show` takes a stream's number and its bytes, and returns False once that stream has no reader."""

    def __init__(self, child: Child, wiring: Wiring, recording: Recording, show: Callable[[int, bytes], bool]) -> None:
        self._child = child
        self._wiring = wiring
        self._recording = recording
        self._show = show
        self._streams = {fd: number for number, fd in child.outputs.items()}  # those that are still open
        self._has_job_control = foreground_group() is not None
        self._relays_keys = wiring.relays_keys
        for fd in self._streams:
            os.set_blocking(fd, False)

    def run(self, signals: int) -> int:
        """Relay until the command ends, and return its status as a shell gives it."""
        while True:
            keyboard = self._relays_keys and self._wiring.relays_keys  # `bg` takes it away, and `fg` gives it back
            with raw_keyboard(keep_output_processing=not self._wiring.on_screen) if keyboard else nullcontext():
                status = self._relay(signals, keyboard)
                has_ended = not os.WIFSTOPPED(status)
                self._drain(_LINGER_SECONDS if has_ended and not self._wiring.pty else 0)
            self._recording.flush(last=has_ended)
            if has_ended:
                self._child.process.returncode = os.waitstatus_to_exitcode(status)
                return shell_status(status)
            self._suspend()

    @property
    def ended_by_ctrl_c(self) -> bool:
        return self._child.process.returncode == -signal.SIGINT and (self._relays_keys or self._has_job_control)

    def _relay(self, signals: int, keyboard: bool) -> int:
        """Relay until the command ends or stops, and return its wait status."""
        terminal, keys = self._child.terminal, b""
        while True:
            takes_keys = keyboard and terminal in self._streams
            sources = [signals, *self._streams, *([0] if takes_keys and not keys else [])]
            sinks = [terminal] if terminal is not None and takes_keys and keys else []
            readable, writable, _ = select(sources, sinks, [], self._recording.tick())
            if writable:
                with suppress(OSError):
                    keys = keys[os.write(writable[0], keys) :]
            self._pass_output(readable)
            if 0 in readable:
                keys = _read(0) or b""
                keyboard = bool(keys)
            if signals in readable:
                self._pass_signals(os.read(signals, 256))
                heed_stops = os.WUNTRACED if self._has_job_control else 0
                changed, status = os.waitpid(self._child.process.pid, os.WNOHANG | heed_stops)
                if changed and not _stopped_with_its_job(status):
                    return status

    def _drain(self, linger: float) -> None:
        """Take the output that is left. A background job may hold the streams open for ever."""
        deadline, reads = time.monotonic() + linger, 0
        while self._streams and (reads < _READS_AFTER_EXIT or time.monotonic() < deadline):
            if not (readable := select([*self._streams], [], [], max(deadline - time.monotonic(), 0))[0]):
                return
            self._pass_output(readable)
            reads += 1

    def _suspend(self) -> None:
        """Stop this whole job, which gives the terminal back to the shell, and go on with the command after `fg`."""
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.killpg(0, signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)
        self._resize()
        send(self._child.process.pid, signal.SIGCONT)

    def _pass_output(self, readable: list[int]) -> None:
        for fd in [fd for fd in self._streams if fd in readable]:
            data, is_open = _read_ready(fd)
            if data:
                self._recording.write(self._streams[fd], data)
            if data and not self._show(self._streams[fd], data):
                if fd == self._child.terminal:
                    send(self._child.process.pid, signal.SIGHUP)
                os.close(fd)  # so the command finds its stream closed, as it would without smith
                is_open = False
            if not is_open:
                del self._streams[fd]

    def _pass_signals(self, numbers: bytes) -> None:
        # On pipes the command belongs to this job, so the terminal has sent it Ctrl-C as well.
        shares_keys = not self._wiring.pty and foreground_group() == os.getpgrp()
        for number in numbers:
            if number == signal.SIGWINCH:
                self._resize()
            elif number in FORWARDED and not (shares_keys and number in _FROM_KEYS):
                send(self._child.process.pid, number)

    def _resize(self) -> None:
        if self._child.terminal is not None and self._child.terminal in self._streams:
            termios.tcsetwinsize(self._child.terminal, window_size())


def _stopped_with_its_job(status: int) -> bool:
    """Whether the command used the terminal from the background, which has stopped smith too."""
    return os.WIFSTOPPED(status) and os.WSTOPSIG(status) in (signal.SIGTTIN, signal.SIGTTOU)


def _read(fd: int) -> bytes | None:
    """Return what is ready, which may be nothing, or None at the end."""
    try:
        return os.read(fd, _READ) or None
    except BlockingIOError:
        return b""
    except OSError:  # how Linux tells that the other side of a terminal has closed
        return None


def _read_ready(fd: int) -> tuple[bytes, bool]:
    """Return the bytes that are ready, and whether more may come. A pseudo-terminal gives only 4 KiB at a time."""
    pieces, size = [], 0
    while piece := _read(fd):
        pieces.append(piece)
        if (size := size + len(piece)) >= _READ:
            break
    return b"".join(pieces), piece is not None
