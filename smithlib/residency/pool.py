"""Residency, the door to many sessions at once. Callers hold ids; it holds the memory, files and locks."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

from ..core.errors import InputError, SmithError, WriteError, as_smith_error
from ..core.model import Ref, now_ms
from ..core.refs import parse_ref
from ..masking import Masker
from ..storage import lock, repair
from ..storage.reader import raise_error
from ..storage.writer import open_locked
from ..store.api import Store
from ..store.writing import check_writable, id_from
from .editor import SETTINGS, Editor
from .errors import UnsavedError
from .ledger import Ledger
from .metadata import ACTIVE, CLOSED, Metadata
from .mover import Mover
from .slot import read_state
from .state import State, stamp_of
from .view import View

if TYPE_CHECKING:
    from ..store.session import Content

HOT_SESSIONS = 100
COLD_BYTES = 32 << 20
UNSAVED_BYTES = 64 << 20  # for one session: past this, a change is refused until the earlier ones are written


class Residency:
    """Thread-safe. `cold_bytes=None` pages nothing out; `flush_seconds=None` never writes in the background."""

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
        self._ledger = Ledger(store.catalog, hot, cold_bytes, closed_seconds)
        self._mover = Mover(self._ledger, flush_seconds)

    def create(
        self, name: str | None = None, *, id: str | None = None, masker: Masker | None = None, **more: Any
    ) -> str:
        """A new session, Hot. `more` holds any of owner, project, mode and guards, and labels such as cwd."""
        settings: dict[str, Any] = {key: value for key in SETTINGS if (value := more.pop(key, None)) is not None}
        id = id or id_from(os.urandom(10))
        Metadata("the new session", 0).with_attributes(settings)  # refuses before there is a file
        with self._ledger.hold(id) as slot:
            writer = self.store.create(name, id=id, masker=masker or self.masker, **more)
            try:
                if settings:
                    writer.set_attributes(**settings)
            except BaseException:
                writer.abandon()
                self.store.catalog.disk.remove(writer.path)  # it must not live on without its guards
                raise
            writer.masker = Masker.off()  # editors mask
            self._mover.discard(slot)  # what is left of an earlier file with this id
            self._mover.promote(slot, writer)
        return id

    @contextmanager
    def edit(self, id: str, *, durable: bool = True, masker: Masker | None = None) -> Iterator[Editor]:
        """Make the session Hot and change it. The changes count together, or on an exception not at all.

        With `durable=False` they wait for a flush. Otherwise UnsavedError says that they could not be written yet.
        """
        self._relieve(id)
        holding = self._ledger.hold(id)
        try:
            with holding as slot:
                self._mover.notice_removal(slot)
                state = self._mover.promote(slot)
                editor = slot.editor(state, masker or self.masker)
                try:
                    yield editor
                except BaseException:
                    editor.take_back()
                    raise
                finally:
                    editor.close()
                    slot.metadata = state.metadata
                    self._mover.set_dirty(slot, bool(state.pending))
        finally:
            if (slot := holding.slot).state and slot.metadata and slot.metadata.lifecycle == CLOSED:
                self._mover.demote(slot)  # so that it frees its file, and its retention begins
        if durable:
            self._mover.flush(slot)
        else:
            self._mover.flush_later()

    def _relieve(self, id: str) -> None:
        slot = self._ledger.find(id)
        if slot and slot.dirty:
            state = slot.state
            if (state.unsaved_bytes if state else len(slot.payload or b"")) > UNSAVED_BYTES:
                try:
                    self.flush(id)
                except UnsavedError:
                    raise WriteError(f"{id}: refused, since earlier changes still cannot be written") from None

    def append(self, id: str, kind: str, content: Content, *, durable: bool = True, **options: Any) -> Ref:
        """One entry, with the options of `Session.append`."""
        with self.edit(id, durable=durable) as session:
            return session.append(kind, content, **options)

    @contextmanager
    def view(self, id: str) -> Iterator[View]:
        """Read the session as it is now, leaving it Hot, Cold or paged out as it was."""
        with self._ledger.hold(id) as slot:
            self._mover.notice_removal(slot)
            if slot.state:
                self._ledger.touch(slot)
            file = None if slot.writer else slot.open_file()
            try:
                if file and slot.payload and stamp_of(file) != slot.stamp:
                    slot.metadata = State.of(file).metadata
                    self._ledger.shelve(slot, None)
                state = slot.expanded() or (file and State.of(file))
                assert state  # with no file open here, it is Hot or dirty
                with View(state, slot.open_file, file) as view:
                    yield view
            finally:
                if file:
                    file.close()

    def metadata(self, id: str) -> Metadata:
        """Expands nothing."""
        with self._ledger.hold(id) as slot:
            self._mover.notice_removal(slot)
            if slot.writer and slot.metadata:
                return slot.metadata
            with slot.open_file() as file:
                return State.of(file).metadata

    def local(self, id: str) -> dict[str, Any]:
        """Fields for this process alone. They are never encoded, written or paged out."""
        with self._ledger.hold(id) as slot:
            if slot.metadata is None:
                with slot.open_file() as file:
                    slot.metadata = State.of(file).metadata
                self._ledger.shelve(slot, None)
            return slot.local

    def flush(self, id: str | None = None) -> None:
        """Make the changes to one session durable, or to all."""
        self._ledger.check_outside()
        if id is None:
            self._mover.flush_all()
        elif slot := self._ledger.find(id):
            self._mover.flush(slot)

    def demote(self, id: str) -> None:
        """Make a Hot session Cold now. Once clean, it is free for another process to write."""
        self._ledger.check_outside()
        if slot := self._ledger.find(id):
            self._mover.demote(slot)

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
            ids = [info.session for info in reversed(self.store.list(subagents=True, on_error=lambda _: None))]
        restored = 0
        for id in ids:
            try:
                restored += self._restore(id)
            except (SmithError, OSError) as error:
                on_error(as_smith_error(error, id))
        return restored

    def _restore(self, id: str) -> bool:
        with self._ledger.hold(id) as slot:
            if slot.metadata:
                return False
            with slot.open_file() as file:
                metadata = State.of(file).metadata
                if metadata.lifecycle == CLOSED and now_ms() - metadata.updated >= self._closed_seconds * 1000:
                    return False
                state, slot.stamp = read_state(file), stamp_of(file)
            self._ledger.shelve(slot, slot.freeze(state))
            return True

    def delete(self, id: str) -> None:
        """Remove the session's file, damaged or not, its saved tails, and any changes that wait for it."""
        with self._ledger.hold(id) as slot:
            self._mover.notice_removal(slot)
            disk = self.store.catalog.disk
            log = None if slot.writer else open_locked(disk, *slot.place())  # never under another writer
            try:
                path = slot.place()[0]
                for file in *repair.leftovers(disk, path), path:
                    disk.remove(file)
                disk.sync_folder(self.store.path)
            except OSError as error:
                raise as_smith_error(error, id) from None
            finally:
                if log:
                    lock.release(log)
                self._mover.discard(slot)

    def is_hot(self, id: str) -> bool:
        slot = self._ledger.find(id)
        return bool(slot and slot.state)

    def is_dirty(self, id: str) -> bool:
        slot = self._ledger.find(id)
        return bool(slot and slot.dirty)

    def is_in_memory(self, id: str) -> bool:
        """Whether it is Hot or Cold."""
        slot = self._ledger.find(id)
        return bool(slot and (slot.state or slot.payload))

    def status(self) -> dict[str, int]:
        return self._ledger.status()

    def close(self) -> None:
        """Write everything and let go of every file. After an UnsavedError it can be called again."""
        try:
            self.flush()
        finally:
            for slot in self._ledger.slots():
                with slot.lock:
                    if not slot.dirty and not slot.gone:
                        slot.unlock_file()
                        slot.state = None
                        self._ledger.remove(slot)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
