"""Changes that were accepted, checked and masked, and wait to be written."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..session import Session
from .held import HeldEntry


class Append(NamedTuple):
    entry: HeldEntry
    key: str | None

    def write(self, session: Session) -> None:
        entry = self.entry
        if entry.number <= session.count:  # by a flush that was interrupted after its commit
            session.select(entry.number)
        else:
            session.append_masked(entry.draft(), entry.parent, entry.time_ms, self.key, entry.encoded())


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
