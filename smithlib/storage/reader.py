"""Reading all that a session file holds: beside its entries, its summary, attributes, keys and imported source."""

from __future__ import annotations

import struct

from ..core.errors import DamageError
from . import annexes, records
from .commit import Commit
from .discovery import replay
from .snapshot import Snapshot
from .summary import Summary, find_annex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from .entry import StoredEntry
    from .keys import KeyIndex
    from .source_files import StoredSource
    from .summary import Annex

_CACHED_BYTES = 4 << 20
_DECODED_BYTES = 1024  # about what an entry's objects take beside its record


class Reader(Snapshot):
    """A snapshot of a session's complete commits, until `refresh`. Not for several threads at once."""

    _summary: tuple[int, Summary] | None = None  # with its offset
    _keys: KeyIndex | None = None
    _insertions: tuple[int, dict[int, int]] | None = None  # with the summary's offset

    def refresh(self) -> bool:
        index, changed = self.index, super().refresh()
        if self.index is not index:  # commits were taken back, so an offset may now hold something else
            self._summary = self._keys = self._insertions = None
        return changed

    def recovered(self) -> Reader:
        """A reader of every intact record in the file, even those whose commit is lost."""
        state = replay(self.log, Commit(), self.log.size)
        state.entries = max(state.entries, self.count)
        return Reader(self.log, state)

    @property
    def stored_id(self) -> str:
        """The id that the session was created with, whatever its file is called now."""
        return self.log.session.rstrip(b"\0").decode("ascii", "replace")

    @property
    def stamp(self) -> tuple[int, ...]:
        """A value that changes with the file's content. A writer that changed nothing leaves it alone."""
        state = self.state
        return self.log.disk.inode(self.log.fd), self.log.salt, state.entries, state.leaf, state.attributes

    @property
    def summary(self) -> Summary:
        offset = self.state.summary
        if self._summary is None or self._summary[0] != offset:
            body = self.log.record(offset, records.SUMMARY)
            try:
                self._summary = offset, Summary(body)
            except (ValueError, struct.error):
                raise self.log.damage(offset, offset + len(body), "malformed summary") from None
        return self._summary[1]

    def _annex(self, name: str) -> Annex | None:
        return find_annex(self.log.record(self.state.summary, records.SUMMARY), name)

    def digest(self, name: str) -> annexes.Digest | None:
        """A derived record of the whole session, or None if there is none that can be trusted."""
        try:
            return annexes.read_digest(self.log, self._annex(name), self.count)
        except DamageError:
            return None

    def sealed(self) -> Iterator[bytes]:
        """The sealed values that the session keeps apart from its entries, newest first."""
        return annexes.read_sealed(self.log, self._annex(annexes.SEALED))

    def intact_sealed(self) -> Iterator[bytes]:
        """The same for a damaged file, by a walk over all of it: oldest first, committed or not."""
        return annexes.intact_sealed(self.log)

    @property
    def insertions(self) -> dict[int, int]:
        if self._insertions is None or self._insertions[0] != self.state.summary:
            found = {}
            try:
                found = annexes.read_insertions(self.log, self._annex(annexes.INSERTIONS))
            except DamageError as error:
                self.on_damage(error)
            self._insertions = self.state.summary, found
        return self._insertions[1]

    @property
    def attributes(self) -> dict[str, Any]:
        """What applications keep about the session: owner, project, lifecycle, mode and guards."""
        return self._map(self.state.attributes, records.ATTRIBUTES)

    @property
    def cursor(self) -> dict[str, Any]:
        """How far the importer has come."""
        return self._map(self.state.cursor, records.CURSOR)

    def _map(self, offset: int, type: int) -> dict[str, Any]:
        if not offset:
            return {}
        from .cursors import cursor_value
        from .payload import decode_value

        body = self.log.record(offset, type)
        try:
            if isinstance(value := decode_value(cursor_value(self.log, offset, body)), dict):
                return value
        except ValueError:
            pass
        raise self.log.damage(offset, offset + records.HEADER_SIZE + len(body), "malformed map")

    @property
    def keys(self) -> KeyIndex:
        if self._keys is None or self._keys.newest != self.state.keys:
            from .keys import KeyIndex

            self._keys = KeyIndex(self.log, self.state.keys)
        return self._keys

    def lookup(self, namespace: str, name: str) -> int | None:
        """The number that a writer remembered under this name."""
        from .keys import named_key

        return self.keys.get(named_key(namespace, name))

    def stored_source(self) -> StoredSource:
        """Every version of the files that the session was imported from."""
        from .source_files import StoredSource

        return StoredSource(self.log, self.state)

    def source(self) -> Iterator[bytes]:
        """All the records of the imported transcript, masked."""
        return self.stored_source().transcript()

    def follow(self, after: int | None = None, *, across_writers: bool = False) -> Iterator[StoredEntry]:
        """Entries after number `after` (default: the last) as they are committed, until the writer ends."""
        from .follow import follow

        return follow(self, self.count if after is None else after, across_writers)


class CachingReader(Reader):
    """Another reader's snapshot, for several passes: the first few megabytes of entries are read and decoded once."""

    def __init__(self, reader: Reader) -> None:
        super().__init__(reader.log, reader.state)
        self.index = reader.index
        self._entries: dict[int, StoredEntry] = {}
        self._room = _CACHED_BYTES

    def entry(self, number: int) -> StoredEntry:
        if (entry := self._entries.get(number)) is None:
            entry = super().entry(number)
            if self._room > 0 and not entry.is_bulky:
                self._entries[number] = entry
                self._room -= entry.stored_size + _DECODED_BYTES
        return entry
