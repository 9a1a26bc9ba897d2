"""What the agent needs from whoever runs it: a conversation to keep entries in, and callbacks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Protocol

from ..core.model import Block, Entry, ToolCall
from ..masking import Masker, Vault
from ..store.session import Session


class Conversation(Protocol):
    """Where the agent keeps its entries. The file behind it may be closed and reopened between calls."""

    @property
    def id(self) -> str: ...

    @property
    def masker(self) -> Masker:
        """The masker that `append` uses, which issues its placeholders from `vault`."""

    @property
    def vault(self) -> Vault: ...

    def append(self, kind: str, blocks: Sequence[Block], meta: dict[str, Any], *, durable: bool = True) -> Entry:
        """Add to the selected branch, and return the entry as it was stored. A compaction is an entry too."""

    def effective(self) -> AbstractContextManager[Iterable[Entry]]:
        """Give the entries of `Reader.effective`. They may not fit in memory, so read them inside the `with`."""


class SessionConversation:
    """A conversation in an open session, whose masker was made with this vault."""

    def __init__(self, session: Session, vault: Vault) -> None:
        self.session = session
        self.id = session.id
        self.masker = session.masker
        self.vault = vault

    def append(self, kind: str, blocks: Sequence[Block], meta: dict[str, Any], *, durable: bool = True) -> Entry:
        with self.session.batch(durable=durable):
            number = self.session.append(kind, blocks, meta=meta).entry
        assert number
        return self.session.masked_reader.entry(number)

    def effective(self) -> AbstractContextManager[Iterable[Entry]]:
        return nullcontext(self.session.masked_reader.effective())


def ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class Refusal:
    """A false answer to `Hooks.permit` that carries the user's words to the model."""

    words: str

    def __bool__(self) -> bool:
        return False


@dataclass(frozen=True)
class Hooks:
    """Callbacks that follow and steer a turn. They run on its thread, and an exception from one ends it."""

    text: Callable[[str], None] = ignore  # a masked piece of the reply, before it is stored
    thinking: Callable[[str], None] = ignore
    entry: Callable[[Entry], None] = ignore  # each entry, once it is committed
    notice: Callable[[str], None] = ignore  # a line for the user
    made_up: Callable[[dict[str, str]], None] = ignore  # values that the model itself wrote, by their placeholders
    starting: Callable[[ToolCall], None] = ignore  # a call whose turn has come, before `permit`
    guarded: Callable[[ToolCall], bool] = lambda _: False  # whether any read needs `permit`
    permit: Callable[[ToolCall], bool | Refusal] = lambda _: False  # may block, until the turn is cancelled
