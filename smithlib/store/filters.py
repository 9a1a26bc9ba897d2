"""Choosing sessions by folder, source, touched file and time."""

from __future__ import annotations

import os

from ..core import limits
from ..core.errors import InputError
from ..core.times import to_ms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.times import When
    from ..storage import Reader

SOURCES = ("smith", "claude", "codex", "pi", "gemini", "openai-agents", "claude-sdk")


class Filter:
    """What a session must be to be chosen. `cwd` means that folder or one below it, and both times are inclusive."""

    def __init__(
        self,
        *,
        cwd: str | os.PathLike[str] | None = None,
        source: str | None = None,
        touched: str | os.PathLike[str] | None = None,
        since: When | None = None,
        until: When | None = None,
    ) -> None:
        if "" in (cwd, touched):  # most likely an unset variable, which must not choose every session
            raise InputError(f"the path to filter by ({'cwd' if cwd == '' else 'touched'}) is empty")
        # A session may have recorded the folder with or without its symbolic links resolved.
        spellings = () if cwd is None else (os.path.abspath(cwd), os.path.realpath(cwd))
        self.folders = tuple(os.path.join(folder, "") for folder in spellings)
        self.source = source
        self.touched = None if touched is None else os.fspath(touched)
        self.timed = since is not None or until is not None
        self.since = limits.EARLIEST_MS if since is None else to_ms(since)
        self.until = limits.LATEST_MS if until is None else to_ms(until, end_of_day=True)

    def __bool__(self) -> bool:
        return bool(self.timed or self.folders or self.source or self.touched)

    def admits_labels(self, reader: Reader) -> bool:
        """Whether the session passes all but the exact test of times, for callers that go on to test each entry."""
        if reader.updated < self.since:
            return False
        if self.source and reader.summary.source != self.source:
            return False
        if self.folders and not ((cwd := reader.summary.cwd) and (cwd + "/").startswith(self.folders)):
            return False
        if self.touched:
            from ..changes.touched import touches

            return touches(reader, self.touched)
        return True

    def admits(self, reader: Reader) -> bool:
        return self.admits_labels(reader) and (not self.timed or reader.is_active_between(self.since, self.until))
