"""Sends the context to the model, streams its reply, and recovers from a request that the provider rejects."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Sequence
from typing import Any

from ..context.items import text_tokens
from ..context.messages import Message, to_messages, well_formed
from ..context.omissions import OMISSIONS
from ..core.model import Block, Draft, Entry, Image, Text, ToolCall
from ..masking.trees import gather
from .conversation import ignore
from .providers.protocol import ContextOverflow, Provider, ProviderError, Rejected, Reply, Request, ToolSpec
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
        reply = self._accepted_reply(turn, tools)
        labels = {name: value for name, value in (("stop", reply.stop), ("phase", reply.phase)) if value}
        return self._record(turn, reply.blocks, usage=reply.usage, **labels)

    def _record(self, turn: Turn, blocks: Sequence[Block], **meta: Any) -> Entry:
        masked = turn.conversation.masker.draft(Draft("assistant", blocks))
        if made_up := turn.note_made_up(_strings(blocks), _strings(masked.blocks)):
            meta["made_up"] = made_up
        return turn.record("assistant", blocks, **self.meta, **meta)

    def _accepted_reply(self, turn: Turn, tools: Sequence[ToolSpec]) -> Reply:
        """Ask, leaving out more each time that the request is rejected. What had to go stays out from then on."""
        try:
            return self._reply(turn, tools)
        except Rejected as error:
            rejection = error
        left_out = []
        for omission in OMISSIONS:
            if not turn.context.leave_out(omission):
                continue
            left_out.append(omission)
            try:
                reply = self._reply(turn, tools)
            except Rejected as error:
                rejection = error
                continue
            notice = f"the {' and the '.join(left_out)} had to be left out, because {rejection}"
            turn.record("event", notice, left_out=omission)
            turn.hooks.notice(notice)
            return reply
        raise rejection

    def _reply(self, turn: Turn, tools: Sequence[ToolSpec]) -> Reply:
        context = turn.context
        system = well_formed(context.system.text) if context.system else ""
        request = Request(system, to_messages(context.items, self.provider.name, self.provider.model), tools)
        text, thinking = _MaskedStream(turn, turn.hooks.text), _MaskedStream(turn, turn.hooks.thinking)

        def on_text(piece: str) -> None:
            thinking.flush()
            text.feed(piece)

        try:
            reply = self._send(turn, request, self.tokens(turn, tools), {"text": on_text, "thinking": thinking.feed})
        except (Cancelled, ProviderError):
            text.flush()
            if partial := "".join(text.written):
                self._record(turn, [Text(partial)], interrupted=True)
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


def _strings(blocks: Sequence[Block]) -> str:
    strings: list[str] = []
    for block in blocks:
        if not isinstance(block, Image):
            gather(block.arguments if isinstance(block, ToolCall) else block.text, strings)
    return "\n".join(strings)


class _MaskedStream:
    """Passes streamed text to a listener, masked, as soon as it cannot be the start of a secret."""

    def __init__(self, turn: Turn, listener: Callable[[str], None]) -> None:
        self._turn = turn
        self._stream = turn.conversation.masker.stream()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._listener = listener
        self.written: list[str] = []

    def feed(self, piece: str) -> None:
        self.written.append(well_formed(piece))
        self._pass(self._stream.feed(self.written[-1].encode()) + self._stream.idle())

    def flush(self) -> None:
        self._pass(self._stream.finish())

    def _pass(self, data: bytes) -> None:
        if text := self._decoder.decode(data):
            if self._turn.conversation.vault.secrets_in(data):
                self._turn.note_made_up("".join(self.written), text)
            self._listener(text)
