"""Messages that wait while Claude Code works, of which some never get a record of their own."""

from typing import Any, NamedTuple

from ...core.model import Block, Text
from ..content import digest, text_of
from ..records import Record
from ..steps import Add
from . import messages

_WAITING, _DEQUEUED, _REMOVED = "waiting", "dequeued", "removed"
_MOST = 64


class Made(NamedTuple):
    key: str  # of the message's entry
    has_context: bool  # what the tool added to the words has an entry too


class Queue:
    """Makes one entry of each queued message: from its own record if that comes in time, else from the queue's.

    A message is dequeued to begin a turn, and a user record follows. It is removed to join the running turn, and an
    attachment may follow, often after the reply. A message whose entry has been made stays listed, without its `text`.
    """

    def __init__(self, state: dict[str, Any]) -> None:
        self._messages: list[Record] = state.setdefault("queue", [])

    def note(self, record: Record, key: str) -> None:
        operation, text = record.get("operation"), text_of(messages.blocks(record.get("content") or ""))
        prompt = messages.split_prompt([Text(text)], messages.is_typed(record))
        name = _name(prompt.typed or prompt.added)
        if operation == "enqueue":
            if text:
                message = {"key": key, "text": text, "name": name, "typed": bool(prompt.typed), "status": _WAITING}
                message["has_context"] = bool(prompt.typed and prompt.added)
                self._messages[:] = [*self._messages, message][-_MOST:]
            return
        waiting = [it for it in self._messages if it["status"] == _WAITING and (not text or it["name"] == name)]
        if operation == "popAll":  # back into the editor, from where it may be sent again
            self._forget(waiting)
        elif waiting:
            first = next((message for message in waiting if message["typed"]), waiting[0])  # the person goes first
            first["status"] = _REMOVED if operation == "remove" else _DEQUEUED

    def claim(self, entry: Add, is_attachment: bool) -> Made | None:
        """Take note of a message's own record. Returns what was already made of it, if anything."""
        if not self._messages:
            return None
        name = _name(entry.blocks)
        # Once it is answered, a removed message can come again only as an attachment.
        expected = [it for it in self._messages if is_attachment or it["status"] != _REMOVED or "text" in it]
        same = sorted((it for it in expected if it["name"] == name), key=lambda it: "text" not in it)[:1]
        # The record may join several messages, or spell one in another way.
        taken = [it for it in expected if it["status"] == _DEQUEUED and it["typed"] == (entry.kind == "user")]
        self._forget(same or taken)
        return Made(same[0]["key"], same[0].get("has_context", False)) if same and "text" not in same[0] else None

    def entries(self, waiting_too: bool = False) -> list[Add]:
        """Entries for the messages that have left the queue and have had no record."""
        made: list[Add] = []
        for message in self._messages:
            if "text" in message and (waiting_too or message["status"] != _WAITING):
                prompt = messages.split_prompt([Text(message.pop("text"))], message["typed"])
                made += prompt.entries(message["key"])
        for entry in made:
            entry.mid_turn = True
        return made

    def _forget(self, done: list[Record]) -> None:
        self._messages[:] = [message for message in self._messages if message not in done]


def _name(blocks: list[Block]) -> str:
    return digest(text_of(blocks).strip())
