"""Asking the person a question on the terminal, which need not be standard input."""

from __future__ import annotations

import os
import termios
from select import select
from threading import Event

from ..turn import POLL_SECONDS


def can_ask() -> bool:
    """Whether somebody is there to ask. Nobody is if stderr is redirected, or this is a background job."""
    try:
        return os.tcgetpgrp(2) == os.getpgrp()
    except OSError:
        return False


def ask(question: str, cancel: Event | None = None) -> str:
    """Return the line that is typed, which is empty if `cancel` is set first."""
    with open("/dev/tty", "rb", buffering=0) as keyboard, open("/dev/tty", "wb") as screen:
        termios.tcflush(keyboard, termios.TCIFLUSH)  # what was typed before the question does not answer it
        screen.write(question.encode())
        screen.flush()
        while not select([keyboard], [], [], POLL_SECONDS)[0]:
            if cancel and cancel.is_set():
                return ""
        return os.read(keyboard.fileno(), 4096).decode(errors="replace").strip()
