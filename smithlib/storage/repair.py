"""Making a file fit to append to after a crash, without destroying a byte."""

import os
from collections.abc import Iterator

from xxhash import xxh3_64

from . import pages
from .commit import Commit
from .disk import Disk
from .log import Log
from .staging import StagedFile, write_all

_STEP = 1 << 20


def _file_bytes(log: Log, start: int, stop: int) -> Iterator[tuple[int, bytes]]:
    for at in range(start, stop, _STEP):
        yield at, log.disk.read(log.fd, min(_STEP, stop - at), at)


def repair(log: Log, state: Commit) -> str | None:
    """Cut the file back to `state`. Returns the file in which the unfinished tail was saved, if any."""
    disk, keep = log.disk, pages.file_size(state.end)
    saved = _save_tail(log, keep, size) if (size := disk.size(log.fd)) > keep else None
    # If the last writer's fsync failed, the cache may show bytes that no later fsync would write.
    for at, data in _file_bytes(log, pages.file_size(state.durable), keep):
        write_all(disk, log.fd, data, at)
    if saved:
        disk.truncate(log.fd, keep)
    if saved or not state.closed:
        # Synced now, so that cut records cannot come back among new ones.
        disk.sync(log.fd)
        state.durable = state.end
    log.size, log.window = state.end, b""
    return saved


def _save_tail(log: Log, start: int, stop: int) -> str:
    digest = xxh3_64()
    for _, data in _file_bytes(log, start, stop):
        digest.update(data)
    path = f"{log.path}.tail-{start}-{digest.hexdigest()}"
    save_bytes(log, start, stop, path, log.disk.exists(path))
    return path


def save_bytes(log: Log, start: int, stop: int, path: str, replace: bool) -> None:
    """Make a durable file of the bytes between two file offsets."""
    staged = StagedFile(log.disk, path, replace)
    try:
        for at, data in _file_bytes(log, start, stop):
            write_all(log.disk, staged.fd, data, at - start)
        staged.publish()
    finally:
        staged.discard()
        log.disk.close(staged.fd)


def leftovers(disk: Disk, path: str) -> list[str]:
    """The saved tails of a session, and any copy of it that a crash left half made."""
    folder, name = os.path.split(path)
    prefixes = (f"{name}.tail-", f".{name}.")
    return sorted(os.path.join(folder, found) for found in disk.list(folder or ".") if found.startswith(prefixes))


def remove_leftovers(disk: Disk, path: str) -> None:
    for leftover in leftovers(disk, path):
        disk.remove(leftover)
    disk.sync_folder(os.path.dirname(path))


def remove_session(disk: Disk, path: str) -> None:
    """Remove a session's file for good, after its leftovers. The caller holds its lock."""
    for file in *leftovers(disk, path), path:
        disk.remove(file)
    disk.sync_folder(os.path.dirname(path))
