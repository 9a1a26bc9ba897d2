"""The full-screen application. It draws the worker's frames and turns keys into commands; it reads no storage."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import ConditionalContainer, HSplit, Layout, Window
from prompt_toolkit.layout.controls import BufferControl
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.mouse_events import MouseEvent, MouseEventType

from ..render.styled import Spans
from . import painting
from .application import INTERRUPTED, FullScreen
from .viewer import Viewer
from .worker import EXPORT, Worker

BACK = -1  # in place of an exit status: the user wants to go on in the picker
CHROME = 2  # rows taken by the banner and the status line
_WHEEL = {MouseEventType.SCROLL_DOWN: 3, MouseEventType.SCROLL_UP: -3}
_REFUSAL = "read-only: nothing can be typed into the session; ? lists the keys"
LONGEST_NUMBER = 12

Action = Callable[["Screen"], object]


class Key(NamedTuple):
    shown: str
    meaning: str
    actions: dict[str, Action]  # by prompt_toolkit's names for keys, separated by spaces


class Screen:
    def __init__(self, worker: Worker, size: tuple[int, int], keys: Sequence[Key]) -> None:
        self.worker = worker
        self.count = 0  # the number typed before a key
        self._size = size
        self._keys = keys
        self.message = self._prompt = ""
        self._shows_help = False
        self._on_answer: Callable[[str], None] = lambda _: None
        self._input = Buffer(multiline=False)
        self._body = Window(painting.Lines(self._draw_body, self._on_mouse))
        asking = Condition(lambda: bool(self._prompt))
        banner = painting.Lines(lambda width, _: [painting.banner(worker.frame, width)])
        status = painting.Lines(lambda width, _: [painting.status(worker.frame, self.message, width)])
        prompt = BufferControl(self._input, [BeforeInput(lambda: self._prompt, "bold")])
        rows = [
            Window(banner, height=1),
            self._body,
            ConditionalContainer(Window(status, height=1), ~asking),
            ConditionalContainer(Window(prompt, height=1), asking),
        ]
        self._app = FullScreen(Layout(HSplit(rows), self._body), self._bindings(asking))

    def run(self) -> int:
        """Runs until the user leaves, and returns BACK or an exit status."""
        return self._app.show(self.worker.start)

    def quit(self, status: int) -> None:
        self._app.quit(status)

    def _draw_body(self, width: int, height: int) -> Iterable[Spans]:
        if self._size != (width, height):
            self._size = width, height
            self.worker.submit(lambda viewer: viewer.resize(width, height), is_asked_for=False)
        if self._shows_help:
            return painting.help_lines({key.shown: key.meaning for key in self._keys}, height)
        return painting.body(self.worker.frame)

    def _on_mouse(self, event: MouseEvent) -> None:
        rows = self.worker.frame.rows
        if self._prompt or self._shows_help:
            return
        if lines := _WHEEL.get(event.event_type):
            self.message = ""
            self.worker.submit(lambda viewer: viewer.scroll(lines))
        elif event.event_type == MouseEventType.MOUSE_DOWN and event.position.y < len(rows):
            self.worker.submit(lambda viewer: viewer.point_at(rows[event.position.y].position.entry))

    def _bindings(self, asking: Condition) -> KeyBindings:
        bindings = KeyBindings()
        actions = {
            name: action for key in self._keys for names, action in key.actions.items() for name in names.split()
        }
        actions |= {"c-c": Screen._interrupt, "<bracketed-paste>": Screen._refuse, "<any>": Screen._refuse}
        for name, action in actions.items():
            bindings.add(name, filter=~asking, eager=name == "escape")(self._handler(action))
        bindings.add("enter", filter=asking)(lambda _: self._close_prompt(accept=True))
        for name in ("escape", "c-c", "c-g"):
            bindings.add(name, filter=asking, eager=True)(lambda _: self._close_prompt(accept=False))
        is_empty = asking & Condition(lambda: not self._input.text)
        bindings.add("backspace", filter=is_empty)(lambda _: self._close_prompt(accept=False))
        return bindings

    def _handler(self, action: Action) -> Callable[[KeyPressEvent], None]:
        def handle(event: KeyPressEvent) -> None:
            typed, self.message = event.data, ""
            if self._shows_help:
                self._shows_help = False
            elif self.worker.frame.question:
                self.worker.submit(lambda viewer: viewer.answer(typed in ("y", "Y")), EXPORT)
            elif len(typed) == 1 and typed in "0123456789":
                self.count = int(f"{self.count}{typed}"[:LONGEST_NUMBER])
                self.message = f":{self.count}"
            else:
                action(self)
                self.count = 0

        return handle

    def _refuse(self) -> None:
        self.message = _REFUSAL

    def _interrupt(self) -> None:
        if self.worker.frame.busy:
            self.worker.cancel()
        else:
            self.quit(INTERRUPTED)

    def cancel(self) -> None:
        self.worker.cancel()
        if not self.worker.frame.busy:
            self.worker.submit(Viewer.clear_search, is_asked_for=False)

    def show_help(self) -> None:
        self._shows_help, self.message = True, "any key goes back; the manual is smith-observer(7)"

    def ask(self, prompt: str, on_answer: Callable[[str], None]) -> None:
        self._prompt, self._on_answer = prompt, on_answer
        self._input.reset()
        self._app.layout.focus(self._input)

    def _close_prompt(self, accept: bool) -> None:
        self._prompt = ""
        self._app.layout.focus(self._body)
        if accept:
            self._on_answer(self._input.text)
