"""A session's stored source, read as a source again."""

import io
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial

from ..core.errors import DamageError
from ..formats.registry import Tool
from ..masking import MissingKeyError, reveal_bytes
from ..storage import Reader, SourceRole, SourceVersion
from .side_files import SideFiles
from .source import Source, Stream


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self._rest = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


class ArchivedSource(Source):
    """One stored version, with its secrets revealed. `root` is the tool's folder, if that is at hand."""

    def __init__(self, reader: Reader, version: SourceVersion, root: str | None = None) -> None:
        self.version = version
        self.label = reader.id
        self.path = version.path
        # Format 1 kept no paths, so the name is made up as Claude Code, whose format looks at it, would have it.
        summary = reader.summary
        name = version.path or f"{'agent-' if summary.parent_session else ''}{summary.source_id}.jsonl"
        self.files = SideFiles(os.path.join(root or "/", name), is_on_disk=root is not None)
        for other in version.source.versions:
            if other.role == SourceRole.SIDE_FILE:
                beside = os.path.relpath(os.path.join("/", other.path), os.path.join("/", os.path.dirname(name)))
                self.files.stored[other.path if os.path.isabs(other.path) else beside] = partial(revealed, other)

    def rewound(self) -> Stream:
        return io.BufferedReader(_Pieces(self.version.read(reveal_bytes)))

    def is_readable(self) -> bool:
        """Whether it is intact, and the key is at hand for its secrets."""
        try:
            return bool(sum(map(len, self.version.read(reveal_bytes))))
        except (DamageError, MissingKeyError):
            return False

    def name(self, tool: Tool) -> str:
        return self.path


def revealed(version: SourceVersion) -> bytes:
    return b"".join(version.read(reveal_bytes))


def archived(reader: Reader, pattern: str = "*") -> Iterator[ArchivedSource]:
    """The transcripts in a session whose names match or are unknown, newest first."""
    for version in reversed(reader.stored_source().versions):
        if version.role != SourceRole.SIDE_FILE and fnmatchcase(os.path.basename(version.path) or pattern, pattern):
            yield ArchivedSource(reader, version)
