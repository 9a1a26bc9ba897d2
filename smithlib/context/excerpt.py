"""The head and tail of text that is too long to send whole."""

from __future__ import annotations

from ..core.model import Ref


class Excerpt:
    """Takes masked text in pieces, and keeps about `limit` characters however much comes."""

    def __init__(self, limit: int) -> None:
        self._half = max(limit // 2, 1)
        self._head = self._tail = ""
        self._length = 0
        self._source: Ref | None = None

    def add(self, text: str, source: Ref | None = None) -> None:
        """`source` is the entry that holds the piece."""
        room = self._half - len(self._head)
        self._head += text[:room]
        self._tail = (self._tail + text[room:][-self._half :])[-self._half :]
        self._length += len(text)
        if source and self._source and source.entry != self._source.entry:
            source = Ref(source.session, self._source.entry, source.entry)
        self._source = source

    def __str__(self) -> str:
        left_out = self._length - len(self._head) - len(self._tail)
        if not left_out:
            return self._head + self._tail
        where = f"; all of it: smith-cat --format raw {self._source}" if self._source else ""
        return f"{self._head}\n[{left_out:,} characters left out{where}]\n{self._tail}"


def shortened(text: str, limit: int, source: Ref | None = None) -> str:
    excerpt = Excerpt(limit)
    excerpt.add(text, source)
    return str(excerpt)
