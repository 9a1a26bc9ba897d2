"""The picker: type to rank the sessions, look at one at its best entry, and choose it."""

from collections.abc import Callable, Iterator, Sequence

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl, HSplit, Layout, Window
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.mouse_events import MouseEvent, MouseEventType

from ..core.model import Ref
from ..render.about import project_of
from ..render.columns import aligned, width_of
from ..render.safe import one_line
from ..render.styled import BOLD, CYAN, FAINT, MAGENTA, PLAIN, RED, YELLOW, Spans, clipped, marked, text_of
from ..render.text import local_time
from ..store.api import Store
from . import painting
from .application import INTERRUPTED, FullScreen
from .choices import Choice
from .marking import matches_in_line
from .ranker import Ranker

_CHOSEN = -1  # in place of an exit status
_HINTS = "↑ ↓ choose  Enter read  Esc clear or quit"
_WHEEL = {MouseEventType.SCROLL_DOWN: 1, MouseEventType.SCROLL_UP: -1}
_WIDEST_PROJECT, _WIDEST_SOURCE, _NARROWEST_TITLE = 16, 10, 30


class Picker:
    """Keeps its query and its place from one showing to the next."""

    def __init__(self, store: Store, among: Sequence[Ref] | None) -> None:
        self._ranker = Ranker(store, among)
        self._input = Buffer(multiline=False, on_text_changed=self._on_typing)
        self._top = 0  # the first choice on the screen
        self._list_height = 1

    def pick(self) -> Choice | int:
        """The user's choice, or the status with which to exit."""
        while (status := self._show()) == _CHOSEN:
            if choice := self._ranker.chosen():
                return choice
        return status

    def _show(self) -> int:
        document = self._input.document
        rows = [
            Window(BufferControl(self._input, [BeforeInput("Find: ", "bold")]), height=1),
            Window(painting.Lines(self._draw, self._on_mouse)),
            Window(painting.Lines(lambda width, _: [self._status(width)]), height=1),
        ]
        self._app = FullScreen(Layout(HSplit(rows)), self._bindings())
        self._input.reset(document)
        try:
            return self._app.show(self._ranker.start)
        finally:
            self._ranker.stop()

    def _bindings(self) -> KeyBindings:
        actions: dict[str, Callable[[KeyPressEvent], None]] = {
            "down c-n tab": lambda _: self._move(1),
            "up c-p s-tab": lambda _: self._move(-1),
            "pagedown": lambda _: self._move(self._list_height),
            "pageup": lambda _: self._move(-self._list_height),
            "enter": lambda _: self._choose(),
            "escape": lambda _: self._escape(),
            "c-c": lambda _: self._app.quit(INTERRUPTED),
        }
        bindings = KeyBindings()
        for names, action in actions.items():
            for name in names.split():
                bindings.add(name, eager=name == "escape")(action)
        bindings.add("c-d", filter=Condition(lambda: not self._input.text))(lambda _: self._app.quit(0))
        bindings.add("<bracketed-paste>")(lambda event: self._input.insert_text(one_line(event.data)))
        return bindings

    @property
    def _found(self) -> Sequence[Choice]:
        return self._ranker.choices.found if self._ranker.choices else ()

    @property
    def _is_current(self) -> bool:
        """Whether the choices on the screen are those of the query."""
        return self._ranker.choices is not None and self._ranker.choices.query == self._ranker.request.query

    def _on_typing(self, _: Buffer) -> None:
        if (query := self._input.text.strip()) != self._ranker.request.query:
            self._ranker.ask(self._ranker.request._replace(query=query, row=0))

    def _move(self, rows: int) -> None:
        row = self._ranker.request.row + rows
        row = min(row, len(self._found) - 1) if self._is_current else row
        self._ranker.ask(self._ranker.request._replace(row=max(row, 0)))

    def _choose(self) -> None:
        if self._found or not self._is_current:
            self._app.quit(_CHOSEN)

    def _escape(self) -> None:
        if self._input.text:
            self._input.text = ""
        else:
            self._app.quit(0)

    def _on_mouse(self, event: MouseEvent) -> None:
        if event.event_type == MouseEventType.MOUSE_DOWN and event.position.y < self._list_height:
            self._move(self._top + event.position.y - self._ranker.request.row)
        else:
            self._move(_WHEEL.get(event.event_type, 0))

    def _draw(self, width: int, height: int) -> Iterator[Spans]:
        """The choices, a rule, and the preview."""
        found, preview = self._found, self._ranker.preview
        self._list_height = max(height * 2 // 5, 1)
        self._ranker.ask(self._ranker.request._replace(columns=width, height=max(height - self._list_height - 1, 0)))
        row = min(self._ranker.request.row, max(len(found) - 1, 0))
        self._top = max(min(self._top, row), row - self._list_height + 1)
        shown = found[self._top : self._top + self._list_height]
        yield from _table(shown, row - self._top, width)
        yield from [()] * (self._list_height - len(shown))
        label = f" {found[row].ref} " if found else ""
        yield clipped(((FAINT, "──"), (MAGENTA, label), (FAINT, "─" * (width - width_of(label) - 2))), width)
        yield from painting.body(preview) if preview.rows else [((RED, one_line(preview.notice)),)]

    def _status(self, width: int) -> Spans:
        choices, count = self._ranker.choices, len(self._found)
        if choices is None or not self._is_current:
            return painting.with_hints("searching…", _HINTS, width)
        if choices.problem:
            return clipped(((BOLD, one_line(choices.problem)),), width - 1)
        place = f"session {min(self._ranker.request.row + 1, count)} of {count:,}" if count else "no session matches"
        return painting.with_hints(place, _HINTS, width)


def _table(choices: Sequence[Choice], selected: int, width: int) -> Iterator[Spans]:
    """A line for each choice. What room the titles leave goes to the snippets, which show why each one matched."""
    projects = aligned([one_line(project_of(choice.cwd)) for choice in choices], _WIDEST_PROJECT)
    sources = aligned([one_line(choice.source or "") for choice in choices], _WIDEST_SOURCE)
    widest_title = max(width * 2 // 5, _NARROWEST_TITLE) if any(choice.snippet for choice in choices) else width
    titles = aligned([one_line(choice.title) or choice.ref.session for choice in choices], widest_title)
    for index, (choice, project, source, title) in enumerate(zip(choices, projects, sources, titles, strict=True)):
        start = (
            (CYAN, "▌ " if index == selected else "  "),
            (FAINT, local_time(choice.time_ms, "%Y-%m-%d  ")),
            (CYAN, f"{project}  "),
            (FAINT, f"{source}  "),
        )
        words: Spans = ((BOLD if index == selected else PLAIN, title if choice.snippet else title.rstrip()),)
        words += ((FAINT, f"  {one_line(choice.snippet)}"),) if choice.snippet else ()
        if matcher := choice.matcher:
            words = marked(words, matches_in_line(matcher, text_of(words)), YELLOW)
        yield clipped((*start, *words), width)
