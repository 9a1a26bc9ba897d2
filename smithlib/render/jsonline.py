"""JSON lines: exact, valid UTF-8, and with nothing in them that a terminal or a line splitter acts on."""

from __future__ import annotations

from stringzilla import contains

from ..core.entryjson import block_to_json, entry_head, entry_to_json
from ..core.errors import DamageError
from ..core.model import Image, ToolCall
from .cutting import Excerpt, is_cut
from .formats import Renderer
from .safe import has_c1_control

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from ..core.model import Entry, Ref

_ESCAPED = {chr(code).encode(): b"\\u%04x" % code for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
_WHOLE_ENTRY = 1 << 20
# orjson is ten times as fast, and takes as long to load as the standard library takes for this many values.
_VALUES_BEFORE_ORJSON = 1500
_values_written = 0
_fast_dumps: Callable[[Any], bytes] | None = None


def _standard_dumps(value: Any) -> bytes:
    import json

    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise DamageError(f"a stored value is not JSON: {error}") from None
    return text.encode("utf-8", "backslashreplace")  # for a lone surrogate that is JSON's own escape


def dumps(value: Any) -> bytes:
    global _values_written, _fast_dumps
    if _fast_dumps:
        try:
            data = _fast_dumps(value)
        except TypeError:  # a lone surrogate, or an integer past 64 bits
            data = _standard_dumps(value)
    else:
        data = _standard_dumps(value)
        _values_written += 1 + len(data) // 2048
        if _values_written > _VALUES_BEFORE_ORJSON:
            from orjson import dumps as _fast_dumps
    if b"\x7f" in data or has_c1_control(data) or contains(data, b"\xe2\x80\xa8") or contains(data, b"\xe2\x80\xa9"):
        for raw, escaped in _ESCAPED.items():
            if contains(data, raw):
                data = data.replace(raw, escaped)
    return data


def json_line(value: Any) -> bytes:
    return dumps(value) + b"\n"


def render_json(entry: Entry) -> Iterable[bytes]:
    if entry.size <= _WHOLE_ENTRY and not isinstance(entry, Excerpt):
        return (json_line(entry_to_json(entry)),)
    return _streamed(entry)


class JsonRenderer(Renderer):
    def render(self, entry: Entry, is_named: bool = False) -> Iterable[bytes]:
        return render_json(entry)

    def gap(self, left_out: Ref, more_sessions: int = 0) -> bytes:
        more = {"more_sessions": more_sessions} if more_sessions else {}
        return json_line({"ref": str(left_out), "left_out": True, **more})


def _streamed(entry: Entry) -> Iterator[bytes]:
    """Writes a large or cut entry piece by piece, which works because text is the last field of its block."""
    yield dumps(entry_head(entry))[:-1] + b',"blocks":['
    for index, (block, pieces) in enumerate(entry.stream()):
        separator = b"," * bool(index)
        if isinstance(block, Image | ToolCall):
            yield separator + dumps(block_to_json(block))
            continue
        yield separator + dumps(block_to_json(block) | {"text": ""})[:-2]
        for piece in pieces:
            yield dumps(piece)[1:-1]
        yield b'"}'
    yield b'],"meta":' + dumps(entry.meta) + b',"cut":true' * is_cut(entry) + b"}\n"
