"""One look at each of many sessions, on every core, and the rows of a listing that come of it."""

from __future__ import annotations

import struct
import time
from itertools import starmap

from ..core import parallel
from ..core.errors import DamageError, SmithError, as_smith_error
from ..core.model import Value
from ..storage import Reader, Summary, skim_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import TypeVar

    from ..storage import Disk, FileEnd

    Result = TypeVar("Result")
    RowFields = tuple[int, str, str, str, int, int, bytes]  # as plain data, they pass between processes much faster

_FILES_PER_TASK = 320
_FILES_WORTH_A_PROCESS = 800
_TRIAL_SECONDS = 0.002
_SECONDS_WORTH_A_PROCESS = 0.012
_SECONDS_PER_TASK = 0.003


def survey(
    disk: Disk,
    paths: Sequence[str],
    label_of: Callable[[str], str],
    on_error: Callable[[SmithError], None],
    skim: Callable[[FileEnd], Result | None],
    inspect: Callable[[Reader], Result | None],
    if_damaged: Callable[[str, int], Result] | None = None,
) -> list[Result]:
    """Return what `skim` makes of each file's end, in no order and leaving out None.

    The files for which that needs a Reader go to `inspect_all`, with the other arguments.
    """
    results: list[Result] = []
    unusual: list[str] = []
    tasks = parallel.batches(paths, _FILES_PER_TASK)
    workers = disk.workers if len(paths) > _FILES_WORTH_A_PROCESS else 1
    for skimmed, left in parallel.in_order(lambda task: [skim_files(disk, task, skim)], tasks, workers):
        results += [result for result in skimmed if result is not None]
        unusual += left
    return results + inspect_all(disk, unusual, label_of, on_error, inspect, if_damaged)


def inspect_all(
    disk: Disk,
    paths: Sequence[str],
    label_of: Callable[[str], str],
    on_error: Callable[[SmithError], None],
    inspect: Callable[[Reader], Result | None],
    if_damaged: Callable[[str, int], Result] | None = None,
) -> list[Result]:
    """Return what `inspect` makes of each session, in order and leaving out None. Failures go to `on_error`.

    `if_damaged` can still make a result from the path and size of a file that is too damaged to inspect.
    """

    def look(path: str) -> list[Result | SmithError | None]:
        label, reader = label_of(path), None
        outcome: list[Result | SmithError | None] = []
        try:
            with Reader.open(disk, path, label, outcome.append) as reader:
                outcome.append(inspect(reader))
        except FileNotFoundError:
            pass  # removed since the folder was read
        except (SmithError, OSError) as error:
            outcome.append(as_smith_error(error, label))
            if if_damaged and isinstance(error, DamageError):
                outcome.append(if_damaged(path, reader.size if reader else error.end))
        return outcome

    outcomes = [each for outcome in _shared_out(disk, look, paths) for each in outcome if each is not None]
    for outcome in outcomes:
        if isinstance(outcome, SmithError):
            on_error(outcome)
    return [outcome for outcome in outcomes if not isinstance(outcome, SmithError)]


def _shared_out(disk: Disk, look: Callable[[str], Result], paths: Sequence[str]) -> list[Result]:
    """Look at each path. The first few are timed, and show whether the rest are worth more processes."""
    results: list[Result] = []
    started, spent = time.perf_counter(), 0.0
    while disk.workers != 1 and spent < _TRIAL_SECONDS and len(results) < len(paths):
        results.append(look(paths[len(results)]))
        spent = time.perf_counter() - started
    rest, each = paths[len(results) :], spent / max(len(results), 1)
    if each * len(rest) < _SECONDS_WORTH_A_PROCESS:
        return [*results, *disk.map(look, rest)]
    tasks = parallel.batches(rest, int(_SECONDS_PER_TASK / each) + 1)
    for done in parallel.in_order(lambda task: [list(map(look, task))], tasks, disk.workers):
        results += done
    return results


class Row(Value):
    """A session in a listing. Its summary is decoded only if the row is used."""

    __slots__ = __match_args__ = ("updated", "session", "path", "state", "entries", "size", "encoded_summary")

    def __init__(
        self, updated: int, session: str, path: str, state: str, entries: int, size: int, encoded_summary: bytes
    ) -> None:
        self.updated = updated
        self.session = session
        self.path = path
        self.state = state
        self.entries = entries
        self.size = size
        self.encoded_summary = encoded_summary

    def summary(self) -> Summary:
        """Decode the summary. A malformed one is taken as empty, and makes the row's state "damaged"."""
        try:
            return Summary(self.encoded_summary)
        except (ValueError, struct.error):
            self.state = "damaged"
            return Summary()


def row_of(reader: Reader) -> Row:
    return Row(*_fields_of(reader))


def _fields_of(reader: Reader) -> RowFields:
    state = "idle" if reader.is_closed else "interrupted" if reader.writer_pid is None else "live"
    if state == "interrupted" and reader.refresh():  # the writer may have closed in between
        return _fields_of(reader)
    return reader.updated, reader.id, reader.path, state, reader.count, reader.size, reader.summary.encode()


def rows(
    disk: Disk,
    paths: Sequence[str],
    label_of: Callable[[str], str],
    on_error: Callable[[SmithError], None],
    admits: Callable[[Reader | FileEnd], bool] | None = None,
) -> Iterator[Row]:
    """List sessions, newest activity first. A damaged one is reported, and listed unless there is a filter."""

    def damaged(path: str, size: int, updated: int = 0, entries: int = 0) -> RowFields:
        return updated, label_of(path), path, "damaged", entries, size, Summary().encode()

    def skim(end: FileEnd) -> RowFields | None:
        if admits and not admits(end):
            return None
        return end.updated, label_of(end.path), end.path, "idle", end.count, end.size, end.encoded_summary()

    def inspect(reader: Reader) -> RowFields | None:
        if reader.flaw:
            return None if admits else damaged(reader.path, reader.size, reader.updated, reader.count)
        return _fields_of(reader) if admits is None or admits(reader) else None

    listed = survey(disk, paths, label_of, on_error, skim, inspect, None if admits else damaged)
    listed.sort(key=lambda fields: fields[1])  # two sorts by plain keys are quicker than one by pairs
    listed.sort(key=lambda fields: fields[0], reverse=True)
    return starmap(Row, listed)


def find_by_label(listed: Sequence[Row], text: str) -> Row | None:
    """Find the session that its source tool calls `text`, before any copy or subagent, or else the newest so named."""
    needle = text.encode("utf-8", "surrogatepass").lower()
    likely = [row for row in listed if needle in row.encoded_summary.lower()]
    by_source = [row for row in likely if (row.summary().source_id or "").lower() == text.lower()]
    by_source.sort(key=lambda row: (row.summary().parent_session is not None, row.summary().origin is not None))
    return next(iter(by_source or [row for row in likely if row.summary().name == text]), None)
