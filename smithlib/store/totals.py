"""Totals of what sessions did and used, in groups."""

from __future__ import annotations

import time

from ..changes.paths import projects_of
from ..core.errors import InputError
from ..core.model import Value
from ..storage import NeedsReader, decode_usage_rows
from ..usage.counts import COUNTS, DIGEST, QUARTER_MS, usage_rows
from ..usage.prices import Prices
from .survey import survey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from typing import Any

    from ..storage import FileEnd, Reader, Summary
    from ..usage.counts import Rows
    from .catalog import Catalog, OnError
    from .filters import Filter

    Group = tuple[str | None, ...]

GROUPINGS = ("day", "week", "month", "model", "project", "source", "host", "session", "tool")
PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}


class Totals(Value):
    """The sums of one group, which `group` names by each grouping.

    `cost` is in US dollars, and leaves out the models in `unpriced`. It is None if that leaves nothing.
    """

    __slots__ = __match_args__ = (
        "group",
        "sessions",
        "prompts",
        "tool_calls",
        "input",
        "output",
        "cache_read",
        "cache_write",
        "cost",
        "unpriced",
    )

    def __init__(
        self,
        group: dict[str, str | None],
        sessions: int,
        counts: Sequence[int],
        cost: float | None,
        unpriced: list[str],
    ) -> None:
        self.group = group
        self.sessions = sessions
        self.prompts, self.tool_calls, self.input, self.output, self.cache_read, self.cache_write = counts
        self.cost = cost
        self.unpriced = unpriced

    def to_json(self) -> dict[str, Any]:
        return {**self.group, **dict(zip(self.__match_args__[1:], self._values()[1:], strict=True))}


class _Session:
    def __init__(self, label: str, summary: Summary, updated: int, rows: Rows) -> None:
        self.labels = {"session": label, "source": summary.source, "host": summary.host, "project": summary.cwd}
        self.model = summary.model or "unknown"
        # A session with nothing to count is still one of the sessions.
        self.rows = rows or {(updated // QUARTER_MS, self.model, "", 0): [0] * len(COUNTS)}


class _Sums:
    """What a group has gathered, starting from all that its `parts` have."""

    def __init__(self, parts: Collection[_Sums] = ()) -> None:
        self.sessions: set[int] = {index for part in parts for index in part.sessions}
        self.counts: list[list[int]] = [counts for part in parts for counts in part.counts]
        self.costs: list[float] = [cost for part in parts for cost in part.costs]
        self.unpriced: set[str] = {model for part in parts for model in part.unpriced}

    def totals(self, group: dict[str, str | None]) -> Totals:
        counts = [sum(column) for column in zip([0] * len(COUNTS), *self.counts, strict=True)]
        cost = None if self.unpriced and not self.costs else round(sum(sorted(self.costs), 0.0), 8)
        return Totals(group, len(self.sessions), counts, cost, sorted(self.unpriced))


def totals(
    catalog: Catalog, paths: Sequence[str], by: Sequence[str], total: bool, where: Filter | None, on_error: OnError
) -> list[Totals]:
    """The groups in the order of their names. With no grouping there is one, even in an empty store."""
    if unknown := [name for name in by if name not in GROUPINGS]:
        raise InputError(f"unknown grouping {unknown[0]!r}: use one of {', '.join(GROUPINGS)}")
    sessions = _read(catalog, paths, where, on_error)
    if "project" in by:
        projects = projects_of({folder for each in sessions if (folder := each.labels["project"])})
        for session in sessions:
            session.labels["project"] = projects.get(session.labels["project"] or "")
    sums: dict[Group, _Sums] = _sum(sessions, by) if by or sessions else {(): _Sums()}
    ordered = sorted(sums, key=lambda group: [(name is None, name) for name in group])
    report = [sums[group].totals(dict(zip(by, group, strict=True))) for group in ordered]
    if total and by:
        report.append(_Sums(sums.values()).totals({}))
    return report


def _read(catalog: Catalog, paths: Sequence[str], where: Filter | None, on_error: OnError) -> list[_Session]:
    def inspect(reader: Reader) -> _Session | None:
        if not where:
            return _Session(reader.id, reader.summary, reader.updated, usage_rows(reader))
        if not where.admits(reader):
            return None
        rows = usage_rows(reader, where.since, where.until)
        return _Session(reader.id, reader.summary, min(reader.updated, where.until), rows)

    def skim(end: FileEnd) -> _Session | None:
        if where and not where.admits(end):
            return None
        digest = None if where and where.timed else end.digest(DIGEST)
        rows = decode_usage_rows(digest.body) if digest and digest.entries == end.count else None
        if rows is None:
            raise NeedsReader
        return _Session(catalog.label_of(end.path), end.summary, end.updated, rows)

    return survey(catalog.disk, paths, catalog.label_of, on_error, skim, inspect)


def _sum(sessions: list[_Session], by: Sequence[str]) -> dict[Group, _Sums]:
    prices = Prices({key[1] for session in sessions for key in session.rows})
    period_names = [name for name in by if name in PERIODS]
    periods: dict[int, tuple[str, ...]] = {}
    for quarter in {key[0] for session in sessions for key in session.rows}:
        local = time.localtime(quarter * QUARTER_MS // 1000)
        periods[quarter] = tuple([time.strftime(PERIODS[name], local) for name in period_names])
    is_by_tool = "tool" in by
    groups: dict[Group, _Sums] = {}
    for index, session in enumerate(sessions):
        joined: dict[object, _Sums] = {}  # the groups that the session is in, by what tells its rows apart
        for (quarter, model, tool, size), counts in session.rows.items():
            if (sums := joined.get(key := (periods[quarter], model, is_by_tool and tool))) is None:
                names = {**session.labels, "model": model or session.model, "tool": tool or None}
                names.update(zip(period_names, periods[quarter], strict=True))
                group = tuple([names[name] for name in by])
                sums = joined[key] = groups.get(group) or groups.setdefault(group, _Sums())
                sums.sessions.add(index)
            sums.counts.append(counts)
            if not tool and any(tokens := counts[2:]):
                if rates := prices.rates(model, quarter, size):
                    sums.costs.append(sum(map(float.__mul__, rates, map(float, tokens))))
                else:
                    sums.unpriced.add(model)
    return groups
