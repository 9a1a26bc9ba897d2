"""Recorded text made harmless to a terminal."""

from __future__ import annotations

from stringzilla import contains, find_first_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

_ASCII_CONTROLS = bytes([*range(9), *range(11, 32), 127])
_C1_TAILS = bytes(range(0x80, 0xA0))
# The marks that reorder text, in UTF-8.
_REORDERING = [*(b"\xe2\x80%c" % tail for tail in range(0xAA, 0xAF)), *(b"\xe2\x81%c" % t for t in range(0xA6, 0xAA))]
_DROPPED = r"\x1b\[[0-9;:]*+[mK]|(?<!\r)\r++(?=\n)"  # colours, and the CR of a line end
_SHOWN = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def _visible(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code < 0x80:
        return "^" + chr(code ^ 0x40)
    return f"\\x{code & 0xFF:02x}" if 0xDC80 <= code <= 0xDCFF else f"<U+{code:04X}>"


def has_c1_control(utf8: bytes) -> bool:
    return b"\xc2" in utf8 and any(part[0] in _C1_TAILS for part in utf8.split(b"\xc2")[1:])


def _may_reorder(data: bytes) -> bool:
    return bool(contains(data, b"\xe2\x80") or contains(data, b"\xe2\x81"))


def _is_plain(data: bytes) -> bool:
    """Whether valid UTF-8 can be shown as it is."""
    if find_first_of(data, _ASCII_CONTROLS) >= 0:
        return False
    if data.isascii():
        return True
    return not (has_c1_control(data) or (_may_reorder(data) and any(contains(data, mark) for mark in _REORDERING)))


def harmless(text: str) -> str:
    """Drops colour codes, and shows other controls as ^[ or <U+009B>, and invalid bytes as \\xff."""
    return text if _plain_utf8(text) is not None else _made_harmless(text)


def harmless_utf8(text: str) -> bytes:
    return _made_harmless(text).encode() if (data := _plain_utf8(text)) is None else data


def _plain_utf8(text: str) -> bytes | None:
    try:
        return data if _is_plain(data := text.encode()) else None
    except UnicodeEncodeError:
        return None


def _made_harmless(text: str) -> str:
    import re

    if "\x1b" in text or "\r" in text:
        text = re.sub(_DROPPED, "", text)
    return re.sub(_SHOWN, _visible, text)


def harmless_bytes(data: bytes) -> bytes:
    """Does what `harmless` does to UTF-8, valid or not."""
    try:
        if (data.isascii() or data.decode()) and _is_plain(data):
            return data
    except UnicodeDecodeError:
        pass
    return _made_harmless(data.decode("utf-8", "surrogateescape")).encode()


def one_line(text: str) -> str:
    return text if text.isprintable() else harmless(" ".join(text.split()))
