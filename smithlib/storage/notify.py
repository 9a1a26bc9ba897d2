"""Sleeping until files may have changed: on inotify where there is a watch to be had, else by the clock."""

from __future__ import annotations

import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from inotify_simple import INotify

# Even with a watch, look now and then: a lock is freed without an event, and network mounts send none.
HEARTBEAT = 0.25
POLL = 0.05
REMOTE_POLL = 1.0


class Notifier:
    """Call `watch`, look at the files, then `wait`: in that order no change is missed."""

    def __init__(self, local: bool = True) -> None:
        self._poll = POLL if local else REMOTE_POLL
        self._inotify: INotify | None = None
        self._complete = True
        if local and sys.platform == "linux":
            from inotify_simple import INotify, flags

            self._events = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.MOVE_SELF
            self._events |= flags.CREATE | flags.MOVED_TO | flags.MASK_ADD
            try:
                self._inotify = INotify()
            except OSError:
                pass  # the user's instances are used up

    def watch(self, path: str) -> None:
        """A file, or the files right in a folder. Cheap to repeat, which moves on to a file that replaced it."""
        if self._inotify:
            try:
                self._inotify.add_watch(path, self._events)
            except OSError:  # the watches are used up, or the file is gone
                self._complete = False

    def wait(self) -> bool:
        """True if something was touched. False if only time has passed, so that the caller must look for itself."""
        complete, self._complete = self._complete, True
        if self._inotify:
            return bool(self._inotify.read(1000 * (HEARTBEAT if complete else self._poll)))
        time.sleep(self._poll)
        return False

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
