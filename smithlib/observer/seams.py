"""Output is committed as it comes, often in mid-line. Here such a line is put together, in the entry that ends it."""

from __future__ import annotations

from ..core.errors import DamageError
from ..storage.entry import StoredEntry
from ..storage.layout import CONTINUES, OPEN
from ..storage.reader import Reader
from .branch import Branch
from .passages import Passage

# A longer piece stays in its entry, and so does every so-manyth, which bounds the way back along an endless line.
_LONGEST_PIECE = 1024
_MOST_PIECES = 256


def mended(reader: Reader, branch: Branch, entry: StoredEntry, passage: Passage) -> Passage:
    """The entry's text, with the start of its first line and without a last line that goes on in the branch."""
    piece = _open_piece(entry)
    if piece and entry.number + 1 in branch and _continues(reader, entry.number + 1):
        if len(piece) == passage.size:
            return passage.reshaped(b"", 0)
        return passage.reshaped(_handed_over(reader, entry), passage.size - len(piece))
    return passage.reshaped(_handed_over(reader, entry), passage.size)


def _open_piece(entry: StoredEntry) -> bytes:
    """The unfinished last line, if it may move to the next entry."""
    if not entry.flags & OPEN or entry.block_count != 1 or entry.number % _MOST_PIECES == 0:
        return b""
    end = entry.size - 1  # storage ends the line
    piece = b"".join(entry.pieces(max(end - _LONGEST_PIECE - 1, 0), end)).rpartition(b"\n")[2]
    return piece if len(piece) <= _LONGEST_PIECE else b""


def _continues(reader: Reader, number: int) -> bool:
    try:
        entry = reader.entry(number)
    except DamageError:
        return False
    return bool(entry.flags & CONTINUES) and entry.block_count == 1


def _handed_over(reader: Reader, entry: StoredEntry) -> bytes:
    pieces = []
    try:
        while entry.flags & CONTINUES:
            entry = reader.entry(entry.number - 1)
            pieces.append(_open_piece(entry))
            if not 0 < len(pieces[-1]) == entry.size - 1:
                break
    except DamageError:
        pass  # shown as a gap in its own place
    return b"".join(reversed(pieces))
