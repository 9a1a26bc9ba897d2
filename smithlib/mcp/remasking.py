"""Masking stored entries again by today's rules, before anything cuts a secret in two or takes it from its context."""

from __future__ import annotations

from collections.abc import Callable

from ..core.errors import DamageError, raise_error
from ..core.model import Draft, Ref
from ..masking import Masker
from ..storage import MemoryEntry, Reader, StoredEntry
from ..store.api import Store

_LARGEST = 16 << 20  # of a larger entry, only what is shown is masked again


class RemaskingReader(Reader):
    masker: Masker

    def entry(self, number: int) -> StoredEntry:
        entry = super().entry(number)
        if entry.size > _LARGEST:
            return entry
        masked = self.masker.draft(Draft(entry.kind, entry.blocks, entry.meta))
        is_same = (tuple(masked.blocks), masked.meta) == (entry.blocks, entry.meta)
        return entry if is_same else MemoryEntry.like(entry, masked)

    def changed_lines(self, number: int) -> list[bytes] | None:
        """The lines of an entry's searchable text, if masking it again has changed it."""
        entry = self.entry(number)
        return b"".join(entry.pieces()).splitlines() if isinstance(entry, MemoryEntry) else None


def open_remasking(
    store: Store, masker: Masker, ref: Ref, on_damage: Callable[[DamageError], None] = raise_error
) -> RemaskingReader:
    path, label = store.locate(ref)
    reader = RemaskingReader.open(store.catalog.disk, path, label, on_damage)
    reader.masker = masker
    return reader
