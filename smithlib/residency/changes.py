"""Changes that were accepted, checked and masked, and wait to be written."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..core.model import Masked, Text
from ..store.session import Session
from .held import HeldEntry


class Append(NamedTuple):
    entry: HeldEntry
    key: str | None
    gist: Masked | None = None  # saves decoding the entry again

    def write(self, session: Session) -> None:
        entry = self.entry
        if entry.number <= session.count:  # by a flush that was interrupted after its commit
            session.select(entry.number)
        else:
            encoded = entry.encoded()
            draft = self.gist if encoded and self.gist else entry.draft()
            session.append_masked(draft, entry.parent, entry.time_ms, self.key, encoded)


def gist_of(draft: Masked) -> Masked:
    """What a writer reads of an entry that is already encoded, copied out of the caller's reach."""
    texts = [Text(block.text) for block in draft.blocks if isinstance(block, Text)]
    meta = {name: value.copy() if isinstance(value, dict) else value for name, value in draft.meta.items()}
    return Masked(draft.kind, texts, meta)


class Select(NamedTuple):
    leaf: int | None

    def write(self, session: Session) -> None:
        session.select(self.leaf)


class Remember(NamedTuple):
    namespace: str
    name: str
    number: int

    def write(self, session: Session) -> None:
        session.remember(*self)


class Describe(NamedTuple):
    labels: dict[str, str | None]

    def write(self, session: Session) -> None:
        session.describe(**self.labels)


class Configure(NamedTuple):
    attributes: dict[str, Any]

    def write(self, session: Session) -> None:
        session.set_attributes(**self.attributes)


Change = Append | Select | Remember | Describe | Configure
