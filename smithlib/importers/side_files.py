"""The files around a transcript, as its format sees them: on disk, or else in a session's stored source."""

import glob
import os
import time
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase

from ..formats.base import Files
from ..masking import Masker
from .discovery import stamp_at


class SideFiles(Files):
    """Notes which files the format wants `kept`. `stored` gives those that a session holds, by their names."""

    def __init__(self, path: str, is_on_disk: bool = True) -> None:
        self.path = path
        self.stored: dict[str, Callable[[], bytes]] = {}
        self.kept: list[str] = []
        self.missing: list[str] = []
        self._is_on_disk = is_on_disk

    def _on_disk(self, name: str) -> str | None:
        path = os.path.normpath(os.path.join(os.path.dirname(self.path), name))
        return path if self._is_on_disk and os.path.isfile(path) and os.access(path, os.R_OK) else None

    def has(self, name: str) -> bool:
        return bool(self._on_disk(name)) or os.path.normpath(name) in self.stored

    def stamp(self, name: str) -> str:
        return stamp_at(path) if (path := self._on_disk(name)) else ""

    def modified_ms(self) -> int:
        path = self._on_disk(os.path.basename(self.path))
        return round((os.path.getmtime(path) if path else time.time()) * 1000)

    def read(self, name: str) -> bytes:
        if path := self._on_disk(name):
            with open(path, "rb") as file:
                return file.read()
        return self.stored.get(os.path.normpath(name), bytes)()

    def keep(self, name: str) -> bytes:
        (self.kept if self.has(name) else self.missing).append(name)
        return self.read(name)

    def checksum(self, text: str) -> str:
        plain = super().checksum(text)
        keyed = Masker.keyed(plain.encode())
        return keyed[:8].hex() if keyed else plain

    def glob(self, pattern: str) -> list[str]:
        on_disk = glob.glob(pattern, root_dir=os.path.dirname(self.path)) if self._is_on_disk else []
        return sorted({*on_disk, *[name for name in self.stored if fnmatchcase(name, pattern)]})


def watched_names(patterns: Iterable[str]) -> list[str]:
    """What changes when a file appears that matches a pattern: that file, or the folder above the first star."""
    return sorted({os.path.dirname(it.partition("*")[0]) or "." if "*" in it else it for it in patterns})
