"""Listing the sessions of a store, with their labels."""

from __future__ import annotations

from itertools import islice

from ..core.model import Value, iso_time
from .survey import rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from .catalog import Catalog, OnError
    from .filters import Filter
    from .survey import Row


class SessionInfo(Value):
    """What a listing says of a session. Times are milliseconds since 1970."""

    __slots__ = __match_args__ = (
        "session",
        "path",
        "name",
        "title",
        "state",
        "entries",
        "bytes",
        "created",
        "updated",
        "cwd",
        "model",
        "source",
        "source_id",
        "parent_session",
        "origin",
        "usage",
        "branch",
        "host",
        "source_path",
    )

    def __init__(self, row: Row) -> None:
        summary = row.summary()
        self.session = row.session
        self.path = row.path
        self.state = row.state
        self.entries = row.entries
        self.bytes = row.size
        self.updated = row.updated
        self.name = summary.name
        self.title = summary.title
        self.created: int = summary.created
        self.cwd = summary.cwd
        self.model = summary.model
        self.source = summary.source
        self.source_id = summary.source_id
        self.parent_session = summary.parent_session
        self.origin = summary.origin
        self.usage = summary.usage
        self.branch = summary.branch
        self.host = summary.host
        self.source_path = summary.source_path

    def to_json(self) -> dict[str, Any]:
        value = dict(zip(self.__match_args__, self._values(), strict=True))
        value["created"], value["updated"] = iso_time(self.created), iso_time(self.updated)
        return value


def list_sessions(
    catalog: Catalog,
    paths: list[str] | None,
    where: Filter | None,
    subagents: bool,
    parent: str | None,
    limit: int | None,
    on_error: OnError,
) -> list[SessionInfo]:
    """List the sessions at `paths`, or by default the whole store. With `parent`, list only its subagents."""
    chosen = catalog.paths() if paths is None else paths
    found = rows(catalog.disk, chosen, catalog.label_of, on_error, where.admits if where else None)
    infos: Iterator[SessionInfo] = map(SessionInfo, found)
    if parent is not None:
        infos = (info for info in infos if info.parent_session == parent)
    elif paths is None and not subagents:
        infos = _without_subagents(infos, map(catalog.id_of, chosen))
    return list(islice(infos, limit))


def _without_subagents(infos: Iterator[SessionInfo], ids: Iterator[str]) -> Iterator[SessionInfo]:
    """Leave out the sessions whose parent has one of the ids, which are gathered when a parent is first met."""
    present: set[str] = set()
    for info in infos:
        if info.parent_session:
            present.update(ids)
        if info.parent_session not in present:
            yield info
