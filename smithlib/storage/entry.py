"""An entry read from its record: text straight from the stored bytes, structure only when asked for."""

from __future__ import annotations

import codecs
import struct
import sys

from ..core.errors import DamageError
from ..core.limits import EARLIEST_MS, LATEST_MS
from ..core.model import KINDS, Entry, Image, Text, Thinking, ToolCall, ToolResult
from . import layout, records
from .layout import BLOCK, CHUNK_HEAD, CHUNK_SIZE, CHUNKED, HAS_IMAGES, HEAD, TEXT, TOOL_CALL, TOOL_RESULT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from types import ModuleType
    from typing import Any

    from ..core.model import Block
    from .log import Log

    # The fields of layout.BLOCK. Like those of layout.HEAD they stay a tuple, for speed, and are unpacked by name.
    Descriptor = tuple[int, bool, int, int, int, int, int]
    # Each block's descriptor with where its label starts in the body; and where meta starts.
    Parts = tuple[list[tuple[Descriptor, int]], int]

_HEAD_SIZE, _BLOCK_SIZE = HEAD.size, BLOCK.size
_unpack_head, _unpack_block = HEAD.unpack_from, BLOCK.unpack_from
_PROSE = TEXT, TOOL_RESULT
_PAYLOAD_MODULE = f"{__package__}.payload"
_CHUNK_RECORD = records.HEADER_SIZE + CHUNK_HEAD.size + CHUNK_SIZE


def decode_head(body: bytes) -> tuple[int, ...] | None:
    """The fields of layout.HEAD, or None if they contradict each other or the body."""
    if len(body) <= _HEAD_SIZE:
        return None
    head = _unpack_head(body)
    number, parent, time_ms, kind, flags, blocks, system, compaction, size, text_start = head
    sound = (
        parent < number
        and system <= number >= compaction
        and kind < 7
        and EARLIEST_MS <= time_ms <= LATEST_MS
        and _HEAD_SIZE + blocks * _BLOCK_SIZE < text_start
        and len(body) - text_start == (CHUNK_SIZE if flags & CHUNKED else size) <= size
    )
    return head if sound else None


def decode_parts(body: bytes, blocks: int, size: int, text_start: int) -> Parts | None:
    """None if the descriptors overlap or reach outside the entry."""
    at = _HEAD_SIZE + blocks * _BLOCK_SIZE
    parts, floor = [], 0
    for part in (_unpack_block(body, _HEAD_SIZE),) if blocks == 1 else BLOCK.iter_unpack(body[_HEAD_SIZE:at]):
        type, _, _, start, length, label_length, payload_length = part
        if type > TOOL_RESULT or start < floor:
            return None
        parts.append((part, at))
        at += label_length + payload_length
        floor = start + length
    return (parts, at) if at < text_start and floor <= size else None


class StoredEntry(Entry):
    """An entry in the bytes of its record. It stays usable after its reader is closed."""

    __slots__ = (
        "_blocks", "_errors", "_images", "_log", "_meta", "_parts",
        "block_count", "body", "compaction", "flags", "offset", "system", "text_start",
    )  # fmt: skip

    def __init__(self, log: Log, offset: int, body: bytes, with_images: bool = True) -> None:
        head = decode_head(body)
        if head is None:
            raise log.damage(offset, offset + records.HEADER_SIZE + len(body), "malformed entry")
        (
            self.number,
            parent,
            self.time_ms,
            kind,
            flags,
            self.block_count,
            self.system,
            self.compaction,
            self.size,
            self.text_start,
        ) = head
        self.parent = parent or None
        self.kind = KINDS[kind]
        self._errors = layout.TEXT_ERRORS[kind]
        self.flags = flags
        self.session = log.label
        self.offset = offset
        self.body = body
        self._log = log.duplicate() if flags & CHUNKED else log
        self._parts: Parts | None = None
        self._blocks: tuple[Block, ...] | None = None
        self._meta: dict[str, Any] | None = None
        if flags & HAS_IMAGES and with_images:
            self._images = {at: log.record(at, records.IMAGE) for at in set(self.image_offsets())}

    def _malformed(self) -> DamageError:
        end = self.offset + records.HEADER_SIZE + len(self.body)
        return self._log.damage(self.offset, end, f"entry {self.number} is malformed")

    def parts(self) -> Parts:
        if self._parts is None:
            self._parts = decode_parts(self.body, self.block_count, self.size, self.text_start)
            if self._parts is None:
                raise self._malformed()
        return self._parts

    @property
    def ends_mid_line(self) -> bool:
        """Whether it is output whose last line has no end."""
        return bool(self.flags & layout.OPEN)

    @property
    def continues_line(self) -> bool:
        """Whether it is output that goes on with the last line of the entry before."""
        return bool(self.flags & layout.CONTINUES)

    @property
    def has_images(self) -> bool:
        return bool(self.flags & HAS_IMAGES)

    @property
    def is_bulky(self) -> bool:
        """Whether it reaches beyond its own record, by images or by long text."""
        return bool(self.flags & layout.BULKY)

    @property
    def stored_size(self) -> int:
        return len(self.body)

    def block_ranges(self) -> list[tuple[int, int]]:
        """The start and length of each block's text, for `pieces`."""
        return [(start, length) for (_, _, _, start, length, _, _), _ in self.parts()[0]]

    def bare_blocks(self) -> Iterator[Block]:
        """What each block is, without its text, arguments or data."""
        for (type, error, name_length, start, _, _, _), _ in self.parts()[0]:
            if type == TOOL_CALL:
                yield ToolCall("", self._string(start, name_length), {})
            elif type == TOOL_RESULT:
                yield ToolResult("", "", error)
            else:
                yield Text("") if type == TEXT else Image("?", b"") if type == layout.IMAGE else Thinking("")

    def _image_pointers(self) -> list[int]:
        return [at + label for (type, _, _, _, _, label, _), at in self.parts()[0] if type == layout.IMAGE]

    def image_offsets(self) -> list[int]:
        return [self._image_offset(at) for at in self._image_pointers()]

    def images(self) -> list[tuple[int, bytes]]:
        """Where each image's pointer lies in the body, and the image."""
        return [(at, self._images[self._image_offset(at)]) for at in self._image_pointers()]

    def _image_offset(self, at: int) -> int:
        return int.from_bytes(self.body[at : at + 8], "little")

    def pieces(self, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        """Stored text from `start` to `stop`, a chunk at a time."""
        stop = self.size if stop is None else stop
        for index in range(start // CHUNK_SIZE, -(-stop // CHUNK_SIZE)):
            base = index * CHUNK_SIZE
            data, at = self.body, self.text_start
            if index:
                offset = self.offset + records.HEADER_SIZE + len(self.body) + (index - 1) * _CHUNK_RECORD
                length = min(CHUNK_SIZE, self.size - base)
                data = self._log.record(offset, records.CHUNK, _CHUNK_RECORD - CHUNK_SIZE + length)
                at = CHUNK_HEAD.size
                if len(data) != at + length or CHUNK_HEAD.unpack_from(data) != (self.number, base):
                    raise self._malformed()
            yield data[at + max(start - base, 0) : at + stop - base]

    def _bytes(self, start: int, length: int) -> bytes:
        if start + length > CHUNK_SIZE:
            return b"".join(self.pieces(start, start + length))
        start += self.text_start
        return self.body[start : start + length]

    def _string(self, start: int, length: int) -> str:
        try:
            return self._bytes(start, length).decode("utf-8", self._errors)
        except UnicodeDecodeError:
            raise self._malformed() from None

    @property
    def text(self) -> str:
        texts = []
        for (type, _, _, start, length, _, _), _ in self.parts()[0]:
            if type in _PROSE:
                texts.append(self._string(start, length))
        return "\n".join(texts)

    @property
    def tool_names(self) -> list[str]:
        parts = self.parts()[0]
        return [self._string(start, length) for (type, _, length, start, _, _, _), _ in parts if type == TOOL_CALL]

    @property
    def blocks(self) -> tuple[Block, ...]:
        if self._blocks is None:
            self._blocks = tuple([self._block(part, at, True) for part, at in self.parts()[0]])
        return self._blocks

    @property
    def meta(self) -> dict[str, Any]:
        if self._meta is None:
            data = self.body[self.parts()[1] : self._meta_end()]
            meta = self._payload(data) if data else {}
            if not isinstance(meta, dict):
                raise self._malformed()
            self._meta = meta
        return self._meta

    @property
    def sealed(self) -> bytes:
        """The values that were masked in it, encrypted; empty if there are none."""
        return self.body[self._meta_end() : self.text_start - 5] if self.flags & layout.SEALED else b""

    def _meta_end(self) -> int:
        end = self.text_start - 1
        if self.flags & layout.SEALED:
            end -= 4 + int.from_bytes(self.body[end - 4 : end], "little")
            if end < self.parts()[1]:
                raise self._malformed()
        return end

    def stream(self) -> Iterator[tuple[Block, Iterable[str]]]:
        for part, at in self.parts()[0]:
            type, _, _, start, length, _, _ = part
            pieces: Iterable[str] = ()
            if type != layout.IMAGE and type != TOOL_CALL:
                pieces = self._decoded(start, length) if self.flags & CHUNKED else (self._string(start, length),)
            yield self._block(part, at, False), pieces

    def decode_all(self) -> None:
        """Raises DamageError if any part cannot be read. Holds one piece of text at a time."""
        for _block, pieces in self.stream():
            for _piece in pieces:
                pass
        _ = self.meta

    def _decoded(self, start: int, length: int) -> Iterator[str]:
        try:
            yield from codecs.iterdecode(self.pieces(start, start + length), "utf-8", self._errors)
        except UnicodeDecodeError:
            raise self._malformed() from None

    def _block(self, descriptor: Descriptor, at: int, with_text: bool) -> Block:
        type, error, name_length, start, length, label_length, payload_length = descriptor
        if type == layout.TEXT:
            return Text(self._string(start, length) if with_text else "")
        try:
            label = self.body[at : (at := at + label_length)].decode("utf-8", "surrogatepass")
            if type == layout.TOOL_CALL:
                return self._call(label, name_length, self._bytes(start, length), self.body[at : at + payload_length])
            if type == layout.IMAGE:
                return Image(label, self._images[self._image_offset(at)])
        except (ValueError, AttributeError, IndexError, struct.error):
            raise self._malformed() from None
        text = self._string(start, length) if with_text else ""
        return Thinking(text, label) if type == layout.THINKING else ToolResult(label, text, error)

    def _call(self, id: str, name_length: int, text: bytes, shape: bytes) -> ToolCall:
        at = 0

        def next_string(length: int, _: bool = False) -> str:
            nonlocal at
            if length <= 0:
                return ""
            start, end = at, at + length
            at = end + (text[end - 1] != 10)
            return text[start:end].decode("utf-8", self._errors)

        return ToolCall(id, next_string(name_length), self._payload(shape, next_string))

    def _payload(self, data: bytes, lifted: Any = None) -> Any:
        try:
            return _payload_codec().decode_value(data, lifted)
        except (ValueError, IndexError):
            raise self._malformed() from None


def _payload_codec() -> ModuleType:
    """Most reads never need cbor2, which is slow to load; and an import statement is slow to repeat."""
    return sys.modules.get(_PAYLOAD_MODULE) or __import__(_PAYLOAD_MODULE, fromlist=["decode_value"])
