"""Turning a transcript's records into timed steps, and setting aside the lines that make none."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..core.errors import InputError
from ..formats.steps import MALFORMED, Nested, Step, time_of
from .cursor import Progress
from .source import Value
from .transcript import Transcript

_PROBLEMS_SHOWN = 100


class TimedStep(NamedTuple):
    line: int
    time_ms: int
    step: Step


class BadLines:
    """Counts them, and keeps the first few that are new. The first `reported` have been reported before."""

    def __init__(self, reported: int = 0) -> None:
        self.count = 0
        self._reported = reported
        self._new: list[tuple[int, str]] = []

    def add(self, line: int, reason: str) -> None:
        self.count += 1
        if self._reported < self.count <= self._reported + _PROBLEMS_SHOWN:
            self._new.append((line, reason))

    def messages(self, label: str) -> list[str]:
        more = self.count - self._reported - len(self._new)
        messages = [f"{label}:{line}: {reason}" for line, reason in sorted(self._new)]
        return [*messages, f"{label}: and {more} more bad lines"] if more > 0 else messages


class Mapper:
    """Maps records in order, keeping the format's state and the time in `progress`."""

    def __init__(self, transcript: Transcript, progress: Progress, bad_lines: BadLines) -> None:
        self.format = transcript.format(transcript.identity, progress.state, transcript.source.files)
        self.bad_lines = bad_lines
        self.times: set[int] | None = None  # if set, it collects the time of every record
        self._progress = progress

    def map(self, values: Iterable[tuple[int, Value]]) -> list[TimedStep]:
        steps: list[TimedStep] = []
        for line, value in values:
            steps += self._steps(line, value)
        return steps

    def finish(self) -> list[TimedStep]:
        progress = self._progress
        try:
            return [TimedStep(progress.line, progress.time, step) for step in self.format.finish()]
        except MALFORMED:
            self.bad_lines.add(progress.line, "a file beside it is malformed")
            return []

    def _steps(self, line: int, record: Value) -> Iterator[TimedStep]:
        if isinstance(record, bytes):
            self.bad_lines.add(line, "not a JSON object")
            return
        progress = self._progress
        try:
            if (time := time_of(record)) is not None:
                progress.time, progress.latest = time, max(time, progress.latest)
            if self.times is not None:
                self.times.add(progress.time)
            for step in self.format.steps(record):
                if isinstance(step, Nested):
                    yield from self._steps(line, step.record)
                else:
                    yield TimedStep(line, progress.time, step)
        except MALFORMED as error:
            reason = f"no field {error}" if isinstance(error, KeyError) else "a field of the wrong type"
            self.bad_lines.add(line, f"a malformed record: {error if isinstance(error, InputError) else reason}")
