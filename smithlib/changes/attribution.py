"""Deciding which change wrote each line of a file, from changes that are offered newest first."""

from __future__ import annotations

from .alignment import Alignment, FoldedFile
from .index import line_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..storage import ChangeRow
    from .model import FileChange

# How good a claim on a line is. An older change takes a line from a newer one only with a better claim.
_LONE = 1  # it added such a line, but among other neighbours
_OVERWRITTEN = 2  # it wrote the whole file over a text that is not recorded, so it may have carried the line along
_FIRM = 3


class Attribution:
    """`authors` maps the index of each line that is claimed to the number under which its change was offered."""

    def __init__(self, text: str, wanted: range) -> None:
        self._file = FoldedFile(text)
        self.authors: dict[int, int] = {}
        self._claims: dict[int, int] = {}
        self._open = set(wanted)
        places = self._file.places
        self._hashes = {line_hash(line) for line in places}
        self._unique = {line_hash(line): at[0] for line, at in places.items() if len(at) == 1}
        self._repeated = {line_hash(line): at for line, at in places.items() if len(at) > 1}
        self._offered: set[int] = set()
        self._settled = self._file.settled

    @property
    def is_complete(self) -> bool:
        return not self._open

    def may_claim(self, row: ChangeRow) -> bool:
        """Whether a change is worth reading."""
        if row.checksum in self._offered:
            return False
        if (hashes := row.hashes) is None:
            return True
        present = self._hashes.intersection(hashes)
        if any(self._unique[each] not in self._settled for each in present if each in self._unique):
            return True
        # Lines that the file repeats are in most changes, so they count only if much of this one is still there.
        return 2 * len(present) >= len(hashes) and any(
            not self._settled.issuperset(self._repeated[each]) for each in present if each in self._repeated
        )

    def offer(self, author: int, row: ChangeRow, change: FileChange) -> None:
        is_overwrite = change.before is None and not change.replacements
        if not is_overwrite:  # an older change with the same texts has no better claim
            self._offered.add(row.checksum)
        for replacement in change.as_replacements():
            for run in Alignment(self._file, replacement).runs():
                claim = _LONE if not run.is_firm else _OVERWRITTEN if is_overwrite else _FIRM
                for line in run.added:
                    self._claim(line, author, claim)

    def _claim(self, line: int, author: int, claim: int) -> None:
        held = self._claims.get(line, 0)
        if claim > held or held == _OVERWRITTEN:
            self.authors[line], self._claims[line] = author, claim
        if claim == _FIRM:
            self._settled.add(line)
            self._open.discard(line)
