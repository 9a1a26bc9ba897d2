"""JSON Lines as tools really write them: with torn lines, several objects on a line, or one indented document."""

import re
from collections.abc import Iterator
from json import JSONDecoder
from typing import Any

import orjson
import stringzilla

Record = dict[str, Any]

_GLUE_TRIES = 64
_BOM = b"\xef\xbb\xbf"
_BANNER = re.compile(rb"(?:\xef\xbb\xbf)?Exporting session: \w+")  # what `opencode export 2>&1` puts first
_FILLER = " \t\r\n\0\ufeff"  # a power cut leaves NULs, and `cat` a BOM in the middle


def is_document(start: bytes) -> bool:
    """Whether this opens one object that is indented over many lines."""
    return start[_after_banner(start) : 256].removeprefix(_BOM).lstrip().partition(b"\n")[0].rstrip() == b"{"


def _after_banner(start: bytes) -> int:
    return banner.end() if (banner := _BANNER.match(start)) else 0


def line_ends(data: bytes) -> int:
    return int(stringzilla.count(data, b"\n"))


def is_whole(line: bytes) -> bool:
    """Whether a line holds nothing but complete objects."""
    return not any(isinstance(value, bytes) for value in _values(line))


def parse(data: bytes, line: int) -> Iterator[tuple[int, Record | bytes]]:
    """Each object with its line number. A line that holds anything else comes as its bytes."""
    start, document = _after_banner(data), line == 1 and is_document(data)
    while start < len(data):
        end = len(data) if document else data.find(b"\n", start) + 1 or len(data)
        for value in _values(data[start:end]):
            yield line, value
        start, line = end, line + 1


def _values(line: bytes) -> list[Record | bytes]:
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError:
        return _irregular_values(line)
    return [value if isinstance(value, dict) else line]


def _irregular_values(line: bytes) -> list[Record | bytes]:
    """What orjson refuses: several objects, none, lone surrogates, and bytes that are not UTF-8."""
    decode = JSONDecoder(strict=False).raw_decode
    text, at = line.decode("utf-8", "surrogateescape").strip(_FILLER), 0
    values: list[Record | bytes] = []
    while at < len(text):
        if text[at] in _FILLER:
            at += 1
            continue
        try:
            value, at = decode(text, at)
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            return [*values, line, *_glued_record(line)]
        values.append(value)
    return values


def _glued_record(line: bytes) -> list[Record]:
    """A tool that resumes after a crash writes its next record right behind the torn one."""
    at = 0
    for _ in range(_GLUE_TRIES):
        if (at := line.find(b'{"', at + 1)) < 0:
            break
        try:
            record = orjson.loads(memoryview(line)[at:])
        except orjson.JSONDecodeError:
            continue
        return [record] if {"type", "timestamp"} <= record.keys() else []
    return []


def parse_object(data: bytes) -> Record:
    """The object in a small JSON file, or an empty one if it holds none."""
    return next((value for value in _values(data) if isinstance(value, dict)), {})
