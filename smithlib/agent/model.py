"""Sends the context to the model, streams its reply, and recovers from a request that the provider rejects."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Sequence
from typing import Any

from ..core.model import Entry, Text
from ..masking import Masker
from .context import text_tokens
from .conversation import ignore
from .messages import to_messages, well_formed
from .providers.protocol import ContextOverflow, Message, Provider, ProviderError, Rejected, Reply, Request, ToolSpec
from .turn import Cancelled, Dispatch, Turn

SMALLEST_WINDOW = 1024


class Model:
    """A provider's model, with what has been learned about the size of its window."""

    def __init__(self, provider: Provider, window: int | None) -> None:
        self.provider = provider
        self._window = window

    @property
    def meta(self) -> dict[str, Any]:
        return {"provider": self.provider.name, "model": self.provider.model}

    def window(self, turn: Turn) -> int:
        """How many tokens the model takes."""
        if self._window is None:
            self._window = turn.wait_for(lambda _: self.provider.window())
        return max(self._window, SMALLEST_WINDOW)

    def tokens(self, turn: Turn, tools: Sequence[ToolSpec]) -> int:
        return turn.context.tokens(self.provider.model) + sum(text_tokens(f"{t.description}{t.schema}") for t in tools)

    def reply(self, turn: Turn, tools: Sequence[ToolSpec]) -> Entry:
        """Record the model's reply to the context."""
        try:
            reply = self._reply(turn, tools)
        except Rejected as error:
            # Only the provider knows whether an image decodes or a signature holds.
            if not turn.context.make_plain():
                raise
            reply = self._reply(turn, tools)
            notice = f"the images and thinking so far are left out, because {error}"
            turn.record("event", notice, plain=True)
            turn.hooks.notice(notice)
        stop: dict[str, Any] = {"stop": reply.stop} if reply.stop else {}
        return turn.record("assistant", reply.blocks, **self.meta, usage=reply.usage, **stop)

    def _reply(self, turn: Turn, tools: Sequence[ToolSpec]) -> Reply:
        context, masker = turn.context, turn.conversation.masker
        system = well_formed(context.system.text) if context.system else ""
        request = Request(system, to_messages(context.items, self.provider.name, self.provider.model), tools)
        text, thinking = _MaskedStream(masker, turn.hooks.text), _MaskedStream(masker, turn.hooks.thinking)

        def on_text(piece: str) -> None:
            thinking.flush()
            text.feed(piece)

        try:
            reply = self._send(turn, request, self.tokens(turn, tools), {"text": on_text, "thinking": thinking.feed})
        except (Cancelled, ProviderError):
            text.flush()
            if partial := "".join(text.passed):
                turn.record("assistant", partial, **self.meta, interrupted=True)
            raise
        thinking.flush()
        text.flush()
        return reply

    def ask_unrecorded(self, turn: Turn, system: str, question: str) -> Reply:
        """Send one question apart from the conversation. The reply is neither shown nor recorded."""
        request = Request(system, [Message("user", [Text(well_formed(question))])], (), cache=False)
        return self._send(turn, request, text_tokens(system + question), {})

    def _send(self, turn: Turn, request: Request, tokens: int, listeners: dict[str, Callable[[str], None]]) -> Reply:
        def stream(dispatch: Dispatch) -> Reply:
            def on_piece(kind: str, piece: object) -> None:
                if not isinstance(piece, str):  # the SDKs do not validate what they get
                    raise ProviderError(f"the server sent a malformed reply: its {kind} is not a string")
                dispatch(listeners.get(kind, ignore), piece)

            return self.provider.reply(request, on_piece)

        try:
            return turn.wait_for(stream)
        except ProviderError as error:
            error.args = (turn.conversation.masker.text(str(error)),)  # a server may quote the key
            if isinstance(error, ContextOverflow):
                self._window = min(self.window(turn), error.window or tokens * 3 // 4)
            raise


class _MaskedStream:
    """Passes streamed text to a listener, masked, as soon as it cannot be the start of a secret."""

    def __init__(self, masker: Masker, listener: Callable[[str], None]) -> None:
        self._stream = masker.stream()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._listener = listener
        self.passed: list[str] = []

    def feed(self, piece: str) -> None:
        self._pass(self._stream.feed(well_formed(piece).encode()) + self._stream.idle())

    def flush(self) -> None:
        self._pass(self._stream.finish())

    def _pass(self, data: bytes) -> None:
        if text := self._decoder.decode(data):
            self.passed.append(text)
            self._listener(text)
