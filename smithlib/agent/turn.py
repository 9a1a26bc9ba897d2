"""The state of one turn: its context, its hooks, and waiting that can be cancelled."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, TypeVar

from ..context.items import Context
from ..core.errors import DamageError
from ..core.model import Block, Entry, Text
from .conversation import Conversation, Hooks

POLL_SECONDS = 0.05
Result = TypeVar("Result")
Dispatch = Callable[[Callable[[Any], None], Any], None]


class Cancelled(Exception):
    """Unwinds a turn that was told to stop."""


class Turn:
    """Records the entries of one prompt. Between prompts the agent keeps no context in memory."""

    def __init__(self, conversation: Conversation, hooks: Hooks, cancel: Event | None) -> None:
        self.conversation = conversation
        self.hooks = hooks
        self.cancel = cancel or Event()
        self.context = self._read_context()
        self.noted_files: dict[str, str] = {}  # for the notes on changes
        for item in self.context.items:
            if item.kind == "assistant" and "made_up" in item.meta:
                self.note_made_up("", str(item.meta["made_up"]))

    def _read_context(self) -> Context:
        try:
            with self.conversation.effective() as entries:
                return Context(entries, self.conversation.masker)
        except DamageError as error:
            raise error.for_writer(self.conversation.id) from None

    def record(self, kind: str, content: str | Sequence[Block], *, durable: bool = True, **meta: Any) -> Entry:
        blocks = [Text(content)] if isinstance(content, str) else content
        entry = self.conversation.append(kind, blocks, meta, durable=durable)
        if kind == "compaction":
            self.context = self._read_context()
        else:
            self.context.add(entry)
        self.hooks.entry(entry)
        return entry

    def note_made_up(self, written: str, masked: str) -> list[str]:
        """Tell the hooks which placeholders masking has put into the model's own words, and return those.

        Their values are no secret from the model or from whoever reads its answer. A placeholder that the model
        has copied is different: it stands for a value that the model never saw.
        """
        secrets = self.conversation.vault.secrets_in(masked.encode("utf-8", "replace"))
        values = {tag.decode(): value.decode("utf-8", "surrogateescape") for tag, value in secrets.items()}
        made_up = {tag: value for tag, value in values.items() if tag not in written}
        self.hooks.made_up(made_up)
        return list(made_up)

    def check(self) -> None:
        if self.cancel.is_set():
            raise Cancelled

    def wait_for(self, work: Callable[[Dispatch], Result]) -> Result:
        """Run `work` on a thread of its own, since nothing can interrupt an SDK that waits for the network.

        `dispatch(callback, value)` has the callback called on this thread, or stops the work if it was given up.
        """
        queue: SimpleQueue[tuple[Callable[[Any], None] | None, Any]] = SimpleQueue()
        given_up = Event()

        def dispatch(callback: Callable[[Any], None], value: Any) -> None:
            if given_up.is_set():
                raise Cancelled
            queue.put((callback, value))

        def attempt() -> None:
            try:
                queue.put((None, work(dispatch)))
            except BaseException as error:
                queue.put((_raise, error))

        self.check()
        Thread(target=attempt, daemon=True).start()
        try:
            while True:
                self.check()
                try:
                    callback, value = queue.get(timeout=POLL_SECONDS)
                except Empty:
                    continue
                if callback is None:
                    result: Result = value
                    return result
                callback(value)
        finally:
            given_up.set()


def _raise(error: BaseException) -> None:
    raise error
