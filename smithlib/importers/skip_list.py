"""A cache of the files that were read and gave a store nothing, so that they are not read or reported on every run.

A session records the stamps of its own sources. The others are listed here, outside the store: losing the list costs
only one more look at each.
"""

from __future__ import annotations

import marshal
import os

from xxhash import xxh3_64_hexdigest

from ..core.xdg import user_path
from .discovery import joint_stamp
from .outcome import FAILED
from .versions import mapping_versions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .outcome import Outcome


class SkipList:
    def __init__(self, store_folder: str) -> None:
        self._path = user_path("cache", "smith", "skipped-" + xxh3_64_hexdigest(os.fsencode(store_folder)))
        self._mappings = mapping_versions()  # a new mapping may make more of a file
        self._files: dict[str, dict[str, Any]] = {}  # by the first word of their stamps
        self._is_changed = False
        try:
            with open(self._path, "rb") as file:
                mappings, files = marshal.loads(file.read())
            self._files = files if mappings == self._mappings else {}
        except (OSError, EOFError, ValueError, TypeError):
            pass

    def covers(self, stamp: str, is_named: bool = False) -> bool:
        """Whether a file is as it was when it was skipped. One that failed is tried again when it is named."""
        entry = self._files.get(stamp.partition(" ")[0])
        if not entry or entry["stamp"] != stamp or (is_named and entry["failed"]):
            return False
        return bool(joint_stamp(entry["path"], entry["watched"]) == entry["watched_stamp"])

    def has_titles(self, stamp: str) -> bool:
        """Whether a skipped file holds titles for other sessions, which may arrive later."""
        return bool(self._files.get(stamp.partition(" ")[0], {}).get("has_titles"))

    def add(self, outcome: Outcome) -> None:
        entry = {
            "path": os.path.abspath(outcome.path),
            "stamp": outcome.stamp,
            "watched": outcome.watched,
            "watched_stamp": outcome.watched_stamp,
            "failed": outcome.result == FAILED,
            "has_titles": bool(outcome.offers) and not outcome.session,
        }
        file = outcome.stamp.partition(" ")[0]
        self._is_changed |= self._files.get(file) != entry
        self._files[file] = entry

    def save(self) -> None:
        if not self._is_changed:
            return
        self._is_changed = False
        self._files = {file: entry for file, entry in self._files.items() if os.path.exists(entry["path"])}
        temporary = f"{self._path}.{os.getpid()}"
        try:
            os.makedirs(os.path.dirname(self._path), 0o700, exist_ok=True)
            with open(temporary, "wb") as file:
                file.write(marshal.dumps((self._mappings, self._files)))
            os.replace(temporary, self._path)
        except OSError:
            pass  # it is only a cache
