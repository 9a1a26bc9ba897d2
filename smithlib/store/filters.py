"""Choosing sessions by folder, source, git branch, touched file and time."""

from __future__ import annotations

import os

from ..core import limits
from ..core.errors import InputError
from ..core.times import to_ms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..core.times import When
    from ..storage import FileEnd, Reader

_IMPORTED = ("claude", "codex", "pi", "gemini", "opencode", "copilot", "cursor", "qwen", "droid")
SOURCES = ("smith", *_IMPORTED, "openai-agents", "claude-sdk")


def _is_windows(folder: str) -> bool:
    return folder.startswith("\\\\") or (folder[:1].isalpha() and folder[1:3] in (":\\", ":/"))


def _spellings(folder: str) -> list[str]:
    """A session may have recorded a folder with or without its symbolic links resolved, or on Windows."""
    return [folder] if _is_windows(folder) else [os.path.abspath(folder), os.path.realpath(folder)]


def _as_prefix(folder: str) -> str:
    """The start that the paths below a folder share. Windows minds neither case nor the kind of slash."""
    return (folder.replace("\\", "/").lower() if _is_windows(folder) else folder).rstrip("/") + "/"


class Filter:
    """What a session must be to be chosen. `cwd` means that folder or one below it, and both times are inclusive."""

    def __init__(
        self,
        *,
        cwd: str | os.PathLike[str] | None = None,
        source: str | Iterable[str] | None = None,
        branch: str | None = None,
        touched: str | os.PathLike[str] | None = None,
        since: When | None = None,
        until: When | None = None,
    ) -> None:
        for name, value in ("cwd", cwd), ("touched", touched), ("branch", branch):
            if value == "":  # most likely an unset variable, which must not choose every session
                raise InputError(f"the {'name' if name == 'branch' else 'path'} to filter by ({name}) is empty")
        self.folders = () if cwd is None else tuple(map(_as_prefix, _spellings(os.fspath(cwd))))
        self.sources = (source,) if isinstance(source, str) and source else tuple(source or ())
        self.branch = branch
        self.touched = None
        if touched is not None:
            from ..changes.paths import PathPattern

            self.touched = PathPattern(os.fspath(touched))
        self.timed = since is not None or until is not None
        self.since = limits.EARLIEST_MS if since is None else to_ms(since)
        self.until = limits.LATEST_MS if until is None else to_ms(until, end_of_day=True)

    def __bool__(self) -> bool:
        return bool(self.timed or self.folders or self.sources or self.branch or self.touched)

    def admits_labels(self, session: Reader | FileEnd) -> bool:
        """Whether the session passes all but the exact test of times, for callers that go on to test each entry."""
        if session.updated < self.since:
            return False
        if self.sources and session.summary.source not in self.sources:
            return False
        if self.branch and session.summary.branch != self.branch:
            return False
        if self.folders and not any(
            _as_prefix(each).startswith(self.folders) for each in session.summary.working_folders
        ):
            return False
        if self.touched:
            from ..changes.touched import touches

            return touches(session, self.touched)
        return True

    def admits(self, session: Reader | FileEnd) -> bool:
        return self.admits_labels(session) and (not self.timed or session.is_active_between(self.since, self.until))
