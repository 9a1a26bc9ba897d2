"""Refs as rendered text: which entries they stand for, how much of each is shown, and in what format."""

from __future__ import annotations

from ..core.errors import DamageError, SmithError, as_smith_error
from ..core.model import Ref
from ..render import abridging
from ..render.about import folder_of
from ..render.cutting import cut
from .selection import Selection, Selector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from ..core.model import Entry
    from ..render.formats import Renderer
    from ..storage import Reader

    Open = Callable[[Ref, Callable[[DamageError], None]], Reader]  # given what to call on damage
    Piece = bytes | SmithError  # output, or a failure that does not end it

_LARGEST_JOINED = 64 * 1024  # a smaller entry is passed on in one piece
_AROUND_QUOTES = 600  # bytes that a person is shown of a tool's output, around the lines that a search found in it


class Reading:
    """Renders refs in turn. A failure takes its place among the pieces, and the rest still come.

    `quotes` has the lines that a search found in each entry, which no cut or fold hides.
    """

    def __init__(
        self,
        open: Open,
        selection: Selection,
        renderer: Renderer,
        max_bytes: int | None = None,
        quotes: dict[Ref, list[str]] | None = None,
    ) -> None:
        self.selection = selection
        self.renderer = renderer
        self.max_bytes = max_bytes
        self.quotes = {} if quotes is None else quotes
        self.errors: list[SmithError] = []
        self.selector: Selector | None = None
        self.has_begun = self.is_live = False
        self._open = open
        self._previous: Ref | None = None
        self._spares_reader = renderer.is_for_people and not (
            renderer.style.is_full or selection.kinds or selection.effective
        )

    @property
    def may_hide_lines(self) -> bool:
        return self.renderer.is_for_people or self.renderer.style.is_brief or self.max_bytes is not None

    def open(self, ref: Ref) -> Reader:
        return self._open(ref, self.errors.append)

    def pieces(self, refs: Iterable[Ref]) -> Iterator[Piece]:
        return self.each(refs, self._entries)

    def each(self, refs: Iterable[Ref], show: Callable[[Ref, Selector], Iterable[Piece]]) -> Iterator[Piece]:
        """What `show` gives for each ref. One that repeats the ref before it is skipped."""
        errors = self.errors
        for ref in refs:
            previous, self._previous = self._previous, ref
            try:
                is_new = previous is None or ref.session != previous.session
                if is_new or (previous and (ref.entry is None) != (previous.entry is None)):  # may be another copy
                    self.selector = None
                    self.selector = Selector(self.open(ref), self.selection)
                    header = self.header(self.selector.reader)
                    yield header if is_new else b""
                if self.selector and ref != previous:
                    for piece in show(ref, self.selector):
                        while errors:
                            yield errors.pop(0)
                        yield piece
            except (SmithError, OSError) as error:
                errors.append(as_smith_error(error, ref.session))
            while errors:
                yield errors.pop(0)

    def start_afresh(self) -> None:
        """Takes the next ref as the first of its session."""
        self._previous = None

    def header(self, reader: Reader) -> bytes:
        opening = b"" if self.has_begun else self.renderer.opening(reader)
        self.has_begun = True
        self.renderer.session = reader
        return opening + self.renderer.header(reader)

    def closing(self) -> bytes:
        return self.renderer.closing() if self.has_begun else b""

    def _entries(self, ref: Ref, selector: Selector) -> Iterator[Piece]:
        named = ref.entry if ref.last is None else None
        for entry in self.in_reading_order(selector.entries(ref)):
            quotes = self.quotes.get(Ref(ref.session, entry.number), ()) if self.quotes else ()
            yield from self.render(entry, entry.number == named or bool(quotes), quotes)

    def in_reading_order(self, entries: Iterable[Entry]) -> Iterable[Entry]:
        return abridging.with_results_under_calls(entries) if self.renderer.is_for_people else entries

    def render(
        self, entry: Entry, is_named: bool = False, quotes: Sequence[str] = (), limit: int | None = None
    ) -> Iterator[Piece]:
        """One entry, cut to the least of `limit` and `max_bytes`. It gives nothing if the entry is left out."""
        piece = b""
        try:
            shown = self._shown(entry, is_named, quotes, limit)
            pieces = self.renderer.render(shown, is_named) if shown else ()
            for piece in pieces if entry.size > _LARGEST_JOINED else (b"".join(pieces),):
                yield piece
        except DamageError as error:
            yield b"\n" * bool(piece)
            yield error

    def _shown(self, entry: Entry, is_named: bool, quotes: Sequence[str], limit: int | None) -> Entry | None:
        if self._spares_reader and not is_named and self._is_left_out(entry):
            return None
        if quotes and self._spares_reader and entry.kind not in abridging.SPOKEN:
            entry = cut(entry, _AROUND_QUOTES, quotes)
        if self.renderer.style.is_brief:
            if not (abridged := abridging.brief(entry, folder_of(self.renderer.session), is_named, quotes)):
                return None
            entry = abridged
        if self.max_bytes is not None and (limit is None or limit > self.max_bytes):
            limit = self.max_bytes
        return entry if limit is None else cut(entry, limit, quotes)

    def _is_left_out(self, entry: Entry) -> bool:
        """A tool's running output comes again in its result, so it is shown only while it is news."""
        return abridging.is_injected(entry) or (entry.kind == "output" and "call" in entry.meta and not self.is_live)
