"""The user's own terminal: whether it is there, its size, and its raw mode."""

from __future__ import annotations

import os
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress


def foreground_group() -> int | None:
    """Find which job has the terminal, or None if no standard stream is this process's controlling terminal."""
    for fd in range(3):
        with suppress(OSError):
            return os.tcgetpgrp(fd)
    return None


def owns_keyboard() -> bool:
    """Whether stdin is a terminal that this process may read. A background job would be stopped for it."""
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return os.isatty(0)


def window_size() -> tuple[int, int]:
    for fd in range(3):
        if os.isatty(fd) and all(size := termios.tcgetwinsize(fd)):
            return size
    return 24, 80


@contextmanager
def raw_keyboard(keep_output_processing: bool) -> Iterator[None]:
    saved = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSADRAIN)
    if keep_output_processing:  # for the programs downstream, which write to the same terminal
        raw = termios.tcgetattr(0)
        raw[tty.OFLAG] = saved[tty.OFLAG]
        termios.tcsetattr(0, termios.TCSADRAIN, raw)
    try:
        yield
    finally:
        with suppress(termios.error):  # the terminal may have hung up
            termios.tcsetattr(0, termios.TCSADRAIN, saved)
