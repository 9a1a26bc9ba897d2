"""Applies entries to their files, one whole file at a time. A file with a fault is reported and left as it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import Notice, SmithError, WriteError
from .entries import Entry, WholeFile
from .files import Original
from .ledger import Ledger


@dataclass(frozen=True)
class Change:
    """A file's text before and after, where None is no file, and the titles of the entries that made the difference."""

    path: Path
    before: str | None
    after: str | None
    titles: list[str]


class Editor:
    """With `dry_run`, the changes are worked out and nothing is written."""

    def __init__(self, ledger: Ledger, dry_run: bool, on_error: Callable[[SmithError], None]) -> None:
        self._ledger = ledger
        self._dry_run = dry_run
        self._on_error = on_error
        self.problems = 0

    def apply(self, entries: Sequence[Entry], remove: bool = False) -> list[Change]:
        changes = []
        for path in dict.fromkeys(entry.path for entry in entries):
            try:
                if change := self._edit(path, [entry for entry in entries if entry.path == path], remove):
                    changes.append(change)
            except (OSError, ValueError, RecursionError, WriteError) as error:
                self._report(SmithError(f"{path}: left as it is: {_cause(error)}"))
        return changes

    def _edit(self, path: Path, entries: list[Entry], remove: bool) -> Change | None:
        original, made = Original.read(path), self._ledger.made_in(path)
        text, titles = original.text, []
        for entry in reversed(entries) if remove else entries:
            try:
                edited = entry.added_to(text, made) if entry.wanted and not remove else entry.removed_from(text, made)
            except Notice as notice:
                self._report(Notice(f"{path}: {notice}, so it is left as it is"))
                continue
            if edited != text and entry.title not in titles:
                titles.append(entry.title)
            text = edited
        is_ours = original.data is None or path in self._ledger.files or isinstance(entries[0], WholeFile)
        after = None if is_ours and not text.strip() else text
        if titles and not self._dry_run:
            self._ledger.make_folder(path.resolve().parent)
            original.replace(after)
            self._ledger.note(path, made, is_ours)
        if remove:
            self._ledger.forget(path)
        return Change(path, None if original.data is None else original.text, after, titles) if titles else None

    def _report(self, problem: SmithError) -> None:
        self.problems += 1
        self._on_error(problem)


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "it is not UTF-8"
    if isinstance(error, ValueError | RecursionError):
        return f"it cannot be read as settings: {error}"
    return getattr(error, "strerror", None) or str(error)
