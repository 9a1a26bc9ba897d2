"""Masking stored entries again by today's rules, before anything cuts a secret in two or takes it from its context."""

from __future__ import annotations

from collections.abc import Callable

from ..core.errors import DamageError, SmithError, raise_error
from ..core.model import Draft, Ref
from ..masking import Masker
from ..storage import MemoryEntry, Reader, StoredEntry
from ..store.api import Store
from ..store.catalog import Catalog, Place
from ..store.diffing import Differ

_LARGEST = 16 << 20  # of a larger entry, only what is shown is masked again

OnDamage = Callable[[DamageError], None]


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


def open_remasking(store: Store, masker: Masker, ref: Ref, on_damage: OnDamage = raise_error) -> RemaskingReader:
    return _open(store.catalog, masker, store.locate(ref), on_damage)


def _open(catalog: Catalog, masker: Masker, place: Place, on_damage: OnDamage) -> RemaskingReader:
    reader = RemaskingReader.open(catalog.disk, place.path, place.label, on_damage)
    reader.masker = masker
    return reader


class RemaskingDiffer(Differ):
    """A hunk's context may hold the last lines of a key, which no rule would know by themselves."""

    def __init__(self, catalog: Catalog, masker: Masker, on_error: Callable[[SmithError], None]) -> None:
        super().__init__(catalog, reveal=False, on_error=on_error)
        self._masker = masker

    def _open(self, place: Place) -> Reader:
        return _open(self._catalog, self._masker, place, self._on_error)
