"""Private key blocks, also cut short, flattened into one line, quoted, or with line numbers before them."""

from typing import NamedTuple

from ..patterns import regex
from ..spans import PRIVATE_KEY, Span

LONGEST = 32 * 1024
_GAP = 160  # room between two lines of base64 for a prefix, or for the headers of an encrypted key
_RUN = 40
_BEGIN = b"-----BEGIN "
_LABEL = rb"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_END = b"-----END " + _LABEL
_STEP = rb"(?s:(?!-----BEGIN ).){0,%d}?(?:(%s)|((?:[A-Za-z0-9+=]|\\?/){%d,}+))" % (_GAP, _END, _RUN)
_MIXED_CASE = rb"(?:[^A-Z]*+[A-Z]){5}"
_SHORT_BODY = rb"(?:\s|\\[nr])*+[A-Za-z0-9+/]{16}(?:[A-Za-z0-9+/=\s]|\\[nr]){0,%d}+" % _GAP + _END

CUE = _BEGIN + _LABEL


class _Extent(NamedTuple):
    end: int
    has_material: bool
    is_closed: bool


def _extent(data: bytes, at: int) -> _Extent:
    header = regex(CUE).match(data, at)
    if not header:
        return _Extent(at, False, True)
    end, material = header.end(), False
    if short := regex(_SHORT_BODY).match(data, end, at + LONGEST):
        return _Extent(short.end(), True, True)
    while step := regex(_STEP).match(data, end, at + LONGEST):
        if step[1]:
            return _Extent(step.end(), material, True)
        if not material and not regex(_MIXED_CASE).match(step[2]):
            return _Extent(end, False, True)  # a hash or a path that happens to follow a mention of the header
        end, material = step.end(), True
    return _Extent(end, material, False)


def confirm(data: bytes, at: int) -> Span | None:
    if not data.startswith(_BEGIN, at):
        return None
    block = _extent(data, at)
    return Span(at, block.end, PRIVATE_KEY) if block.has_material else None


def find(data: bytes) -> list[Span]:
    if b"PRIVATE KEY" not in data:
        return []
    return [span for match in regex(CUE).finditer(data) if (span := confirm(data, match.start()))]


def still_open(data: bytes) -> int:
    """Return where a block begins that further lines could lengthen."""
    at = data.rfind(_BEGIN, max(0, len(data) - LONGEST))
    if at >= 0:
        block = _extent(data, at)
        if not block.is_closed and len(data) - block.end <= _GAP + 2 * _RUN:
            return at
    return len(data)


def unfinished(data: bytes) -> int:
    """Return where a BEGIN line may have begun."""
    partial = rb"(?:-----BEGIN [A-Z0-9 ]{0,42}-{0,4}|-----(?:B|BE|BEG|BEGI|BEGIN)|-{1,5})\Z"
    match = regex(partial).search(data, max(0, len(data) - 64))
    return match.start() if match else len(data)
