"""The agent's conversation in a resident session, which may go Cold between any two calls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..core.model import Block, Entry
from ..masking import Masker, Vault
from ..residency import Residency


class ResidentConversation:
    def __init__(self, sessions: Residency, id: str) -> None:
        self._sessions = sessions
        self.id = id
        self.vault: Vault = sessions.local(id).setdefault("vault", Vault())
        self._own_masker = Masker(vault=self.vault)
        with sessions.edit(id, masker=self._own_masker) as session:
            self.masker = session.masker  # it also knows the session's earlier secrets, and what was scrubbed

    def append(self, kind: str, blocks: Sequence[Block], meta: dict[str, Any], *, durable: bool = True) -> Entry:
        with self._sessions.edit(self.id, durable=durable, masker=self._own_masker) as session:
            session.append(kind, blocks, meta=meta)
            return session.entry(session.count)

    @contextmanager
    def effective(self) -> Iterator[Iterable[Entry]]:
        with self._sessions.view(self.id) as view:
            yield view.effective()
