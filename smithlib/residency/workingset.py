"""Which entries a session keeps in memory: the unwritten ones, the latest events and the effective context."""

from __future__ import annotations

from itertools import chain

from .held import BULKY, HeldEntry
from .state import State
from .view import View

TAIL_EVENTS = 2000
HELD_BYTES = 32 << 20  # for one session; the rest of a larger context stays in its file
_OBJECT_BYTES = 400  # what an expanded entry takes besides its record


def gather(state: State, view: View) -> None:
    """Hold exactly the working set, reading what is missing. Damage in it is raised."""
    wanted = {entry.number: entry for entry in state.unwritten()}
    latest = range(state.count, max(state.count - TAIL_EVENTS, 0), -1)
    tail = (number for number in latest if state.held(number) or not _is_bulky(view, number))
    room = HELD_BYTES
    for entry in chain(view.read(tail), view.effective() if state.count > TAIL_EVENTS else ()):
        if entry.number in wanted:
            continue
        room -= len(entry.body) + _OBJECT_BYTES
        if room < 0:
            break
        if not entry.flags & BULKY:
            wanted[entry.number] = entry if isinstance(entry, HeldEntry) else HeldEntry(state.shelf, entry.body)
    state.entries, state.trimmed, state.grown_bytes = wanted, len(wanted), 0


def _is_bulky(view: View, number: int) -> bool:
    """From the index, since reading the entry would read its images too."""
    segment, table = view.file.index.locate(number)
    return bool(table.flags[number - segment.first] & BULKY)


def has_excess(state: State) -> bool:
    """Whether it may hold something that it need not."""
    return state.count > TAIL_EVENTS or sum(len(entry.body) for entry in state.entries.values()) > HELD_BYTES


def is_overgrown(state: State) -> bool:
    """Gathering walks all that is held, so a Hot session does it only after growing by a good part."""
    return len(state.entries) > 1.25 * max(state.trimmed, TAIL_EVENTS) or state.grown_bytes > HELD_BYTES // 4
