"""Where a value starts and ends, whichever language or file format it is written in."""

from re import Match
from typing import NamedTuple

from ..patterns import regex
from ..spans import line_start
from .randomness import oddness

QUOTE = rb"""(?:\\{0,7}["'`])"""  # also as it appears inside JSON strings
# What viewers, grep and diff put before a line.
MARGIN = rb"(?:[\w./-]{1,200}[:-](?=[0-9]))?(?:[ \t]*+[0-9]{1,7}(?:\t|\xe2\x86\x92|[:|-]))?[ \t+>]*+"
NEXT_LINE = rb"[ \t]*+\\?(?:\r?\n){1,2}" + MARGIN + rb"(?:- )?"

_QUOTED = (
    rb'''(?:[bfruN@]|r[bf])?(?:"""(?P<triple>[^"\r\n]++)|"(?P<double>(?:[^"\\\r\n]|\\[^\r\n]|\\\Z)*+)'''
    rb"""|'(?P<single>(?:[^'\\\r\n]|'\\''|''(?=\w)|\\'(?=[^\r\n']*+')|\\)*+)|`(?P<back>[^`\s]++)(?=`|\Z))"""
    rb"""|(?P<escape>\\{1,7}["'])(?P<escaped>(?:(?!(?P=escape))(?:[^"\\\r\n]|\\++[^nr"\r\n]))*+)"""
)
# A quote or a backslash is part of a bare value unless it looks like the end of a string or of a line in one.
_BARE = (
    rb"""(?:[^\x00-\x20"'`\\<&;,]|<(?!/|br)|[&;,](?!(?:amp;)?[A-Za-z][\w .-]{0,40}+=)"""
    rb"""|\\++(?=[^nrt"'\x00-\x20])|["'`](?=[\w!@#$%^*~]))*+"""
)
_NEXT_FIELD = rb"([\w%+/=.!@-]*+)[&;,]([A-Za-z][A-Za-z_]{3,40}+)="  # of a form or a connection string
_AFTER_A_STRING = rb"[ ,;:)\]}]|[+.%] |\.\w++\(|\+[\w.]++(?:\+|\)|\Z)|\.\$"
_CLOSING = b",;:)}].>"
_LOOK_BEHIND = 300


class Value(NamedTuple):
    start: int
    end: int
    quoted: bool

    @classmethod
    def last_group(cls, match: Match[bytes], quoted: bool = True) -> "Value":
        return cls(*match.span(match.lastindex or 0), quoted)


def read_value(data: bytes, at: int) -> Value:
    """Read the value at `at`, inside its quotes or up to what follows it in a query, a call or a sentence."""
    match = regex(_QUOTED).match(data, at)
    if not match:
        return Value(at, at + len(_matched(_BARE, data, at).rstrip(_CLOSING)), False)
    start, end = match.span(match.lastgroup or 0)
    value, is_closed = data[start:end], data.startswith((b'"', b"'", b"`", b"\\"), end)
    if regex(_AFTER_A_STRING).match(value) and not (is_closed and _is_one_word(value)):
        return Value(start, start, True)  # the quote closed a string that ends in the name, as in input("Password: ")
    if not is_closed:  # so it may lie in a JSON string, whose own quote must stay
        end = start + len(regex(rb'["\\]').split(value, 1)[0])
    return Value(start, end, True)


def read_setting(data: bytes, at: int) -> Value:
    """Read a value that has a line of a configuration file to itself, where any punctuation belongs to it."""
    if regex(_QUOTED).match(data, at):
        return read_value(data, at)
    word = _matched(rb"[^\x00-\x20]*+", data, at)
    field = regex(_NEXT_FIELD).match(word)
    end = field.end(1) if field and oddness(field[2]) < 0.3 else len(word)
    return Value(at, at + len(word[:end].rstrip(b",;")), False)


def near_line_start(data: bytes, at: int) -> int:
    """Return the start of the line, or of its last few hundred bytes before `at`."""
    floor = max(0, at - _LOOK_BEHIND)
    return floor + line_start(data[floor:at], at - floor)


def _matched(pattern: bytes, data: bytes, at: int) -> bytes:
    match = regex(pattern).match(data, at)
    return match[0] if match else b""


def _is_one_word(value: bytes) -> bool:
    """Whether text between two quotes is a password that starts with punctuation, and not code between two strings."""
    is_code = regex(rb"\+[\w.()\[\]]++\+|\.\$\w++\.|[\W_]*+|[,:)\]}][\w\[({]{0,12}[,:=(]").fullmatch(value)
    return b" " not in value and not is_code
