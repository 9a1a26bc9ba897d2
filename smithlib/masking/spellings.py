"""The ways in which one string gets written: quoted, escaped, encoded or cut short."""

import binascii
from contextlib import suppress
from functools import lru_cache

from ..core.errors import InputError
from ..core.limits import TITLE_CHARACTERS
from .spans import ALNUM, decode, encode

_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\b": "\\b", "\f": "\\f"}
_IN_QUOTES = {ord(char): "\\" + char for char in '"$\\`'}
_IN_A_WORD = {ord(char): "\\" + char for char in " !\"$&'()*,;<>?[\\]^`{|}"}
_UNRESERVED = ALNUM + b"_.-~"
_TELLING_START = 4
_LONGEST_LINE = 4096
_WORTH_ENCODING = 8  # the encodings of a shorter string would turn up by chance


@lru_cache(maxsize=1024)
def spellings(literal: str | bytes) -> tuple[bytes, ...]:
    """List the string as it is, with other line ends or spacing, quoted for a shell, escaped for JSON, and encoded."""
    text = literal if isinstance(literal, str) else decode(literal)
    if not text:
        raise InputError("an empty string cannot be masked")
    once = _escaped(text)
    quoted = [text.replace("'", "'\\''"), text.translate(_IN_QUOTES), text.translate(_IN_A_WORD)]
    forms = [text, text.replace("\r\n", "\n").replace("\n", "\r\n"), *once, *quoted, " ".join(text.split()) or text]
    forms += [twice for form in once for twice in _escaped(form)]
    found = [encode(form) for form in forms]
    with suppress(UnicodeEncodeError):  # surrogates that stand for no byte
        found.append(text.encode("utf-8", "surrogateescape"))
    if len(found[0]) >= _WORTH_ENCODING:
        found += _encodings(found[0])
    return tuple(dict.fromkeys(found))


def _escaped(text: str) -> list[str]:
    if text.isascii() and text.isalnum():
        return []

    def units(char: str) -> str:
        return "\\u" + char.encode("utf-16-be", "surrogatepass").hex(" ", 2).replace(" ", "\\u")

    least = "".join(_SHORT_ESCAPES.get(char) or (units(char) if char < " " else char) for char in text)
    seven_bit = "".join(char if char.isascii() else units(char) for char in least)
    html_safe = "".join(units(char) if char in "<>&" else char for char in least)
    return list(dict.fromkeys([least, seven_bit, html_safe, seven_bit.replace("/", "\\/")]))


def _encodings(data: bytes) -> list[bytes]:
    """Percent, hex and base64. The last has three forms, since the string may start anywhere in a group of bytes."""
    forms = [b"".join(b"%c" % byte if byte in _UNRESERVED else b"%%%02X" % byte for byte in data), data.hex().encode()]
    for shift in range(3):
        digits = binascii.b2a_base64(bytes(shift) + data)
        forms.append(digits[-(-shift * 4 // 3) : (shift + len(data)) * 4 // 3])  # those that no neighbour affects
    return forms


def telling_line(literal: str) -> str:
    """Return the part of a listed string that search looks for, which works line by line."""
    return max(literal.split("\n"), key=len).removesuffix("\r")[:_LONGEST_LINE] or literal


def cut_off_at(title: str, literal: str) -> int:
    """Return where a title that was cut to length ends in the start of the string, or -1."""
    if len(title) < TITLE_CHARACTERS and "[masked:" not in title:  # an earlier scrub may have shortened it
        return -1
    literal = " ".join(literal.split())
    starts = range(max(len(title) - len(literal), 0), len(title) - _TELLING_START + 1)
    return next((at for at in starts if literal.startswith(title[at:])), -1)
