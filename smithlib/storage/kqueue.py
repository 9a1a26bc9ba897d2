"""Watching files on macOS and the BSDs."""

import os
import select
import sys

assert sys.platform != "linux"
_MOST_OPEN_WATCHES = 64  # each takes a descriptor, of which macOS gives a process 256


class Kqueue:
    def __init__(self) -> None:
        self._queue = select.kqueue()
        self._watched: dict[str, int] = {}

    def watch(self, path: str) -> bool:
        """Start to watch, and say whether all will be reported: of a folder, new names are but growing files not."""
        if path in self._watched and not os.path.samestat(os.stat(path), os.fstat(self._watched[path])):
            os.close(self._watched.pop(path))  # which also ends its watch
        if path not in self._watched:
            if len(self._watched) >= _MOST_OPEN_WATCHES:
                return False
            self._watched[path] = fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            changes = select.KQ_NOTE_WRITE | select.KQ_NOTE_EXTEND | select.KQ_NOTE_ATTRIB
            changes |= select.KQ_NOTE_DELETE | select.KQ_NOTE_RENAME
            flags = select.KQ_EV_ADD | select.KQ_EV_CLEAR
            self._queue.control([select.kevent(fd, select.KQ_FILTER_VNODE, flags, changes)], 0)
        return not os.path.isdir(path)

    def wait(self, seconds: float) -> bool:
        return bool(self._queue.control(None, _MOST_OPEN_WATCHES, seconds))

    def close(self) -> None:
        while self._watched:
            os.close(self._watched.popitem()[1])
        self._queue.close()
