"""An agent on an open session, wired to the display, the permission question and signals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...core import guards
from ...core.model import Block
from ...masking import Vault
from ...store.api import Store
from ...store.session import Session
from ..conversation import SessionConversation
from ..loop import Agent, Outcome
from ..providers.protocol import Provider
from ..tools.tool import Workspace
from .display import Display
from .permission import Permissions
from .preview import Preview
from .signals import Interruption

UNFINISHED = 3


@dataclass
class Driver:
    """Runs turns, and returns an exit status for each. The chat's commands replace its session and provider."""

    store: Store
    folder: str
    session: Session
    vault: Vault
    provider: Provider
    display: Display
    permissions: Permissions
    max_turns: int | None
    window: int | None

    def __enter__(self) -> None:
        pass

    def __exit__(self, type: object, error: BaseException | None, traceback: object) -> None:
        """Closes whichever session it has by then."""
        self.session.__exit__(type, error, traceback)

    def prompt(self, content: str | Sequence[Block]) -> int:
        with Interruption() as interruption:
            try:
                outcome = self._agent(interruption).prompt(content, interruption.cancel)
            finally:
                self.display.end_line()
        self.display.conclude(outcome)
        return interruption.status or (UNFINISHED if outcome.denied or outcome.stop != "done" else 0)

    def compact(self, focus: str) -> int:
        with Interruption() as interruption:
            if self._agent(interruption).compact(interruption.cancel, focus) is None:
                self.display.say("stopped" if interruption.status else "there is nothing to compact")
        self.display.conclude(Outcome())
        return interruption.status

    def _agent(self, interruption: Interruption) -> Agent:
        rule = partial(guards.rule_for, self.session.reader.attributes.get("guards") or {})
        conversation = SessionConversation(self.session, self.vault)
        workspace = Workspace(self.folder, self.store.path)
        preview = Preview(conversation, workspace, self.display.as_written)
        hooks = replace(
            self.display.hooks,
            guarded=lambda call: rule(call.name) in (guards.ASK, guards.DENY),
            permit=lambda call: self.permissions.permit(call, rule(call.name), preview, interruption.cancel),
        )
        return Agent(conversation, self.provider, workspace, hooks, max_turns=self.max_turns, window=self.window)
