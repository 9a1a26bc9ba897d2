"""Serving one client: requests in the order they came, with one flush for each run of changes."""

from __future__ import annotations

import os
from collections.abc import Callable
from select import select
from typing import Any

from ..residency import Residency
from .feeds import Feeds
from .methods import LATER, Methods, WhenDurable
from .params import Parameters
from .pipes import Lines, Output
from .protocol import INVALID_REQUEST, MESSAGE_BYTES, NO_SUCH_METHOD, Batch, Call, RpcError, parse
from .turns import AgentOptions, Turns

_READ_BYTES = 1 << 20
_POLL_SECONDS = 0.05
_RETRY_SECONDS = 0.25
# These need nothing before them to be durable, so they can join the flush in hand.
_PIPELINED = ("session.append", "session.ack", "session.select")


class Server:
    def __init__(self, sessions: Residency, write: Callable[[bytes], None], options: AgentOptions) -> None:
        self._sessions = sessions
        self._output = Output(write)
        self._feeds = Feeds(sessions, self._output)
        self._turns = Turns(sessions, self._feeds, self._output, options)
        methods = Methods(sessions, self._feeds, self._turns).table()
        self._methods = {name: (method, Parameters(method)) for name, method in methods.items()}
        self._lines = Lines()
        self._waiting: list[tuple[Call, WhenDurable]] = []
        self._unsaved: set[str] = set()

    def serve(self, input_fd: int, stop_fd: int) -> None:
        """Serve until the input ends and its turns are over, or `stop_fd` becomes readable, which cancels them."""
        try:
            while stop_fd not in self._wait([input_fd, stop_fd]):
                data = os.read(input_fd, _READ_BYTES)
                self.feed(data)
                if not data or self._output.failure:
                    break
            self._turns.stop_asking()
            while not (self._output.failure or select([stop_fd], [], [], 0)[0] or self._turns.wait(_POLL_SECONDS)):
                pass
        finally:
            self._turns.cancel_all()
            while not self._turns.wait(_POLL_SECONDS):
                pass
        if self._output.failure:
            raise self._output.failure

    def _wait(self, fds: list[int]) -> list[int]:
        """Wait for input, and meanwhile announce any entries that a background flush has saved after a failure."""
        while True:
            ready = select(fds, [], [], _RETRY_SECONDS if self._unsaved else None)[0]
            for id in [id for id in self._unsaved if not self._sessions.is_dirty(id)]:
                self._unsaved.remove(id)
                self._feeds.catch_up(id)
                self._output.flush()
            if ready:
                return ready

    def feed(self, data: bytes) -> None:
        """Act on every message that `data` completes."""
        for line in self._lines.feed(data):
            if not self._output.failure:
                self._receive(line)
        self._settle()
        self._output.flush()

    def _receive(self, line: bytes | None) -> None:
        try:
            message = parse(line)
        except RpcError as error:
            self._settle()
            Call(None, self._output.send).fail(error)
            return
        if not isinstance(message, list):
            self._dispatch(Call(message, self._output.send), 0)
            return
        batch = Batch(len(message), self._output.send)
        for request in message:
            self._dispatch(Call(request, batch.add), batch.size)

    def _dispatch(self, call: Call, answered_bytes: int) -> None:
        try:
            result = self._perform(call, answered_bytes)
            if isinstance(result, WhenDurable):
                self._waiting.append((call, result))
            elif result is not LATER:
                call.succeed(result)
        except Exception as error:
            self._settle()
            call.fail(error)

    def _perform(self, call: Call, answered_bytes: int) -> Any:
        name, given = call.read()
        if name not in self._methods:
            raise RpcError(NO_SUCH_METHOD, f"unknown method {name[:80]!r}")
        if answered_bytes > MESSAGE_BYTES:
            raise RpcError(INVALID_REQUEST, f"not run: the batch's answers are past {MESSAGE_BYTES >> 20} MiB")
        if self._waiting and name not in _PIPELINED:
            self._settle()
        method, parameters = self._methods[name]
        return method(call, **parameters.bind(given))

    def _settle(self) -> None:
        """Make the waiting changes durable, with one sync for each session, and answer them."""
        waiting, self._waiting = self._waiting, []
        failures: dict[str, Exception | None] = {}
        for call, (id, result) in waiting:
            if id not in failures:
                failures[id] = self._flush(id)
            if failure := failures[id]:
                call.fail(failure, **result)
            else:
                call.succeed(result)
        for id in failures:
            self._feeds.catch_up(id)

    def _flush(self, id: str) -> Exception | None:
        try:
            self._sessions.flush(id)
        except Exception as error:
            self._unsaved.add(id)
            return error
        return None
