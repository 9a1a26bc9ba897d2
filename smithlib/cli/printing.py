"""What smith-cat prints for each ref, in the chosen selection and format."""

from __future__ import annotations

from itertools import groupby

from ..core import parallel
from ..core.errors import DamageError, InputError, SmithError, as_smith_error
from ..render.cutting import Cutter
from ..render.formats import FORMATS
from ..store.api import Store
from ..store.filters import Filter
from ..store.selection import Selection, Selector
from . import inputs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from ..core.model import Entry, Ref
    from ..storage import Reader
    from .console import Console
    from .flags import Arguments

    Piece = bytes | str | SmithError  # output, a note for stderr, or a failure that does not end the command

_WORTH_A_PROCESS = 16
_SESSIONS_PER_TASK = 2  # few, or a worker fills its pipe and waits
_GATHERED_BYTES = 256 * 1024


class Printer:
    def __init__(self, arguments: Arguments, console: Console) -> None:
        self.arguments = arguments
        self.console = console
        self.store = Store(arguments.dir)
        self.format = "json" if arguments.json else arguments.format or "text"
        self.renderer = FORMATS.get(self.format, FORMATS["text"]).renderer(console.colour)
        self.selection = Selection(
            all=arguments.all,
            leaf=arguments.leaf,
            effective=arguments.effective,
            context=arguments.context,
            tail=arguments.tail,
            kinds=inputs.chosen_kinds(arguments),
            times=Filter(since=arguments.since, until=arguments.until),
        )
        self.errors: list[SmithError] = []
        self.previous: Ref | None = None
        self.selector: Selector | None = None

    def print(self, refs: list[Ref]) -> None:
        """Renders many sessions on every core. The first and last may go on in other batches, so they stay here."""
        sessions = [[*group] for _, group in groupby(refs, lambda ref: ref.session)]
        if len(sessions) > _WORTH_A_PROCESS:
            parallel.widen_pipe(1)
            self.emit(self.pieces(sessions[0]))
            tasks = parallel.batches(sessions[1:-1], _SESSIONS_PER_TASK)
            self.emit(parallel.in_order(self.gathered, tasks, self.store.catalog.disk.workers, self.console.report))
            refs, self.previous = sessions[-1], None
        self.emit(self.pieces(refs))

    def emit(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if isinstance(piece, bytes):
                self.console.write(piece)
            elif isinstance(piece, SmithError):
                self.console.report(piece)
            else:
                self.console.say(piece)

    def gathered(self, sessions: Sequence[list[Ref]]) -> Iterator[Piece]:
        """The sessions' pieces, with small ones joined for the way between processes."""
        self.previous, data = None, bytearray()
        for piece in self.pieces([ref for refs in sessions for ref in refs]):
            if isinstance(piece, bytes):
                data += piece
            if len(data) > _GATHERED_BYTES or not isinstance(piece, bytes):
                yield bytes(data)
                data.clear()
            if not isinstance(piece, bytes):
                yield piece
        yield bytes(data)

    def pieces(self, refs: list[Ref]) -> Iterator[Piece]:
        """What the refs print, with each failure in the place where it was met."""
        errors = self.errors
        for ref in refs:
            try:
                for piece in self.pieces_of(ref):
                    while errors:
                        yield errors.pop(0)
                    yield piece
            except (SmithError, OSError) as error:
                errors.append(as_smith_error(error, ref.session))
            while errors:
                yield errors.pop(0)

    def selector_for(self, ref: Ref) -> Selector | None:
        """Opens the ref's session. Gives None if the ref repeats the one before, or the session has just failed."""
        previous, self.previous = self.previous, ref
        if previous is None or ref.session != previous.session:
            self.selector = None
            self.selector = Selector(self.store.open(ref, on_damage=self.errors.append), self.selection)
        elif self.selector is None or (ref.entry, ref.last) == (previous.entry, previous.last):
            return None
        if (ref.last or ref.entry or 0) > self.selector.reader.count:
            self.selector.reader.refresh()
        return self.selector

    def pieces_of(self, ref: Ref) -> Iterable[Piece]:
        if not (selector := self.selector_for(ref)):
            return ()
        if self.format == "source":
            return _source(selector.reader)
        if self.arguments.tree:
            from ..render.tree import render_tree

            return render_tree(selector.reader, self.console.colour)
        return self.rendered(selector.entries(ref))

    def rendered(self, entries: Iterable[Entry]) -> Iterator[Piece]:
        limit = self.arguments.max_bytes
        for entry in entries:
            piece = b""
            try:
                for piece in self.renderer.render(entry, None if limit is None else Cutter(limit)):
                    yield piece
            except DamageError as error:
                yield b"\n" * bool(piece)
                yield error

    def follow(self) -> None:
        if self.selector is None:
            return
        self.console.flush()
        self.console.end_with_reader()
        self.selector.reader.on_damage = self.console.report
        for entry in self.selector.reader.follow(across_writers=self.arguments.follow_forever):
            if self.selection.admits(entry):
                self.emit(self.rendered([entry]))
                self.console.flush()


def _source(reader: Reader) -> Iterator[Piece]:
    from ..masking import count_placeholders

    masked = size = 0
    for piece in reader.source():
        yield piece
        masked, size = masked + count_placeholders(piece), size + len(piece)
    if not size and not reader.cursor:
        raise InputError(f"{reader.id}: holds no imported source")
    if masked:
        yield f"{reader.id}: {masked} value{'s are' if masked > 1 else ' is'} masked in this copy"
