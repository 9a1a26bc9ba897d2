"""A `Session` for the OpenAI Agents SDK."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter
from typing import Any, TypeVar

from agents.items import TResponseInputItem
from agents.memory.session import SessionABC, await_session_mutation
from agents.memory.session_settings import SessionSettings, resolve_session_limit

from ..core.errors import BusyError, NotFoundError
from ..core.model import now_ms
from ..residency import Editor, ResidentReader
from ..storage import StoredEntry
from ..store.writing import fit_label
from .backend import Backend, Where, waiting
from .openai_items import WITHHELD, detach_reply, is_reply, to_item, to_masked

Result = TypeVar("Result")
_QUICK_SECONDS = 0.002


class SmithSession(SessionABC):
    """The items are the selected branch of the smith session `id`, which the first of them creates.

    Secrets are masked and sealed in the file, and the SDK gets them back unless `reveal=False`.
    """

    def __init__(
        self,
        session_id: str,
        store: Where = None,
        *,
        mask: bool = True,
        reveal: bool = True,
        session_settings: SessionSettings | None = None,
    ) -> None:
        self.session_id = session_id
        self.session_settings = session_settings or SessionSettings()
        self._backend = Backend("openai-agents", store, mask, reveal)
        self.id = self._backend.id_of(session_id)
        self._slow: set[str] = set()

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        limit = resolve_session_limit(limit, self.session_settings)

        def read() -> list[TResponseInputItem]:
            try:
                with self._backend.sessions.view(self.id) as view:
                    return self._latest(view, limit)[0]
            except NotFoundError:
                return []

        if "read" not in self._slow and self._backend.sessions.is_in_memory(self.id):
            return self._timed("read", read)
        return await asyncio.to_thread(self._timed, "read", read)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Durable on return, all or none. After an UnsavedError, the same items again are taken for a retry."""

        def add(session: Editor) -> None:
            for item in items:
                session.append_masked(to_masked(item, session.masker), session.leaf, now_ms())

        if items:
            await self._write(lambda: self._backend.append(self.id, items, add, self._labels))

    async def pop_item(self) -> TResponseInputItem | None:
        """Moves the selection back. The entry stays in the file."""

        def pop(session: Editor) -> Any:
            items, before = self._latest(session, 1)
            if items:
                session.select(before)
            return items[0] if items else None

        return await self._write(lambda: self._backend.change(self.id, pop)) if self._backend.exists(self.id) else None

    async def clear_session(self) -> None:
        """Selects nothing, so the next item starts a new root. Every entry stays in the file."""
        if self._backend.exists(self.id):
            await self._write(lambda: self._backend.change(self.id, lambda session: session.select(None)))

    async def delete(self) -> None:
        """Remove the session's file."""
        await await_session_mutation(asyncio.to_thread(waiting, lambda: self._backend.delete(self.id)))

    def close(self) -> None:
        """Let go of the file now, and shrink the session in memory. This object stays usable."""
        self._backend.release(self.id)

    async def _write(self, write: Callable[[], Result]) -> Result:
        if "write" not in self._slow and self._backend.sessions.holds_lock(self.id):
            with suppress(BusyError):  # the lease has just run out
                return self._timed("write", write)
        return await await_session_mutation(asyncio.to_thread(waiting, lambda: self._timed("write", write)))

    def _labels(self) -> dict[str, Any]:
        return dict.fromkeys(("name", "source_id"), fit_label(self._backend.masker, self.session_id))

    def _timed(self, what: str, work: Callable[[], Result]) -> Result:
        """Note whether the work is slow. A hop to a thread costs as much as a sync, so quick work makes none."""
        start = perf_counter()
        try:
            return work()
        finally:
            (self._slow.add if perf_counter() - start > _QUICK_SECONDS else self._slow.discard)(what)

    def _latest(self, view: ResidentReader, limit: int | None) -> tuple[list[Any], int | None]:
        """The last items, or with a negative limit all, and the entry before them."""
        items: list[Any] = []
        parents: dict[int, int | None] = {}
        number, wanted = view.leaf, view.count if limit is None or limit < 0 else limit
        # A reply is read back to its start, where its reasoning may turn out to be withheld.
        while number and (len(items) < wanted or (items and "id" in items[-1] and is_reply(items[-1]))):
            number, item = view.derived(number, self._parent_and_item)  # the SDK reads the whole history on every turn
            if item == WITHHELD:
                detach_reply(items)
            elif item is not None:
                items.append(item)
                parents[id(item)] = number
        del items[wanted:]
        return items[::-1], parents[id(items[-1])] if items else number

    def _parent_and_item(self, entry: StoredEntry) -> tuple[int | None, Any]:
        return entry.parent, to_item(self._backend.as_given(entry))
