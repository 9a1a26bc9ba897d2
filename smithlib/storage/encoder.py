"""A draft as the bytes of an entry record. No I/O."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ..core import limits
from ..core.errors import InputError
from ..core.model import KINDS, Draft, Image, Text, Thinking, ToolCall
from . import layout, payload
from .entry import StoredEntry
from .searchtext import is_irregular


@dataclass(slots=True)
class Encoded:
    """All of an entry but its place in a session. `pieces` is its text, cut to the chunk size."""

    kind: int
    flags: int
    blocks: int
    structure: bytes
    size: int
    pieces: Iterable[bytes]

    def head(self, number: int, parent: int | None, time_ms: int, flags: int, system: int, compaction: int) -> bytes:
        text_start = layout.HEAD.size + len(self.structure)
        return layout.HEAD.pack(
            number, parent or 0, time_ms, self.kind, flags, self.blocks, system, compaction, self.size, text_start
        )


class _TextBuilder:
    __slots__ = ("errors", "flags", "open", "parts", "size")

    def __init__(self, kind: int) -> None:
        self.errors = layout.TEXT_ERRORS[kind]
        self.parts: list[bytes] = []
        self.size = self.flags = 0
        self.open = False

    def add(self, text: str) -> int:
        try:
            data = text.encode("utf-8", self.errors)
        except UnicodeEncodeError:  # output with a surrogate that stands for no byte
            data = text.encode("utf-8", "surrogatepass")
        if data:
            self.open = data[-1] != 10
            self.parts += (data, b"\n") if self.open else (data,)
            self.size += len(data) + self.open
            if self.size > limits.ENTRY_TEXT_BYTES:
                raise InputError(f"an entry's text is over the limit of {limits.ENTRY_TEXT_BYTES >> 20} MiB")
            if is_irregular(data):
                self.flags = layout.IRREGULAR
        return len(data)


def encode_entry(draft: Draft, place_image: Callable[[bytes], int]) -> Encoded:
    """`place_image` stores an image and returns its offset. It is called only once the rest is valid."""
    if len(draft.blocks) > limits.ENTRY_BLOCKS:
        raise InputError(f"an entry has more blocks than the limit of {limits.ENTRY_BLOCKS}")
    kind = KINDS.index(draft.kind)
    text = _TextBuilder(kind)
    extras: list[bytes] = []
    descriptors, images = [], []
    for block in draft.blocks:
        start, error, name_length, label, extra = text.size, False, 0, "", b""
        if isinstance(block, Text):
            type, length = layout.TEXT, text.add(block.text)
        elif isinstance(block, ToolCall):
            type, label, name_length = layout.TOOL_CALL, block.id, text.add(block.name)
            if name_length > limits.LABEL_BYTES:
                raise InputError(f"a tool's name is longer than the limit of {limits.LABEL_BYTES} bytes")
            extra = payload.encode_value(block.arguments, text.add)
            length = text.size - start
        elif isinstance(block, Thinking):
            type, label, length = layout.THINKING, block.signature, text.add(block.text)
        elif isinstance(block, Image):
            if len(block.data) > limits.IMAGE_BYTES:
                raise InputError(f"an image is larger than the limit of {limits.IMAGE_BYTES >> 20} MiB")
            type, label, length, extra = layout.IMAGE, block.media_type, 0, bytes(8)
            images.append((len(extras) + 1, block.data))
        else:
            type, label, error, length = layout.TOOL_RESULT, block.id, block.error, text.add(block.text)
        labelled = label.encode("utf-8", "surrogatepass")
        descriptors.append(layout.BLOCK.pack(type, error, name_length, start, length, len(labelled), len(extra)))
        extras += labelled, extra
    if draft.meta:
        extras.append(payload.encode_value(draft.meta))
    if draft.sealed:
        extras += draft.sealed, len(draft.sealed).to_bytes(4, "little")
    if sum(map(len, extras)) > limits.STRUCTURE_BYTES:
        raise InputError(f"an entry's structure is larger than the limit of {limits.STRUCTURE_BYTES >> 20} MiB")
    for index, data in images:
        extras[index] = place_image(data).to_bytes(8, "little")

    flags = text.flags | (layout.HAS_IMAGES if images else 0) | (layout.SEALED if draft.sealed else 0)
    if kind == layout.OUTPUT_KIND and text.open:
        flags |= layout.OPEN
    pieces: Iterable[bytes]
    if text.size > layout.CHUNK_SIZE:
        flags, pieces = flags | layout.CHUNKED, _chunks(text.parts)
    else:
        pieces = (b"".join(text.parts),)
    return Encoded(kind, flags, len(descriptors), b"".join([*descriptors, *extras, b"\n"]), text.size, pieces)


def encode_again(entry: StoredEntry, place_image: Callable[[bytes], int]) -> Encoded:
    """An entry for another place, without decoding it. Only the pointers to its images change."""
    structure = bytearray(entry.body[layout.HEAD.size : entry.text_start])
    for at, image in entry.images() if entry.has_images else ():
        at -= layout.HEAD.size
        structure[at : at + 8] = place_image(image).to_bytes(8, "little")
    flags, pieces = entry.flags, entry.pieces()
    if entry.size > layout.CHUNK_SIZE and not flags & layout.CHUNKED:  # it was held whole in memory
        flags, pieces = flags | layout.CHUNKED, _chunks(list(pieces))
    return Encoded(KINDS.index(entry.kind), flags, entry.block_count, bytes(structure), entry.size, pieces)


def _chunks(parts: list[bytes]) -> Iterator[bytes]:
    chunk = bytearray()
    for data in parts:
        part = memoryview(data)
        while part:
            room = layout.CHUNK_SIZE - len(chunk)
            chunk += part[:room]
            part = part[room:]
            if len(chunk) == layout.CHUNK_SIZE:
                yield bytes(chunk)
                chunk.clear()
    if chunk:
        yield bytes(chunk)
