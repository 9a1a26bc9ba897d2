"""Titles that one transcript holds for another, as Claude Code's summaries do."""

from __future__ import annotations

from ..core.errors import SmithError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..store.api import Store


class Titles:
    """A cursor's "titling" lists what its transcript `offers`, and the keys that it `ends` on while untitled."""

    def __init__(self) -> None:
        self._offers: dict[str, str] = {}
        self._ends: dict[str, list[str]] = {}

    def note(self, session: str | None, titling: dict[str, Any]) -> None:
        for key, title in titling.get("offers", {}).items():
            self._offers[key] = max(title, self._offers.get(key, ""))  # the same choice in any order
        if session and titling:
            self._ends[session] = titling.get("ends", [])

    def settle(self, store: Store) -> None:
        for id, ends in self._ends.items() if self._offers else ():
            for key in [key for key in ends if key in self._offers][-1:]:
                try:
                    with store.resume(id) as session, session.batch():
                        cursor = session.reader.cursor
                        if cursor.get("titling", {}).pop("ends", None):
                            session.describe(title=self._offers[key])
                            session.set_cursor({**cursor, "titled": True})
                    ends.clear()
                except SmithError:
                    pass  # busy, most likely; the offer stands for the next run
