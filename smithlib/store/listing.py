"""A listing of sessions, from the end of each file. Labels are decoded only for the rows that are used."""

from __future__ import annotations

import struct

from ..core import parallel
from ..core.errors import DamageError, SmithError, as_smith_error
from ..core.model import Value, iso_time
from ..storage.reader import Reader, raise_error
from ..storage.skim import SUMMARY, skim
from ..storage.summary import Summary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from ..storage.disk import Disk

    # Minus the time of last activity, label, path, state, entries, bytes, and the summary as stored.
    Row = tuple[int, str, str, str, int, int, bytes]
    Admits = Callable[[Reader], bool]

_FILES_PER_TASK = 320
_WORTH_A_PROCESS = 400
_NO_SUMMARY = Summary().encode()


class SessionInfo(Value):
    """One row of a listing. Times are milliseconds since 1970."""

    __slots__ = __match_args__ = (
        "session",
        "path",
        "name",
        "title",
        "state",
        "entries",
        "bytes",
        "created",
        "updated",
        "cwd",
        "model",
        "source",
        "source_id",
        "parent_session",
        "origin",
        "usage",
    )

    def __init__(self, row: Row) -> None:
        order, self.session, self.path, self.state, self.entries, self.bytes, stored = row
        self.updated = -order
        try:
            summary = Summary(stored)
        except (ValueError, struct.error):
            summary, self.state = Summary(), "damaged"
        self.name = summary.name
        self.title = summary.title
        self.created: int = summary.created
        self.cwd = summary.cwd
        self.model = summary.model
        self.source = summary.source
        self.source_id = summary.source_id
        self.parent_session = summary.parent_session
        self.origin = summary.origin
        self.usage = summary.usage

    def to_json(self) -> dict[str, Any]:
        value = dict(zip(self.__match_args__, self._values(), strict=True))
        value["created"], value["updated"] = iso_time(self.created), iso_time(self.updated)
        return value


def row_of(reader: Reader) -> Row:
    state = reader.state
    condition = "idle" if state.closed else "interrupted" if reader.writer_pid is None else "live"
    if condition == "interrupted" and reader.refresh():  # the writer may have closed in between
        return row_of(reader)
    return -state.updated, reader.id, reader.path, condition, state.entries, reader.size, reader.summary.encode()


def rows(
    disk: Disk,
    paths: Sequence[str],
    label_of: Callable[[str], str],
    on_error: Callable[[SmithError], None],
    admits: Admits | None = None,
) -> list[Row]:
    """Newest activity first. A damaged session is reported, and listed unless there is a filter."""

    def survey(task: Sequence[str]) -> Iterator[tuple[list[Row], list[str]]]:
        found, unusual, errors = [], [*task] if admits else [], []
        for path, skimmed in () if admits else skim(disk, task, SUMMARY):
            if skimmed:
                found.append((-skimmed[0], label_of(path), path, "idle", *skimmed[1:]))
            else:
                unusual.append(path)
        for row, error in disk.map(lambda path: _look_closer(disk, path, label_of(path), admits), unusual):
            found += [row] if row else []
            errors += [error] if error else []
        yield found, errors

    listed: list[Row] = []
    workers = disk.workers if len(paths) > _WORTH_A_PROCESS else 1
    for found, errors in parallel.in_order(survey, parallel.batches(paths, _FILES_PER_TASK), workers):
        listed += found
        for message in errors:
            on_error(SmithError(message))
    listed.sort()
    return listed


def _look_closer(disk: Disk, path: str, label: str, admits: Admits | None) -> tuple[Row | None, str | None]:
    reader = None
    try:
        reader = Reader.open(disk, path, label, lambda _: None)
        reader.on_damage = raise_error
        if reader.flaw:
            raise reader.flaw
        return row_of(reader) if admits is None or admits(reader) else None, None
    except DamageError as error:
        entries, size, updated = (reader.count, reader.size, reader.state.updated) if reader else (0, error.end, 0)
        return None if admits else (-updated, label, path, "damaged", entries, size, _NO_SUMMARY), str(error)
    except FileNotFoundError:
        return None, None  # removed since the folder was read
    except (SmithError, OSError) as error:
        return None, str(as_smith_error(error, label))
    finally:
        if reader:
            reader.close()
