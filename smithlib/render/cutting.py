"""Keeping an entry's printed text within a budget of bytes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from ..core.model import Entry


class Cutter:
    """One entry's budget, spent by its strings in the order in which they are printed."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self.has_cut = False

    def text(self, text: str) -> str:
        data = text.encode("utf-8", "surrogatepass")
        end = self._budget
        if len(data) <= end:
            self._budget -= len(data)
            return text
        while data[end] & 0xC0 == 0x80:
            end -= 1
        self._budget, self.has_cut = 0, True
        return data[:end].decode("utf-8", "surrogatepass")

    def pieces(self, pieces: Iterable[str]) -> Iterator[str]:
        for piece in () if self.has_cut else pieces:
            yield self.text(piece)
            if self.has_cut:
                return

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


def cut_notice(entry: Entry) -> str:
    return f"[cut; all of it: smith-cat {entry.ref}]"
