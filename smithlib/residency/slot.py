"""One session's place in memory: Hot, Cold or paged out."""

from __future__ import annotations

from contextlib import closing, suppress
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from ..core.errors import NotFoundError, SmithError
from ..core.refs import quote
from ..masking import Masker
from ..storage import Reader, Writer
from ..store.catalog import Catalog, Place
from ..store.session import Session
from . import cold
from .buffer import WriteBuffer
from .editor import Editor
from .metadata import CLOSED, Metadata
from .reader import ResidentReader, RevealingResidentReader
from .workingset import WorkingSet

_DIGEST_ENTRIES = 32


@dataclass(slots=True, eq=False)
class Slot:
    """A Hot slot has a `working_set`, a Cold one a `payload`, and one that is paged out neither.

    One that holds the file's lock has a `buffer`. A dirty one always does, and a Hot one unless it was unlocked.
    """

    catalog: Catalog
    id: str
    lock: Lock = field(default_factory=Lock)  # guards the fields
    flushing: Lock = field(default_factory=Lock)  # held across a write, and always taken before `lock`
    working_set: WorkingSet | None = None
    payload: bytes | None = None
    buffer: WriteBuffer | None = None
    metadata: Metadata | None = None  # as of the last time it was Hot or read from its file
    keeps_lock: bool = False  # even when it is clean
    stamp: object = None  # of the file, when its lock was last let go
    local: dict[str, Any] = field(default_factory=dict)
    is_removed: bool = False  # from the table

    @property
    def is_dirty(self) -> bool:
        buffer = self.buffer
        return buffer is not None and buffer.is_dirty

    @property
    def is_closed(self) -> bool:
        metadata = self.metadata
        return metadata is not None and metadata.lifecycle == CLOSED

    def place(self) -> Place:
        is_id = isinstance(self.id, str) and self.id.isprintable() and "/" not in self.id and quote(self.id) == self.id
        if not (is_id and self.catalog.disk.exists(path := self.catalog.path_of(self.id))):
            raise NotFoundError(f"{str(self.id)[:80]}: no such session")
        return Place(path, self.id)

    def open_file(self) -> Reader:
        return self.catalog.open(self.place())

    def read_metadata(self) -> Metadata:
        if self.buffer:
            return self.buffer.version.metadata
        with self.open_file() as file:
            return Metadata.of(file)

    def packed(self) -> cold.PackedEntries | None:
        """The entries of a Cold slot. A clean one may be paged out at any moment."""
        payload = self.payload
        return cold.PackedEntries(payload, self.metadata) if payload and self.metadata else None

    def reader(self, source: WriteBuffer | Reader, reveal: bool = False) -> ResidentReader:
        kind = RevealingResidentReader if reveal else ResidentReader
        return kind(source, self.working_set or self.packed() or WorkingSet(), self.open_file)

    def editor(self, masker: Masker) -> Editor:
        assert self.buffer and self.working_set
        return Editor(self.buffer, self.working_set, self.open_file, self.buffer.masker(masker))

    def lock_file(self, session: Session | None = None) -> WorkingSet:
        """Become the writer. Returns the working set, read again if someone else wrote in the meantime."""
        working_set = self.working_set or (WorkingSet(packed) if (packed := self.packed()) else None)
        self.keeps_lock = True
        if self.buffer:
            return working_set or WorkingSet()
        session = session or Session(Writer.resume(self.catalog.disk, *self.place()), Masker.off())
        try:
            reader = session.masked_reader
            if working_set is None or reader.stamp != self.stamp:
                working_set = read_working_set(reader)
            self.buffer = WriteBuffer(session)
        except BaseException:
            _close(session)
            raise
        return working_set

    def unlock_file(self) -> None:
        buffer, self.buffer = self.buffer, None
        if buffer:
            # The lock changes hands often, and readers soon scan the few entries that a digest lacks.
            _close(buffer.session, digests=buffer.count // _DIGEST_ENTRIES > buffer.first_count // _DIGEST_ENTRIES)

    def trim(self) -> None:
        assert self.buffer and self.working_set
        try:
            with closing(self.reader(self.buffer)) as reader:
                self.working_set.keep(reader.worth_holding())
        except (SmithError, OSError):
            self.working_set.keep(reversed(self.working_set.entries.values()))  # whoever reads that entry is told

    def freeze(self) -> bytes:
        """Stop being Hot, and return the payload. A failure changes nothing."""
        assert self.working_set and self.metadata
        if self.buffer and self.working_set.may_hold_too_much(self.buffer.count):
            self.trim()
        payload = cold.pack(self.working_set.entries, self.working_set.memos, self.metadata)
        self.working_set = None
        return payload

    def unlock_when_clean(self) -> None:
        """Let go of the file, noting how it was left. A dirty slot does so after its next flush."""
        self.keeps_lock = False
        if self.buffer and not self.buffer.is_dirty:
            self.stamp = self.buffer.session.masked_reader.stamp
            self.unlock_file()


def read_working_set(file: Reader) -> WorkingSet:
    working_set = WorkingSet()
    working_set.keep(ResidentReader.of(file).worth_holding())
    return working_set


def _close(session: Session, digests: bool = False) -> None:
    with suppress(SmithError):  # all that it held is durable, and only the end record is missing
        session.close(digests=digests)
