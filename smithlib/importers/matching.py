"""Telling whether a record is an entry of the session already."""

import json
import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count, takewhile
from typing import NamedTuple

from ..core.entryjson import block_to_json
from ..core.model import Block
from ..formats.steps import ORDINAL, Add
from ..masking import Masker
from ..store.editing import make_draft
from .cursor import EntrySet
from .record_index import RecordIndex

UNPLACED = (1 << 48) - 1  # kept under a key that only marks something as seen
_FAMILIES_CACHED = 64
_SPACE = re.compile(r" |\\[nrt]")
_ANY_TEXT = re.compile(r"\[masked:(?:env-secret|scrubbed)\]")


class Match(NamedTuple):
    key: str  # to keep the entry under
    number: int | None = None  # the entry that the record is, if any
    earlier: Sequence[int] = ()  # the entries that hold earlier versions of the record


@dataclass
class _Family:
    """The entries whose keys differ only in their ordinal. The next one to expect is the first `unclaimed`."""

    size: int = 0
    unclaimed: deque[int] = field(default_factory=deque)


class Matcher:
    """`claimed` are the entries that earlier records of the same file stand for."""

    def __init__(self, index: RecordIndex, masker: Masker, claimed: EntrySet) -> None:
        self._index = index
        self._masker = masker
        self._claimed = claimed
        self._families: dict[str, _Family] = {}

    def match(self, step: Add) -> Match:
        if ORDINAL in step.key and not step.restated:
            return self._among_like_records(step)
        if (number := self._index.get(step.key)) is None:
            return Match(step.key)
        if step.restated and 0 < number < UNPLACED:
            return Match(step.key, number)
        key, earlier, is_alike = step.key, [], self._comparer(step)
        for revision in count(2):
            if number is None or (0 < number < UNPLACED and is_alike(number)):
                break
            earlier += [number] if 0 < number < UNPLACED else []
            key = _revision_key(step.key, revision)
            number = self._index.get(key)
        return Match(key, number, earlier)

    def claimed_revision(self, key: str) -> int | None:
        """The entry that holds this file's version of a record, if another file had other content under its key."""
        revisions = (self._index.get(_revision_key(key, revision)) for revision in count(2))
        return next((number for number in takewhile(bool, revisions) if number and number in self._claimed), None)

    def _among_like_records(self, step: Add) -> Match:
        """A record without an id is known by its content, and each entry stands for only one record of a file."""
        stem, _, rest = step.key.partition(ORDINAL)
        suffix = rest.lstrip("0123456789")
        if self._index.get(first := f"{stem}{ORDINAL}1{suffix}") is None:
            return Match(first)
        if first not in self._families and len(self._families) >= _FAMILIES_CACHED:
            del self._families[next(iter(self._families))]
        family = self._families.setdefault(first, _Family())
        while (number := self._index.get(key := f"{stem}{ORDINAL}{family.size + 1}{suffix}")) is not None:
            family.size += 1
            family.unclaimed += [number] if 0 < number < UNPLACED else []
        unclaimed, is_alike = family.unclaimed, self._comparer(step)
        for _ in range(len(unclaimed)):
            if unclaimed[0] in self._claimed:
                unclaimed.popleft()
            elif is_alike(unclaimed[0]):
                return Match(step.key, unclaimed[0])
            else:
                unclaimed.rotate(-1)
        return Match(key)

    def _comparer(self, step: Add) -> Callable[[int], bool]:
        """Either side may have been masked by other rules, so a placeholder stands for whatever it could hide."""
        masked = cache(lambda: _as_text(self._masker.draft(make_draft(step.kind, step.blocks)).blocks))

        def is_alike(number: int) -> bool:
            stored = self._index.reader.entry(number).blocks
            if list(stored) == step.blocks:
                return True
            old, new = _as_text(stored), masked()
            return old == new or ("[masked:" in old + new and _may_be_same(old, new))

        return is_alike


def _revision_key(key: str, revision: int) -> str:
    return f"{key} #{revision}"


def _as_text(blocks: Sequence[Block]) -> str:
    return json.dumps([*map(block_to_json, blocks)], sort_keys=True)


def _may_be_same(old: str, new: str) -> bool:
    old_words, new_words = _SPACE.split(old), _SPACE.split(new)
    pairs = zip(old_words, new_words, strict=False)
    if len(old_words) == len(new_words) and all(a == b or "[masked:" in a + b for a, b in pairs):
        return True
    return _fits(old, new) or _fits(new, old)


def _fits(masked: str, text: str) -> bool:
    """Whether `text` has, in the clear, phrases that were known to be secret only when `masked` was made."""
    first, *pieces = _ANY_TEXT.split(masked)
    at = len(first)
    for piece in pieces[:-1]:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return len(pieces) > len(_ANY_TEXT.findall(text)) and text.startswith(first) and text.endswith(pieces[-1], at)
