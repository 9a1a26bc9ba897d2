"""What another agent is told of a branch: the conversation without its tool's instructions, within a budget."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from ...context.excerpt import shortened
from ...context.items import BYTES_PER_TOKEN, Context, Item, is_harness
from ...core.errors import InputError
from ...core.model import Block, Entry, Ref, Text, Thinking, ToolCall, ToolResult
from ...formats.native.handover import NOTE_TAG, is_note, note
from ...masking import Masker
from ...masking.trees import rebuild
from ...storage import Reader

_INTRODUCTION = (
    "The conversation so far was recorded elsewhere, and handed over by smith. Its tool calls have already run, and "
    'may name tools that you do not have: use your own. Text that begins with "[masked:" stands for a secret.'
)
_HEADINGS = {"compaction": "Summary of the conversation so far:\n", "output": "Output of a command:\n"}
# What a tool puts in on behalf of the person or of another agent.
_REPORT = re.compile(
    rf"\s*<(?:task-notification|subagent_notification|teammate-message|agent-message|ide_selection|file |{NOTE_TAG})"
)
_INSTRUCTIONS = re.compile(r"\s*(?:<|# AGENTS\.md)")
_REMINDER = re.compile(r"\n+<system-reminder>\n(?:(?!</?system-reminder>).)*</system-reminder>\s*\Z", re.DOTALL)
_BRIEF_PROSE, _BRIEF_CALL = 2000, 400  # characters of each text, in the older part of a long history
_GAP_TOKENS = 50

Passage = range  # the numbers of one entry, or of a recorded command's output


class Briefing(NamedTuple):
    items: list[Item]
    is_cut: bool


def brief(reader: Reader, leaf: int, budget: int, masker: Masker) -> Briefing:
    """Tell the branch that ends at `leaf` in about `budget` bytes. One without a conversation is refused."""
    introduction = _note(Ref(reader.id), _INTRODUCTION)
    fitter = _Fitter(reader, list(_passages(_conversation(_history(reader, leaf) if leaf else ()))), masker)
    is_whole = fitter.fit(budget // BYTES_PER_TOKEN - introduction.tokens)
    if not (items := list(fitter.items())):
        raise InputError(f"{reader.id}: there is no conversation to hand over")
    return Briefing([introduction, *items], not is_whole)


def _history(reader: Reader, leaf: int) -> Iterator[Entry]:
    """The branch from its newest summary on, or all of it if only its own tool can read that."""
    summary = reader.entry(leaf).compaction
    if summary and reader.entry(summary).meta.get("encrypted"):
        return (entry for entry in reader.branch(leaf) if entry.kind != "compaction")
    return reader.effective(leaf)


def _conversation(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Of what a tool put in, reports stay, and so does what began a turn in place of a prompt, such as a plan."""
    openers: list[Entry] = []
    is_between_turns = True
    for entry in entries:
        if is_harness(entry):
            continue
        if entry.kind != "system":
            if entry.kind in ("user", "assistant", "tool", "compaction"):
                yield from openers if entry.kind == "assistant" else ()
                openers, is_between_turns = [], entry.kind == "assistant"
            if entry.is_for_model:
                yield entry
        elif not entry.meta.get("injected"):
            continue
        elif _REPORT.match(entry.text):
            yield entry
        elif is_between_turns and not _INSTRUCTIONS.match(entry.text):
            openers.append(entry)


def _passages(entries: Iterable[Entry]) -> Iterator[Passage]:
    """Entries in a row that are all output make one passage."""
    keyed = ((entry.number, entry.number - index, entry.kind) for index, entry in enumerate(entries))
    for (_, kind), run in groupby(keyed, lambda each: each[1:]):
        numbers = [number for number, _, _ in run]
        if kind == "output":
            yield range(numbers[0], numbers[-1] + 1)
        else:
            yield from (range(number, number + 1) for number in numbers)


class _Fitter:
    """Chooses passages, and reads only those that it considers."""

    def __init__(self, reader: Reader, passages: list[Passage], masker: Masker) -> None:
        self._reader, self._passages, self._masker = reader, passages, masker
        self._read = lru_cache(4096)(self._read_passage)
        self._chosen: dict[int, Item] = {}
        self._spent = 0

    def fit(self, tokens: int) -> bool:
        """Take everything and return True, or else take what matters most."""
        newest_first = range(len(self._passages))[::-1]
        if self._take(newest_first, tokens):
            return True
        self._chosen, self._spent = {}, 0
        longest = tokens * BYTES_PER_TOKEN // 8
        prompts = [index for index in newest_first if self._kind(index) == "user"]
        summaries = [0] if self._kind(0) in ("compaction", "system") else []
        self._take([*summaries, *prompts[-1:], *prompts[:1]], tokens, longest, longest, _GAP_TOKENS)
        self._take(newest_first, tokens * 6 // 10, longest, longest)
        self._take(prompts, tokens * 8 // 10, _BRIEF_PROSE, _BRIEF_CALL, _GAP_TOKENS)
        self._take(newest_first, tokens - _GAP_TOKENS, _BRIEF_PROSE, _BRIEF_CALL)
        return False

    def _take(self, indexes: Iterable[int], ceiling: int, prose: int = 0, call: int = 0, extra: int = 0) -> bool:
        """Add passages, cut to those lengths if any are given, until one would pass the ceiling."""
        for index in (index for index in indexes if index not in self._chosen):
            item = _cut(self._read(index), prose, call) if prose else self._read(index)
            if self._spent + item.tokens + extra > ceiling:
                return False
            self._chosen[index] = item
            self._spent += item.tokens + extra
        return True

    def _kind(self, index: int) -> str:
        return self._reader.link(self._passages[index].start)[1]

    def _read_passage(self, index: int) -> Item:
        [item] = Context(self._reader.read(self._passages[index]), self._masker).items
        is_local = item.meta.get("model") == "<synthetic>" and not item.meta.get("inherited")
        blocks = [] if is_local else [_plain(block) for block in item.blocks if _is_passed_on(block)]
        return Item(item.ref, item.kind, blocks, {})

    def items(self) -> Iterator[Item]:
        """What was chosen, with a note for each gap. The results of calls in a gap belong to it."""
        following = 0
        for index, item in sorted(self._chosen.items()):
            if index > following and item.kind == "tool":
                continue
            if index > following:
                yield self._gap(following, index - 1)
            following = index + 1
            if item.kind in ("user", "assistant", "tool") or all(map(is_note, item.blocks)):
                yield from [item] if item.blocks else ()
            else:
                yield _note(item.ref, _HEADINGS.get(item.kind, "") + item.text)
        if following < len(self._passages):
            yield self._gap(following, len(self._passages) - 1)

    def _gap(self, first: int, last: int) -> Item:
        ref = Ref(self._reader.id, *sorted((self._passages[first][0], self._passages[last][-1])))
        return _note(ref, f"Left out for lack of room. To read it: smith-cat --brief {ref}")


def _note(ref: Ref, text: str) -> Item:
    return Item(ref, "system", [note(text)], {})


def _is_passed_on(block: Block) -> bool:
    if isinstance(block, Text):
        return bool(block.text.strip()) and block != note(_INTRODUCTION)
    return not isinstance(block, Thinking)


def _plain(block: Block) -> Block:
    """A result without the instruction that Claude Code may have put at its end."""
    return ToolResult(block.id, _REMINDER.sub("", block.text), block.error) if isinstance(block, ToolResult) else block


def _cut(item: Item, prose: int, call: int) -> Item:
    def cut(block: Block) -> Block:
        if isinstance(block, ToolCall):
            return ToolCall(block.id, block.name, rebuild(block.arguments, lambda text, _: shortened(text, call)))
        if isinstance(block, ToolResult):
            return ToolResult(block.id, shortened(block.text, call, item.ref), block.error)
        return Text(shortened(block.text, prose, item.ref)) if isinstance(block, Text) else block

    return Item(item.ref, item.kind, [cut(block) for block in item.blocks], {})
