"""Joining a line of output that was committed in pieces, in the entry that ends it."""

from ..core.errors import DamageError
from ..storage import Reader, StoredEntry
from .branch import Branch
from .paging import PagedBlock

# A longer piece stays in its entry, and so does every so-manyth, which bounds the way back along an endless line.
_LONGEST_PIECE = 1024
_MOST_PIECES = 256


def join_split_lines(reader: Reader, branch: Branch, entry: StoredEntry, text: PagedBlock) -> PagedBlock:
    """The entry's text, with the start of its first line and without a last line that goes on in the branch."""
    piece = _open_piece(entry)
    if piece and entry.number + 1 in branch and _continues(reader, entry.number + 1):
        if len(piece) == text.size:
            return text.reshaped(b"", 0)
        return text.reshaped(_line_start(reader, entry), text.size - len(piece))
    return text.reshaped(_line_start(reader, entry), text.size)


def _open_piece(entry: StoredEntry) -> bytes:
    """The unfinished last line, if it may move to the next entry."""
    if not entry.ends_mid_line or entry.block_count != 1 or entry.number % _MOST_PIECES == 0:
        return b""
    end = entry.size - 1  # storage ends the line
    piece = b"".join(entry.pieces(max(end - _LONGEST_PIECE - 1, 0), end)).rpartition(b"\n")[2]
    return piece if len(piece) <= _LONGEST_PIECE else b""


def _continues(reader: Reader, number: int) -> bool:
    try:
        entry = reader.entry(number)
    except DamageError:
        return False
    return entry.continues_line and entry.block_count == 1


def _line_start(reader: Reader, entry: StoredEntry) -> bytes:
    pieces = []
    try:
        while entry.continues_line:
            entry = reader.entry(entry.number - 1)
            pieces.append(_open_piece(entry))
            if not 0 < len(pieces[-1]) == entry.size - 1:
                break
    except DamageError:
        pass  # shown as a gap in its own place
    return b"".join(reversed(pieces))
