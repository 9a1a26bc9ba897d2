"""Fitting output to a number of bytes, by keeping the entries that matter most and naming the rest."""

from __future__ import annotations

from array import array
from functools import lru_cache
from itertools import chain, groupby

from ..core.errors import InputError, SmithError, as_smith_error
from ..core.model import Ref
from ..render.abridging import SPOKEN
from ..render.cutting import size_of
from .selection import Selector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from ..storage import Reader
    from .reading import Piece, Reading

_LEAST_SHARE = 400  # bytes that an entry may take, however many want room
_LEAST_TEXT = 40  # bytes; an entry that would be cut shorter is left out
_MOST_MISSES = 20  # entries in a row that find no room, before no more are tried
_REPLY_REACH = 20  # entries before the end of a turn in which its reply is looked for
_MOST_OPEN = 64  # files


class _Session:
    """The entries that would be printed of one session, and the bytes of those that are kept, by index."""

    def __init__(self, reading: Reading, refs: list[Ref], open: Callable[[Ref], Reader]) -> None:
        self._reading = reading
        self._open = open
        self.first_ref = refs[0]
        self._file = next((ref for ref in refs if ref.entry), refs[0])  # numbers belong to one copy of a session
        selector = Selector(self.reader, reading.selection)
        numbers = selector.numbers(refs[0]) if len(refs) == 1 else dict.fromkeys(chain(*map(selector.numbers, refs)))
        self._alone = {ref.entry for ref in refs if ref.entry and ref.last is None}
        if reading.renderer.style.is_brief:
            numbers = (n for n in numbers if n in self._alone or selector.reader.link(n)[1] in SPOKEN)
        self.numbers = array("q", numbers)
        count = selector.reader.count
        named = {n for ref in refs if ref.entry for n in range(ref.entry, min(ref.last or ref.entry, count) + 1)}
        self.named = [index for index, number in enumerate(self.numbers) if number in named] if named else []
        self.kept: dict[int, bytes] = {}
        self.header = reading.header(self.reader)
        widest = Ref(self.reader.id, self.reader.count, self.reader.count)
        self.gap_size = len(reading.renderer.gap(widest)) if self.numbers else 0

    @property
    def reader(self) -> Reader:
        return self._open(self._file)

    def of_kind(self, kind: str, indexes: Iterable[int] | None = None) -> Iterator[int]:
        indexes = range(len(self.numbers)) if indexes is None else indexes
        reader = self.reader
        return (index for index in indexes if reader.link(self.numbers[index])[1] == kind)

    def quotes(self, index: int) -> Sequence[str]:
        return self._reading.quotes.get(Ref(self._file.session, self.numbers[index]), ())

    def new_gaps(self, index: int) -> int:
        """By how many the gaps grow, or shrink, if this entry is kept too."""
        if index in self.kept:
            return 0
        return sum(0 <= other < len(self.numbers) and other not in self.kept for other in (index - 1, index + 1)) - 1

    def render(self, index: int, size: int, limit: int | None = None) -> bytes | None:
        """The entry, with its text cut to `limit` if one is given, or None if it takes more than `size` bytes."""
        number, quotes, data = self.numbers[index], [*self.quotes(index)], bytearray()
        while limit is not None and len(quotes) > 1 and sum(map(size_of, quotes)) > limit:
            del quotes[max(len(quotes) * 3 // 4, 1) :]
        self._reading.renderer.session = self.reader
        for entry in self.reader.read([number]):
            for piece in self._reading.render(entry, number in self._alone, quotes, limit):
                if isinstance(piece, SmithError):
                    self._reading.errors.append(piece)
                    continue
                data += piece
                if len(data) > size:
                    return None
        return bytes(data)

    def fitted(self, index: int, size: int) -> bytes | None:
        """As much of the entry as fits in `size` bytes."""
        if (data := self.render(index, size)) is not None:
            return data
        fits, exceeds = _LEAST_TEXT - 1, size
        while exceeds - fits > 1 + fits // 50:
            limit = (fits + exceeds) // 2
            if (attempt := self.render(index, size, limit)) is None:
                exceeds = limit
            else:
                fits, data = limit, attempt
        return data

    def output(self) -> Iterator[bytes]:
        yield self.header
        start = 0
        for index in [*sorted(self.kept), len(self.numbers)]:
            # What would have printed nothing is not worth naming.
            first = next((each for each in range(start, index) if self.render(each, 0) is None), index)
            if gap := self.numbers[first:index]:
                yield self._reading.renderer.gap(Ref(self.reader.id, min(gap), max(gap) if len(gap) > 1 else None))
            yield self.kept.get(index, b"")
            start = index + 1


class _Budget:
    """Gives its room away to entries, in the order in which they are offered."""

    def __init__(self, room: int) -> None:
        self.room = room
        self._order: dict[tuple[_Session, int], None] = {}

    def keep(self, places: Iterable[tuple[_Session, int]], share: int) -> None:
        """Keeps up to `share` bytes of each entry, and its quoted lines, until there is no room for more."""
        misses = 0
        for session, index in places:
            before = len(session.kept.get(index, b""))
            room = self.room + before - session.new_gaps(index) * session.gap_size
            size = min(max(share, _LEAST_SHARE) + sum(map(size_of, session.quotes(index))), room)
            if before and size <= before:
                continue
            if size >= 0 and (data := session.fitted(index, size)) is not None and len(data) >= before:
                self.room, session.kept[index] = room - len(data), data
                self._order[session, index] = None
                misses = 0 if data else misses
            elif not before and (misses := misses + 1) > _MOST_MISSES:
                return

    def share_out(self, places: Sequence[tuple[_Session, int]], room: int) -> None:
        self.keep(places, room // max(len(places), 1))

    def complete(self) -> None:
        """Lets the entries that were cut take what is left, the most important first."""
        self.keep([*self._order], self.room + sum(len(session.kept[index]) for session, index in self._order))


def _choose(sessions: list[_Session], budget: _Budget) -> None:
    """Offers the entries to the budget, the most important first."""
    budget.share_out([(session, index) for session in sessions for index in session.named], budget.room)
    budget.complete()
    prompts = {session: [*session.of_kind("user")] for session in sessions}
    budget.share_out([(session, found[0]) for session, found in prompts.items() if found], budget.room // 2)
    ends = [(session, index) for session in sessions for index in _end_before(session, len(session.numbers))]
    budget.share_out(ends, budget.room // 2)
    later = [(session, index) for session, found in prompts.items() for index in found[:0:-1]]
    budget.share_out(later, budget.room)
    budget.complete()
    answers = [(session, end) for session, index in later if budget.room for end in _end_before(session, index)]
    budget.share_out(answers, budget.room)
    budget.keep(_outward(sessions), budget.room // 8)
    budget.complete()


def _end_before(session: _Session, stop: int) -> list[int]:
    """The last entry before `stop`, and the last reply if that is another one."""
    if not stop:
        return []
    last = stop - 1
    reply = next(session.of_kind("assistant", range(last, max(last - _REPLY_REACH, -1), -1)), last)
    return [last] if reply == last else [reply, last]


def _outward(sessions: list[_Session]) -> Iterator[tuple[_Session, int]]:
    """Every entry, by its distance from those that were named, or else from the end."""
    edges = [(session, index) for session in sessions for index in session.named or [len(session.numbers)]]
    seen = set(edges)
    while True:
        edges = [
            (session, other)
            for session, index in edges
            for other in (index + 1, index - 1)
            if 0 <= other < len(session.numbers) and (session, other) not in seen
        ]
        if not edges:
            return
        seen.update(edges)
        yield from (edges := [*dict.fromkeys(edges)])


def _whole(sessions: list[_Session], room: int) -> bool:
    """Keeps every entry whole, if they all fit."""
    for session in sessions:
        for index in range(len(session.numbers)):
            if (data := session.render(index, room)) is None:
                for each in sessions:
                    each.kept.clear()
                return False
            session.kept[index], room = data, room - len(data)
    return room >= 0


def _overhead(sessions: list[_Session]) -> int:
    return sum(len(session.header) + session.gap_size for session in sessions)


def fit(reading: Reading, refs: Sequence[Ref], size: int) -> Iterator[Piece]:
    """The whole output for the refs, in at most `size` bytes."""
    groups = [[*group] for _, group in groupby(refs, lambda ref: ref.session)][::-1]
    open, overhead = lru_cache(_MOST_OPEN)(reading.open), 0
    sessions: list[_Session] = []
    while groups and overhead <= size:
        group = groups.pop()
        try:
            sessions.append(_Session(reading, group, open))
            overhead += _overhead(sessions[-1:])
        except (SmithError, OSError) as error:
            reading.errors.append(as_smith_error(error, group[0].session))
    ending = reading.closing()
    if groups or not _whole(sessions, size - len(ending) - sum(len(session.header) for session in sessions)):
        # The sessions that come first get room to say something, and one line stands for all the others.
        unread = [group[0] for group in groups]
        while len(sessions) > 1 and overhead > size // 5:
            overhead -= _overhead(sessions[-1:])
            unread.append(sessions.pop().first_ref)
        if unread:
            ending = reading.renderer.gap(unread[-1], len(unread) - 1) + ending
        if (needed := overhead + len(ending)) > size:
            raise InputError(f"a budget of {size} bytes is too small: naming what is left out takes {needed}")
        _choose(sessions, _Budget(size - needed))
    for session in sessions:
        yield from session.output()
    yield ending
    yield from {str(error): error for error in reading.errors}.values()  # an entry is read more than once
