"""JSON Lines as tools really write them, read in bounded chunks of whole lines."""

from __future__ import annotations

import orjson
import stringzilla

from ..core.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterator
    from typing import IO, Any

    Record = dict[str, Any]

CHUNK_BYTES = 2 << 20
LONGEST_RECORD = 1 << 30
_GLUE_TRIES = 64
_BOM = b"\xef\xbb\xbf"
_FILLER = " \t\r\n\0\ufeff"  # a power cut leaves NULs, and `cat` a BOM in the middle


def _is_document(start: bytes) -> bool:
    """Whether this opens one object that is indented over many lines."""
    return start[:256].removeprefix(_BOM).lstrip().partition(b"\n")[0].rstrip() == b"{"


def line_ends(data: bytes) -> int:
    return int(stringzilla.count(data, b"\n"))


def chunks(file: IO[bytes], line: int, size: int, growing: bool) -> Generator[tuple[int, bytes], None, bool]:
    """Each chunk with the number of its first line. If `growing`, an unfinished last line is left out: returns True."""
    while data := file.read(size):
        document = line == 1 and _is_document(data)
        rest = file.read(LONGEST_RECORD) if document else b"" if data[-1] == 10 else file.readline(LONGEST_RECORD)
        if len(rest) == LONGEST_RECORD:
            raise InputError(f"a record is longer than the limit of {LONGEST_RECORD >> 20} MiB")
        data += rest
        is_last, size_read = document or data[-1] != 10, len(data)
        if is_last and growing and not document:
            start = data.rfind(b"\n") + 1
            is_foreign = line == 1 and not start and b"{" not in data[:256]  # no transcript begins so
            if not is_foreign and any(isinstance(value, bytes) for value in _values(data[start:])):
                data = data[:start]
        if data:
            yield line, data
        if is_last:
            return len(data) < size_read  # what a writer adds from now on would begin in the middle of a line
        line += line_ends(data)
    return False


def parse(data: bytes, line: int) -> Iterator[tuple[int, Record | bytes]]:
    """Each object with its line number. A line that holds anything else comes as its bytes."""
    start, document = 0, line == 1 and _is_document(data)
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
    from json import JSONDecoder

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


def read_beside(path: str) -> bytes:
    """A small file that a tool may or may not keep beside a transcript."""
    try:
        with open(path, "rb") as file:
            return file.read(CHUNK_BYTES).removeprefix(_BOM)
    except OSError:
        return b""


def read_object(path: str) -> Record:
    return next((value for value in _values(read_beside(path) or b"{}") if isinstance(value, dict)), {})
