"""Commits: the one path by which records become visible and durable, or are taken back."""

import os
from collections.abc import Callable
from typing import NamedTuple

from ..core.errors import DamageError, ExistsError, WriteError
from . import checkpoints, commit, keys, lock, records
from .appender import Appender
from .commit import Commit
from .log import Log
from .reader import Reader
from .staging import StagedFile
from .summary import Summary

# Opening checks what lies above the durable offset, so this bounds the cost of opening.
_UNSYNCED_LIMIT = 256 * 1024


class Lineage(NamedTuple):
    """What an entry hands down to its children."""

    system: int = 0
    compaction: int = 0
    flags: int = 0


class Transaction:
    """The changes since the last commit. Use it as a context around each change; contexts nest.

    A staged file has no name yet. Its one commit is written when it is published.
    """

    def __init__(self, log: Log, state: Commit, staged: StagedFile | None = None) -> None:
        self.log = log
        self.staged = staged
        self.committed = state
        self.appender = Appender(log, state.durable, 0 if staged else state.end - commit.SIZE)
        self.durable = True  # whether the commit in hand is to be synced
        self.depth = 0
        self._reset()

    def _reset(self) -> None:
        self.state = self.committed.copy()
        self.state.pid, self.state.closed = os.getpid(), False
        self.keys: dict[bytes, int] = {}
        self.summary: Summary | None = None
        self.summary_changed = False
        self.lineage: dict[int, Lineage] = {}
        self._reader = Reader(self.log, self.committed.copy())
        self._failed = False
        self._changed_depth = 0  # the open contexts down to this depth hold a finished change

    def view(self) -> Reader:
        """A reader of everything so far, committed or not. Valid until the next change."""
        reader = self._reader
        if reader.state.end != self.appender.end or reader.state.leaf != self.state.leaf:
            if self.log.fd >= 0:
                self.appender.flush()
            state = self.state.copy()
            state.end = self.appender.end
            reader.index.advance(state, reader.state.checkpoint)
            reader.state = state
        return reader

    def lookup(self, key: bytes) -> int | None:
        if (value := self.keys.get(key)) is not None or not self.state.keys:
            return value
        self._reader.state.keys = self.state.keys
        return self._reader.keys.get(key)

    def add(self, type: int, body: bytes) -> int:
        self.state.loose_records = min(self.state.loose_records + 1, checkpoints.SEGMENT_RECORDS)
        return self.appender.add(type, body)

    def place_image(self, data: bytes) -> int:
        """The offset of an image's record, which is added unless the file has it."""
        key = keys.image_key(data)
        offset = self.lookup(key)
        if offset is None or self.view().log.record(offset, records.IMAGE) != data:
            self.keys[key] = offset = self.add(records.IMAGE, data)
            self.checkpoint_if_due()
        return offset

    def checkpoint_if_due(self) -> None:
        if checkpoints.is_due(self.state, self.appender.end):
            self.checkpoint()

    def checkpoint(self) -> None:
        self.state.checkpoint = checkpoints.write(self.view().index, self.appender.add)
        self.state.loose_entries = self.state.loose_records = 0

    def __enter__(self) -> None:
        self.begin(True)

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.end(error)

    def begin(self, durable: bool) -> None:
        if not self.depth:
            self.durable = durable
            if self.log.fd < 0:
                raise WriteError(f"{self.log.label}: the session is closed, or belongs to the parent process")
            if self.appender.needs_mending:
                try:
                    self.appender.mend(sync=not self.staged)
                except OSError as error:
                    raise self.explain(error) from None
        self.depth += 1

    def end(self, error: BaseException | None) -> None:
        self.depth -= 1
        own_failure = self.appender.needs_mending
        if self.depth:
            if error is None:
                self._changed_depth = self.depth
            elif self._changed_depth > self.depth or not isinstance(error, ValueError | LookupError):
                # Only bad input is refused before it changes anything, and only the outermost context can be undone.
                self._failed = True
        else:
            self._changed_depth = 0
            try:
                if error is None:
                    if self._failed:
                        raise WriteError(f"{self.log.label}: a write in the batch failed, so none of it was kept")
                    self._commit()
                    return
            except BaseException as failure:
                self._roll_back()
                raise self.explain(failure) from None
            self._roll_back()
        # A caller's own OSError, raised inside a batch, is not a failure to write.
        if isinstance(error, DamageError) or (isinstance(error, OSError) and own_failure):
            raise self.explain(error) from None

    def explain(self, error: BaseException) -> BaseException:
        label = self.log.label
        if isinstance(error, FileExistsError):
            return ExistsError(f"{label}: the session already exists")
        if isinstance(error, OSError):
            return WriteError(f"{label}: cannot write: {error.strerror}; what was acknowledged before is safe")
        return error.for_writer(label) if isinstance(error, DamageError) else error

    def _roll_back(self) -> None:
        end = self.committed.end
        self.appender.rewind(end, 0 if self.staged else end - commit.SIZE)
        self._reset()
        if self.appender.needs_mending:
            try:
                self.appender.mend(sync=not self.staged)
            except OSError:
                pass  # tried again before the next change

    def _commit(self, forced: bool = False) -> None:
        state, appender, before = self.state, self.appender, self.committed
        if not (forced or appender.end > before.end or self.keys or self.summary_changed or state.leaf != before.leaf):
            if self.durable and not self.staged and appender.synced < before.end:
                self._sync()
            return
        if self.keys:
            self._reader.state.keys = state.keys
            index = self._reader.keys
            index.extend(self.keys, self.add, appender.flush)
            state.keys, self.keys = index.newest, {}
        self.checkpoint_if_due()
        self.write_summary()
        if self.staged:
            appender.flush()
        else:
            if appender.end - appender.synced > _UNSYNCED_LIMIT:
                appender.sync()
            self._write_commit(appender.synced)
            if self.durable:
                self._sync()
            else:
                appender.flush()
        state.end = appender.end
        self.committed = state.copy()

    def write_summary(self) -> None:
        """Add the summary now, if it has changed. A commit does so by itself."""
        if self.summary_changed and self.summary:
            self.state.summary, self.summary_changed = self.add(records.SUMMARY, self.summary.encode()), False

    def _write_commit(self, durable: int) -> None:
        self.state.durable = durable
        self.state.loose_records += 1
        self.appender.add(records.COMMIT, self.state.encode())

    def _sync(self) -> None:
        self.appender.sync()
        if not self.log.disk.is_named(self.log.fd, self.log.path):
            raise WriteError(f"{self.log.label}: the file was removed, moved or replaced under the writer")

    def announce(self) -> None:
        """Record this process as the writer. That promises nothing, so it is synced with the first change."""
        self.appender.adopt_unsynced()
        self.durable = False
        self._guarded(lambda: self._commit(forced=True))

    def publish(self) -> None:
        """Give a staged file its name. The sync comes first, so the commit can vouch for everything."""
        self._guarded(self._publish)

    def _publish(self) -> None:
        assert self.staged
        self._write_commit(self.appender.end)
        self.appender.flush()
        try:
            self.staged.publish()
        except BaseException:
            self.abandon()  # it may have its name already, so nothing in it may be rolled back
            raise
        self.appender.mark_synced()
        self.staged = None
        self.state.end = self.appender.end
        self.committed = self.state.copy()

    def close(self, last_change: Callable[[], None]) -> None:
        """End with a commit that vouches for every byte before it, then let go of the file.

        What `last_change` adds comes after the index, at the very end of the file.
        """
        try:
            if self.log.fd >= 0:
                self._guarded(lambda: self._finish(last_change))
        finally:
            self.abandon()

    def _finish(self, last_change: Callable[[], None]) -> None:
        state, appender = self.state, self.appender
        if appender.needs_mending:
            appender.mend(sync=not self.staged)
        if checkpoints.is_due_at_close(state, appender.end, bool(self.staged)) or checkpoints.is_due(
            state, appender.end
        ):
            self.checkpoint()
        last_change()
        self.write_summary()
        if appender.end - state.summary > 4096:  # again, so that a listing finds it in the last page
            state.summary = self.add(records.SUMMARY, self.log.record(state.summary, records.SUMMARY))
        state.closed = True
        if self.staged:
            self._publish()
            return
        if appender.synced < appender.end:
            appender.sync()
        self._write_commit(appender.end)
        self._sync()

    def _guarded(self, step: Callable[[], None]) -> None:
        try:
            step()
        except BaseException as failure:
            self._roll_back()
            raise self.explain(failure) from None

    def abandon(self) -> None:
        """Let go of the file without writing. A staged one vanishes."""
        if self.staged and self.log.fd >= 0:
            self.staged.discard()
        lock.release(self.log)
