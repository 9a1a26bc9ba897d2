"""Finding a session's last complete commit from the end of its file, whatever state that is in."""

from __future__ import annotations

from xxhash import xxh3_64_intdigest as checksum

from ..core.errors import DamageError, NewerFormatError
from . import pages, records
from .commit import SIZE, Commit, decode_commit
from .pages import NO_RECORD, PAGE_SIZE, ROOM
from .records import COMMIT, DAMAGED, HEADER, HEADER_SIZE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .log import Log

_POINTERS = {
    records.CHECKPOINT: "checkpoint",
    records.SUMMARY: "summary",
    records.ATTRIBUTES: "attributes",
    records.CURSOR: "cursor",
    records.KEY_RUN: "keys",
}


def discover(log: Log) -> tuple[Commit, DamageError | None]:
    """The visible state, and the damage that forced it to be pieced together, if any. Sets up `log`."""
    try:
        return _settled_end(log) or _unsettled_end(log)
    except NewerFormatError as error:
        raise NewerFormatError(f"{log.label}: {str(error).removeprefix(log.label + ': ')}") from None


def _settled_end(log: Log) -> tuple[Commit, None] | None:
    """The usual case, in one read: the file ends in a commit with nothing unsynced before it."""
    size = log.disk.size(log.fd)
    log.size, log.window = pages.stream_size(size), b""
    if size <= 0:
        return None
    page = (size - 1) // PAGE_SIZE
    data = log.disk.read(log.fd, size - page * PAGE_SIZE, page * PAGE_SIZE)
    header = pages.decode_header(data, page)
    if header is None:
        return None
    log.session, log.salt, at, _ = header
    log.window = data = data[pages.HEADER_SIZE :]
    log.window_start = page * ROOM
    last = len(data) - SIZE
    commit = _commit_at(log, page * ROOM + last) if records.leads_to(data, at, last) else None
    return (commit, None) if commit and commit.durable == commit.end - SIZE else None


def _unsettled_end(log: Log) -> tuple[Commit, DamageError | None]:
    _identify(log)
    newest = _newest_commit(log, log.size)
    if newest is None:
        # Every file is born with a commit, so this is no unfinished write.
        return replay(log, Commit(), log.size), log.damage(0, log.size, "no intact commit")
    durable, complete = newest.durable, None
    # Above the durable offset writes may have landed in any order: trust only an unbroken run.
    for start, end, type, body in log.walk(durable, newest.end):
        if type == DAMAGED or not all(map(log.page_header, range(-(-start // ROOM), -(-end // ROOM)))):
            break
        if type == COMMIT:
            complete = decode_commit(body, end) or complete
    complete = complete or _commit_at(log, durable - SIZE)
    if complete:
        complete.durable = durable
        return complete, None
    older = _newest_commit(log, durable) or Commit()
    if newest.end - SIZE == durable:
        # The commit is intact and only a page header inside it is not: as unfinished as a torn one.
        if older.end:
            older.durable = older.end
            return older, None
        return newest, None
    return replay(log, older, durable), log.damage(max(0, durable - SIZE), durable)


def replay(log: Log, base: Commit, stop: int) -> Commit:
    """The state that the intact records between `base` and `stop` amount to, without their commit."""
    state = base.copy()
    for start, end, type, body in log.walk(base.end, stop):
        if type == records.ENTRY and state.entries < (number := int.from_bytes(body[:4], "little")) < end:
            state.entries = state.leaf = number
        elif type in _POINTERS:
            setattr(state, _POINTERS[type], start)
    state.durable = state.end = stop
    state.closed = False
    return state


def _commit_at(log: Log, offset: int) -> Commit | None:
    try:
        return decode_commit(log.record(offset, COMMIT, SIZE), offset + SIZE) if offset > 0 else None
    except DamageError:
        return None


def _identify(log: Log) -> None:
    """Take the id and salt from the first intact page header, or failing that the salt from a record."""
    for page in range(-(-log.size // ROOM)):
        data = log.disk.read(log.fd, pages.HEADER_SIZE, page * PAGE_SIZE)
        if header := pages.decode_header(data, page):
            log.session, log.salt = header[:2]
            return
    data, at = log.read(0, ROOM), -1
    while 0 <= (at := data.find(records.MARKER, at + 1)) <= len(data) - HEADER_SIZE:
        _, _, length, body_check, check = HEADER.unpack_from(data, at)
        if length < ROOM and checksum(data[at + HEADER_SIZE : at + HEADER_SIZE + length], at) == body_check:
            log.salt = check ^ records.header_check(data[at : at + 14], at)
            if next(log.walk(at + HEADER_SIZE + length, log.size), (0, 0, COMMIT))[2] != DAMAGED:
                return
    size = log.disk.size(log.fd)
    raise DamageError(f"{log.label}: not a smith session, or its header is destroyed", 0, max(size, 1))


def _newest_commit(log: Log, stop: int) -> Commit | None:
    """The last intact commit record before `stop`. Page headers lead over a long unfinished write."""
    page = (stop - 1) // ROOM
    while page >= 0:
        header = log.page_header(page)
        if header is None and page:
            page -= 1
            continue
        first, named = header[2:] if header else (0, 0)
        found = None
        if first != NO_RECORD:
            for _, end, type, body in log.walk(page * ROOM + first, stop, (COMMIT,)):
                if type == COMMIT:
                    found = decode_commit(body, end) or found
        if found or (named + SIZE <= stop and (found := _commit_at(log, named))):
            return found
        if not 0 < named < page * ROOM:
            return None
        page, stop = named // ROOM, named
    return None
