"""One look at each of many sessions, on every core, and the rows of a listing that come of it."""

from __future__ import annotations

import struct

from ..core import parallel
from ..core.errors import DamageError, SmithError, as_smith_error
from ..core.model import Value
from ..storage import NeedsReader, Reader, Summary, skim_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import TypeVar

    from ..storage import Disk, FileEnd

    Result = TypeVar("Result")

_FILES_PER_TASK = 320
_WORTH_A_PROCESS = 800


def survey(
    disk: Disk,
    paths: Sequence[str],
    label_of: Callable[[str], str],
    on_error: Callable[[SmithError], None],
    skim: Callable[[FileEnd], Result | None],
    inspect: Callable[[Reader], Result | None],
    if_damaged: Callable[[str, int], Result] | None = None,
) -> list[Result]:
    """Return what `skim` makes of each file's end, or where that needs a Reader, what `inspect` makes of that.

    Results come in no order, and None is left out. Failures go to `on_error`; `if_damaged` can still make
    a result from the path and size of a file that is too damaged to inspect.
    """

    def look_at_all(task: Sequence[str]) -> Iterator[list[Result] | SmithError]:
        errors: list[SmithError] = []

        def look(path: str) -> Result | None:
            label, reader = label_of(path), None
            try:
                with Reader.open(disk, path, label, errors.append) as reader:
                    return inspect(reader)
            except FileNotFoundError:
                return None  # removed since the folder was read
            except DamageError as error:
                errors.append(error)
                return if_damaged(path, reader.size if reader else error.end) if if_damaged else None
            except (SmithError, OSError) as error:
                errors.append(as_smith_error(error, label))
                return None

        yield [result for result in skim_files(disk, task, skim, look) if result is not None]
        yield from errors

    workers = disk.workers if len(paths) > _WORTH_A_PROCESS else 1
    found = parallel.in_order(look_at_all, parallel.batches(paths, _FILES_PER_TASK), workers, on_error)
    return [result for results in found for result in results]


def decoded_summary(end: FileEnd) -> Summary:
    try:
        return Summary(end.encoded_summary())
    except ValueError:
        raise NeedsReader from None


class Row(Value):
    """A session in a listing. Its summary is decoded only if the row is used."""

    __slots__ = __match_args__ = ("session", "path", "state", "updated", "entries", "size", "encoded_summary")

    def __init__(
        self, session: str, path: str, state: str, updated: int, entries: int, size: int, encoded_summary: bytes
    ) -> None:
        self.session = session
        self.path = path
        self.state = state
        self.updated = updated
        self.entries = entries
        self.size = size
        self.encoded_summary = encoded_summary

    def __reduce__(self) -> tuple[type[Row], tuple[object, ...]]:
        return Row, (self.session, self.path, self.state, self.updated, self.entries, self.size, self.encoded_summary)

    def summary(self) -> Summary:
        """Decode the summary. A malformed one is taken as empty, and makes the row's state "damaged"."""
        try:
            return Summary(self.encoded_summary)
        except (ValueError, struct.error):
            self.state = "damaged"
            return Summary()


def row_of(reader: Reader) -> Row:
    state = "idle" if reader.is_closed else "interrupted" if reader.writer_pid is None else "live"
    if state == "interrupted" and reader.refresh():  # the writer may have closed in between
        return row_of(reader)
    return Row(reader.id, reader.path, state, reader.updated, reader.count, reader.size, reader.summary.encode())


def rows(
    disk: Disk,
    paths: Sequence[str],
    label_of: Callable[[str], str],
    on_error: Callable[[SmithError], None],
    admits: Callable[[Reader], bool] | None = None,
) -> list[Row]:
    """List sessions, newest activity first. A damaged one is reported, and listed unless there is a filter."""

    def damaged(path: str, size: int, updated: int = 0, entries: int = 0) -> Row:
        return Row(label_of(path), path, "damaged", updated, entries, size, Summary().encode())

    def skim(end: FileEnd) -> Row:
        if admits:
            raise NeedsReader
        return Row(label_of(end.path), end.path, "idle", end.updated, end.count, end.size, end.encoded_summary())

    def inspect(reader: Reader) -> Row | None:
        if reader.flaw:
            return None if admits else damaged(reader.path, reader.size, reader.updated, reader.count)
        return row_of(reader) if admits is None or admits(reader) else None

    listed = survey(disk, paths, label_of, on_error, skim, inspect, None if admits else damaged)
    return sorted(listed, key=lambda row: (-row.updated, row.session))


def find_by_label(listed: Sequence[Row], text: str) -> Row | None:
    """Find the session that its source tool calls `text`, before any copy or subagent, or else the newest so named."""
    needle = text.encode("utf-8", "surrogatepass").lower()
    likely = [row for row in listed if needle in row.encoded_summary.lower()]
    by_source = [row for row in likely if (row.summary().source_id or "").lower() == text.lower()]
    by_source.sort(key=lambda row: (row.summary().parent_session is not None, row.summary().origin is not None))
    return next(iter(by_source or [row for row in likely if row.summary().name == text]), None)
