"""Putting records at the end of the file: paging, buffering, syncing, and taking back what failed."""

from __future__ import annotations

from ..core.errors import WriteError
from . import pages, records
from .log import Log
from .pages import ROOM
from .staging import write_all

_BUFFER = 1 << 20


class Appender:
    """`log.size` is what has been written, `end` includes the buffer, `synced` is what is on the disk."""

    def __init__(self, log: Log, synced: int, last_commit: int) -> None:
        self._log = log
        self.end = log.size
        self.synced = synced
        self.last_commit = last_commit
        self.needs_mending = False
        self._buffer: list[bytes | memoryview] = []
        # After a failed fsync the kernel may drop these pages, so they must be written again.
        self._unsynced: list[tuple[int, bytes]] = []

    def add(self, type: int, body: bytes) -> int:
        offset, log = self.end, self._log
        header = records.encode_header(type, body, offset, log.salt)
        end = offset + records.HEADER_SIZE + len(body)
        if 0 < offset % ROOM <= ROOM - (end - offset):
            self._buffer += header, body
        else:
            self._add_across_pages(type, memoryview(header + body), offset, end)
        if type == records.COMMIT:
            self.last_commit = offset
        self.end = end
        if end - log.size > _BUFFER:
            self.flush()
        return offset

    def _add_across_pages(self, type: int, record: memoryview, offset: int, end: int) -> None:
        at = offset
        while at < end:
            page, within = divmod(at, ROOM)
            if not within:
                first = 0 if at == offset else end - at if end - at < ROOM else pages.NO_RECORD
                named = offset if type == records.COMMIT and at > offset else self.last_commit
                self._buffer.append(pages.encode_header(page, self._log.session, self._log.salt, first, named))
            self._buffer.append(record[at - offset : at - offset + ROOM - within])
            at += ROOM - within

    def flush(self) -> None:
        if not self._buffer:
            return
        log, data = self._log, b"".join(self._buffer)
        at = pages.file_size(log.size)
        if log.fd < 0:
            raise WriteError(f"{log.label}: the session is closed, or belongs to the parent process")
        if not self.needs_mending and log.disk.size(log.fd) != at:
            raise WriteError(f"{log.label}: another program changed the file under the writer")
        self.needs_mending = True
        write_all(log.disk, log.fd, data, at)
        # Past this much the commit is a large one, which is never kept without a sync.
        if log.size - self.synced < _BUFFER:
            self._unsynced.append((at, data))
        self._buffer.clear()
        log.size = self.end
        self.needs_mending = False

    def sync(self) -> None:
        self.flush()
        self.needs_mending = True
        self._log.disk.sync(self._log.fd)
        self.mark_synced()

    def adopt_unsynced(self) -> None:
        """Treat the last writer's end record, for which no commit vouches yet, as this one's own unsynced bytes."""
        log, at = self._log, pages.file_size(self.synced)
        self._unsynced.append((at, log.disk.read(log.fd, pages.file_size(self.end) - at, at)))

    def mark_synced(self) -> None:
        self.synced = self.end
        self._unsynced.clear()
        self.needs_mending = False

    def rewind(self, end: int, last_commit: int) -> None:
        """Forget everything after `end`. If some of it reached the file, `mend` must follow."""
        self._buffer.clear()
        self.needs_mending = self.needs_mending or self._log.size > end
        self.end = self._log.size = end
        self.synced = min(self.synced, end)
        self.last_commit = last_commit

    def mend(self, sync: bool) -> None:
        """Make the file what it was at `end`. A staged file has its only sync when it is published."""
        log, size = self._log, pages.file_size(self.end)
        if log.fd < 0:
            return
        log.disk.truncate(log.fd, size)
        for at, data in self._unsynced:
            if at < size:
                write_all(log.disk, log.fd, data[: size - at], at)
        if sync:
            self.sync()
        else:
            self._unsynced.clear()
            self.needs_mending = False
