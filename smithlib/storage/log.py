"""Checked reads of one open session file: stream bytes, single records, and walks that outlast damage."""

from __future__ import annotations

from xxhash import xxh3_64_intdigest as checksum

from ..core.errors import DamageError, NewerFormatError, SmithError
from . import pages, records
from .pages import PAGE_SIZE, ROOM
from .records import DAMAGED, HEADER_SIZE, decode_header

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterator

    from .disk import Disk

_FIRST_READ = 512
_READ_AHEAD = 64 << 10

# glibc maps and unmaps each large buffer anew until it has seen a larger one freed. The page faults of that
# double the cost of reading a segment, and this allocation, which touches no page, ends them.
bytes(4 << 20)


def read_stream(disk: Disk, fd: int, start: int, end: int) -> bytes:
    """The file's bytes between two stream offsets, without its page headers."""
    page, within = divmod(start, ROOM)
    first, room = page * PAGE_SIZE + pages.HEADER_SIZE + within, ROOM - within
    if end - start <= room:
        return disk.read(fd, end - start, first) if start < end else b""
    raw = memoryview(disk.read(fd, pages.file_size(end) - first, first))
    rest = range(room + pages.HEADER_SIZE, len(raw), PAGE_SIZE)
    return b"".join([raw[:room], *[raw[at : at + ROOM] for at in rest]])


class Log:
    """`label` names the session in messages. `window` holds stream bytes from `window_start`, read ahead."""

    __slots__ = ("disk", "fd", "label", "path", "salt", "session", "size", "window", "window_start")

    def __init__(self, disk: Disk, fd: int, path: str, label: str) -> None:
        self.disk = disk
        self.fd = fd
        self.path = path
        self.label = label
        self.session = self.window = b""
        self.salt = self.size = self.window_start = 0

    def close(self) -> None:
        fd, self.fd = self.fd, -1
        if fd >= 0:
            self.disk.close(fd)

    __del__ = close

    def duplicate(self) -> Log:
        """A log that stays readable after this one is closed."""
        twin = Log(self.disk, self.disk.dup(self.fd), self.path, self.label)
        twin.session, twin.salt, twin.size = self.session, self.salt, self.size
        return twin

    def damage(self, start: int, end: int, what: str = "damaged") -> DamageError:
        first = pages.file_offset(start)
        stop = max(pages.file_size(end), first + 1)
        return DamageError(f"{self.label}: bytes {first}-{stop - 1}: {what}", first, stop)

    def read(self, offset: int, length: int) -> bytes:
        """Unchecked stream bytes; fewer where the file ends."""
        at = offset - self.window_start
        if at >= 0 and at + length <= len(self.window):
            return self.window[at : at + length]
        if self.fd < 0:
            raise SmithError(f"{self.label}: the session is closed")
        end = offset + length
        return read_stream(self.disk, self.fd, offset, end if end < self.size else self.size)

    def read_ahead(self, offset: int, length: int, stop: int) -> None:
        """Move the window to `offset` unless it holds `length` bytes from there. Bytes before `stop` must be final."""
        if not 0 <= offset - self.window_start <= len(self.window) - length and length < _READ_AHEAD // 4:
            self.window, self.window_start = self.read(offset, min(_READ_AHEAD, stop - offset)), offset

    def record(self, offset: int, type: int, size: int = 0) -> bytes:
        """The checked body of the record at `offset`. Knowing its whole `size` saves a read."""
        data, at = self.window, offset - self.window_start
        if not 0 <= at <= len(data) - HEADER_SIZE:
            data, at = self.read(offset, min(size or _FIRST_READ, 2 * records.MAX_BODY)), 0
        header = decode_header(data, at, offset, self.salt)
        if header is None or header[0] != type:
            raise self.damage(offset, offset + (size or HEADER_SIZE))
        _, length, check = header
        at += HEADER_SIZE
        body = data[at : at + length] if at + length <= len(data) else self.read(offset + HEADER_SIZE, length)
        if checksum(body, offset) != check or len(body) != length:
            raise self.damage(offset, offset + HEADER_SIZE + length)
        return body

    def page_header(self, page: int) -> pages.PageHeader | None:
        """None unless it is intact and belongs to this file."""
        header = pages.decode_header(self.disk.read(self.fd, pages.HEADER_SIZE, page * PAGE_SIZE), page)
        return header if header and header[:2] == (self.session, self.salt) else None

    def walk(
        self, offset: int, stop: int, wanted: Container[int] | None = None, batch: int = 8192
    ) -> Iterator[tuple[int, int, int, bytes]]:
        """Start, end, type and body of the records from `offset`; an unreadable stretch has type DAMAGED.

        Records that are not `wanted` are stepped over: their bodies are empty here, and unchecked.
        """
        salt, data, base = self.salt, b"", offset
        while offset < stop:
            at = offset - base
            if at + HEADER_SIZE > len(data):
                data, base, at = self.read(offset, min(batch, stop - offset)), offset, 0
            header = decode_header(data, at, offset, salt)
            if header is None:
                end = self._next_header(offset + 1, stop)
                yield offset, end, DAMAGED, b""
                offset = end
                continue
            type, length, check = header
            at += HEADER_SIZE
            end = offset + HEADER_SIZE + length
            if records.LAST_ESSENTIAL < type < records.SKIPPABLE:
                raise NewerFormatError(f"{self.label}: holds a record of type {type}, from a newer smith")
            if end > stop:
                yield offset, stop, DAMAGED, b""
            elif wanted is not None and type not in wanted:
                yield offset, end, type, b""
            else:
                body = data[at : at + length] if at + length <= len(data) else self.read(end - length, length)
                yield offset, end, type if checksum(body, offset) == check else DAMAGED, body
            offset = end

    def _next_header(self, offset: int, stop: int) -> int:
        """Where records start again: as a page header says, or else by the salted check of a record's."""
        while offset < stop:
            page, within = divmod(offset, ROOM)
            header = None if within else self.page_header(page)
            if header is None:
                data = self.read(offset, ROOM - within + HEADER_SIZE - 1)
                at = -1
                while (at := data.find(records.MARKER, at + 1, ROOM - within)) >= 0:
                    if decode_header(data, at, offset + at, self.salt):
                        return min(offset + at, stop)
            elif header[2] != pages.NO_RECORD:
                return min(offset + header[2], stop)
            offset += ROOM - within
        return stop
