"""Checking what an entry holds: that its images are there and, at depth, that it encodes to the same bytes."""

from __future__ import annotations

from ..core.errors import DamageError, InputError
from ..core.model import Draft
from . import layout
from .entry import StoredEntry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .log import Log


def content_problem(log: Log, offset: int, body: bytes, has_image: Callable[[int], bool], deep: bool) -> str | None:
    if not all(map(has_image, StoredEntry(log, offset, body, with_images=False).image_offsets())):
        return "its image is lost"
    try:
        if not deep or _encodes_alike(StoredEntry(log, offset, body)):
            return None
    except (DamageError, InputError):
        pass
    return "its content is malformed"


def _encodes_alike(entry: StoredEntry) -> bool:
    from .encoder import encode_entry

    if entry.flags & layout.CHUNKED:
        _decode_in_pieces(entry)
        return True
    places = iter(entry.image_offsets())
    again = encode_entry(Draft(entry.kind, entry.blocks, entry.meta, entry.sealed), lambda _: next(places))
    body = b"".join([again.structure, *again.pieces])
    return body == entry.body[layout.HEAD.size :] and again.flags == entry.flags & ~layout.CONTINUES


def _decode_in_pieces(entry: StoredEntry) -> None:
    """It is too large to hold whole. A damaged chunk is left to be reported in its own place."""
    try:
        for _ in entry.pieces():
            pass
    except DamageError:
        return
    entry.decode_all()
