"""Applying steps to a session, so that a record seen before adds nothing and each entry finds its parent."""

import json
import re
from collections.abc import Sequence

from xxhash import xxh3_64_hexdigest

from ..core.entryjson import block_to_json
from ..formats.steps import ORDINAL, ROOT, Add, Alias, Rewind, Step, Usage
from ..store.session import Session, make_draft
from .record_index import RecordIndex

_SPACE = re.compile(r" |\\[nrt]")
_ANY_TEXT = re.compile(r"\[masked:(?:env-secret|scrubbed)\]")
_UNPLACED = (1 << 48) - 1  # kept under a key that only marks something as seen


class Linker:
    """Links steps into a session's tree. Its `place` is kept in the cursor, and holds three entry numbers:

    tip: the end of the source's own line of work;
    turn: where the unbranched run that ends at the tip began;
    known: the last entry that there was when the source last began again from its start.
    """

    def __init__(self, session: Session, place: dict[str, int], loose_parents: bool, is_empty: bool) -> None:
        self._session = session
        self._loose = loose_parents
        self._keys = RecordIndex(session, is_empty)
        self.tip, self._turn, self._known = (place.get(name, 0) for name in ("tip", "turn", "known"))

    @property
    def place(self) -> dict[str, int]:
        return {"tip": self.tip, "turn": self._turn, "known": self._known}

    def _find(self, key: str) -> int | None:
        return 0 if key == ROOT else self._keys.get(key)

    def is_first(self, key: str) -> bool:
        """True once in the life of a session."""
        if first := self._find(key) is None:
            self._keys.set(key, _UNPLACED)
        return first

    def holds(self, key: str) -> bool:
        return self._find(key) is not None

    def is_news(self, step: Step) -> bool:
        if isinstance(step, Add):
            return self._match(step)[1] is None
        return isinstance(step, Usage) and self._find(step.key) is None

    def fold_usage(self, steps: Sequence[Step]) -> None:
        """Put token counts on their reply, where that is still to be written."""
        reply, replies = None, dict[str, Add]()
        for step in steps:
            if isinstance(step, Add) and step.kind in ("assistant", "user"):
                reply = replies.setdefault(step.key, step) if step.kind == "assistant" else None
            elif isinstance(step, Usage) and reply and self._lacks_usage(reply) and self.is_first(step.key):
                reply.meta = {**reply.meta, **step.meta}

    def _lacks_usage(self, reply: Add) -> bool:
        return "usage" not in reply.meta and not self.holds(reply.key) and self.is_news(reply)

    def apply(self, step: Step, time_ms: int) -> None:
        if isinstance(step, Add):
            self._add(step, time_ms)
        elif isinstance(step, Alias):
            if self._find(step.key) is None:
                self._keys.set(step.key, self._resolve(step.target))
        elif isinstance(step, Rewind):
            number = self._find(step.key) or 0
            self.tip = number if step.inclusive or not number else self._session.reader.link(number)[0] or 0
            self._known = 0 if self.tip else self._session.count
        elif isinstance(step, Usage) and self._find(step.key) is None:
            self._add(Add(step.key, "event", [], {**step.meta, "type": "usage"}), time_ms)

    def _match(self, step: Add) -> tuple[str, int | None]:
        """The key to keep an entry under, and the entry that it is already, if any."""
        number = self._find(step.key)
        if number and number <= self._session.count and self._is_alike(number, step):
            return step.key, number
        may_be_shifted = self.tip < self._known and ORDINAL in step.key
        if may_be_shifted and 0 < (shifted := self._find(_by_content(step)) or 0) <= self._known:
            return step.key, shifted
        if number is None:
            return step.key, None
        revision = f"{step.key} {_by_content(step)}"
        return revision, self._find(revision)

    def _is_alike(self, number: int, step: Add) -> bool:
        """Either may have been masked by other rules, so a placeholder stands for whatever it could have hidden."""
        stored = self._session.reader.entry(number).blocks
        if list(stored) == step.blocks:
            return True
        given = self._session.masker.draft(make_draft(step.kind, step.blocks)).blocks
        old, new = (json.dumps([*map(block_to_json, blocks)], sort_keys=True) for blocks in (stored, given))
        return _have_same_words(old, new) or _fits(old, new) or _fits(new, old)

    def _add(self, step: Add, time_ms: int) -> None:
        key, number = self._match(step)
        if number is not None:
            if not step.aside and (number > self.tip or number <= self._known):
                self._advance(step, number, number < self.tip)
            return
        meta = step.meta
        parent = self._parent(step)
        if key != step.key and (earlier := self._find(step.key)) and earlier <= self._session.count:
            meta = {name: value for name, value in meta.items() if name != "usage"}
            if earlier == self.tip and ORDINAL not in key:  # a new version of the last record takes its place
                parent = self._session.reader.link(earlier)[0] or 0
        if step.first_kept is not None and (kept := self._find(step.first_kept)) and self._leads_to(kept, parent):
            meta = {**meta, "first_kept": kept}
        number = self._session.append(step.kind, step.blocks, meta=meta, parent=parent or None, time=time_ms).entry
        assert number
        self._keys.set(key, number)
        if ORDINAL in key:
            self._keys.set(_by_content(step), number)
        if not step.aside:
            self._advance(step, number, parent != self.tip)

    def _advance(self, step: Add, number: int, branched: bool) -> None:
        self.tip = number
        if branched or step.kind == "user":
            self._turn = number

    def _resolve(self, key: str | None) -> int:
        """A parent that is not in the file gives way to whatever came last."""
        number = None if key is None else self._find(key)
        return self.tip if number is None or number == _UNPLACED else number

    def _parent(self, step: Add) -> int:
        parent = self._resolve(step.parent)
        if not self._loose or (parent == self.tip and not step.aside):
            return parent
        if not step.aside and (self._turn <= parent <= self.tip or (step.kind == "tool" and self._turn > parent)):
            return self.tip
        # The results of parallel calls were put in a row, and a branch must not part them.
        reader = self._session.reader
        while 0 < parent < reader.count and reader.link(parent + 1) == (parent, "tool"):
            parent += 1
        return parent

    def _leads_to(self, ancestor: int, number: int) -> bool:
        runs = self._session.reader.branch_runs(number, ancestor)
        return bool(runs) and runs[0].start == ancestor


def _by_content(step: Add) -> str:
    return f"{step.key.partition(ORDINAL)[0]} {xxh3_64_hexdigest(ascii(step.blocks).encode())}"


def _have_same_words(*texts: str) -> bool:
    old, new = map(_SPACE.split, texts)
    return len(old) == len(new) and all(a == b or "[masked:" in a + b for a, b in zip(old, new, strict=True))


def _fits(masked: str, text: str) -> bool:
    """Whether `text` has, in the clear, phrases that were known to be secret only when `masked` was made."""
    first, *pieces = _ANY_TEXT.split(masked)
    at = len(first)
    for piece in pieces[:-1]:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return len(pieces) > len(_ANY_TEXT.findall(text)) and text.startswith(first) and text.endswith(pieces[-1], at)
