"""The agent's turns: one thread each, with their notifications, permission requests and cancelling."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Event, Thread
from typing import TYPE_CHECKING, Any

from ..core import guards
from ..core.errors import BusyError, InputError, NotFoundError
from ..core.model import ToolCall
from ..render.jsonline import dumps
from ..residency import Residency
from .conversation import ResidentConversation
from .feeds import Feeds
from .pipes import Output
from .protocol import MODEL_FAILED, Call, RpcError, notification

if TYPE_CHECKING:
    from ..agent import Agent, Hooks, Provider

TURNS_AT_ONCE = 128


@dataclass(frozen=True)
class AgentOptions:
    model: str | None = None
    base_url: str | None = None
    mock: str | None = None
    yes: bool = False
    max_turns: int | None = None
    window: int | None = None


@dataclass
class _Turn:
    id: str
    cancel: Event = field(default_factory=Event)
    request: int | None = None  # the permission that it waits for
    answers: SimpleQueue[bool] = field(default_factory=SimpleQueue)


class Turns:
    """Runs the turns. The server's thread calls the public methods, and a turn holds only its session's id."""

    def __init__(self, sessions: Residency, feeds: Feeds, output: Output, options: AgentOptions) -> None:
        self._sessions = sessions
        self._feeds = feeds
        self._output = output
        self._options = options
        self._running: dict[str, _Turn] = {}
        self._threads: list[Thread] = []
        self._requests = itertools.count(1)
        self._can_ask = True
        self._provider = self._new_provider() if options.model or options.mock or options.base_url else None

    def __len__(self) -> int:
        return len(self._running)

    def __contains__(self, id: str) -> bool:
        return id in self._running

    def check_idle(self, id: str) -> None:
        if id in self._running:
            raise BusyError(f"{id}: a turn is running; wait for it, or call session.cancel")

    def start(self, call: Call, id: str, cwd: str | None, work: Callable[[Agent, Event], Any]) -> None:
        """Start a turn, whose thread will answer the call. Whatever is wrong with the session is raised here."""
        from ..agent import Agent, Workspace

        self.check_idle(id)
        if len(self._running) >= TURNS_AT_ONCE:
            raise BusyError(f"{TURNS_AT_ONCE} turns are running, which is the limit")
        with self._sessions.edit(id) as session:
            session.check_active()
            count, folder = session.count, cwd or session.summary.cwd or os.getcwd()
        if not os.path.isdir(folder):
            raise InputError(f"{folder}: no such folder; name another with 'cwd'")
        turn, options = _Turn(id), self._options
        agent = Agent(
            ResidentConversation(self._sessions, id),
            self._provider_for(id),
            Workspace(os.path.abspath(folder), self._sessions.store.path),
            self._hooks(turn),
            max_turns=options.max_turns,
            window=options.window,
        )
        self._feeds.begin_turn(id, count)
        self._running[id] = turn
        thread = Thread(target=self._run, args=(turn, call, lambda: work(agent, turn.cancel)), daemon=True)
        try:
            thread.start()
        except RuntimeError:
            self._end(turn)
            raise BusyError("the system allows no more threads") from None
        self._threads = [*filter(Thread.is_alive, self._threads), thread]

    def cancel(self, id: str) -> bool:
        if turn := self._running.get(id):
            turn.cancel.set()
            turn.answers.put(False)
        return turn is not None

    def cancel_all(self) -> None:
        for id in self._running.copy():
            self.cancel(id)

    def permit(self, id: str, request: int, allow: bool) -> None:
        turn = self._running.get(id)
        if turn is None or turn.request != request:
            raise NotFoundError(f"{id}: request {request} is not waiting for an answer")
        turn.request = None
        turn.answers.put(allow)

    def stop_asking(self) -> None:
        """Deny from now on whatever would be asked, since nobody is left to answer."""
        self._can_ask = False
        for turn in self._running.copy().values():
            turn.answers.put(False)

    def wait(self, seconds: float) -> bool:
        """Wait a moment for the turns, and say whether all have ended."""
        self._threads = [*filter(Thread.is_alive, self._threads)]
        for thread in self._threads[:1]:
            thread.join(seconds)
        return not self._threads

    def _new_provider(self) -> Provider:
        from ..agent import choose_provider

        return choose_provider(self._options.model, self._options.base_url, self._options.mock)

    def _provider_for(self, id: str) -> Provider:
        if self._options.mock is None:
            self._provider = self._provider or self._new_provider()
            return self._provider
        local = self._sessions.local(id)  # each session goes through the script by itself
        provider: Provider = local.get("script") or local.setdefault("script", self._new_provider())
        return provider

    def _run(self, turn: _Turn, call: Call, work: Callable[[], Any]) -> None:
        from ..agent import ProviderError

        try:
            try:
                result = work()
            finally:
                self._end(turn)  # before the answer, on which the client may prompt again
            call.succeed(result)
        except Exception as error:
            call.fail(RpcError(MODEL_FAILED, str(error)) if isinstance(error, ProviderError) else error)
        self._output.flush()

    def _end(self, turn: _Turn) -> None:
        self._feeds.end_turn(turn.id)
        del self._running[turn.id]

    def _hooks(self, turn: _Turn) -> Hooks:
        from ..agent import Hooks

        def entry(_: object) -> None:
            self._feeds.catch_up(turn.id)
            self._flush(turn)

        return Hooks(
            text=lambda text: self._notify(turn, "session.text", text=text),
            thinking=lambda text: self._notify(turn, "session.thinking", text=text),
            notice=lambda text: self._notify(turn, "session.notice", text=text),
            entry=entry,
            guarded=lambda call: self._rule(turn, call) in (guards.ASK, guards.DENY),
            permit=lambda call: self._decide(turn, call),
        )

    def _notify(self, turn: _Turn, method: str, **params: Any) -> None:
        self._output.send(notification(method, dumps({"session": turn.id, **params})))
        self._flush(turn)

    def _flush(self, turn: _Turn) -> None:
        self._output.flush()
        if self._output.failure:
            self.cancel(turn.id)

    def _rule(self, turn: _Turn, call: ToolCall) -> str | None:
        return guards.rule_for(self._sessions.metadata(turn.id).guards, call.name)

    def _decide(self, turn: _Turn, call: ToolCall) -> bool:
        rule = self._rule(turn, call) or (guards.ALLOW if self._options.yes else guards.ASK)
        if rule != guards.ASK or not self._can_ask or turn.cancel.is_set():
            return rule == guards.ALLOW
        turn.request = request = next(self._requests)
        details = {"call": call.id, "tool": call.name, "arguments": call.arguments}
        self._notify(turn, "session.permission", request=request, **details)
        allowed = turn.answers.get()
        turn.request = None
        return allowed and self._rule(turn, call) != guards.DENY  # the guards may have changed meanwhile
