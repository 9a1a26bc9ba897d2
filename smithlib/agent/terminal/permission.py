"""Deciding whether a call may run: by --yes, by asking on the terminal, or else not."""

from __future__ import annotations

import re
from collections.abc import Callable
from threading import Event

from ...core import guards
from ...core.model import ToolCall
from ..conversation import Refusal
from .preview import Preview
from .questions import ask, can_ask

# The "no" of "no need for that" is one of the words, and without it they would say the opposite.
_REFUSAL = re.compile(r"(?:n[\s,:]+|no[,:]\s*|(?!(?:y|yes|always)\b)(?=\S+\s))(\S.*)", re.IGNORECASE)


class Permissions:
    def __init__(self, allow_all: bool, say: Callable[[str], None], colour: bool) -> None:
        self._allow_all = allow_all
        self._say = say
        self._colour = colour
        self._always: set[str] = set()

    def permit(self, call: ToolCall, rule: str | None, preview: Preview, cancel: Event) -> bool | Refusal:
        """Decide on a call. The `rule` of a session's guards can only narrow, since the file may be another's."""
        if rule == guards.DENY:
            self._say(f"{call.name} was denied by the session's guards")
            return False
        if (self._allow_all and rule != guards.ASK) or call.name in self._always:
            return True
        if not can_ask():
            remedy = "the session's guards insist on asking" if rule == guards.ASK else "--yes allows it"
            self._say(f"{call.name} was denied: there is no terminal to ask on; {remedy}")
            return False
        return self._ask(call.name, "".join(f"  {line}\n" for line in preview.lines(call, self._colour)), cancel)

    def _ask(self, tool: str, details: str, cancel: Event) -> bool | Refusal:
        """Ask until the answer is clear. One unknown word is taken for a slip, and so is a yes with more words."""
        while True:
            answer = ask(f"{details}Allow {tool}? [y]es, [a]lways, [N]o, or say what to do instead: ", cancel)
            if answer.lower() in ("a", "always"):
                self._always.add(tool)
            if answer.lower() in ("y", "yes", "a", "always"):
                return True
            if answer.lower() in ("", "n", "no"):
                return False
            if refusal := _REFUSAL.fullmatch(answer):
                return Refusal(refusal[1])
            details = ""
