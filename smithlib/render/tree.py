"""A session's branches, drawn one line to an entry."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.errors import DamageError
from ..core.model import Entry, ToolCall
from ..storage import Reader
from .about import labels_of
from .calls import call_summary, shortened
from .text import block_heading, paint

_PREVIEW = 70
_DEEPEST_MARGIN = 60


def _preview(entry: Entry, folder: str | None) -> str:
    """The start of an entry, on one line."""
    shown = []
    for block, pieces in entry.stream():
        text = next(iter(pieces), "")
        if isinstance(block, ToolCall):
            text = f"{block_heading(block)} {call_summary(block, folder)}"
        shown.append(shortened(text, 2 * _PREVIEW) or block_heading(block))
    return shortened(" ".join(shown), _PREVIEW)


def render_tree(reader: Reader, colour: bool) -> Iterator[bytes]:
    """Draws the tree. Each line starts with its ref, and a star marks the selected leaf."""
    # Only links that do not lead to the very next entry are kept, so memory follows the branches.
    jumps: dict[int, list[int]] = {}
    for number in range(1, reader.count + 1):
        if (parent := reader.link(number)[0] or 0) != number - 1:
            jumps.setdefault(parent, []).append(number)
    jumped_to = {number for numbers in jumps.values() for number in numbers}
    width = len(f"{reader.id}:{reader.count}")
    folder = labels_of(reader).cwd
    stack = [(0, "", "")]
    while stack:
        number, own, below = stack.pop()
        if number:
            try:
                entry = reader.entry(number)
                line = f"{entry.kind}: {_preview(entry, folder)}"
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
