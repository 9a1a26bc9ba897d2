"""The store's `ignore` file: sessions that are never imported, by id or by a glob of their folder."""

import os
from fnmatch import fnmatchcase

from ..core.errors import InputError, SmithError


class IgnoreList:
    def __init__(self, store_folder: str) -> None:
        path = os.path.join(store_folder, "ignore")
        try:
            with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
                lines = [text for line in file if (text := line.strip()) and not text.startswith("#")]
        except (FileNotFoundError, NotADirectoryError):
            lines = []
        except OSError as error:
            raise SmithError(f"{path}: {error.strerror}") from None
        if any("\0" in line for line in lines):
            raise InputError(f"{path}: holds NUL bytes; if it is UTF-16, save it as UTF-8")
        self._ids = {line.split()[0].lower() for line in lines}  # so that a line of smith-ls will do
        self._globs = [os.path.expanduser(line).rstrip("/") for line in lines]

    def covers(self, ids: list[str], cwd: str | None) -> bool:
        """A glob covers the folders that it matches and those below them."""
        if any(id.lower() in self._ids for id in ids):
            return True
        return cwd is not None and any(fnmatchcase(cwd + "/", glob + "/*") for glob in self._globs)
