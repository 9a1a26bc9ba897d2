"""What each method does. Its keyword-only parameters are the ones that a client may give."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from itertools import islice
from typing import Any, NamedTuple

from ..core import guards as rules
from ..core.errors import InputError, SmithError
from ..core.model import Ref
from ..render.jsonline import dumps
from ..residency import ACTIVE, Metadata, Residency, ResidentReader
from ..store.catalog import Place
from ..store.editing import SELECTED, make_draft
from ..store.filters import Filter
from ..store.listing import SessionInfo
from .feeds import Feeds, page
from .protocol import Call
from .turns import Turns

LATER = object()  # as a result: a turn has taken the call, and will answer it
_CONSUMER = "default"


class WhenDurable(NamedTuple):
    """A result that waits for the session's next flush, which many can share."""

    session: str
    result: dict[str, Any]


def _settings(metadata: Metadata) -> dict[str, Any]:
    return {**metadata.attributes(), "guards": metadata.guards}


def _path(path: str | None) -> str | None:
    """The same path, unless it holds a character that JSON can spell and no path has."""
    if path and re.search(r"[\x00\ud800-\udc7f\udd00-\udfff]", path):
        raise InputError("a path holds a NUL or a lone surrogate")
    return path


def _folder(cwd: str | None) -> str | None:
    return os.path.abspath(cwd) if _path(cwd) and cwd else None


class Methods:
    def __init__(self, sessions: Residency, feeds: Feeds, turns: Turns) -> None:
        self._sessions = sessions
        self._feeds = feeds
        self._turns = turns

    def table(self) -> dict[str, Callable[..., Any]]:
        """`session_create` serves session.create, and so on."""
        names = [name for name in vars(Methods) if name.startswith(("ping", "find", "session_", "store_"))]
        return {name.replace("_", "."): getattr(self, name) for name in names}

    def _foreign_copy(self, session: str) -> Place | None:
        """The file of a session that is not at the top of the store, where a Residency would find it."""
        store = self._sessions.store
        if not (session.isascii() and session.isalnum()) or os.path.exists(store.catalog.path_of(session)):
            return None
        return store.locate(session) if os.path.exists(store.path) and store.catalog.copies(session) else None

    def _view(self, session: str, reveal: bool) -> AbstractContextManager[ResidentReader]:
        if place := self._foreign_copy(session):
            return closing(ResidentReader.of(self._sessions.store.open(place.path, reveal=reveal)))
        return self._sessions.view(session, reveal=reveal)

    def _metadata(self, info: SessionInfo) -> Metadata:
        catalog = self._sessions.store.catalog
        if not catalog.is_foreign(info.path):
            return self._sessions.metadata(info.session)
        with catalog.open((info.path, info.session)) as file:
            return Metadata.of(file)

    def ping(self, _: Call) -> bytes:
        return b'"pong"'

    def session_create(
        self,
        _: Call,
        *,
        name: str | None = None,
        cwd: str | None = None,
        owner: str | None = None,
        project: str | None = None,
        mode: str | None = None,
        guards: dict[str, Any] | None = None,
    ) -> Any:
        rules.check(guards)
        folder = _folder(cwd or ".")
        return {
            "session": self._sessions.create(name, cwd=folder, owner=owner, project=project, mode=mode, guards=guards)
        }

    def session_append(
        self,
        _: Call,
        *,
        session: str,
        kind: str,
        blocks: list[Any] | str,
        meta: dict[str, Any] | None = None,
        parent: int | None = SELECTED,
        key: str | None = None,
    ) -> WhenDurable:
        self._turns.check_idle(session)
        ref = self._sessions.append(session, kind, blocks, meta=meta, parent=parent, key=key, durable=False)
        return WhenDurable(session, {"ref": str(ref)})

    def session_ack(self, _: Call, *, session: str, entry: int, consumer: str = _CONSUMER) -> WhenDurable:
        with self._sessions.edit(session, durable=False) as editor:
            return WhenDurable(session, {"acked": editor.ack(consumer, entry)})

    def session_entries(
        self,
        _: Call,
        *,
        session: str,
        from_: int | None = None,
        limit: int | None = None,
        branch: bool = False,
        consumer: str | None = None,
        reveal: bool = False,
    ) -> bytes:
        with self._view(session, reveal) as view:
            first = from_ or (1 if consumer is None else view.acked(consumer) + 1)
            runs = view.branch_runs(first=first) if branch else [range(max(first, 1), view.count + 1)]
            numbers = (number for run in runs for number in run if number <= view.saved)
            rendered = page(view.read(islice(numbers, limit)))
            following = next(numbers, None)
        return b'{"entries":[%b],"next":%b}' % (b",".join(rendered), dumps(following))

    def session_prompt(self, call: Call, *, session: str, prompt: list[Any] | str, cwd: str | None = None) -> Any:
        blocks = make_draft("user", prompt).blocks

        def work(agent: Any, cancel: Any) -> Any:
            outcome = agent.prompt(blocks, cancel)
            reply = outcome.reply
            ref, text = (str(reply.ref), reply.text) if reply else (None, "")
            return {"stop": outcome.stop, "ref": ref, "text": text, "denied": outcome.denied}

        self._turns.start(call, session, _folder(cwd), work)
        return LATER

    def session_cancel(self, _: Call, *, session: str) -> Any:
        self._sessions.metadata(session)  # an unknown session is an error
        return {"cancelled": self._turns.cancel(session)}

    def session_permit(self, _: Call, *, session: str, request: int, allow: bool) -> Any:
        self._turns.permit(session, request, allow)
        return {}

    def session_resume(self, _: Call, *, session: str, consumer: str | None = None) -> WhenDurable:
        if self._foreign_copy(session):
            self._sessions.store.resume(session).close()  # which copies it to the top
        with self._sessions.edit(session, durable=False) as editor:
            editor.configure(lifecycle=ACTIVE)
            acked = editor.acked(consumer or _CONSUMER)
            state = {"entries": editor.count, "leaf": editor.leaf, "acked": acked, **_settings(editor.metadata)}
        if consumer is not None:
            self._feeds.subscribe(session, acked)
        return WhenDurable(session, {"session": session, **state})

    def session_select(self, _: Call, *, session: str, entry: int | None) -> WhenDurable:
        self._turns.check_idle(session)
        with self._sessions.edit(session, durable=False) as editor:
            editor.select(entry)
        return WhenDurable(session, {"leaf": entry})

    def session_compact(
        self, call: Call, *, session: str, summary: str | None = None, first_kept: int | None = None, focus: str = ""
    ) -> Any:
        if summary is not None:
            self._turns.check_idle(session)
            with self._sessions.edit(session, durable=False) as editor:
                return WhenDurable(session, {"ref": str(editor.compact(summary, first_kept))})
        if first_kept is not None:
            raise InputError("'first_kept' goes with 'summary'")

        def work(agent: Any, cancel: Any) -> Any:
            entry = agent.compact(cancel, focus)
            return {"ref": entry and str(entry.ref)}

        self._turns.start(call, session, ".", work)
        return LATER

    def session_configure(
        self,
        _: Call,
        *,
        session: str,
        name: str | None = None,
        mode: str | None = None,
        guards: dict[str, Any] | None = None,
    ) -> WhenDurable:
        rules.check(guards)
        with self._sessions.edit(session, durable=False) as editor:
            if name is not None:
                editor.describe(name=name)
            editor.configure(**{key: value for key, value in (("mode", mode), ("guards", guards)) if value is not None})
            return WhenDurable(session, _settings(editor.metadata))

    def session_fork(
        self, _: Call, *, session: str, entry: int | None = None, before: bool = False, name: str | None = None
    ) -> Any:
        return {"session": self._sessions.fork(Ref(session, entry), before=before, name=name)}

    def session_close(self, _: Call, *, session: str) -> Any:
        self._turns.check_idle(session)
        self._sessions.close_session(session)
        self._feeds.catch_up(session)
        self._feeds.unsubscribe(session)
        return {}

    def session_list(
        self,
        _: Call,
        *,
        cwd: str | None = None,
        owner: str | None = None,
        project: str | None = None,
        lifecycle: str | None = None,
        limit: int | None = None,
    ) -> Any:
        wanted = {"owner": owner, "project": project, "lifecycle": lifecycle}
        errors: list[SmithError] = []
        rows: list[dict[str, Any]] = []
        store, folder = self._sessions.store, _folder(cwd)
        for info in store.list(where=Filter(cwd=folder), on_error=errors.append) if os.path.exists(store.path) else ():
            if len(rows) == limit:
                break
            row = info.to_json() | {"running": info.session in self._turns}
            try:
                row |= _settings(self._metadata(info))
            except SmithError as error:
                if info.state != "damaged":  # or else the listing has reported it
                    errors.append(error)
            if all(value in (None, row.get(name)) for name, value in wanted.items()):
                rows.append(row)
        return {"sessions": rows, "errors": [*map(str, errors)]}

    def find(
        self,
        _: Call,
        *,
        query: list[Any] | str,
        limit: int = 10,
        cwd: str | None = None,
        source: list[Any] | str | None = None,
        branch: str | None = None,
        touched: str | None = None,
        since: str | int | None = None,
        until: str | int | None = None,
    ) -> Any:
        for name, value in ("query", query), ("source", source):
            if isinstance(value, list) and not all(isinstance(item, str) for item in value):
                raise InputError(f"'{name}' must be a string or an array of strings")
        where = Filter(cwd=_path(cwd), source=source, branch=branch, touched=_path(touched), since=since, until=until)
        errors: list[SmithError] = []
        store = self._sessions.store
        scope = None if os.path.exists(store.path) else ()  # the first session makes the folder
        found = store.find(query, scope, limit=limit, where=where, on_error=errors.append)
        return {"sessions": [each.to_json() for each in found], "errors": [*map(str, errors)]}

    def store_restore(self, _: Call) -> Any:
        errors: list[SmithError] = []
        return {"restored": self._sessions.restore(on_error=errors.append), "errors": [*map(str, errors)]}

    def store_status(self, _: Call) -> Any:
        return {**self._sessions.status(), "running_turns": len(self._turns)}
