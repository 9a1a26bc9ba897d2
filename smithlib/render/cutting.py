"""Cutting an entry's text to a number of bytes: from its start, or around the lines that a search quoted."""

from __future__ import annotations

from ..core.model import Entry, Text, Thinking, ToolCall, ToolResult
from .columns import ELLIPSIS
from .safe import harmless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from ..core.model import Block

    Part = tuple[Block, Iterable[str]]

_MARK_BYTES = 4  # an ellipsis and its newline
_SHORT_ARGUMENT = 120  # characters; such an argument, as a path is, stays beside the quotes
_MOST_SOUGHT = 200  # quotes that are looked for in one piece of text; the rest follow it in a list


class Excerpt(Entry):
    """An entry with other blocks in place of its own. `is_cut` says that some of their text is missing."""

    __slots__ = ("_entry", "_parts", "is_cut")

    def __init__(self, entry: Entry, parts: Sequence[Part], is_cut: bool = False) -> None:
        self.session, self.number, self.parent = entry.session, entry.number, entry.parent
        self.time_ms, self.kind, self.size = entry.time_ms, entry.kind, entry.size
        self._entry = entry
        self._parts = parts
        self.is_cut = is_cut

    @property
    def meta(self) -> dict[str, Any]:
        return self._entry.meta

    def stream(self) -> Iterator[Part]:
        return iter(self._parts)


def is_cut(entry: Entry) -> bool:
    return isinstance(entry, Excerpt) and entry.is_cut


def cut_notice(entry: Entry) -> str:
    return f"[cut; all of it: smith-cat {entry.ref}]"


def cut(entry: Entry, limit: int, quotes: Sequence[str] = ()) -> Entry:
    """The entry with at most `limit` bytes of text, except that every quoted line stays."""
    if entry.size <= limit:
        return entry
    cutter = _AroundQuotes(limit, quotes) if quotes else _FromStart(limit)
    parts: list[Part] = []
    for block, pieces in entry.stream():
        if isinstance(block, ToolCall):
            block = ToolCall(block.id, block.name, cutter.value(block.arguments))
        parts.append((block, cutter.pieces(pieces)))
    if isinstance(cutter, _AroundQuotes):
        parts = [(block, pieces) for block, pieces in parts if any(pieces) or not _is_only_text(block)]
        parts += quoted_part([quote for quote in cutter.missing if quote not in _names(parts)])
    excerpt = Excerpt(entry, parts, cutter.has_cut)
    excerpt.size = limit + sum(map(size_of, quotes))
    return excerpt


def quoted_part(quotes: Sequence[str]) -> list[Part]:
    """A block that lists the lines, if there are any."""
    return [(Text(""), ["\n".join(quotes)])] if quotes else []


def size_of(text: str) -> int:
    return len(_utf8(text))


def _is_only_text(block: Block) -> bool:
    return isinstance(block, Text | Thinking | ToolResult)


def _names(parts: list[Part]) -> list[str]:
    return [block.name for block, _ in parts if isinstance(block, ToolCall)]


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _head(text: str, size: int) -> str:
    """The longest start of the text that has at most `size` bytes."""
    data = _utf8(text[:size])
    while size < len(data) and data[size] & 0xC0 == 0x80:
        size -= 1
    return data[:size].decode("utf-8", "surrogatepass")


class _FromStart:
    """Spends the bytes on an entry's strings, in the order in which they are given."""

    def __init__(self, limit: int) -> None:
        self._room = limit
        self.has_cut = False

    def text(self, text: str) -> str:
        kept = _head(text, self._room)
        self.has_cut |= len(kept) < len(text)
        self._room = 0 if self.has_cut else self._room - size_of(kept)
        return kept

    def pieces(self, pieces: Iterable[str]) -> list[str]:
        kept = []
        for piece in () if self.has_cut else pieces:
            kept.append(self.text(piece))
            if self.has_cut:
                break
        return kept

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            # Short arguments, such as a path, say the most about a call, so they are served first.
            kept = {key: self.value(value[key]) for key in sorted(value, key=lambda key: len(str(value[key])))}
            return {key: kept[key] for key in value}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


class _AroundQuotes(_FromStart):
    """Keeps each quote, and shares the spare bytes out among the text on either side of them."""

    def __init__(self, limit: int, quotes: Sequence[str]) -> None:
        self.missing = list(dict.fromkeys(quotes))
        spare = limit - sum(map(size_of, self.missing))
        self._reach = max(spare // (2 * len(self.missing)) - _MARK_BYTES, 0)
        self.has_cut = False

    def pieces(self, pieces: Iterable[str]) -> list[str]:
        return [kept for piece in pieces if (kept := self.text(piece))]

    def value(self, value: Any) -> Any:
        if not isinstance(value, str):
            return super().value(value)
        excerpt = self.text(value)
        return value if len(value) <= _SHORT_ARGUMENT else excerpt

    def text(self, text: str) -> str:
        if "\x1b" in text:
            text = harmless(text)  # as the search saw it, without colours
        kept, done = [], 0
        for start, stop in sorted(self._windows(text)):
            if start > done:
                kept.append(ELLIPSIS + "\n" * (text[start - 1] == "\n"))
            kept.append(text[max(start, done) : stop])
            done = max(done, stop)
        excerpt = "".join(kept) + ELLIPSIS * (0 < done < len(text))
        self.has_cut |= excerpt != text
        return excerpt

    def _windows(self, text: str) -> Iterator[tuple[int, int]]:
        """Where each quote lies with its surroundings, which are whole lines if they reach past its own."""
        for quote in self.missing[:_MOST_SOUGHT]:
            line = quote.strip(ELLIPSIS) or quote  # of a very long line, only the middle is quoted
            line = line if line in text else line.rstrip()  # an editor may have padded it
            if (start := text.find(line)) < 0:
                continue
            self.missing.remove(quote)
            stop = start + len(line)
            before = _head(text[max(start - self._reach, 0) : start][::-1], self._reach)[::-1]
            after = _head(text[stop : stop + self._reach + 1], self._reach + 1)
            if len(before) < start and "\n" in before:
                before = before.partition("\n")[2]
            if stop + len(after) < len(text):
                after = after[: after.rfind("\n") + 1] or after
            yield start - len(before), stop + len(after)
