"""A session's branches, drawn one line to an entry."""

from __future__ import annotations

from collections.abc import Iterator

from ..changes.calls import action_of
from ..core.errors import DamageError
from ..core.model import Entry, ToolCall
from ..storage import Reader
from .safe import one_line
from .text import block_heading, paint

_PREVIEW = 70
_DEEPEST_MARGIN = 60


def preview(entry: Entry) -> str:
    """The start of an entry, on one line."""
    shown = []
    for block, pieces in entry.stream():
        text = next(iter(pieces), "")
        if isinstance(block, ToolCall):
            text = f"{block_heading(block)} {action_of(block).subject}"
        shown.append(" ".join(text[: 4 * _PREVIEW].split()) or block_heading(block))
    line = one_line(" ".join(shown))
    return line if len(line) <= _PREVIEW else line[: _PREVIEW - 1] + "…"


def render_tree(reader: Reader, colour: bool) -> Iterator[bytes]:
    """Draws the tree. Each line starts with its ref, and a star marks the selected leaf."""
    # Only links that do not lead to the very next entry are kept, so memory follows the branches.
    jumps: dict[int, list[int]] = {}
    for number in range(1, reader.count + 1):
        if (parent := reader.link(number)[0] or 0) != number - 1:
            jumps.setdefault(parent, []).append(number)
    jumped_to = {number for numbers in jumps.values() for number in numbers}
    width = len(f"{reader.id}:{reader.count}")
    stack = [(0, "", "")]
    while stack:
        number, own, below = stack.pop()
        if number:
            try:
                entry = reader.entry(number)
                line = f"{entry.kind}: {preview(entry)}"
            except DamageError as error:
                reader.on_damage(error)
                line = "(damaged)"
            ref = paint(f"{reader.id}:{number}".ljust(width), "35", colour)
            yield f"{ref} {'*' if number == reader.leaf else ' '} {own[-_DEEPEST_MARGIN:]}{line}\n".encode()
        follows = number < reader.count and number + 1 not in jumped_to
        children = [number + 1] * follows + jumps.get(number, [])
        below = below[-_DEEPEST_MARGIN:]
        if len(children) == 1:
            stack.append((children[0], below, below))
        elif children:
            stack.append((children[-1], below + "└─ ", below + "   "))
            stack += [(child, below + "├─ ", below + "│  ") for child in reversed(children[:-1])]
