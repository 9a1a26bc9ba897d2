"""The effective context in memory: only what a model may be sent, and how much room it takes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.model import USAGE_COUNTS, Block, Draft, Entry, Image, Ref, Text, ToolCall, ToolResult
from ..masking import Masker
from .excerpt import Excerpt, shortened
from .omissions import EARLIER_IMAGES, OMISSIONS, without

BYTES_PER_TOKEN = 3  # low for prose and about right for code, so estimates err towards compacting
_IMAGE_TOKENS = 1600
_RECORDING_CHARACTERS = 16_000
_RESULT_CHARACTERS = 40_000  # more than smith's own tools return
# smith 0.1.0 did not mark these when it imported them from Codex.
_UNMARKED_HARNESS = re.compile(
    r"\s*(?:<(?:permissions |skills_|plugins_)instructions>|<environment_context>|<collaboration_mode>"
    r"|Approved command prefix)"
)


@dataclass
class Item:
    """The part of an entry that the context keeps in memory."""

    ref: Ref
    kind: str
    blocks: Sequence[Block]
    meta: dict[str, Any]

    @property
    def number(self) -> int:
        return self.ref.entry or 0

    @property
    def is_prompt(self) -> bool:
        """Whether it began a turn, which the words of a refusal do not."""
        return self.kind == "user" and "call" not in self.meta

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if isinstance(block, Text))

    @property
    def tokens(self) -> int:
        return sum(map(_block_tokens, self.blocks))


def is_harness(entry: Entry) -> bool:
    """Whether it is another agent's account of its sandbox, tools and plugins, which is not true of this one."""
    return bool(entry.meta.get("harness") or (entry.meta.get("injected") and _UNMARKED_HARNESS.match(entry.text)))


def text_tokens(text: str) -> int:
    return len(text.encode("utf-8", "replace")) // BYTES_PER_TOKEN + 4


def _block_tokens(block: Block) -> int:
    if isinstance(block, Image):
        return _IMAGE_TOKENS
    return text_tokens(f"{block.name}{block.arguments}" if isinstance(block, ToolCall) else block.text)


def _fitted(block: Block, ref: Ref) -> Block:
    """Cut a long result. An import keeps all of a command's output, of which its model saw only a part."""
    if isinstance(block, ToolResult) and len(block.text) > _RESULT_CHARACTERS:
        return ToolResult(block.id, shortened(block.text, _RESULT_CHARACTERS, ref), block.error)
    return block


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
        if entry.kind == "event":
            self._repeat_omission(entry)
        if not entry.is_for_model or is_harness(entry):
            return
        masked = self._masker.draft(Draft(entry.kind, entry.blocks))
        item = Item(entry.ref, entry.kind, [_fitted(block, entry.ref) for block in masked.blocks], entry.meta)
        if entry.kind == "system" and not entry.meta.get("injected"):
            self.system = item
        else:
            self.items.append(item)

    def _repeat_omission(self, event: Entry) -> None:
        if event.meta.get("left_out") in OMISSIONS:
            self.leave_out(event.meta["left_out"])
        elif event.meta.get("plain"):  # as 0.1.0 recorded that all was left out
            self.leave_out(EARLIER_IMAGES, prompt=len(self.items))

    def _add_recording(self, entry: Entry) -> None:
        """A recorded command's output, however many entries it has, is one item."""
        if self._recording is None:
            self._recording = Excerpt(_RECORDING_CHARACTERS)
            self.items.append(Item(entry.ref, "output", (), {}))
        for _, pieces in entry.stream():
            for piece in pieces:
                self._recording.add(self._masker.text(piece), entry.ref)
        self.items[-1].blocks = (Text(str(self._recording)),)

    def leave_out(self, omission: str, prompt: int | None = None) -> bool:
        """Apply one of the OMISSIONS to the entries that are here now. Return False if that changes nothing."""
        if prompt is None:
            prompt = max((index for index, item in enumerate(self.items) if item.is_prompt), default=-1)
        changed = False
        for index, item in enumerate(self.items):
            blocks = [kept for block in item.blocks if (kept := without(omission, block, index - prompt))]
            changed |= blocks != list(item.blocks)
            item.blocks = blocks
        return changed

    def tokens(self, model: str) -> int:
        """Count the tokens: the provider's figure at this model's last reply, plus an estimate of what follows."""
        compacted = max((item.number for item in self.items if item.kind == "compaction"), default=0)
        total = 0
        for item in reversed(self.items):
            current = item.meta.get("model") == model and "provider" in item.meta and item.number > compacted
            if current and (counted := _counted(item.meta.get("usage"))):
                return total + counted
            total += item.tokens
        return total + (self.system.tokens if self.system else 0)


def _counted(usage: Any) -> int:
    counts = [usage.get(name) for name in USAGE_COUNTS] if isinstance(usage, dict) else []
    return sum(count for count in counts if isinstance(count, int))
