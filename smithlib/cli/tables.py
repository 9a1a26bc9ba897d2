"""A listing of sessions as lines: the same fields always for a pipe, and those that fit for a terminal."""

from __future__ import annotations

from ..render.about import project_of
from ..render.columns import aligned, fitted, width_of
from ..render.safe import one_line
from ..render.text import local_time, paint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ..store.listing import SessionInfo

_STATE_COLOURS = {"live": "32", "interrupted": "33", "damaged": "1;31"}
_WIDEST_PROJECT, _WIDEST_SOURCE = 20, 13
_ROOM_FOR_TIME, _ROOM_FOR_SIZE = 100, 120  # columns
_LEAST_TITLE = 10


def _size(size: float) -> str:
    power = 0
    while size >= 999.5:
        size, power = size / 1024, power + 1
    return (f"{size:.1f}" if power and size < 9.95 else f"{size:.0f}") + "BKMGTPE"[power]


def plain_lines(infos: Sequence[SessionInfo]) -> Iterator[str]:
    id_width = max(len(info.session) for info in infos)
    state_width = max(len(info.state) for info in infos)
    count_width = len(str(max(info.entries for info in infos)))
    line = f"%-{id_width}s  %s  %-{state_width}s  %{count_width}d  %5s  %s"
    for info in infos:
        when, title = local_time(info.updated, "%Y-%m-%d %H:%M"), one_line(info.name or info.title or "")
        yield (line % (info.session, when, info.state, info.entries, _size(info.bytes), title)).rstrip()


def terminal_lines(infos: Sequence[SessionInfo], columns: int, colour: bool) -> Iterator[str]:
    """Id, date, project, tool and title. A wide terminal also gets the time and the sizes."""
    when = "%Y-%m-%d %H:%M" if columns >= _ROOM_FOR_TIME else "%Y-%m-%d"
    table = [
        ("35", aligned([info.session for info in infos])),
        ("2", [local_time(info.updated, when) for info in infos]),
        ("36", aligned([one_line(project_of(info.cwd)) for info in infos], min(_WIDEST_PROJECT, columns // 6))),
        ("2", aligned([one_line(info.source or "") for info in infos], _WIDEST_SOURCE)),
    ]
    if columns >= _ROOM_FOR_SIZE:
        count_width = len(str(max(info.entries for info in infos)))
        table.append(("2", [f"{info.entries:{count_width}} {_size(info.bytes):>5}" for info in infos]))
    room = columns - sum(width_of(cells[0]) + 2 for _, cells in table)
    for row, info in enumerate(infos):
        line = "".join(f"{paint(cells[row], code, colour)}  " for code, cells in table)
        state = f"{info.state} " if info.state in _STATE_COLOURS else ""
        line += paint(state, _STATE_COLOURS[info.state], colour) if state else ""
        title = ": ".join(dict.fromkeys(one_line(label) for label in (info.name, info.title) if label))
        yield (line + fitted(title, max(room - len(state), _LEAST_TITLE))).rstrip()
