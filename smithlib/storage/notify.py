"""Sleeping until files may have changed: on inotify or kqueue where a watch can be had, and else by the clock."""

import sys
import time
from contextlib import suppress
from typing import Protocol

# Even with a watch, look now and then: a lock is freed without an event, and network mounts send none.
HEARTBEAT = 0.25
POLL = 0.05
REMOTE_POLL = 1.0


class _FileEvents(Protocol):
    def watch(self, path: str) -> bool:
        """Start to watch, and say whether every change will be reported."""

    def wait(self, seconds: float) -> bool: ...

    def close(self) -> None: ...


class _Inotify:
    def __init__(self) -> None:
        from inotify_simple import INotify, flags

        self._inotify = INotify()
        self._events = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.MOVE_SELF
        self._events |= flags.CREATE | flags.MOVED_TO | flags.MASK_ADD

    def watch(self, path: str) -> bool:
        self._inotify.add_watch(path, self._events)
        return True

    def wait(self, seconds: float) -> bool:
        return bool(self._inotify.read(1000 * seconds))

    def close(self) -> None:
        self._inotify.close()


def _file_events() -> _FileEvents:
    if sys.platform == "linux":
        return _Inotify()
    else:  # noqa: RET505 (so that mypy checks each branch on its own platform)
        from .kqueue import Kqueue

        return Kqueue()


class Notifier:
    """Call `watch`, look at the files, then `wait`: in that order no change is missed."""

    def __init__(self, local: bool = True) -> None:
        self._poll = POLL if local else REMOTE_POLL
        self._events: _FileEvents | None = None
        self._complete = True  # whether all that was asked for since the last wait is watched
        if local:
            with suppress(OSError):  # the user's instances are used up
                self._events = _file_events()

    def watch(self, path: str) -> None:
        """Watch a file, or the files right in a folder. Cheap to repeat, which moves on to a file that replaced it."""
        if self._events:
            try:
                self._complete &= self._events.watch(path)
            except OSError:  # the watches are used up, or the file is gone
                self._complete = False

    def wait(self) -> bool:
        """True if something was touched. False if only time has passed, so that the caller must look for itself."""
        complete, self._complete = self._complete, True
        if self._events:
            return self._events.wait(HEARTBEAT if complete else self._poll)
        time.sleep(self._poll)
        return False

    def close(self) -> None:
        if self._events:
            self._events.close()
