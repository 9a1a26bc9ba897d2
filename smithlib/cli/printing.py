"""What smith-cat prints for each ref, in the chosen view and format."""

from __future__ import annotations

from ..core.errors import DamageError, InputError, SmithError, as_smith_error
from ..store.api import Store
from ..store.filters import Filter
from ..store.selection import Selector, View
from . import inputs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from ..core.model import Entry, Ref
    from ..render.cutting import Cutter
    from ..storage.reader import Reader
    from .console import Console
    from .flags import Arguments

    Render = Callable[[Entry, Cutter | None], Iterable[bytes]]
    Piece = bytes | tuple[bool, str]  # output, or a message and whether it is an error

_WORTH_A_PROCESS = 16
_SESSIONS_PER_TASK = 2  # few, or a worker fills its pipe and waits
_GATHERED_BYTES = 256 * 1024


def _renderer(format: str, colour: bool) -> Render:
    if format == "json":
        from ..render.jsonline import render_json

        return render_json
    if format == "markdown":
        from ..render.markdown import render_markdown

        return render_markdown
    from ..render.text import render_raw, render_text

    return render_raw if format == "raw" else lambda entry, cutter: render_text(entry, cutter, colour)


class Printer:
    def __init__(self, arguments: Arguments, console: Console) -> None:
        self.arguments = arguments
        self.console = console
        self.store = Store(arguments.dir)
        self.format = "json" if arguments.json else arguments.format or "text"
        self.render = _renderer(self.format, console.colour)
        self.view = View(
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
        """Many sessions are rendered on every core. The first and last may go on in other batches, so stay here."""
        from itertools import groupby

        sessions = [[*group] for _, group in groupby(refs, lambda ref: ref.session)]
        if len(sessions) > _WORTH_A_PROCESS:
            from ..core import parallel

            parallel.widen_pipe(1)
            self.emit(self.pieces(sessions[0]))
            tasks = parallel.batches(sessions[1:-1], _SESSIONS_PER_TASK)
            self.emit(parallel.in_order(self.gathered, tasks, self.store.catalog.disk.workers))
            refs, self.previous = sessions[-1], None
        self.emit(self.pieces(refs))

    def emit(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if isinstance(piece, bytes):
                self.console.write(piece)
            elif piece[0]:
                self.console.report(SmithError(piece[1]))
            else:
                self.console.say(piece[1])

    def gathered(self, sessions: Sequence[list[Ref]]) -> Iterator[Piece]:
        """Small pieces travel between processes together."""
        self.previous, data = None, bytearray()
        for piece in self.pieces([ref for refs in sessions for ref in refs]):
            if isinstance(piece, bytes):
                data += piece
            if len(data) > _GATHERED_BYTES or not isinstance(piece, bytes):
                yield bytes(data)
                yield from () if isinstance(piece, bytes) else (piece,)
                data.clear()
        yield bytes(data)

    def pieces(self, refs: list[Ref]) -> Iterator[Piece]:
        for ref in refs:
            try:
                if selector := self.selector_for(ref):
                    for piece in self.pieces_of(ref, selector):
                        yield from self.reported() if self.errors else ()
                        yield piece
            except (SmithError, OSError) as error:
                self.errors.append(as_smith_error(error, ref.session))
            yield from self.reported() if self.errors else ()

    def reported(self) -> list[Piece]:
        pieces: list[Piece] = [(True, str(error)) for error in self.errors]
        self.errors.clear()
        return pieces

    def selector_for(self, ref: Ref) -> Selector | None:
        """None for a ref that repeats the one before, or whose session has just failed to open."""
        previous, self.previous = self.previous, ref
        if previous is None or ref.session != previous.session:
            self.selector = None
            self.selector = Selector(self.store.open(ref, on_damage=self.errors.append), self.view)
        elif self.selector is None or (ref.entry, ref.last) == (previous.entry, previous.last):
            return None
        if (ref.last or ref.entry or 0) > self.selector.reader.count:
            self.selector.reader.refresh()
        return self.selector

    def pieces_of(self, ref: Ref, selector: Selector) -> Iterable[Piece]:
        if self.format == "source":
            return _source(selector.reader)
        if self.arguments.tree:
            from ..render.tree import render_tree

            return render_tree(selector.reader, self.console.colour)
        return self.rendered(selector.entries(ref))

    def rendered(self, entries: Iterable[Entry]) -> Iterator[Piece]:
        budget, cutter = self.arguments.max_bytes, None
        for entry in entries:
            if budget is not None:
                from ..render.cutting import Cutter

                cutter = Cutter(budget)
            piece = b""
            try:
                for piece in self.render(entry, cutter):
                    yield piece
            except DamageError as error:
                yield b"\n" * bool(piece)
                yield True, str(error)

    def follow(self) -> None:
        if self.selector is None:
            return
        self.console.flush()
        self.console.end_with_reader()
        self.selector.reader.on_damage = self.console.report
        for entry in self.selector.reader.follow(across_writers=self.arguments.follow_forever):
            if self.view.admits(entry):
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
        yield False, f"{reader.id}: {masked} value{'s are' if masked > 1 else ' is'} masked in this copy"
