"""Finds the secrets in JSON text by looking at each string as a decoder would see it."""

import binascii
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from .escapes import unescaped, whole_escapes
from .fields import LONGEST_NAME, REACH, FieldNames
from .finder import DEFLATED, Finder
from .patterns import regex
from .rules import keyblocks
from .rules.names import kind_of
from .spans import ENVIRONMENT, NUMBER, SCRUBBED, Span, clip, merge, outside_placeholders

_STRING = rb'"([^"\\\n]*+(?:\\.[^"\\\n]*+)*+)\\?"?(\s*+:\s*+)?'  # a torn line leaves the last one open
_SYNTAX = rb"(?:[\s{}\[\],:]++|-?[0-9][0-9.eE+-]*+|true|false|null)*+"
_NUMBER = rb"-?[0-9][0-9.eE+-]*+"
_LARGE_NUMBER = rb"[1-9][0-9]{3,17}+(?![0-9.eE])"
_BLOB = rb"(?:data:[\w/+.-]{1,64};base64,)?[\w+/=-]{64,}+"
_BLOB_KEYS = (b"signature", b"encrypted_content", b"data", b"url", b"base64")
_MOST_INFLATED = 64 << 20
_DEEPEST = 4  # JSON in a string in JSON ...; past that, the plain rules still read escaped quotes


def find_in_json(finder: Finder, data: bytes, depth: int = 0) -> list[Span]:
    return [span.shifted(lines.start) for lines in lines_with_secrets(finder, data, depth) for span in lines.spans]


class Lines(NamedTuple):
    """One or more whole lines, and the secrets in them, whose offsets count from `start`."""

    start: int
    stop: int
    spans: list[Span]


def lines_with_secrets(finder: Finder, data: bytes, depth: int = 0) -> Iterator[Lines]:
    suspects, done = finder.suspects(data), 0
    while (index := bisect_left(suspects, done)) < len(suspects):
        at = suspects[index]
        start = max(done, data.rfind(b"\n", done, at) + 1)
        # A key block may go on over further lines: an array in an indented document, or plain text.
        block = keyblocks.confirm(data, at)
        done = _line_end(data, block.end if block else at)
        # In an indented document, a value may stand some lines below its name.
        while data.startswith((b" ", b"\t"), start) and data.count(b"\n", at, done) <= REACH // 2 and done < len(data):
            done = _line_end(data, done)
            at = suspects[bisect_left(suspects, done) - 1]
        inside = suspects[index : bisect_left(suspects, done)]
        if spans := _find_in_lines(finder, data[start:done], (at - start for at in inside), depth):
            yield Lines(start, done, spans)


def _line_end(data: bytes, at: int) -> int:
    return data.find(b"\n", at) + 1 or len(data)


def _find_in_lines(finder: Finder, lines: bytes, suspects: Iterator[int], depth: int) -> list[Span]:
    spans = [*_find_in_strings(finder, lines, suspects, depth), *_find_in_deflated(finder, lines, depth)]
    if not _is_json(lines):
        view = unescaped(lines)
        return outside_placeholders(lines, spans + finder.find(lines) + view.back(finder.find(view.data)))
    if finder.rules and b"PRIVATE KEY" in lines:
        spans += clip(merge(keyblocks.find(lines)), _items(lines))
    literals = merge(finder.literals_in(lines))
    if len(clip(literals, [span[:2] for span in merge(spans)])) < len(literals):
        spans += _across_syntax(lines, literals)
    # Within a string, a number has been judged as text.
    return outside_placeholders(lines, [span for span in spans if not (depth and span.kind == NUMBER)])


def _find_in_strings(finder: Finder, lines: bytes, suspects: Iterator[int], depth: int) -> Iterator[Span]:
    """Look at each string that holds a suspect, and at the few after it, which it may have named."""
    names, key, key_end = FieldNames(), b"", -1
    suspect, in_reach = next(suspects), 0
    for match in regex(_STRING).finditer(lines):
        is_hit = suspect < match.end(1)
        while suspect < match.end(1):
            suspect, in_reach = next(suspects, len(lines)), REACH + 1
        if in_reach:
            in_reach -= 1
            name = b""
            if match[2]:
                names.key(_name(match[1]))
                if (number := regex(_LARGE_NUMBER).match(lines, match.end())) and finder.find(number[0], match[1]):
                    yield Span(*number.span(), NUMBER)
            else:
                name = names.of(_name(match[1]), _name(key) if match.start() == key_end else None)
            if is_hit or kind_of(name):
                yield from (span.shifted(match.start(1)) for span in _find_in_string(finder, match[1], name, depth))
        elif suspect == len(lines):
            break
        if match[2]:
            key, key_end = match[1], match.end()


def _find_in_deflated(finder: Finder, lines: bytes, depth: int) -> Iterator[Span]:
    """Yield the whole of each compressed string that holds a secret."""
    for match in regex(DEFLATED + rb"([\w+/=]++)").finditer(lines) if depth < _DEEPEST else ():
        with suppress(binascii.Error, zlib.error):
            text = zlib.decompressobj(-zlib.MAX_WBITS).decompress(binascii.a2b_base64(match[1]), _MOST_INFLATED)
            if kinds := {span.kind for span in find_in_json(finder, text, _DEEPEST)}:
                yield Span(*match.span(1), SCRUBBED if SCRUBBED in kinds else "compressed")


def _name(raw: bytes) -> bytes:
    if len(raw) > LONGEST_NAME:
        return b""
    return unescaped(raw).data if b"\\" in raw else raw


def _items(lines: bytes) -> Iterator[tuple[int, int]]:
    """Yield the strings that are items of arrays, over many of which a key block may be spread."""
    key_end = -1
    for match in regex(_STRING).finditer(lines):
        if match[2]:
            key_end = match.end()
        elif match.start() != key_end:
            yield match.span(1)


def _across_syntax(lines: bytes, literals: list[Span]) -> Iterator[Span]:
    """Break up known strings that lie in numbers or run across quotes and escapes, and keep the JSON valid."""
    for match in regex(_STRING + b"|" + _NUMBER).finditer(lines):
        if match[1] is None and clip(literals, [match.span()]):
            yield Span(*match.span(), NUMBER)
        elif match[1]:
            yield from (whole_escapes(lines, match.span(1), span) for span in clip(literals, [match.span(1)]))


def _is_json(line: bytes) -> bool:
    """Whether the line is JSON or a part of a document, which has no text outside its strings."""
    import orjson  # slow to load, and only imported sources need it

    try:
        orjson.loads(line)
    except orjson.JSONDecodeError:
        return bool(regex(_SYNTAX).fullmatch(regex(_STRING).sub(b" ", line)))
    return True


def _find_in_string(finder: Finder, raw: bytes, key: bytes, depth: int) -> list[Span]:
    view = unescaped(raw)
    spans = finder.find(view.data, key)
    if spans and key.lower().endswith(_BLOB_KEYS) and regex(_BLOB).fullmatch(view.data):
        # In the middle of an image or signature a shape is chance.
        spans = [span for span in spans if span.start == 0 or span.kind in (SCRUBBED, ENVIRONMENT)]
    if depth < _DEEPEST and regex(rb'\s*+(?:\{\s*+"|\[\s*+["{\[]|")').match(view.data):
        spans += find_in_json(finder, view.data, depth + 1)
    return view.back(spans)
