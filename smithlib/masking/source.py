"""Finds the secrets in JSON text by looking at each string as a decoder would see it."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson

from .escapes import unescaped
from .finder import Finder
from .patterns import regex
from .rules import keyblocks
from .spans import ENVIRONMENT, SCRUBBED, Span, clip, merge, outside_placeholders

_STRING = rb'"([^"\\\n]*+(?:\\.[^"\\\n]*+)*+)\\?"?(\s*+:\s*+)?'  # a torn line leaves the last one open
_SYNTAX = rb"(?:[\s{}\[\],:]++|-?[0-9][0-9.eE+-]*+|true|false|null)*+"
_BLOB = rb"(?:data:[\w/+.-]{1,64};base64,)?[\w+/=-]{64,}+"
_BLOB_KEYS = (b"signature", b"encrypted_content", b"data", b"url", b"base64")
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
        done = data.find(b"\n", block.end if block else at) + 1 or len(data)
        if spans := _find_in_line(finder, data, start, done, suspects, depth):
            yield Lines(start, done, outside_placeholders(data[start:done], [span.shifted(-start) for span in spans]))


def _find_in_line(
    finder: Finder, data: bytes, start: int, stop: int, suspects: Sequence[int], depth: int
) -> list[Span]:
    def next_suspect(at: int) -> int:
        index = bisect_left(suspects, at)
        return suspects[index] if index < len(suspects) else stop

    line, spans = data[start:stop], []
    items = []  # of arrays, where a key block may be spread over many
    key, key_end, key_suspect = b"", -1, False
    suspect = next_suspect(start)
    has_key_block = finder.rules and b"PRIVATE KEY" in line
    for match in regex(_STRING).finditer(data, start, stop):
        is_value, hit = match.start() == key_end, suspect < match.end(1)
        if not is_value and not match[2]:
            items.append(match.span(1))
        if hit or (is_value and key_suspect):
            found = _find_in_string(finder, match[1], unescaped(key).data if is_value else b"", depth)
            spans += [span.shifted(match.start(1)) for span in found]
        if hit:
            suspect = next_suspect(match.end(1))
        if match[2]:
            key, key_end, key_suspect = match[1], match.end(), hit
        elif suspect >= stop and not has_key_block:
            break
    if not _is_json(line):
        view = unescaped(line)
        spans += [span.shifted(start) for span in finder.find(line) + view.back(finder.find(view.data))]
    elif has_key_block:
        spans += clip([span.shifted(start) for span in merge(keyblocks.find(line))], items)
    return spans


def _is_json(line: bytes) -> bool:
    """Whether the line is JSON or a part of a document, which has no text outside its strings."""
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
