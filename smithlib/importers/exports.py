"""Importing what `smith-cat --json` printed, which may be any part of many sessions, so is all compared each time."""

from collections.abc import Iterator
from itertools import chain, groupby
from typing import NamedTuple, TypeGuard

from ..formats.exported import Exported
from ..formats.records import Record
from .destination import Destination, skip
from .incremental import IncrementalImport
from .outcome import Outcome
from .source import FileSource, Value
from .transcript import Transcript


class _Run(NamedTuple):
    """One session's lines from one chunk, with their numbers. Lines that are no entries go with a neighbour."""

    session: str
    values: list[tuple[int, Value]]


def import_export(destination: Destination, source: FileSource, outcomes: list[Outcome]) -> None:
    """Fill in the one outcome that is given, and add one for each further session."""
    stamp, source.stamp, outcomes[0].stamp = source.stamp, "", ""
    for index, (_, runs) in enumerate(groupby(_runs(source), lambda run: run.session)):
        first = next(runs)
        identity = Exported.identify((value for _, value in first.values if _is_entry(value)), source.files)
        transcript = Transcript(source, Exported, identity)
        outcomes += [Outcome(outcomes[0].path)] if index else []
        if destination.wants(transcript, outcomes[-1]):
            with destination.writing(transcript, outcomes[-1]) as session:
                importing = IncrementalImport(session, transcript)
                importing.cursor.copies.clear()
                importing.start()
                for run in chain([first], runs):
                    with importing.commit():
                        importing.apply(importing.mapper.map(run.values))
            outcomes[-1].problems += importing.problems()
    outcomes[-1].stamp = stamp
    skip(outcomes[-1], destination.ignored.path, *[destination.path_of(str(outcome.session)) for outcome in outcomes])


def _is_entry(value: Value) -> TypeGuard[Record]:
    return isinstance(value, dict) and Exported.recognises(value)


def _runs(source: FileSource) -> Iterator[_Run]:
    session, values = None, []
    for chunk in source.once_through():
        for number, value in chunk.values():
            if _is_entry(value) and value["session"] != session:
                if session is not None and values:
                    yield _Run(session, values)
                    values = []
                session = value["session"]
            values.append((number, value))
        if session is not None and values:
            yield _Run(session, values)
            values = []
