"""The sessions of a store: their files, their listing, and which one a ref means."""

from __future__ import annotations

import os

from . import refs
from .errors import DamageError, NotFoundError, SmithError
from .model import Value, iso_time
from .refs import SUFFIX
from .storage.reader import Reader, raise_error
from .storage.summary import Summary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from .storage.disk import Disk

    OnError = Callable[[SmithError], None]
    Place = tuple[str, str]  # a file's path, and the ref by which it is shown


class SessionInfo(Value):
    """One row of a listing. Times are milliseconds since 1970."""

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
    )

    def __init__(self, session: str, path: str, state: str, entries: int, size: int, updated: int, summary: Summary):
        self.session = session
        self.path = path
        self.state = state
        self.entries = entries
        self.bytes = size
        self.updated = updated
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

    def to_json(self) -> dict[str, Any]:
        value = dict(zip(self.__match_args__, self._values(), strict=True))
        value["created"], value["updated"] = iso_time(self.created), iso_time(self.updated)
        return value


def describe(reader: Reader) -> SessionInfo:
    state = reader.state
    condition = "idle" if state.closed else "interrupted" if reader.writer_pid is None else "live"
    if condition == "interrupted" and reader.refresh():  # the writer may have closed in between
        return describe(reader)
    return SessionInfo(reader.id, reader.path, condition, state.entries, reader.size, state.updated, reader.summary)


def as_smith_error(error: Exception, label: str) -> SmithError:
    if isinstance(error, SmithError):
        return error
    kind = NotFoundError if isinstance(error, FileNotFoundError) else SmithError
    return kind(f"{label}: {getattr(error, 'strerror', None) or error}")


class Catalog:
    """`required` makes a missing folder an error instead of an empty store."""

    def __init__(self, disk: Disk, folder: str, required: bool) -> None:
        self.disk = disk
        self.folder = folder
        self.required = required
        self._prefix = os.path.join(folder, "")
        self._reach(folder)

    def _reach(self, path: str) -> None:
        """Only a URL loads fsspec."""
        if refs.is_url(path) and self.disk.is_local:
            from .storage.remote import RemoteDisk

            self.disk = RemoteDisk()

    def _exists(self, path: str) -> bool:
        self._reach(path)
        try:
            return self.disk.exists(path)
        except OSError as error:
            raise as_smith_error(error, path) from None

    def path_of(self, id: str) -> str:
        return self._prefix + id + SUFFIX

    def label_of(self, path: str) -> str:
        """The id of a file in the store; of any other, its path as a ref."""
        name = path.removeprefix(self._prefix)
        if name == path or "/" in name:
            folder, name = os.path.split(path)
            name = name if os.path.abspath(folder) == self.folder else ""
        if name.endswith(SUFFIX):
            return refs.quote(name.removesuffix(SUFFIX))
        return refs.quote(path if refs.is_path(path) else "./" + path)

    def paths(self, required: bool = False) -> list[str]:
        try:
            names = self.disk.list(self.folder)
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not (required or self.required):
                return []
            raise as_smith_error(error, f"cannot read the store {self.folder}") from None
        prefix = self._prefix
        return [prefix + name for name in names if name[-6:] == SUFFIX and name[0] != "."]

    def places(self, required: bool = False) -> list[Place]:
        return [(path, self.label_of(path)) for path in self.paths(required)]

    def open(self, place: Place, on_damage: Callable[[DamageError], None] = raise_error) -> Reader:
        try:
            return Reader.open(self.disk, *place, on_damage)
        except OSError as error:
            raise as_smith_error(error, place[1]) from None

    def infos(
        self, places: Sequence[Place], on_error: OnError, admits: Callable[[Reader], bool] | None = None
    ) -> list[SessionInfo]:
        """Newest activity first. A damaged session is reported and still listed."""
        found = []
        for place, result in zip(places, self.disk.map(lambda place: self._info(place, admits), places), strict=True):
            info, error = result
            if error:
                on_error(as_smith_error(error, place[1]))
            if info:
                found.append(info)
        found.sort(key=lambda info: (-info.updated, info.session))
        return found

    def _info(
        self, place: Place, admits: Callable[[Reader], bool] | None
    ) -> tuple[SessionInfo | None, Exception | None]:
        reader = None
        try:
            reader = Reader.open(self.disk, *place, lambda _: None)
            if reader.flaw:
                raise reader.flaw
            reader.on_damage = raise_error
            return describe(reader) if admits is None or admits(reader) else None, None
        except DamageError as error:
            entries, size, updated = (reader.count, reader.size, reader.state.updated) if reader else (0, error.end, 0)
            info = SessionInfo(place[1], place[0], "damaged", entries, size, updated, Summary())
            return None if admits else info, error
        except FileNotFoundError:
            return None, None  # removed since the folder was read
        except (SmithError, OSError) as error:
            return None, error
        finally:
            if reader:
                reader.close()

    def resolve(self, session: str) -> Place:
        """By path, id, the source tool's id, name, or unique prefix of an id, in that order."""
        if "\0" in session:
            raise NotFoundError(f"{session}: no such session")
        for spelling in dict.fromkeys((session, refs.unquote(session))):
            if refs.is_path(session) and self._exists(spelling):
                return spelling, self.label_of(spelling)
            if not refs.is_path(spelling) and self._exists(path := self.path_of(spelling)):
                return path, refs.quote(spelling)
        places = self.places() if self._exists(self.folder) or not refs.is_path(session) else []
        infos = self.infos(places, lambda _: None)
        folded = session.lower()
        by_source = [info for info in infos if (info.source_id or "").lower() == folded]
        by_source.sort(key=lambda info: info.parent_session is not None)
        for info in by_source or [info for info in infos if info.name == session]:
            return info.path, info.session
        candidates = sorted(place for place in places if place[1].startswith(folded))
        if len(candidates) > 1:
            listed = ", ".join(label for _, label in candidates[:20])
            more = f" and {len(candidates) - 20} more" if len(candidates) > 20 else ""
            raise NotFoundError(f"{session}: ambiguous, it could be {listed}{more}")
        if not candidates:
            raise NotFoundError(f"{session}: no such {'file' if refs.is_path(session) else 'session'}")
        return candidates[0]
