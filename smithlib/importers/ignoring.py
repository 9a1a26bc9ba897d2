"""The store's `ignore` file: sessions that are never imported, by id or by a glob of their folder."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from ..core.errors import InputError, SmithError
from ..core.refs import SUFFIX
from ..storage import Summary
from .transcript import Transcript

_MOST_ANCESTORS = 32
_COMMENT = re.compile(r"(?:^|\s)#.*")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_LITERAL_START = re.compile(r"/[^*?\[]*(?=/|$)")


class IgnoreList:
    """Each line may be an id, the start of a line of smith-ls, or a folder as one would type it in a shell."""

    def __init__(self, store_folder: str, summary_of: Callable[[str], Summary | None]) -> None:
        self._summary_of = summary_of  # of the stored session with an id
        self._parents: dict[str, bool] = {}  # whether each is covered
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

    def covers(self, transcript: Transcript, depth: int = 0) -> bool:
        """Whether the list names the transcript's session, or any of those that it is a subagent of."""
        identity = transcript.identity
        if not self._ids or depth > _MOST_ANCESTORS:
            return False
        if self._names([transcript.id_of(identity.name), identity.source_id], identity.cwd):
            return True
        if not identity.parent:
            return False
        if (id := transcript.id_of(identity.parent)) not in self._parents:
            is_covered = self._names([identity.parent.partition(" ")[0]]) or self._covers_stored(id)
            if not is_covered and not self._summary_of(id) and (parent := transcript.parent()):
                is_covered = self.covers(parent, depth + 1)
            self._parents[id] = is_covered
        return self._parents[id]

    def _covers_stored(self, id: str, depth: int = 0) -> bool:
        if depth > _MOST_ANCESTORS or not (summary := self._summary_of(id)):
            return self._names([id])
        if self._names([id, summary.source_id or id], summary.cwd):
            return True
        return bool(summary.parent_session and self._covers_stored(summary.parent_session, depth + 1))

    def _names(self, ids: list[str], cwd: str | None = None) -> bool:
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
