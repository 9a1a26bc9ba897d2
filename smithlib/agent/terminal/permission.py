"""Deciding whether a call may run: by --yes, by asking on the terminal, or else not."""

from __future__ import annotations

import os
import termios
from collections.abc import Callable, Iterator
from select import select
from threading import Event

from ...changes.calls import TEXT_ARGUMENTS, action_of
from ...changes.model import Replacement
from ...core import guards
from ...core.model import ToolCall
from ...render.safe import harmless
from ...render.text import argument_lines
from ..turn import POLL_SECONDS

_ANSWERS = {"y": "yes", "yes": "yes", "a": "always", "always": "always", "n": "no", "no": "no", "": "no"}


class Permissions:
    def __init__(self, allow_all: bool, say: Callable[[str], None]) -> None:
        self._allow_all = allow_all
        self._say = say
        self._always: set[str] = set()

    def permit(self, call: ToolCall, rule: str | None, cancel: Event) -> bool:
        """Decide on a call. The `rule` of a session's guards can only narrow, since the file may be another's."""
        if rule == guards.DENY:
            self._say(f"{call.name} was denied by the session's guards")
            return False
        if (self._allow_all and rule != guards.ASK) or call.name in self._always:
            return True
        if (terminal := _open_terminal()) is None:
            remedy = "the session's guards insist on asking" if rule == guards.ASK else "--yes allows it"
            self._say(f"{call.name} was denied: there is no terminal to ask on; {remedy}")
            return False
        try:
            answer = _ask(terminal, call, cancel)
        finally:
            os.close(terminal)
        if answer == "always":
            self._always.add(call.name)
        return answer != "no"


def _open_terminal() -> int | None:
    """Open the terminal to ask on. There is none if stderr is redirected, or this is a background job."""
    try:
        return os.open("/dev/tty", os.O_RDWR) if os.tcgetpgrp(2) == os.getpgrp() else None
    except OSError:
        return None


def _ask(terminal: int, call: ToolCall, cancel: Event) -> str:
    question = "".join(f"  {line}\n" for line in harmless("\n".join(_details(call))).splitlines())
    termios.tcflush(terminal, termios.TCIFLUSH)  # what was typed before the question does not answer it
    while True:
        question += f"Allow {call.name}? [y]es, [N]o, [a]lways in this run: "
        with open(terminal, "wb", closefd=False) as screen:
            screen.write(question.encode())
        while not select([terminal], [], [], POLL_SECONDS)[0]:
            if cancel.is_set():
                return "no"
        if answer := _ANSWERS.get(os.read(terminal, 4096).decode(errors="replace").strip().lower()):
            return answer
        question = ""


def _details(call: ToolCall) -> Iterator[str]:
    """Describe all that the call would do, however long."""
    arguments = {name: value for name, value in call.arguments.items() if value is not None}
    yield from argument_lines({name: value for name, value in arguments.items() if name not in TEXT_ARGUMENTS})
    for change in action_of(call).changes if call.name != "bash" else ():
        for replacement in change.replacements or [Replacement("", change.after or "")]:
            yield from (f"- {line}" for line in replacement.old.splitlines())
            yield from (f"+ {line}" for line in replacement.new.splitlines())
