"""Fitting the entries of a new mapping to the numbers that the old one gave."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from ..core.model import Masked
from ..storage import Reader, StoredEntry, Summary, Writer
from .record_index import NAMESPACE


class _Mark(NamedTuple):
    """What entries are matched by."""

    time_ms: int
    content: int


def _mark(entry: StoredEntry) -> _Mark:
    call_ids = [getattr(block, "id", "") for block in entry.bare_blocks()]
    return _Mark(entry.time_ms, hash((entry.size, bytes(next(iter(entry.pieces()), b"")), *call_ids)))


class Renumbering:
    """An old entry keeps its number and time, and takes the content of its match. Other new ones are added after.

    `keys` are the new mapping's, in the order in which they were set, and `times` those of the source's records.
    """

    def __init__(self, old: Reader, new: Reader, keys: dict[str, int], times: set[int]) -> None:
        self._old = old
        self._new = new
        self._times = times
        self._matches: dict[int, int] = {}  # the entry of the new mapping, by its final number
        self._numbers: dict[int, int] = {}  # the reverse
        old_marks, new_marks = ({entry.number: _mark(entry) for entry in it.entries()} for it in (old, new))
        self._old_times = {final: mark.time_ms for final, mark in old_marks.items()}
        self._match(keys, old_marks, new_marks)
        added = [number for number in range(1, new.count + 1) if number not in self._numbers]
        for final, number in enumerate(added, old.count + 1):
            self._pair(final, number)
        self._prompts = {new_marks[it].content for it in new_marks if new.link(it)[1] == "user"}
        self._count = old.count + len(added)
        self._parents: dict[int, int] = {}  # of later entries, where an insertion has settled them
        self._insertions: dict[int, int] = {}
        self._totals = Summary()
        self.ends_with_own_work = False  # the last old entry with a model was not imported

    def number_of(self, number: int) -> int:
        """The final number of an entry of the new mapping. Any other value stays as it is."""
        return self._numbers.get(number, number)

    @property
    def usage(self) -> dict[str, dict[str, int]]:
        return self._totals.usage

    def _pair(self, final: int, number: int) -> None:
        self._matches[final], self._numbers[number] = number, final

    def _match(self, keys: dict[str, int], old: dict[int, _Mark], new: dict[int, _Mark]) -> None:
        """Match by key and content, then by time and content, and at last by an entry's own key and its time."""
        by_key = [(self._old.lookup(NAMESPACE, key) or 0, number) for key, number in keys.items() if number in new]
        own_keys = {number: final for final, number in reversed(by_key)}

        def pair_if(candidates: list[tuple[int, int]], is_same: Callable[[_Mark, _Mark], bool]) -> None:
            for final, number in candidates:
                is_free = final in old and final not in self._matches and number not in self._numbers
                if is_free and is_same(old[final], new[number]):
                    self._pair(final, number)

        pair_if(by_key, lambda before, now: before.content == now.content)
        alike: dict[_Mark, list[int]] = defaultdict(list)
        for final in reversed([final for final in old if final not in self._matches]):
            alike[old[final]].append(final)
        for number in [number for number in new if number not in self._numbers]:
            if finals := alike.get(new[number]):
                self._pair(finals.pop(), number)
        candidates = [(own_keys[number], number) for number in sorted(own_keys)]
        pair_if(candidates, lambda before, now: before.time_ms == now.time_ms)

    def write(self, writer: Writer) -> None:
        for final in range(1, self._count + 1):
            if number := self._matches.get(final):
                entry = self._new.entry(number)
                time_ms = self._old_times.get(final, entry.time_ms)
                self._write(writer, entry, self._place(final, entry), self._renumbered(entry), time_ms)
                self.ends_with_own_work &= "model" not in entry.meta
            else:
                self._write_unmatched(writer, self._old.entry(final))
        writer.set_insertions(self._insertions)

    def _place(self, final: int, entry: StoredEntry) -> int:
        """An entry's parent, which must have a lower number. Later-numbered ones between the two are inserted."""
        if final in self._parents:
            return self._parents[final]
        inserted, above = [], entry.parent or 0
        while above and self._numbers[above] > final:
            inserted.append(self._numbers[above])
            above = self._new.link(above)[0] or 0
        parent = self.number_of(above)
        if final <= self._old.count:
            former = nearest = self._old.link(final)[0] or 0
            while nearest and nearest not in self._matches:
                nearest = self._old.link(nearest)[0] or 0
            parent = former if nearest == parent else parent  # what is now bookkeeping stays on its branch
        if inserted:
            self._insertions[final] = inserted[0]
            parent = self._parents.setdefault(inserted[-1], parent)
        return parent

    def _renumbered(self, entry: StoredEntry) -> dict[str, Any]:
        meta = dict(entry.meta)
        if entry.kind == "compaction" and "first_kept" in meta:
            meta["first_kept"] = self.number_of(meta["first_kept"])
        if entry.kind == "compaction" and "kept" in meta:
            meta["kept"] = [*map(self.number_of, meta["kept"])]
        return meta

    def _write_unmatched(self, writer: Writer, entry: StoredEntry) -> None:
        """Bookkeeping becomes an empty event, and the tokens of a record count where the new mapping has them."""
        meta, parent = entry.meta, self._parents.get(entry.number, entry.parent or 0)
        if entry.time_ms not in self._times:  # its record is not in the stored source, or it has none
            self.ends_with_own_work |= "model" in meta
            self._write(writer, entry, parent, meta, entry.time_ms)
        elif entry.kind == "event" and "type" in meta and entry.text[:1] in ("", "{"):
            writer.append(Masked("event", (), {"type": meta["type"]}), parent or None, entry.time_ms, counted=False)
        else:
            uncounted = {name: value for name, value in meta.items() if name != "usage"}
            if entry.kind == "user" and _mark(entry).content in self._prompts:  # the tool restated it
                draft = Masked("system", entry.blocks, {**uncounted, "injected": True}, entry.sealed)
                writer.append(draft, parent or None, entry.time_ms, counted=False)
            else:
                self._write(writer, entry, parent, uncounted, entry.time_ms)

    def _write(self, writer: Writer, entry: StoredEntry, parent: int, meta: dict[str, Any], time_ms: int) -> None:
        if (meta, time_ms) == (entry.meta, entry.time_ms):
            writer.copy_entry(entry, parent or None)
        else:
            draft = Masked(entry.kind, entry.blocks, meta, entry.sealed)
            writer.append(draft, parent or None, time_ms, counted=False)
        self._totals.add_entry(Masked(entry.kind, (), meta))
