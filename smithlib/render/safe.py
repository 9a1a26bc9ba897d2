"""Recorded text made harmless to a terminal."""

from __future__ import annotations

from stringzilla import contains

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

_INERT = b"\t\n" + bytes(range(32, 127)) + bytes(range(128, 256))
# How C1 controls and the marks that reorder text start in UTF-8; and surrogates, which cannot be written.
_SUSPECT_STARTS = (
    b"\xc2",
    b"\xe2\x80\xaa",
    b"\xe2\x80\xab",
    b"\xe2\x80\xac",
    b"\xe2\x80\xad",
    b"\xe2\x80\xae",
    b"\xe2\x81",
    b"\xed",
)
_DROPPED = r"\x1b\[[0-9;:]*+[mK]|(?<!\r)\r++(?=\n)"  # colours, and the CR of a line end
_SHOWN = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_patterns: tuple[re.Pattern[str], re.Pattern[str]] | None = None


def _visible(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code < 0x80:
        return "^" + chr(code ^ 0x40)
    return f"\\x{code & 0xFF:02x}" if 0xDC80 <= code <= 0xDCFF else f"<U+{code:04X}>"


def _is_plain(data: bytes) -> bool:
    if data.translate(None, _INERT):
        return False
    return data.isascii() or not any([contains(data, start) for start in _SUSPECT_STARTS])  # noqa: C419


def harmless(text: str) -> str:
    """Colour codes are dropped. Other controls show as ^[ or <U+009B>, and invalid bytes as \\xff."""
    global _patterns
    if _is_plain(text.encode("utf-8", "surrogatepass")):
        return text
    if _patterns is None:
        import re

        _patterns = re.compile(_DROPPED), re.compile(_SHOWN)
    return _patterns[1].sub(_visible, _patterns[0].sub("", text))


def harmless_bytes(data: bytes) -> bytes:
    """The same for UTF-8, valid or not."""
    if data.isascii() and _is_plain(data):
        return data
    return harmless(data.decode("utf-8", "surrogateescape")).encode()


def one_line(text: str) -> str:
    return text if text.isprintable() else harmless(" ".join(text.split()))
