"""Changing a Hot session. Each change is checked and masked here, so that writing it can fail only by the disk."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ..core.errors import InputError
from ..core.model import Ref, now_ms
from ..core.times import to_ms
from ..masking import Masker
from ..storage import rules
from ..storage.reader import Reader
from ..storage.summary import encode_label
from ..store.session import SELECTED, Session, compaction_meta, entry_number, make_draft, mask_labels
from .changes import Append, Configure, Describe, Remember, Select, gist_of
from .errors import ClosedError
from .held import hold
from .metadata import CLOSED
from .state import ACK, RETRY, State
from .view import View

if TYPE_CHECKING:
    from ..store.session import Content

SETTINGS = ("owner", "project", "lifecycle", "mode", "guards")


class Editor(View):
    """The methods of a Session, for the length of a `with` block."""

    __slots__ = ("_before", "_writer", "masker")

    def __init__(self, state: State, open_file: Callable[[], Reader], writer: Session, masker: Masker) -> None:
        super().__init__(state, open_file)
        self._writer = writer
        self.masker = masker
        self._before = len(state.pending), state.metadata, state.count, state.leaf

    def take_back(self) -> None:
        state = self._resident
        start, state.metadata, state.count, state.leaf = self._before
        state.take_back(start)

    def _stored_lookup(self, namespace: str, name: str) -> int | None:
        return self._writer.lookup(namespace, name)

    def append(
        self,
        kind: str,
        content: Content,
        *,
        meta: dict[str, Any] | None = None,
        parent: Ref | int | None = SELECTED,
        time: datetime | int | None = None,
        key: str | None = None,
    ) -> Ref:
        state = self._resident
        if key is not None and (number := self.lookup(RETRY, key)):
            return Ref(self.id, number)
        self.check_active()
        above = state.leaf if parent == SELECTED else self._existing(parent)
        time_ms = now_ms() if time is None else to_ms(time)
        draft = self.masker.draft(make_draft(kind, content, meta))
        rules.check_entry(draft, above, time_ms, self.branch_runs)
        entry = hold(state.shelf, draft, state.count + 1, self.entry(above) if above else None, time_ms)
        state.add(Append(entry, key, gist_of(draft)))
        state.count = state.leaf = entry.number
        if time_ms > state.metadata.updated:
            state.metadata = state.metadata._replace(updated=time_ms)
        return entry.ref

    def compact(self, summary: str, first_kept: Ref | int | None = None, *, meta: dict[str, Any] | None = None) -> Ref:
        return self.append("compaction", summary, meta=compaction_meta(meta, first_kept, self.id))

    def select(self, leaf: Ref | int | None) -> None:
        self.check_active()
        self._resident.leaf = self._existing(leaf)
        self._resident.add(Select(self._resident.leaf))

    def remember(self, namespace: str, name: str, number: int) -> None:
        rules.check_remembered(number)
        self._resident.add(Remember(namespace, name, number))

    def ack(self, consumer: str, entry: int) -> int:
        """Record that `consumer` has dealt with all up to `entry`. Returns its position, which never moves back."""
        position = self.acked(consumer)
        if entry > position:
            self._existing(entry)
            self.remember(ACK, consumer, entry)
        return max(position, entry)

    def describe(self, **labels: str | None) -> None:
        self.check_active()
        masked = mask_labels(self.masker, labels)
        for name, text in masked.items():
            encode_label(name, text)
        self._resident.add(Describe(masked))

    def configure(self, **settings: Any) -> None:
        """Set any of owner, project, lifecycle, mode and guards. Nothing else ever changes them."""
        if unknown := settings.keys() - SETTINGS:
            raise InputError(f"unknown setting {unknown.pop()!r}: use {', '.join(SETTINGS)}")
        if settings.keys() - {"lifecycle"}:
            self.check_active()
        state = self._resident
        metadata = state.metadata.with_attributes(self.masker.value(settings))
        if metadata != state.metadata:
            state.metadata = metadata
            state.add(Configure(metadata.attributes()))

    def check_active(self) -> None:
        if self._resident.metadata.lifecycle == CLOSED:
            raise ClosedError(f"{self.id}: the session is closed; resume it first")

    def _existing(self, entry: Ref | int | None) -> int | None:
        return rules.check_number(entry_number(entry, self.id), self.count, self.id)
