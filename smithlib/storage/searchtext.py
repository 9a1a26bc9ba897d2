"""Search text and vocabulary, defined once for the index and for the scan."""

from stringzilla import contains

# Control sequences, terminated strings (titles, links), and the short escapes. None crosses a line end.
ESCAPE_SEQUENCE = rb"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|[\]P^_X][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[ -/]*+[0-~])"
UNFINISHED_ESCAPE = rb"\x1b(?:\[[0-?]*+[ -/]*+|[\]P^_X][^\x07\x1b\n]*+\x1b?|[ -/]*+)\Z"
# The only characters beyond ASCII that match ASCII letters when case is ignored.
_LONG_S, _KELVIN = "\u017f".encode(), "\u212a".encode()

_WORD_BYTES = bytes(c if c > 127 or bytes([c]).isalnum() else 32 for c in range(256))


def has_odd_case(text: bytes) -> bool:
    return bool(contains(text, _LONG_S) or contains(text, _KELVIN))


def is_irregular(text: bytes) -> bool:
    return b"\x1b" in text or (not text.isascii() and has_odd_case(text))


def without_escapes(text: bytes) -> bytes:
    """Remove terminal escape sequences. With each line's last carriage returns stripped, this is the search text."""
    if b"\x1b" not in text:
        return text
    import re

    return re.sub(ESCAPE_SEQUENCE, b"", text)


def unfinished_escape(text: bytes, start: int) -> int:
    """Return where the escape sequence begins that the text's end cuts short, or else the text's length."""
    if text.find(b"\x1b", start) < 0:
        return len(text)
    import re

    match = re.compile(UNFINISHED_ESCAPE).search(text, start)
    return match.start() if match else len(text)


def spaced_words(text: bytes) -> bytes:
    """Turn all but the words into spaces. A word is a run of ASCII letters, digits and bytes beyond ASCII."""
    return text.translate(_WORD_BYTES)


def fold_case(text: bytes) -> bytes:
    """Turn ASCII letters, and the two other characters that match them, into lower case."""
    return text.lower().replace(_LONG_S, b"s").replace(_KELVIN, b"k")


def vocabulary(text: bytes) -> bytes:
    """List each word of the search text once, in order of first use, with a space on either side.

    Case is kept: a search that minds it then skips more, and one that does not can fold the words itself.
    """
    return b" %b " % b" ".join(dict.fromkeys(spaced_words(without_escapes(text)).split()))
