"""Printing what smith-cat is asked for: many sessions on every core, trees, sources, and entries as they come."""

from __future__ import annotations

import os
from itertools import groupby

from ..core import parallel
from ..core.errors import DamageError, InputError, SmithError
from ..render.formats import FORMATS, Style
from ..store.filters import Filter
from ..store.reading import Reading
from ..store.selection import Selection
from . import inputs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from ..core.model import Ref
    from ..storage import Reader
    from ..store.reading import Piece
    from ..store.selection import Selector
    from .console import Console
    from .flags import Arguments

SOURCE = "source"  # not a format of entries, but the imported file

_USUAL_COLUMNS = 80
_WORTH_A_PROCESS = 16
_SESSIONS_PER_TASK = 2  # few, or a worker fills its pipe and waits
_GATHERED_BYTES = 256 * 1024


class Printer:
    def __init__(self, arguments: Arguments, format: str, console: Console) -> None:
        self._arguments = arguments
        self._format = format
        self._console = console
        self._store = inputs.open_store(arguments, console)
        selection = Selection(
            all=arguments.all,
            leaf=arguments.leaf,
            effective=arguments.effective,
            context=arguments.context,
            is_brief=arguments.brief,
            tail=arguments.tail,
            kinds=arguments.kind,
            times=Filter(since=arguments.since, until=arguments.until),
        )
        style = Style(console.colour, _columns(console), arguments.brief, arguments.full)
        renderer = FORMATS["text" if format == SOURCE else format].renderer(style)
        self.reading = Reading(self._open, selection, renderer, arguments.max_bytes)

    def _open(self, ref: Ref, on_damage: Callable[[DamageError], None]) -> Reader:
        return self._store.open(ref, on_damage=on_damage, reveal=self._arguments.reveal)

    def print(self, refs: list[Ref]) -> None:
        """Renders many sessions on every core. The first and last may go on in other batches, so they stay here."""
        sessions = [[*group] for _, group in groupby(refs, lambda ref: ref.session)]
        while len(sessions) > _WORTH_A_PROCESS:
            self.emit(self._pieces(sessions.pop(0)))
            if self.reading.has_begun and self._format != SOURCE:
                parallel.widen_pipe(1)
                tasks, workers = parallel.batches(sessions[:-1], _SESSIONS_PER_TASK), self._store.catalog.disk.workers
                self.emit(parallel.in_order(self._gathered, tasks, workers, self._console.report))
                self.reading.start_afresh()
                del sessions[:-1]
        self.emit(self._pieces([ref for refs in sessions for ref in refs]))

    def emit(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if isinstance(piece, bytes):
                self._console.write(piece)
            else:
                self._console.report(piece)

    def _gathered(self, sessions: Sequence[list[Ref]]) -> Iterator[Piece]:
        """The sessions' pieces, with small ones joined for the way between processes."""
        self.reading.start_afresh()
        data = bytearray()
        for piece in self._pieces([ref for refs in sessions for ref in refs]):
            if isinstance(piece, bytes):
                data += piece
            if len(data) > _GATHERED_BYTES or isinstance(piece, SmithError):
                yield bytes(data)
                data.clear()
            if isinstance(piece, SmithError):
                yield piece
        yield bytes(data)

    def _pieces(self, refs: list[Ref]) -> Iterator[Piece]:
        if self._format == SOURCE:
            return self.reading.each(refs, self._source)
        return self.reading.each(refs, self._tree) if self._arguments.tree else self.reading.pieces(refs)

    def _tree(self, _: Ref, selector: Selector) -> Iterator[bytes]:
        from ..render.tree import render_tree

        return render_tree(selector.reader, self._console.colour)

    def _source(self, _: Ref, selector: Selector) -> Iterator[bytes]:
        from ..masking import count_placeholders

        reader, masked, size = selector.reader, 0, 0
        for piece in reader.source():
            yield piece
            masked, size = masked + count_placeholders(piece), size + len(piece)
        if not size and not reader.cursor:
            raise InputError(f"{reader.id}: holds no imported source")
        if masked and not self._arguments.reveal:
            self._console.say(f"{reader.id}: {masked} value{'s are' if masked > 1 else ' is'} masked in this copy")

    def follow(self) -> None:
        """Prints each new entry of the session that was printed last."""
        reading, console = self.reading, self._console
        if reading.selector is None:
            return
        console.flush()
        console.end_with_reader()
        reading.is_live = True
        reading.selector.reader.on_damage = console.report
        for entry in reading.selector.reader.follow(across_writers=self._arguments.follow_forever):
            if reading.selection.admits(entry):
                self.emit(reading.render(entry))
                console.flush()


def _columns(console: Console) -> int:
    """The terminal's width, or for a pipe what $COLUMNS says."""
    if console.is_terminal:
        return os.get_terminal_size(1).columns or _USUAL_COLUMNS
    given = os.environ.get("COLUMNS", "")
    return int(given) if given.isdecimal() else _USUAL_COLUMNS
