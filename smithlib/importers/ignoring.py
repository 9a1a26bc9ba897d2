"""The store's `ignore` file: sessions that are never imported, by id or by a glob of their folder."""

import glob
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from ..core.errors import InputError, SmithError
from ..core.refs import SUFFIX

_COMMENT = re.compile(r"(?:^|\s)#.*")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_LITERAL_START = re.compile(r"/[^*?\[]*(?=/|$)")


class IgnoreList:
    """Each line may be an id, the start of a line of smith-ls, or a folder as one would type it in a shell."""

    def __init__(self, store_folder: str) -> None:
        self.path = os.path.join(store_folder, "ignore")
        try:
            with open(self.path, encoding="utf-8-sig", errors="surrogateescape") as file:
                lines = [line.strip() for line in file if _COMMENT.sub("", line).strip()]
        except (FileNotFoundError, NotADirectoryError):
            lines = []
        except OSError as error:
            raise SmithError(f"{self.path}: {error.strerror}") from None
        if any("\0" in line for line in lines):
            raise InputError(f"{self.path}: holds NUL bytes; if it is UTF-16, save it as UTF-8")
        self._ids = {_id_in(line) for line in lines}
        # A folder's name may hold what looks like a comment, so the line counts both with it and without.
        texts = {text for line in lines for text in (line, _COMMENT.sub("", line).strip())}
        self._patterns = {pattern for text in texts for pattern in _patterns(text)}

    def __bool__(self) -> bool:
        return bool(self._ids)

    def covers(self, ids: list[str], cwd: str | None = None) -> bool:
        """A pattern covers the folders that it matches and those below them."""
        if any(id.lower() in self._ids for id in ids):
            return True
        folders = {_normal(cwd), os.path.realpath(cwd) if cwd[0] == "/" and "\0" not in cwd else ""} if cwd else ()
        return any(_is_within(folder + "/", pattern) for folder in filter(None, folders) for pattern in self._patterns)


def _id_in(line: str) -> str:
    word = line.split()[0].strip("\"',").lower()
    return os.path.basename(word).removesuffix(SUFFIX) if word.endswith(SUFFIX) else word.partition(":")[0]


def _normal(path: str) -> str:
    """Windows takes either slash, and ignores case."""
    return os.path.normpath(path.replace("\\", "/").lower() if _WINDOWS_PATH.match(path) else path)


def _patterns(text: str) -> Iterator[str]:
    unquoted = text.replace('"', "").replace("'", "")
    for spelling in {text, unquoted, unquoted if _WINDOWS_PATH.match(unquoted) else unquoted.replace("\\", "")}:
        path = _normal(os.path.expanduser(os.path.expandvars(spelling)))
        path = re.sub(r"(?<=[^*])(?:/\*+)+$", "", path)  # the folder itself is covered too
        if start := _LITERAL_START.match(path):
            real = os.path.realpath(start[0])
            yield from ((folder + path[start.end() :]).rstrip("/") for folder in (real, glob.escape(real)))
        is_anchored = path.startswith("/") or _WINDOWS_PATH.match(path)
        yield path.rstrip("/") if is_anchored else "*/" + path.removeprefix("**/")


def _is_within(folder: str, pattern: str) -> bool:
    return folder.startswith(pattern + "/") or fnmatchcase(folder, pattern + "/*")
