"""One session being brought up to date, a chunk of its source at a time. Each chunk is one commit."""

import binascii
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from ..core.errors import InputError
from ..core.model import Image
from ..formats.steps import MALFORMED, Add, Alias, Files, Format, Identity, Nested, Step, time_of
from ..store.session import Session, title_from
from .linking import Linker
from .source import Value

Values = Iterable[tuple[int, Value]]
_WORTH_CUTTING = 4096
_PROBLEMS_SHOWN = 100
_OFFERS_KEPT = 64


class TimedStep(NamedTuple):
    line: int
    time_ms: int
    step: Step


class BadLine(NamedTuple):
    line: int
    reason: str
    content: object


class IncrementalImport:
    """Goes on from the cursor. With `afresh` it takes the source from its start, over the entries that are there."""

    def __init__(self, session: Session, format: type[Format], identity: Identity, files: Files, afresh: bool) -> None:
        self.session = session
        self.cursor = cursor = session.reader.cursor
        self._problems: list[tuple[int, str]] = []
        self._problem_count = 0
        self._bad: list[BadLine] = []  # of the chunk in hand
        self._afresh = afresh and bool(cursor)
        self._selection_is_ours = (session.leaf or 0) == cursor.get("place", {}).get("tip", 0)
        kept = {} if afresh else cursor
        place = {"known": session.count} if afresh else cursor["place"]
        self._linker = Linker(session, place, format.loose_parents, is_empty=not cursor)
        self._time: int = kept.get("time", identity.created)
        self.format = format(identity, _restored(kept.get("state", {})), files)

    def problems(self, path: str) -> list[str]:
        """A message for each bad line that no earlier import has reported."""
        more = self._problem_count - len(self._problems)
        messages = [f"{path}:{line}: {why}" for line, why in self._problems]
        return [*messages, f"{path}: and {more} more bad lines"] if more else messages

    def _map(self, values: Values) -> list[TimedStep]:
        return [step for line, value in values for step in self._map_record(line, value)]

    def _map_record(self, line: int, record: Value) -> Iterator[TimedStep]:
        if isinstance(record, bytes):
            self._bad.append(BadLine(line, "not a JSON object", record.strip()))
            return
        try:
            self._time = time if (time := time_of(record)) is not None else self._time
            for step in self.format.steps(record):
                if isinstance(step, Nested):
                    yield from self._map_record(line, step.record)
                else:
                    yield TimedStep(line, self._time, step)
        except MALFORMED as error:
            reason = f"no field {error}" if isinstance(error, KeyError) else "a field of the wrong type"
            reason = str(error) if isinstance(error, InputError) else reason
            self._bad.append(BadLine(line, f"a malformed record: {reason}", record))

    def has_news(self, values: Values) -> bool:
        """Whether `take` would add anything. The format moves on, so `take` must not follow."""
        return any(self._linker.is_news(step) for _, _, step in self._map(values))

    def take(self, values: Values, source: bytes | None, restart: bool = False) -> None:
        """Commit the values, the source that they came from, and the cursor as the caller has set it."""
        steps = self._map(values)
        session, linker = self.session, self._linker
        with session.batch(durable=False):
            selected = session.leaf
            if source is not None:
                session.add_source(source, _images_in(source, steps), restart=restart)
            linker.fold_usage([step for _, _, step in steps])
            for line, time, step in steps:
                try:
                    linker.apply(step, time)
                except ValueError as error:
                    self._bad.append(BadLine(line, str(error), step))
            session.select((linker.tip or None) if self._selection_is_ours else selected)
            self._entitle(steps)
            self.cursor.update(place=linker.place, time=self._time, state=_saved(self.format.state))
            session.set_cursor(self.cursor)
            self._note_bad_lines()

    def _note_bad_lines(self) -> None:
        bad, self._bad = self._bad, []
        for line, why, what in sorted(bad, key=lambda problem: problem.line):
            if self._linker.is_first(xxh3_64_hexdigest(ascii(what).encode())) or not self._afresh:
                self._problem_count += 1
                self._problems += [(line, why)] if self._problem_count <= _PROBLEMS_SHOWN else []

    def _entitle(self, steps: list[TimedStep]) -> None:
        """The tool's own title, else a summary's, else the first prompt or task."""
        format, session, cursor = self.format, self.session, self.cursor
        offers = {**cursor.get("titling", {}).get("offers", {}), **format.offered}
        summaries = [offers.pop(key) for key in list(offers) if self._linker.holds(key)]
        if format.title:
            session.describe(title=format.title)
            cursor["titled"] = cursor["named"] = True
        elif summaries and not cursor.get("named"):
            session.describe(title=summaries[-1])
            cursor["titled"] = True
        elif format.first_task and not session.reader.summary.title:
            session.describe(title=title_from(session.masker.text(format.first_task)))
        format.title, format.offered = None, {}
        if format.shares_titles and not format.identity.parent:
            last = {type(step): step.key for _, _, step in steps if isinstance(step, Add | Alias)}
            ends = [key[:80] for key in last.values()] or cursor.get("titling", {}).get("ends", [])
            cursor["titling"] = {
                "offers": dict(sorted(offers.items())[:_OFFERS_KEPT]),
                "ends": [] if cursor.get("titled") else ends,
            }


def _saved(state: dict[str, Any]) -> dict[str, Any]:
    """Canonical CBOR would sort a map, but a format forgets its oldest keys first."""
    return {name: {"pairs": list(value.items())} if isinstance(value, dict) else value for name, value in state.items()}


def _restored(saved: dict[str, Any]) -> dict[str, Any]:
    return {name: dict(value["pairs"]) if isinstance(value, dict) else value for name, value in saved.items()}


def _images_in(source: bytes, steps: list[TimedStep]) -> list[bytes]:
    """The entries' images, once for each time that the source spells one out, in that order."""
    blocks = (block for _, _, step in steps if isinstance(step, Add) for block in step.blocks)
    places = []
    for data in {block.data for block in blocks if isinstance(block, Image) and len(block.data) >= _WORTH_CUTTING}:
        text, at = binascii.b2a_base64(data, newline=False), 0
        while (at := source.find(text, at)) >= 0:
            places.append((at, data))
            at += len(text)
    return [data for _, data in sorted(places)]
