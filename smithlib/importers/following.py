"""Watching the sources' folders, to import again as soon as anything in them is touched."""

import time
from collections.abc import Callable, Iterator

from ..core.errors import SmithError
from ..storage import Notifier
from .archive import Archive
from .outcome import Outcome

_SHORTEST_REST = 0.02  # lets a burst of lines become one commit
_LONGEST_REST = 1.0  # unless looking is slow; finds new folders, busy sessions, and what no watch covers
_IDLE_SHARE = 0.005  # of a core


def follow(archive: Archive, on_error: Callable[[SmithError], None]) -> Iterator[Outcome]:
    """Import whatever changes, for ever. A problem that persists is passed on once."""
    notifier = Notifier()
    reported: set[str] = set()

    def is_new(message: str) -> bool:
        known = message in reported
        reported.add(message)
        return not known

    def report(error: SmithError) -> None:
        if is_new(str(error)):
            on_error(error)

    try:
        while True:
            start = time.process_time()
            changed = archive.changed(report, notifier.watch)
            looking = time.process_time() - start
            for outcome in archive.take(changed):
                outcome.problems = [problem for problem in outcome.problems if is_new(problem)]
                yield outcome
            deadline = time.monotonic() + max(_LONGEST_REST, looking / _IDLE_SHARE)
            while not notifier.wait() and time.monotonic() < deadline:
                pass
            time.sleep(max(_SHORTEST_REST, looking))
    finally:
        notifier.close()
