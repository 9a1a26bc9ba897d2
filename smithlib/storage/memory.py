"""An entry held whole in memory, in the bytes of its record, with no need of its file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

from ..core.model import Masked
from . import layout, rules
from .disk import LOCAL
from .encoder import Encoded, encode_entry
from .entry import StoredEntry
from .log import Log


class _MemoryLog(Log):
    """What an entry asks of its file: the session's name, and images, whose offsets are positions in a list."""

    __slots__ = ("images",)

    def __init__(self, session: str, images: Sequence[bytes] = ()) -> None:
        super().__init__(LOCAL, -1, "", session)
        self.images = images

    def record(self, offset: int, type: int, size: int = 0) -> bytes:
        return self.images[offset]


_log_without_images = lru_cache(maxsize=256)(_MemoryLog)


def _encode(draft: Masked) -> tuple[Encoded, list[bytes]]:
    images: list[bytes] = []

    def place_image(data: bytes) -> int:
        images.append(data)
        return len(images) - 1

    encoded = encode_entry(draft, place_image)
    encoded.flags &= ~layout.CHUNKED
    return encoded, images


class MemoryEntry(StoredEntry):
    """Its record holds all of its text, however long. A writer takes it by `copy_entry`."""

    __slots__ = ("_held_images",)

    def __init__(self, session: str, record: bytes, images: Sequence[bytes] = ()) -> None:
        super().__init__(_MemoryLog(session, images) if images else _log_without_images(session), 0, record)
        self._held_images = images

    @classmethod
    def of(cls, entry: StoredEntry) -> MemoryEntry:
        """The same entry, free of its file. It must not be a bulky one."""
        return entry if isinstance(entry, MemoryEntry) else cls(entry.session, entry.body)

    @classmethod
    def encode(cls, session: str, draft: Masked, number: int, parent: StoredEntry | None, time_ms: int) -> MemoryEntry:
        """The entry as a writer would store it. Encoding it now refuses whatever the writer would."""
        entry, images = _encode(draft)
        above, system, compaction = (parent.number, parent.system, parent.compaction) if parent else (0, 0, 0)
        if rules.is_system_prompt(draft):
            system = number
        elif draft.kind == "compaction":
            compaction = number
        head = entry.head(number, above, time_ms, entry.flags, system, compaction)
        return cls(session, b"".join((head, entry.structure, *entry.pieces)), images)

    @classmethod
    def like(cls, entry: StoredEntry, draft: Masked) -> MemoryEntry:
        """An entry with the content of `draft`, at the place and time of `entry`."""
        content, images = _encode(draft)
        flags = content.flags | (entry.flags & layout.CONTINUES)
        head = content.head(entry.number, entry.parent, entry.time_ms, flags, entry.system, entry.compaction)
        return cls(entry.session, b"".join((head, content.structure, *content.pieces)), images)

    @property
    def record(self) -> bytes:
        """The bytes from which the constructor makes it again."""
        return self.body

    @property
    def memory_size(self) -> int:
        return len(self.body) + sum(map(len, self._held_images))

    @property
    def is_bulky(self) -> bool:
        return self.has_images or self.size > layout.CHUNK_SIZE

    def pieces(self, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        yield self.body[self.text_start + start : self.text_start + (self.size if stop is None else stop)]

    def copy(self) -> MemoryEntry:
        """One that decodes anew, so that its blocks and meta are shared with nobody."""
        return MemoryEntry(self.session, self.body, self._held_images)
