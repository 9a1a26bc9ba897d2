"""Search text and vocabulary, defined once for the index and for the scan."""

from __future__ import annotations

from stringzilla import contains

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

# Control sequences, terminated strings (titles, links), and the short escapes. None crosses a line end.
ESCAPE_SEQUENCE = rb"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|[\]P^_X][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[ -/]*+[0-~])"
UNFINISHED_ESCAPE = rb"\x1b(?:\[[0-?]*+[ -/]*+|[\]P^_X][^\x07\x1b\n]*+\x1b?|[ -/]*+)\Z"
# The only characters beyond ASCII that match ASCII letters when case is ignored.
_LONG_S, _KELVIN = "\u017f".encode(), "\u212a".encode()

LOWER_CASE = bytes(range(256)).lower()
_WORD_BYTES = bytes(c if c > 127 or bytes([c]).isalnum() else 32 for c in range(256))
_escapes: re.Pattern[bytes] | None = None


def has_odd_case(text: bytes) -> bool:
    return bool(contains(text, _LONG_S) or contains(text, _KELVIN))


def is_irregular(text: bytes) -> bool:
    return b"\x1b" in text or (not text.isascii() and has_odd_case(text))


def without_escapes(text: bytes) -> bytes:
    """With carriage returns stripped from the end of each line, this is the search text."""
    global _escapes
    if b"\x1b" not in text:
        return text
    if _escapes is None:
        import re

        _escapes = re.compile(ESCAPE_SEQUENCE)
    return _escapes.sub(b"", text)


def spaced_words(text: bytes) -> bytes:
    """Words are runs of ASCII letters, digits and bytes beyond ASCII. The rest turns to spaces."""
    return text.translate(_WORD_BYTES)


def vocabulary(text: bytes) -> bytes:
    """Each word of the search text once, in order of first use, with a space on either side.

    Case is kept: a search that minds it then skips more, and one that does not can fold the words itself.
    """
    return b" %b " % b" ".join(dict.fromkeys(spaced_words(without_escapes(text)).split()))
