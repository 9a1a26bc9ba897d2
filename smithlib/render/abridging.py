"""What a reader is spared: all but the conversation in brief output, and for people whatever says nothing."""

from __future__ import annotations

from ..core.errors import DamageError
from ..core.model import Image, Text, ToolCall, ToolResult
from .columns import ELLIPSIS
from .cutting import Excerpt, quoted_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from ..core.model import Entry
    from .cutting import Part

SPOKEN = ("user", "assistant")
_PREVIEW = 100
_MOST_HELD = 64  # entries that wait for a result


def brief(entry: Entry, folder: str | None, is_named: bool = False, quotes: Sequence[str] = ()) -> Entry | None:
    """Prompts and replies whole, each call as its summary, and any quoted line. Of other named entries, one line."""
    from .calls import call_summary, shortened

    parts: list[Part] = []
    for block, pieces in entry.stream() if entry.kind in SPOKEN else ():
        if isinstance(block, ToolCall):
            parts.append((ToolCall(block.id, block.name, {"summary": call_summary(block, folder)}), ()))
        elif isinstance(block, Text | Image):
            parts.append((block, [*pieces] if quotes else pieces))
    if quotes:
        shown = "\n".join(
            f"{block.name}\n{block.arguments['summary']}" if isinstance(block, ToolCall) else "".join(pieces)
            for block, pieces in parts
        )
        parts += quoted_part([quote for quote in dict.fromkeys(quotes) if quote.strip(ELLIPSIS) not in shown])
    if is_named and not parts:
        parts = quoted_part([shortened(piece, _PREVIEW) for piece in _first_pieces(entry)][:1])
    return Excerpt(entry, parts) if parts else None


def _first_pieces(entry: Entry) -> Iterator[str]:
    return (piece for _, pieces in entry.stream() if (piece := next(iter(pieces), "")).strip())


def is_injected(entry: Entry) -> bool:
    """Whether the tool put it in: a reminder or boilerplate, or its own bookkeeping as early imports kept it."""
    if entry.kind == "event" and "type" in entry.meta:
        return next(_first_pieces(entry), "").startswith('{"')
    return entry.kind == "system" and bool(entry.meta.get("injected"))


def with_results_under_calls(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Moves each result up to its call. Calls that are made together are recorded before any of their results."""
    held: list[list[Entry]] = []  # each entry, followed by the results of its calls
    waiting: dict[str, list[Entry]] = {}
    for entry in entries:
        calls, results = _ids(entry)
        groups = [waiting.pop(id) for id in results if id in waiting]
        if groups:
            groups[-1].append(entry)
        else:
            held.append([entry])
        waiting |= dict.fromkeys(calls, held[-1])
        if not waiting or entry.kind == "user" or len(held) > _MOST_HELD:
            yield from (each for group in held for each in group)
            held, waiting = [], {}
    yield from (each for group in held for each in group)


def _ids(entry: Entry) -> tuple[list[str], list[str]]:
    """The ids of an entry's calls, and of its results."""
    try:
        blocks = [block for block, _ in entry.stream()] if entry.kind in ("assistant", "tool") else []
    except DamageError:
        blocks = []  # reported when it is rendered
    calls = [block.id for block in blocks if isinstance(block, ToolCall)]
    return calls, [block.id for block in blocks if isinstance(block, ToolResult)]
