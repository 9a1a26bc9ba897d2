"""An entry held whole in memory, in the bytes of its record, with no need of its file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..core.model import KINDS, Masked
from ..storage import layout, rules
from ..storage.disk import LOCAL
from ..storage.encoder import Encoded, encode_entry
from ..storage.entry import StoredEntry
from ..storage.log import Log

# Entries that reach beyond their own record. Once written, they are read from the file when wanted.
BULKY = layout.CHUNKED | layout.HAS_IMAGES


class Shelf(Log):
    """Stands in for the file: it names the session, and holds an unwritten entry's images by position."""

    __slots__ = ("images",)

    def __init__(self, id: str, images: Sequence[bytes] = ()) -> None:
        super().__init__(LOCAL, -1, "", id)
        self.images = images

    def record(self, offset: int, type: int, size: int = 0) -> bytes:
        return self.images[offset]


class HeldEntry(StoredEntry):
    """The body holds all of the text, however long. `memo` is what `View.derived` has kept."""

    __slots__ = ("memo", "shelf")

    def __init__(self, shelf: Shelf, body: bytes) -> None:
        super().__init__(shelf, 0, body)
        self.shelf = shelf
        self.memo = b""

    @property
    def is_bulky(self) -> bool:
        return bool(self.flags & BULKY) or self.size > layout.CHUNK_SIZE

    def pieces(self, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        yield self.body[self.text_start + start : self.text_start + (self.size if stop is None else stop)]

    def twin(self) -> HeldEntry:
        """One that decodes anew: a caller may have changed the objects that `blocks` and `meta` handed out."""
        return HeldEntry(self.shelf, self.body)

    def draft(self) -> Masked:
        fresh = self.twin()
        return Masked(self.kind, fresh.blocks, fresh.meta)

    def encoded(self) -> Encoded | None:
        """None if it has to be laid out again for the file."""
        if self.is_bulky:
            return None
        structure = self.body[layout.HEAD.size : self.text_start]
        return Encoded(KINDS.index(self.kind), self.flags, self.block_count, structure, self.size, self.pieces())


def hold(shelf: Shelf, draft: Masked, number: int, parent: StoredEntry | None, time_ms: int) -> HeldEntry:
    """The entry as storage will write it. Encoding it now refuses whatever storage would."""
    images: list[bytes] = []

    def place_image(data: bytes) -> int:
        images.append(data)
        return len(images) - 1

    entry = encode_entry(draft, place_image)
    above, system, compaction = (parent.number, parent.system, parent.compaction) if parent else (0, 0, 0)
    if rules.is_system_prompt(draft):
        system = number
    elif draft.kind == "compaction":
        compaction = number
    head = entry.head(number, above, time_ms, entry.flags & ~layout.CHUNKED, system, compaction)
    body = b"".join((head, entry.structure, *entry.pieces))
    return HeldEntry(Shelf(shelf.label, images) if images else shelf, body)
