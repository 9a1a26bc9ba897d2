"""Choosing sessions by folder, source, touched file and time."""

from __future__ import annotations

import os

from ..core import limits
from ..core.errors import InputError
from ..core.times import to_ms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.times import When
    from ..storage.reader import Reader

SOURCES = ("smith", "claude", "codex", "pi", "gemini", "openai-agents", "claude-sdk")


class Filter:
    """`cwd` is that folder or below. Both times are inclusive."""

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
        """All but the exact test of times, for callers that go on to test each entry."""
        if reader.state.updated < self.since:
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
        return self.admits_labels(reader) and (not self.timed or self._has_entry_in_range(reader))

    def _has_entry_in_range(self, reader: Reader) -> bool:
        number = reader.count
        if not number:
            return bool(self.since <= reader.state.updated <= self.until)
        while number:  # from the newest, where a recent range is met at once
            segment = reader.index.find(number) or reader.index.tail()[0]
            if segment.earliest <= self.until and segment.latest >= self.since:
                if segment.offset and (segment.earliest >= self.since or segment.latest <= self.until):
                    return True
                entries = reader.read(range(number, segment.first - 1, -1))
                if any(self.since <= entry.time_ms <= self.until for entry in entries):
                    return True
            number = segment.first - 1
        return False
