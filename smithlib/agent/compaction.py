"""Replacing the older part of the context with the model's summary of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ..context.excerpt import shortened
from ..context.items import Item, text_tokens
from ..core.model import Entry, Image, Text, ToolCall, ToolResult
from .model import Model
from .providers.protocol import ContextOverflow, ProviderError
from .turn import Turn

_KEPT_TOKENS = 20_000
_TOOL_CHARACTERS = 2000
_REQUESTS = 8  # for one summary; of a history that needs more, the start and the end are read
_ATTEMPTS = 3
_SYSTEM = "You summarise a coding session so that an agent can carry on from the summary alone."
_TASK = (
    "Summarise the session above. Keep the user's requests and constraints, decisions made, files read and "
    "changed, what failed, and what remains to do. Reply with the summary only."
)


def can_compact(turn: Turn, model: Model) -> bool:
    """Whether there is more than the prompt being answered and a summary that suits this model's window."""
    older = turn.context.items[: _prompt_index(turn.context.items)]
    return any(item.kind != "compaction" or item.tokens > model.window(turn) // 4 for item in older)


def _prompt_index(items: Sequence[Item]) -> int:
    """Find the unanswered prompt, which the model must see whole. Without one, this is the end of the items."""
    return len(items) - 1 if items and items[-1].kind == "user" else len(items)


def compact(turn: Turn, model: Model, focus: str = "") -> Entry:
    turn.hooks.notice("compacting the context")
    items = turn.context.items
    cut = _first_kept_index(items, min(_KEPT_TOKENS, model.window(turn) // 5, sum(item.tokens for item in items) // 4))
    usage: Counter[str] = Counter()
    task = f"{_TASK} {turn.conversation.masker.text(focus)}".strip()
    summary = _summarise(turn, model, items[:cut], task, usage)
    kept: dict[str, Any] = {"first_kept": items[cut].ref.entry} if cut < len(items) else {}
    return turn.record("compaction", summary, **model.meta, usage=dict(usage), **kept)


def _first_kept_index(items: Sequence[Item], room: int) -> int:
    """Choose where the kept part starts: as early as fits, and never between a call and its result."""
    cut = _prompt_index(items)
    unpaired: set[str] = set()
    for index in range(len(items) - 1, 0, -1):
        item = items[index]
        if (room := room - item.tokens) < 0:
            break
        unpaired |= {block.id for block in item.blocks if isinstance(block, ToolResult)}
        unpaired -= {block.id for block in item.blocks if isinstance(block, ToolCall)}
        if not unpaired:
            cut = min(cut, index)
    return cut


def _summarise(turn: Turn, model: Model, items: Sequence[Item], task: str, usage: Counter[str]) -> str:
    """Summarise in as many requests as the window needs. Each one carries the summary so far."""
    overflows = 0
    while True:
        room = model.window(turn) // 2 >> overflows
        summary = ""
        try:
            for part in _parts(items, room):
                earlier = f"Summary of what came before:\n{summary}\n\n" if summary else ""
                reply = model.ask_unrecorded(turn, _SYSTEM, f"{earlier}<session>\n{part}\n</session>\n\n{task}")
                usage.update(reply.usage)
                text = "\n".join(block.text for block in reply.blocks if isinstance(block, Text)).strip()
                if not text or reply.stop == "refusal":
                    raise ProviderError("the model gave no summary, so nothing was compacted")
                summary = shortened(turn.conversation.masker.text(text), room)
            return summary
        except ContextOverflow:
            if (overflows := overflows + 1) == _ATTEMPTS:
                raise


def _parts(items: Sequence[Item], room: int) -> list[str]:
    """Split the transcript into parts of about `room` tokens. As plain text, a call may be parted from its result."""
    parts: list[list[str]] = [[]]
    used = 0
    for line in (line for item in items for line in _lines(item, room)):
        tokens = text_tokens(line)
        if parts[-1] and used + tokens > room:
            parts.append([])
            used = 0
        parts[-1].append(line)
        used += tokens
        if len(parts) > _REQUESTS:
            del parts[1]
            parts[1].insert(0, "[a part of the session is left out here]")
    return ["\n\n".join(part) for part in parts]


def _lines(item: Item, limit: int) -> Iterator[str]:
    brief = min(limit, _TOOL_CHARACTERS)
    for block in item.blocks:
        if isinstance(block, Text):
            yield f"{item.kind}: {shortened(block.text, limit, item.ref)}"
        elif isinstance(block, ToolCall):
            yield f"call to {shortened(f'{block.name}: {block.arguments}', brief)}"
        elif isinstance(block, ToolResult):
            yield f"{'error' if block.error else 'result'}: {shortened(block.text, brief, item.ref)}"
        elif isinstance(block, Image):
            yield f"{item.kind}: [an image]"
