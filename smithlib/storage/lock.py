"""The writer lock: one holder per file, freed when the holder dies, and never inherited."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import BusyError, DamageError, WriteError
from .discovery import discover
from .disk import Disk
from .log import Log

# Logs, not descriptors: a number may be reused once its log is closed.
_held: set[Log] = set()


def _disown_in_child() -> None:
    """Close the locked files in a forked child, which would otherwise keep the lock after the writer died."""
    for log in _held:
        log.close()
    _held.clear()


os.register_at_fork(after_in_child=_disown_in_child)


def acquire(log: Log) -> None:
    _held.add(log)
    try:
        if not log.disk.lock(log.fd):
            raise BusyError.held(log.label, _holder(log))
    except BaseException as error:
        _held.discard(log)
        if isinstance(error, OSError):
            raise WriteError(
                f"{log.label}: cannot write safely, this file system gives no lock ({error.strerror})"
            ) from None
        raise


def release(log: Log) -> None:
    """Unlock and close. Closing alone would leave the lock to any duplicate of the descriptor."""
    try:
        if log in _held:
            log.disk.unlock(log.fd)
    except OSError:
        pass  # closing is the other way to let go
    finally:
        _held.discard(log)
        log.close()


def open_locked(disk: Disk, path: str, label: str) -> Log:
    """The file that is at `path` once its lock is held: scrubbing may replace it in between."""
    for _ in range(10):
        try:
            log = Log(disk, disk.open(path, True), path, label)
            acquire(log)
            try:
                if disk.is_named(log.fd, path):
                    return log
            except OSError:
                release(log)
                raise
        except OSError as error:
            raise WriteError(f"{label}: cannot open for writing: {error.strerror}") from None
        release(log)
    raise BusyError(f"{label}: the file keeps being replaced")


@contextmanager
def locked(disk: Disk, path: str, label: str) -> Iterator[None]:
    """Keep writers out of a session, damaged or not, while it is replaced or removed."""
    log = open_locked(disk, path, label)
    try:
        yield
    finally:
        release(log)


def _holder(log: Log) -> int | None:
    """The pid of the lock's holder. It comes from the file, where a new holder puts it at once."""
    for _ in range(50):
        try:
            state, _flaw = discover(log)
            if not state.closed:
                os.kill(state.pid, 0)
                return state.pid
        except PermissionError:
            return state.pid
        except (ProcessLookupError, OverflowError):
            pass
        except DamageError:
            return None
        if not log.disk.is_locked(log.fd):
            return None
        time.sleep(0.005)
    return None if state.closed else state.pid
