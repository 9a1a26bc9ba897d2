"""Residency, the door to many sessions at once. Callers hold ids; it holds the memory, files and locks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any, Self

from ..core.errors import InputError, SmithError, WriteError, as_smith_error, raise_error
from ..core.model import Ref, now_ms
from ..core.refs import parse_ref
from ..masking import Masker
from ..storage import Reader, locked, remove_session
from ..store.api import Store
from ..store.editing import Content
from ..store.writing import check_writable, random_id
from . import cold
from .editor import SETTINGS, Editor
from .errors import UnsavedError
from .flusher import Flusher
from .metadata import ACTIVE, CLOSED, Metadata
from .pager import Pager
from .reader import ResidentReader
from .slot import read_working_set
from .table import SlotTable

HOT_SESSIONS = 100
COLD_BYTES = 32 << 20
UNSAVED_BYTES = 64 << 20  # for one session: past this, a change is refused until the earlier ones are written


class Residency:
    """Serves many sessions to any number of threads.

    With `cold_bytes=None` it pages nothing out, and with `flush_seconds=None` it never writes in the background.
    """

    def __init__(
        self,
        store: Store,
        *,
        hot: int = HOT_SESSIONS,
        cold_bytes: int | None = COLD_BYTES,
        closed_seconds: float = 300,
        flush_seconds: float | None = 1,
        masker: Masker | None = None,
    ) -> None:
        if min(hot, cold_bytes or 0, closed_seconds) < 0:
            raise InputError("the residency targets cannot be negative")
        check_writable(store.path)
        self.store = store
        self.masker = masker or Masker()
        self._closed_seconds = closed_seconds
        self._table = SlotTable(store.catalog, hot, cold_bytes, closed_seconds)
        self._flusher = Flusher(self._table, flush_seconds)
        self._pager = Pager(self._table, self._flusher)

    def create(
        self, name: str | None = None, *, id: str | None = None, masker: Masker | None = None, **more: Any
    ) -> str:
        """A new session, Hot. `more` holds any of owner, project, mode and guards, and labels such as cwd."""
        settings: dict[str, Any] = {key: value for key in SETTINGS if (value := more.pop(key, None)) is not None}
        id = id or random_id()
        Metadata("the new session", 0).with_attributes(settings)  # refuses before there is a file
        with self._table.hold(id) as slot:
            session = self.store.create(name, id=id, masker=masker or self.masker, **more)
            try:
                if settings:
                    session.set_attributes(**settings)
            except BaseException:
                session.abandon()
                self.store.catalog.disk.remove(session.path)  # it must not live on without its guards
                raise
            self._pager.forget(slot)  # what is left of an earlier file with this id
            slot.local.clear()
            self._pager.promote(slot, session)
        return id

    @contextmanager
    def edit(self, id: str, *, durable: bool = True, masker: Masker | None = None) -> Iterator[Editor]:
        """Make the session Hot and change it. The changes count together, or on an exception not at all.

        With `durable=False` they wait for a flush. Otherwise UnsavedError says that they could not be written yet.
        """
        self._table.check_outside()
        self._limit_unsaved(id)
        try:
            with self._table.hold(id) as slot:
                self._pager.notice_removal(slot)
                self._pager.promote(slot)
                with slot.editor(masker or self.masker) as editor:
                    yield editor
                slot.metadata = editor.metadata
        finally:
            if (edited := self._table.find(id)) and edited.working_set and edited.is_closed:
                self._pager.demote(edited)  # so that it frees its file, and its retention begins
        if durable:
            self._flusher.flush(slot)
        else:
            self._flusher.flush_later()

    def _limit_unsaved(self, id: str) -> None:
        slot = self._table.find(id)
        if slot and (buffer := slot.buffer) and buffer.size > UNSAVED_BYTES:
            try:
                self.flush(id)
            except UnsavedError:
                raise WriteError(f"{id}: refused, since earlier changes still cannot be written") from None

    def append(self, id: str, kind: str, content: Content, *, durable: bool = True, **options: Any) -> Ref:
        """One entry, with the options of `Session.append`."""
        with self.edit(id, durable=durable) as session:
            return session.append(kind, content, **options)

    @contextmanager
    def view(self, id: str, *, reveal: bool = False) -> Iterator[ResidentReader]:
        """Read the session as it is now, leaving it Hot, Cold or paged out as it was.

        Its entries have placeholders for their secrets, unless `reveal` asks for those.
        """
        with self._table.hold(id) as slot:
            self._pager.notice_removal(slot)
            if slot.working_set:
                self._table.touch(slot)
            source = slot.buffer or slot.open_file()
            if isinstance(source, Reader):
                self._pager.notice_change(slot, source)
            with closing(slot.reader(source, reveal)) as reader:
                yield reader

    def metadata(self, id: str) -> Metadata:
        """The session's settings, without reading any entry."""
        with self._table.hold(id) as slot:
            self._pager.notice_removal(slot)
            return slot.read_metadata()

    def local(self, id: str) -> dict[str, Any]:
        """Fields for this process alone. They are never encoded, written or paged out."""
        with self._table.hold(id) as slot:
            if slot.metadata is None:
                slot.metadata = slot.read_metadata()
                self._table.set_cold(slot, None)
            return slot.local

    def flush(self, id: str | None = None) -> None:
        """Make the changes to one session durable, or to all."""
        self._table.check_outside()
        if id is None:
            self._flusher.flush_all()
        elif slot := self._table.find(id):
            self._flusher.flush(slot)

    def demote(self, id: str) -> None:
        """Make a Hot session Cold now. Once clean, it is free for another process to write."""
        self._table.check_outside()
        if slot := self._table.find(id):
            self._pager.demote(slot)

    def unlock(self, id: str) -> None:
        """Free a session for other processes to write, as soon as it is clean. It stays Hot."""
        self._table.check_outside()
        if slot := self._table.find(id):
            with slot.lock:
                slot.unlock_when_clean()

    def close_session(self, id: str) -> None:
        with self.edit(id) as session:
            session.configure(lifecycle=CLOSED)

    def reopen(self, id: str) -> None:
        with self.edit(id) as session:
            session.configure(lifecycle=ACTIVE)

    def fork(self, ref: Ref | str, *, before: bool = False, name: str | None = None) -> str:
        """As `Store.fork`, with all changes so far."""
        self.flush(self.metadata(parse_ref(ref).session).id)
        return self.store.fork(ref, before=before, name=name)

    def restore(self, ids: Iterable[str] | None = None, on_error: Callable[[SmithError], None] = raise_error) -> int:
        """Check sessions one by one and keep them Cold, taking no locks. Returns how many came into memory."""
        if ids is None:
            infos = reversed(self.store.list(subagents=True, on_error=lambda _: None))
            ids = [info.session for info in infos if not self.store.catalog.is_foreign(info.path)]
        restored = 0
        for id in ids:
            try:
                restored += self._restore(id)
            except (SmithError, OSError) as error:
                on_error(as_smith_error(error, id))
        return restored

    def _restore(self, id: str) -> bool:
        with self._table.hold(id) as slot:
            if slot.metadata:
                return False
            with slot.open_file() as file:
                metadata = Metadata.of(file)
                if metadata.lifecycle == CLOSED and now_ms() - metadata.updated >= self._closed_seconds * 1000:
                    return False
                entries = read_working_set(file).entries
                slot.metadata, slot.stamp = metadata, file.stamp
            self._table.set_cold(slot, cold.pack(entries, {}, metadata))
            return True

    def delete(self, id: str) -> None:
        """Remove the session's file, damaged or not, its saved tails, and any changes that wait for it."""
        with self._table.hold(id) as slot:
            self._pager.notice_removal(slot)
            disk, (path, _) = self.store.catalog.disk, slot.place()
            with nullcontext() if slot.buffer else locked(disk, path, id):  # never under another writer
                try:
                    remove_session(disk, path)
                except OSError as error:
                    raise as_smith_error(error, id) from None
                finally:
                    self._pager.forget(slot)
                    slot.local.clear()

    def is_hot(self, id: str) -> bool:
        slot = self._table.find(id)
        return bool(slot and slot.working_set)

    def holds_lock(self, id: str) -> bool:
        slot = self._table.find(id)
        return bool(slot and slot.buffer)

    def is_dirty(self, id: str) -> bool:
        slot = self._table.find(id)
        return bool(slot and slot.is_dirty)

    def is_in_memory(self, id: str) -> bool:
        """Whether it is Hot or Cold."""
        slot = self._table.find(id)
        return bool(slot and (slot.working_set or slot.payload))

    def status(self) -> dict[str, int]:
        return self._table.status()

    def close(self) -> None:
        """Write everything and let go of every file. After an UnsavedError it can be called again."""
        try:
            self.flush()
        finally:
            for slot in self._table.slots():
                with slot.lock:
                    if not slot.is_dirty and not slot.is_removed:
                        slot.unlock_file()
                        slot.working_set = None
                        self._table.remove(slot)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
