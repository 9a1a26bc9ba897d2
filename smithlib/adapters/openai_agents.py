"""A `Session` for the OpenAI Agents SDK."""

from __future__ import annotations

import asyncio
import marshal
from collections.abc import Callable, Iterator
from itertools import islice
from time import perf_counter
from typing import Any, TypeVar

from agents.items import TResponseInputItem
from agents.memory.session import SessionABC, await_session_mutation
from agents.memory.session_settings import SessionSettings, resolve_session_limit

from ..errors import NotFoundError
from ..residency import Editor, View
from ..residency.held import HeldEntry
from ..storage.entry import StoredEntry
from .backing import Backing, Where
from .openai_items import to_draft, to_item

Result = TypeVar("Result")
_QUICK_SECONDS = 0.002


class SmithSession(SessionABC):
    """The items are the selected branch of the smith session `id`, which the first of them creates.

    Secrets are masked, so the model gets placeholders in their place on later turns, unless `mask=False`.
    """

    def __init__(
        self,
        session_id: str,
        store: Where = None,
        *,
        mask: bool = True,
        session_settings: SessionSettings | None = None,
    ) -> None:
        self.session_id = session_id
        self.session_settings = session_settings or SessionSettings()
        self._backing = Backing("openai-agents", store, mask)
        self._sessions = self._backing.sessions
        self.id = self._backing.id_of(session_id)
        self._slow: set[str] = set()

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        limit = resolve_session_limit(limit, self.session_settings)

        def read() -> list[TResponseInputItem]:
            try:
                with self._sessions.view(self.id) as view:
                    items = islice(_newest_first(view), None if limit is None or limit < 0 else limit)
                    return [item for _, item in items][::-1]
            except NotFoundError:
                return []

        return await self._run("read", read)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Durable on return, all or none."""

        def add(session: Editor) -> None:
            for draft in drafts:
                session.append(draft.kind, draft.blocks, meta=draft.meta)

        if drafts := [to_draft(item, self._backing.masker) for item in items]:
            await self._write(add)

    async def pop_item(self) -> TResponseInputItem | None:
        """Moves the selection back. The entry stays in the file."""

        def pop(session: Editor) -> Any:
            for entry, item in _newest_first(session):
                session.select(entry.parent)
                return item
            return None

        return await self._write(pop) if self._backing.exists(self.id) else None

    async def clear_session(self) -> None:
        """Selects nothing, so the next item starts a new root. Every entry stays in the file."""
        if self._backing.exists(self.id):
            await self._write(lambda session: session.select(None))

    async def delete(self) -> None:
        """Remove the session's file."""
        await await_session_mutation(asyncio.to_thread(self._backing.delete, self.id))

    def close(self) -> None:
        """Let go of the file, so that another process can write it. This object stays usable."""
        self._sessions.flush(self.id)
        self._sessions.demote(self.id)

    async def _write(self, change: Callable[[Editor], Result]) -> Result:
        return await self._run("write", lambda: self._backing.write(self.id, change, self._labels))

    def _labels(self) -> dict[str, Any]:
        return {"name": self.session_id, "source_id": self.session_id}

    async def _run(self, what: str, work: Callable[[], Result]) -> Result:
        """A hop to a thread costs as much as a sync on a fast disk, so work that was quick last time stays here."""

        def timed() -> Result:
            start = perf_counter()
            try:
                return work()
            finally:
                (self._slow.add if perf_counter() - start > _QUICK_SECONDS else self._slow.discard)(what)

        if what not in self._slow and self._sessions.is_hot(self.id):
            return timed()
        return await await_session_mutation(asyncio.to_thread(timed))


def _newest_first(view: View) -> Iterator[tuple[StoredEntry, Any]]:
    """Each item is a copy. The SDK reads the whole history on every turn, so a held entry keeps its item packed."""
    number = view.leaf
    while number:
        entry = view.entry(number)
        if isinstance(entry, HeldEntry):
            entry.memo = entry.memo or marshal.dumps(to_item(entry.twin()))
            item = marshal.loads(entry.memo)
        else:
            item = to_item(entry)
        if item is not None:
            yield entry, item
        number = entry.parent
