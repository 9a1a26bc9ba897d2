"""A `SessionStore` for the Claude Agent SDK."""

from __future__ import annotations

from functools import partial
from typing import Any

import anyio
from anyio.to_thread import run_sync
from claude_agent_sdk.types import (
    SessionKey,
    SessionListSubkeysKey,
    SessionStore,
    SessionStoreEntry,
    SessionStoreListEntry,
)

from ..core.errors import NotFoundError
from ..core.model import USAGE_COUNTS
from ..residency import Editor
from ..store.filters import Filter
from ..store.listing import SessionInfo
from ..store.writing import fit_label
from .backend import Backend, Where, waiting
from .claude_records import message_of, to_draft, to_record

_REPLY = "claude-reply"


class SmithSessionStore(SessionStore):
    """Each transcript is a smith session, and a subagent's is a child of its main one.

    Secrets are masked and sealed in the file, and `load` gives them back unless `reveal=False`.
    """

    def __init__(self, store: Where = None, *, mask: bool = True, reveal: bool = True) -> None:
        self._backend = Backend("claude-sdk", store, mask, reveal)
        self._in_order = anyio.Lock()

    def id_of(self, key: SessionKey | SessionListSubkeysKey) -> str:
        """The id of the smith session."""
        subpath: Any = key.get("subpath")
        return self._backend.id_of(key["project_key"], key["session_id"], subpath)

    async def append(self, key: SessionKey, entries: list[SessionStoreEntry]) -> None:
        """Durable on return. An entry whose uuid is already there is left out."""
        if entries:
            async with self._in_order:
                add, labels = partial(_add, records=entries), partial(self._labels, key, entries)
                await run_sync(waiting, partial(self._backend.append, self.id_of(key), entries, add, labels))

    async def load(self, key: SessionKey) -> list[SessionStoreEntry] | None:
        return await run_sync(self._load, self.id_of(key))

    async def list_sessions(self, project_key: str) -> list[SessionStoreListEntry]:
        return [
            {"session_id": info.source_id, "mtime": info.updated}
            for info in await run_sync(self._infos)
            if info.source_id and info.session == self.id_of({"project_key": project_key, "session_id": info.source_id})
        ]

    async def list_subkeys(self, key: SessionListSubkeysKey) -> list[str]:
        children = await run_sync(self._children, key)
        return [(info.source_id or "").removeprefix(key["session_id"] + "/") for info in children]

    async def delete(self, key: SessionKey) -> None:
        """Remove the transcript's file, and with a main transcript those of its subagents."""
        async with self._in_order:
            children = [] if "subpath" in key else await run_sync(self._children, key)
            for id in [*(info.session for info in children), self.id_of(key)]:
                await run_sync(waiting, partial(self._backend.delete, id))

    def release(self, key: SessionKey) -> None:
        """Let go of the transcript's file now, and shrink the session in memory."""
        self._backend.release(self.id_of(key))

    def _labels(self, key: SessionKey, records: list[Any]) -> dict[str, Any]:
        folders = (record.get("cwd") for record in records if isinstance(record, dict))
        labels = {"project": key["project_key"], "source_id": key["session_id"]}
        if folder := next((folder for folder in folders if isinstance(folder, str)), None):
            labels["cwd"] = folder
        if "subpath" in key:
            labels |= {"source_id": f"{key['session_id']}/{key['subpath']}", "parent_session": self._main_id(key)}
        return labels

    def _main_id(self, key: SessionKey | SessionListSubkeysKey) -> str:
        return self._backend.id_of(key["project_key"], key["session_id"], None)

    def _load(self, id: str) -> list[Any] | None:
        try:
            with self._backend.sessions.view(id) as view:
                entries = (view.unshared(number) for run in view.branch_runs() for number in run)
                records = (to_record(self._backend.as_given(entry)) for entry in entries)
                return [record for record in records if record is not None]
        except NotFoundError:
            return None

    def _infos(self) -> list[SessionInfo]:
        store = self._backend.sessions.store
        if not store.catalog.disk.exists(store.path):
            return []
        # A damaged file may be anyone's, and fails only the load that asks for it.
        return store.list(where=Filter(source=self._backend.source), subagents=True, on_error=lambda _: None)

    def _children(self, key: SessionKey | SessionListSubkeysKey) -> list[SessionInfo]:
        main = self._main_id(key)
        return [info for info in self._infos() if info.parent_session == main]


def _add(session: Editor, records: list[Any]) -> None:
    for record in records:
        draft, uuid, count = to_draft(record), record.get("uuid"), session.count
        usage, reply = draft.meta.get("usage"), message_of(record).get("id")
        output = usage["output"] if usage else 0
        # A reply comes as several records, each with the usage of all so far.
        counted = session.lookup(_REPLY, reply) if usage and isinstance(reply, str) else None
        if counted is not None:
            draft.meta["usage"] = dict.fromkeys(USAGE_COUNTS, 0) | {"output": max(output - counted, 0)}
        session.append(draft.kind, draft.blocks, meta=draft.meta, key=uuid if isinstance(uuid, str) else None)
        if session.count == count:
            continue
        if usage and isinstance(reply, str):
            session.remember(_REPLY, reply, max(output, counted or 0))
        if isinstance(title := record.get("customTitle") or record.get("aiTitle"), str):
            session.describe(title=fit_label(session.masker, title))
