"""The agent's loop: record the prompt, ask the model, run its tools, and ask again until it is done."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event

from ..context.messages import UNKNOWN_OUTCOME, interrupted_calls
from ..core.errors import InputError
from ..core.model import Block, Entry, Text, ToolResult
from .compaction import can_compact, compact
from .conversation import Conversation, Hooks
from .instructions import system_prompt
from .model import Model
from .providers.protocol import ContextOverflow, Provider, ProviderError
from .tools import TOOLS, run_calls
from .tools.tool import Workspace
from .turn import Cancelled, Turn

MAX_TURNS = 200
_COMPACT_AT = 0.8  # of the window; the rest is room for the reply and for a wrong estimate


@dataclass
class Outcome:
    """How a turn ended. `stop` is done, cancelled, max_turns, length (the reply was cut short) or refusal."""

    stop: str = "done"
    reply: Entry | None = None  # the model's last whole reply
    denied: bool = False
    window: int = 0  # the model's, in tokens


class Agent:
    """Runs one turn at a time, on any thread. Setting `cancel`, from any other, stops it.

    A provider's failure raises ProviderError. However a turn ends, the conversation can go on.
    """

    def __init__(
        self,
        conversation: Conversation,
        provider: Provider,
        workspace: Workspace,
        hooks: Hooks | None = None,
        *,
        max_turns: int | None = None,
        window: int | None = None,
    ) -> None:
        self.conversation = conversation
        self.model = Model(provider, window)
        self.workspace = workspace
        self.hooks = hooks or Hooks()
        self.max_turns = MAX_TURNS if max_turns is None else max_turns

    def prompt(self, content: str | Sequence[Block], cancel: Event | None = None) -> Outcome:
        blocks = [Text(content)] if isinstance(content, str) else content
        if all(isinstance(block, Text) and not block.text.strip() for block in blocks):
            raise InputError("the prompt is empty")
        turn, outcome = self._begin(cancel), Outcome()
        self._record_system_prompt(turn)
        turn.record("user", blocks)
        try:
            outcome.stop = self._loop(turn, outcome)
        except Cancelled:
            outcome.stop = "cancelled"
            turn.record("event", "the turn was stopped", cancelled=True)
        except ProviderError as error:
            turn.record("event", str(error), error=True)
            raise
        return outcome

    def compact(self, cancel: Event | None = None, focus: str = "") -> Entry | None:
        """Summarise the older context. None if there is nothing to summarise, or it was cancelled."""
        turn = self._begin(cancel)
        try:
            return compact(turn, self.model, focus) if can_compact(turn, self.model) else None
        except Cancelled:
            return None

    def _loop(self, turn: Turn, outcome: Outcome) -> str:
        for _ in range(self.max_turns):
            outcome.reply = reply = self._ask(turn)
            outcome.window = self.model.window(turn)
            if not reply.tool_names:
                return str(reply.meta.get("stop", "done"))
            outcome.denied |= not run_calls(reply, turn, self.workspace, outcome.window)
            turn.check()
        return "max_turns"

    def _ask(self, turn: Turn) -> Entry:
        if self.model.tokens(turn, TOOLS) > _COMPACT_AT * self.model.window(turn) and can_compact(turn, self.model):
            compact(turn, self.model)
        try:
            return self.model.reply(turn, TOOLS)
        except ContextOverflow:
            if not can_compact(turn, self.model):
                raise
        compact(turn, self.model)
        return self.model.reply(turn, TOOLS)

    def _begin(self, cancel: Event | None) -> Turn:
        turn = Turn(self.conversation, self.hooks, cancel)
        for call in interrupted_calls(turn.context.items):
            turn.record("tool", [ToolResult(call.id, UNKNOWN_OUTCOME, True)], interrupted=True)
            self.hooks.notice(f"an earlier {call.name} call was interrupted; it is not run again")
        return turn

    def _record_system_prompt(self, turn: Turn) -> None:
        """Record the system prompt if it has changed. One that somebody else wrote stays at its start."""
        old = turn.context.system
        length = old.meta.get("preamble") if old else None
        preamble = old.text[: length if isinstance(length, int) else None] if old else ""
        text = self.conversation.masker.text(system_prompt(self.workspace.folder))
        text = f"{preamble}\n\n{text}" if preamble else text
        if old is None or old.text != text:
            turn.record("system", text, durable=False, preamble=len(preamble))
