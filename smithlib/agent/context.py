"""The effective context in memory: only what a model may be sent, and how much room it takes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.model import USAGE_COUNTS, Block, Draft, Entry, Image, Ref, Text, Thinking, ToolCall
from ..masking import Masker
from .excerpt import Excerpt

BYTES_PER_TOKEN = 3  # low for prose and about right for code, so estimates err towards compacting
_IMAGE_TOKENS = 1600
_RECORDING_CHARACTERS = 16_000


@dataclass
class Item:
    """The part of an entry that the context keeps in memory."""

    ref: Ref
    kind: str
    blocks: Sequence[Block]
    meta: dict[str, Any]

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if isinstance(block, Text))

    @property
    def tokens(self) -> int:
        return sum(map(_block_tokens, self.blocks))


def text_tokens(text: str) -> int:
    return len(text.encode("utf-8", "replace")) // BYTES_PER_TOKEN + 4


def _block_tokens(block: Block) -> int:
    if isinstance(block, Image):
        return _IMAGE_TOKENS
    return text_tokens(f"{block.name}{block.arguments}" if isinstance(block, ToolCall) else block.text)


def plain(block: Block) -> Block | None:
    """What stands for a block once a provider has refused the images and thinking of a request."""
    if isinstance(block, Image):
        return Text("[an image that the model could not take]")
    return None if isinstance(block, Thinking) else block


class Context:
    """The entries that the model is sent. They are masked again, since this run may know more secrets."""

    def __init__(self, entries: Iterable[Entry], masker: Masker) -> None:
        self.system: Item | None = None
        self.items: list[Item] = []
        self._masker = masker
        self._recording: Excerpt | None = None
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        if entry.kind == "output":
            if entry.is_for_model:
                self._add_recording(entry)
            return
        self._recording = None
        if entry.kind == "event" and entry.meta.get("plain"):
            self.make_plain()
        if not entry.is_for_model:
            return
        masked = self._masker.draft(Draft(entry.kind, entry.blocks))
        item = Item(entry.ref, entry.kind, masked.blocks, entry.meta)
        if entry.kind == "system" and not entry.meta.get("injected"):
            self.system = item
        else:
            self.items.append(item)

    def _add_recording(self, entry: Entry) -> None:
        """A recorded command's output, however many entries it has, is one item."""
        if self._recording is None:
            self._recording = Excerpt(_RECORDING_CHARACTERS)
            self.items.append(Item(entry.ref, "output", (), {}))
        for _, pieces in entry.stream():
            for piece in pieces:
                self._recording.add(self._masker.text(piece), entry.ref)
        self.items[-1].blocks = (Text(str(self._recording)),)

    def make_plain(self) -> bool:
        """Leave out the images and thinking that are here now. False if there are none."""
        changed = False
        for item in self.items:
            blocks = [kept for block in item.blocks if (kept := plain(block))]
            changed |= blocks != list(item.blocks)
            item.blocks = blocks
        return changed

    def tokens(self, model: str) -> int:
        """Count the tokens: the provider's figure at this model's last reply, plus an estimate of what follows."""
        compacted = max((item.ref.entry or 0 for item in self.items if item.kind == "compaction"), default=0)
        total = 0
        for item in reversed(self.items):
            current = item.meta.get("model") == model and "provider" in item.meta and (item.ref.entry or 0) > compacted
            if current and (counted := _counted(item.meta.get("usage"))):
                return total + counted
            total += item.tokens
        return total + (self.system.tokens if self.system else 0)


def _counted(usage: Any) -> int:
    counts = [usage.get(name) for name in USAGE_COUNTS] if isinstance(usage, dict) else []
    return sum(count for count in counts if isinstance(count, int))
