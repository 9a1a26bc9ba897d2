"""Applying steps to a session, so that a record seen before adds nothing and each entry finds its parent."""

from collections.abc import Iterable
from typing import Any

from ..core.model import USAGE_COUNTS
from ..formats.content import spent
from ..formats.steps import ORDINAL, ROOT, Add, Alias, Rewind, Step, Totals, Usage
from ..store.session import Session
from .cursor import EntrySet, Progress
from .matching import UNPLACED, Match, Matcher
from .record_index import RecordIndex

_SHIFTED_KEPT = 1024


class Linker:
    """Links the steps of one version of a transcript into a session's tree, and keeps its place in `progress`."""

    def __init__(self, session: Session, index: RecordIndex, progress: Progress, loose_parents: bool) -> None:
        self._session = session
        self._index = index
        self._progress = progress
        self._loose = loose_parents
        self._matcher = Matcher(index, session.masker, progress.entries)
        self._shifted: dict[str, int] = {}  # what recent keys mean in this file, where the index says otherwise
        self.mark = EntrySet.OWN  # for the entries that steps stand for
        self.revises = False  # the tool updates records in place, so a record's new version stands for the old too

    def _find(self, key: str) -> int | None:
        return 0 if key == ROOT else self._shifted.get(key) or self._index.get(key)

    def holds(self, key: str) -> bool:
        return self._find(key) is not None

    def fold_usage(self, steps: Iterable[Step]) -> None:
        """Put token counts on their reply, where that is still to be written."""
        reply, replies = None, dict[str, Add]()
        for step in steps:
            if isinstance(step, Add) and step.kind in ("assistant", "user"):
                reply = replies.setdefault(step.key, step) if step.kind == "assistant" else None
            elif isinstance(step, Usage) and reply and self._lacks_usage(reply) and not self.holds(step.key):
                self._index.set(step.key, UNPLACED)
                reply.meta = {**reply.meta, **step.meta}

    def _lacks_usage(self, reply: Add) -> bool:
        return "usage" not in reply.meta and not self.holds(reply.key) and self._matcher.match(reply).number is None

    def apply(self, step: Step, time_ms: int) -> None:
        progress = self._progress
        if isinstance(step, Add):
            self._add(step, time_ms)
        elif isinstance(step, Alias):
            self._alias(step)
        elif isinstance(step, Rewind):
            number = self._find(step.key) or 0
            progress.tip = number if step.inclusive or not number else self._parent_of(number)
            progress.restated = 0 if progress.tip else self._session.count
        elif isinstance(step, Totals):
            counted = self._session.writer.summary.usage.values()
            rest = [
                total - sum(it[name] for it in counted) for name, total in zip(USAGE_COUNTS, step.amounts, strict=True)
            ]
            for entry in spent("totals", step.model, rest):
                progress.tip = self._append(entry, entry.meta, progress.tip, time_ms)
        elif isinstance(step, Usage) and self._find(step.key) is None:
            progress.tip = self._append(
                Add(step.key, "event", []), {**step.meta, "type": "usage"}, progress.tip, time_ms
            )
            self._index.set(step.key, progress.tip)

    def _alias(self, step: Alias) -> None:
        number, known = self._resolve(step.target), self._index.get(step.key)
        if known is None or (step.movable and number > known):
            self._index.set(step.key, number)
        if step.movable:  # a file that is read again moves it back and forth, which need not be stored
            self._note_shift(step.key, number)

    def _add(self, step: Add, time_ms: int) -> int:
        progress, match = self._progress, self._matcher.match(step)
        if (number := match.number) is None:
            number = self._add_new(step, match, time_ms)
        elif not step.aside and (number not in progress.entries or not progress.restated < number <= progress.tip):
            self._advance(step, number, branched=number < progress.tip)
        for claimed in [number, *match.earlier] if self.revises else [number]:
            progress.entries.add(claimed, self.mark)
        if ORDINAL in step.key:
            self._note_shift(step.key, number)
        return number

    def _add_new(self, step: Add, match: Match, time_ms: int) -> int:
        progress, meta = self._progress, step.meta
        kept = [self._find(entry.key) or self._add(entry, time_ms) for entry in step.kept or ()]
        parent = self._parent(step)
        if match.earlier or self._replaces_like_record(step):
            meta = {name: value for name, value in meta.items() if name != "usage"}
        if progress.tip in match.earlier:  # a new version of the last record takes its place
            parent = self._parent_of(progress.tip)
        if step.kept is not None:
            meta = {**meta, "kept": sorted({number for number in kept if self._leads_to(number, parent)})}
        if step.first_kept is not None and (first := self._find(step.first_kept)) and self._leads_to(first, parent):
            meta = {**meta, "first_kept": first}
        number = self._append(step, meta, parent, time_ms)
        self._index.set(match.key, number)
        if not step.aside:
            self._advance(step, number, branched=parent != progress.tip)
        return number

    def _append(self, step: Add, meta: dict[str, Any], parent: int, time_ms: int) -> int:
        self._session.append(step.kind, step.blocks, meta=meta, parent=parent or None, time=time_ms)
        return self._session.count

    def _replaces_like_record(self, step: Add) -> bool:
        """Whether another version of the file had other content in this place, whose tokens are counted."""
        number = self._index.get(step.key) if "usage" in step.meta and ORDINAL in step.key else None
        return number is not None and number not in self._progress.entries

    def _note_shift(self, key: str, number: int) -> None:
        self._shifted.pop(key, None)
        if self._index.get(key) != number:
            self._shifted[key] = number
            if len(self._shifted) > _SHIFTED_KEPT:
                del self._shifted[next(iter(self._shifted))]

    def _advance(self, step: Add, number: int, branched: bool) -> None:
        self._progress.tip = number
        if branched or (step.kind == "user" and not step.mid_turn):
            self._progress.turn = number

    def _resolve(self, key: str | None) -> int:
        """The entry that a key names. One that is not in the session gives way to whatever came last."""
        number = None if key is None else self._find(key)
        if key and number and number not in self._progress.entries:
            number = self._matcher.claimed_revision(key) or number
        return self._progress.tip if number is None or number == UNPLACED else number

    def _parent(self, step: Add) -> int:
        parent, tip, turn = self._resolve(step.parent), self._progress.tip, self._progress.turn
        if not self._loose or (parent == tip and not step.aside):
            return parent
        if not step.aside and (turn <= parent <= tip or (step.kind == "tool" and turn > parent)):
            return tip
        # The results of parallel calls were put in a row, and a branch must not part them.
        reader = self._index.reader
        while 0 < parent < reader.count and reader.link(parent + 1) == (parent, "tool"):
            parent += 1
        return parent

    def _parent_of(self, number: int) -> int:
        return self._index.reader.link(number)[0] or 0

    def _leads_to(self, ancestor: int, number: int) -> bool:
        return any(ancestor in run for run in self._index.reader.branch_runs(number, ancestor, inserted=False))
