"""One session being brought up to date, a chunk of its source at a time. Each chunk is one commit."""

from __future__ import annotations

import binascii
from typing import TYPE_CHECKING, Any

from xxhash import xxh3_64_hexdigest

from ..model import Image, Text
from .grafting import Grafter
from .steps import Add, label, time_of

if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..session import Session
    from .records import Record
    from .steps import Format, Identity, Step

    Values = Iterable[tuple[int, Record | bytes]]

# What mapping a record of the wrong shape raises. InputError is a ValueError.
MALFORMED = (TypeError, ValueError, LookupError, AttributeError, RecursionError)
_WORTH_CUTTING = 4096


class Growth:
    """With `afresh` the source is taken from its start, over the entries that are there."""

    def __init__(
        self, session: Session, format: type[Format], identity: Identity, cursor: dict[str, Any], afresh: bool
    ) -> None:
        self.session = session
        self.cursor = cursor
        self.problems: list[tuple[int, str]] = []
        self._selection_is_ours = (session.leaf or 0) == cursor.get("place", {}).get("tip", 0)
        kept = {} if afresh else cursor
        place = {"known": session.count} if afresh else cursor["place"]
        self._grafter = Grafter(session, place, format.loose_parents)
        self._time: int = kept.get("time", identity.created)
        self.format = format(identity, _restored(kept.get("state")))

    def _map(self, values: Values) -> tuple[list[tuple[int, int, Step]], list[tuple[int, str, object]]]:
        """Steps with their line and time, and the lines that gave none with the reason."""
        steps: list[tuple[int, int, Step]] = []
        bad: list[tuple[int, str, object]] = []
        for line, value in values:
            if isinstance(value, bytes):
                bad.append((line, "not a JSON object", value.strip()))
                continue
            self._time = time if (time := time_of(value)) is not None else self._time
            try:
                steps += [(line, self._time, step) for step in self.format.steps(value)]
            except MALFORMED as error:
                reason = f"no field {error}" if isinstance(error, KeyError) else error
                bad.append((line, f"a malformed record ({reason})", value))
        return steps, bad

    def has_news(self, values: Values) -> bool:
        """Whether `take` would add anything. It uses this object up."""
        return any(self._grafter.is_news(step) for _, _, step in self._map(values)[0])

    def take(self, values: Values, source: bytes | None, restart: bool = False, **position: Any) -> None:
        """`position` goes into the cursor."""
        steps, bad = self._map(values)
        session, grafter = self.session, self._grafter
        with session.batch(durable=False):
            selected = session.leaf
            if source is not None:
                session.add_source(source, _images_in(source, steps), restart=restart)
            grafter.fold_usage([step for _, _, step in steps])
            for line, time, step in steps:
                try:
                    grafter.apply(step, time)
                except ValueError as error:
                    bad.append((line, str(error), step))
            bad.sort(key=lambda problem: problem[0])
            fresh = [(line, why) for line, why, what in bad if grafter.is_first(xxh3_64_hexdigest(ascii(what)))]
            session.select((grafter.tip or None) if self._selection_is_ours else selected)
            self._entitle(steps)
            self.cursor.update(position, place=grafter.place, time=self._time, state=_saved(self.format.state))
            self.cursor["offers"] = self.format.state.get("offers", {})
            session.set_cursor(self.cursor)
        self.problems += fresh

    def _entitle(self, steps: list[tuple[int, int, Step]]) -> None:
        if title := self.format.state.get("title"):
            self.session.describe(title=title)
            self.cursor["titled"] = True
        elif self.format.identity.parent and not self.session.reader.summary.title:
            # Nobody types to a subagent, so its task stands in for the first prompt.
            prompts = (step.blocks for _, _, step in steps if isinstance(step, Add) and step.kind == "system")
            if (blocks := next(prompts, None)) and isinstance(blocks[0], Text) and isinstance(blocks[0].text, str):
                task = label(self.session.masker.text(blocks[0].text)) or ""
                self.session.describe(title=" ".join(task.split())[:80])


def _saved(state: dict[str, Any]) -> list[Any]:
    """As pairs, since canonical CBOR would sort the keys, and a format may rely on their order."""
    return [[name, list(value.items()) if isinstance(value, dict) else None, None if isinstance(value, dict) else value]
            for name, value in state.items()]  # fmt: skip


def _restored(saved: list[Any] | None) -> dict[str, Any]:
    return {name: value if pairs is None else dict(pairs) for name, pairs, value in saved or ()}


def _images_in(source: bytes, steps: list[tuple[int, int, Step]]) -> list[bytes]:
    """The entries' images, once for each time that the source spells one out, in that order."""
    blocks = (block for _, _, step in steps if isinstance(step, Add) for block in step.blocks)
    places = []
    for data in {block.data for block in blocks if isinstance(block, Image) and len(block.data) >= _WORTH_CUTTING}:
        text, at = binascii.b2a_base64(data, newline=False), 0
        while (at := source.find(text, at)) >= 0:
            places.append((at, data))
            at += len(text)
    return [data for _, data in sorted(places)]
