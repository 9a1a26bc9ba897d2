"""Keeping up with a session while it is written, repaired, replaced or removed."""

from array import array
from collections.abc import Iterator
from typing import Generic, TypeVar

from ..core.errors import DamageError, NotFoundError
from .entry import StoredEntry
from .notify import Notifier
from .snapshot import Snapshot

_LOOK_BACK = 16  # entries from before the start that are checked for having been taken back


Followed = TypeVar("Followed", bound=Snapshot)


class Follower(Generic[Followed]):
    """Keeps `reader` current. When another file takes the session's name, `reader` becomes one of that file."""

    def __init__(self, reader: Followed) -> None:
        self.reader = self._given = reader
        self.has_writer = self.is_removed = False
        self.rewrites = 0  # how often what was read before has stopped holding
        self._size = -1

    def catch_up(self, touched: bool = True) -> bool:
        """Look at the file, and say whether it changed. Unless `touched`, only a new size or lock has it read."""
        before = self.reader, self.has_writer, self.is_removed
        log = self.reader.log
        self.is_removed = not log.disk.is_named(log.fd, log.path) and not self._reopen()
        reader, log = self.reader, self.reader.log
        # The lock is asked about first, so that a writer found gone has all its commits in what is read next.
        self.has_writer = reader.writer_pid is not None
        changed = before != (reader, self.has_writer, self.is_removed)
        size, index = log.disk.size(log.fd), reader.index
        # No session is empty: `cp` has cut the file, and is about to fill it again.
        if size and (touched or changed or size != self._size):
            changed |= reader.refresh()
            self._size = size
            self.rewrites += reader.index is not index
        return changed

    def _reopen(self) -> bool:
        old = self.reader
        try:
            fresh = type(old).open(old.disk, old.path, old.id, old.on_damage)
        except (FileNotFoundError, NotADirectoryError):
            return False
        self.close()
        self.reader = fresh
        self.rewrites += 1
        return True

    def close(self) -> None:
        """The reader that was given stays open."""
        if self.reader is not self._given:
            self.reader.close()


class _Progress:
    """How far entries have been handed out.

    A writer takes back its last commit if it cannot sync it, and gives the numbers to other entries.
    So the newest entries are remembered by their hashes, and those that differ later are handed out anew.
    """

    def __init__(self, reader: Snapshot, after: int) -> None:
        self._reader = reader
        self._session = reader.log.session
        self._start_at(after)

    def _start_at(self, after: int) -> None:
        self.after = after
        numbers = range(max(after - _LOOK_BACK, 0) + 1, after + 1) if after <= self._reader.count else ()
        self._hashes = array("q", map(self._hash, numbers))

    def _hash(self, number: int) -> int:
        try:
            return hash(self._reader.entry(number).body)
        except DamageError:
            return 0

    def reconcile(self, reader: Snapshot) -> None:
        """Step back over what no longer stands in the file."""
        replaced, self._reader = reader is not self._reader, reader
        if reader.log.session != self._session:
            self._session = reader.log.session
            self._start_at(0)
        elif replaced:  # by a scrubbed or synced copy, which keeps the numbers
            self._start_at(min(self.after, reader.count))
        elif self._hashes:
            base = self.after - len(self._hashes)
            held = top = min(self.after, reader.count)
            while held > base and self._hash(held) != self._hashes[held - base - 1]:
                held -= 1
            if held < top or held < base:
                self.after = held
                del self._hashes[max(held - base, 0) :]

    def advance(self) -> Iterator[StoredEntry]:
        reader = self._reader
        if self.after < reader.count:
            del self._hashes[:-_LOOK_BACK]  # only the last commit can be taken back
        while self.after < reader.count:
            try:
                entry = reader.entry(self.after + 1)
            except DamageError as error:
                index = reader.index
                if reader.refresh() and reader.index is not index:  # cut while it was being read
                    self.reconcile(reader)
                    continue
                self._note(0)
                reader.on_damage(error)
            else:
                self._note(hash(entry.body))
                yield entry

    def _note(self, digest: int) -> None:
        self.after += 1
        self._hashes.append(digest)


def follow(reader: Snapshot, after: int, across_writers: bool) -> Iterator[StoredEntry]:
    """Entries of all branches, in file order. Raises NotFoundError, after the last, if the file is removed."""
    return _follow(Follower(reader), _Progress(reader, max(after, 0)), across_writers)


def _follow(follower: Follower[Snapshot], progress: _Progress, across_writers: bool) -> Iterator[StoredEntry]:
    log = follower.reader.log
    notifier, touched = Notifier(local=log.disk.is_local), True
    try:
        while True:
            notifier.watch(log.path)
            if follower.catch_up(touched):
                progress.reconcile(follower.reader)
            yield from progress.advance()
            if follower.is_removed:
                raise NotFoundError(f"{log.label}: the file was removed or moved away")
            if not (across_writers or follower.has_writer):
                return
            touched = notifier.wait()
    finally:
        notifier.close()
        follower.close()
