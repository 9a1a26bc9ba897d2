"""The changes to a session that were accepted and wait to be written, in front of the writer that will take them."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

from ..core.model import Masked
from ..masking import Masker, keep_known
from ..storage import (
    History,
    MemoryEntry,
    Summary,
    check_entry,
    check_number,
    check_remembered,
    decode_value,
    encode_value,
)
from ..store.session import Session
from .errors import ClosedError
from .metadata import CLOSED, Metadata

Name = tuple[str, str]  # a namespace, and a name in it
_decoded_summary = lru_cache(maxsize=128)(Summary)  # each prompt asks whether there is a title yet


class Version(NamedTuple):
    """A session's state after some change. What is mutable is kept encoded, out of any caller's reach."""

    entries: int
    leaf: int | None
    names: int  # how many were remembered through this buffer
    summary: bytes
    attributes: bytes
    metadata: Metadata


class Changes(NamedTuple):
    """What one flush writes."""

    version: Version
    entries: list[MemoryEntry]
    names: dict[Name, int]


class WriteBuffer:
    """It checks each change as the writer would, so that writing it later can fail only by the disk.

    The slot's lock guards all but `write`, during which the session goes on changing.
    """

    def __init__(self, session: Session) -> None:
        reader = session.masked_reader
        attributes = encode_value(reader.attributes, binary=True)
        self.session = session
        self.id = session.id
        self.saved = Version(reader.count, reader.leaf, 0, reader.summary.encode(), attributes, Metadata.of(reader))
        self.version = self.saved
        self.first_count, self.insertions = reader.count, reader.insertions
        self.entries: list[MemoryEntry] = []  # those past `saved`
        self.size = 0  # their bytes
        self._remembered: list[tuple[Name, int]] = []
        self._names: dict[Name, int] = {}
        self._given_masker: Masker | None = None

    @property
    def is_dirty(self) -> bool:
        return self.version is not self.saved

    @property
    def count(self) -> int:
        return self.version.entries

    @property
    def leaf(self) -> int | None:
        return self.version.leaf

    @property
    def summary(self) -> Summary:
        """It is shared, so do not change it."""
        return _decoded_summary(self.version.summary)

    @property
    def attributes(self) -> dict[str, Any]:
        attributes: dict[str, Any] = decode_value(self.version.attributes)
        return attributes

    def masker(self, given: Masker) -> Masker:
        """The session's own form of a masker, which knows its secrets. It is kept for as long as the same is given."""
        if given is not self._given_masker:
            with self.session.lock:
                self.session.masker, self._given_masker = given.for_session(self.session.masked_reader), given
        return self.session.masker

    def unwritten(self, number: int) -> MemoryEntry | None:
        index = number - self.saved.entries - 1
        return self.entries[index] if 0 <= index < len(self.entries) else None

    def lookup(self, namespace: str, name: str) -> int | None:
        number = self._names.get((namespace, name))
        return self.session.lookup(namespace, name) if number is None else number

    def check_active(self) -> None:
        if self.version.metadata.lifecycle == CLOSED:
            raise ClosedError(f"{self.id}: the session is closed; resume it first")

    def append(self, draft: Masked, parent: int | None, time_ms: int, history: History) -> int:
        """Add an entry and select it. `history` reads the session with the changes so far."""
        self.check_active()
        count, _, names, summary, attributes, metadata = self.version
        check_number(parent, count, self.id)
        check_entry(draft, parent, time_ms, history.branch_runs)
        entry = MemoryEntry.encode(self.id, draft, count + 1, history.entry(parent) if parent else None, time_ms)
        if draft.meta and (counted := Summary(summary)).add_entry(draft):
            summary = counted.encode()
        if time_ms > metadata.updated:
            metadata = metadata._replace(updated=time_ms)
        self.entries.append(entry)
        self.size += entry.memory_size
        self.version = Version(entry.number, entry.number, names, summary, attributes, metadata)
        return entry.number

    def select(self, number: int | None) -> None:
        self.check_active()
        self.version = self.version._replace(leaf=check_number(number, self.count, self.id))

    def label(self, name: str, text: str | None) -> None:
        self.check_active()
        summary = Summary(self.version.summary)
        setattr(summary, name, text)
        self.version = self.version._replace(summary=summary.encode())

    def set_attributes(self, values: dict[str, Any]) -> None:
        metadata = Metadata(self.id, self.version.metadata.updated).with_attributes(values)
        self.version = self.version._replace(attributes=encode_value(values, binary=True), metadata=metadata)

    def remember(self, namespace: str, name: str, number: int) -> None:
        check_remembered(number)
        self._remembered.append(((namespace, name), number))
        self._names[namespace, name] = number
        self.version = self.version._replace(names=self.version.names + 1)

    def changes(self) -> Changes:
        return Changes(self.version, self.entries.copy(), self._names.copy())

    def write(self, changes: Changes) -> None:
        """Write the changes as one durable commit."""
        version, writer = changes.version, self.session.writer
        with self.session.batch():
            for entry in changes.entries:
                if entry.number > writer.count:  # or else a flush was interrupted after its commit
                    writer.copy_entry(entry, entry.parent)
                    keep_known(writer, entry.sealed)
            for (namespace, name), number in changes.names.items():
                writer.remember(namespace, name, number)
            writer.select(version.leaf)
            if version.summary != self.saved.summary:
                writer.set_summary(Summary(version.summary))
            if version.attributes != self.saved.attributes:
                writer.set_attributes(decode_value(version.attributes))

    def mark_written(self, version: Version) -> None:
        """Forget the changes up to `version`. Any later ones arrived during the flush."""
        self._keep(version, self.version)

    def roll_back(self, version: Version) -> None:
        """Forget the changes after `version`."""
        self._keep(self.saved, version)

    def _keep(self, first: Version, last: Version) -> None:
        saved = self.saved
        self.entries = self.entries[first.entries - saved.entries : last.entries - saved.entries]
        self.size = sum(entry.memory_size for entry in self.entries)
        self._remembered = self._remembered[first.names - saved.names : last.names - saved.names]
        self._names = dict(self._remembered)
        self.saved, self.version = first, last
