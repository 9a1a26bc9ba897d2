"""The thread that does the picker's reading, so that typing never waits for it."""

from collections.abc import Callable, Sequence
from threading import Event, Thread
from typing import NamedTuple, cast

from ..core.model import Ref
from ..storage import Disk
from ..store.api import Store
from .application import OnFailure
from .choices import Choice, Choices, choices_for, preview_of
from .frame import Frame
from .worker import Cancelled, CheckedDisk

_PAUSE = 0.06  # seconds without a key before a query is ranked


class Request(NamedTuple):
    """All that the screen wants: a query's choices, and the preview of one of them at some size."""

    query: str = ""
    row: int = 0
    columns: int = 80
    height: int = 0


class Ranker:
    """Serves only the latest request. `choices` and `preview` are always whole, and may be read from any thread."""

    def __init__(self, store: Store, among: Sequence[Ref] | None) -> None:
        self._store = store
        self._among = among
        self._asked = Event()
        self._thread: Thread | None = None
        self._is_stopping = False
        self._query_in_hand: str | None = None
        self.request = Request()
        self.choices: Choices | None = None
        self.preview = Frame()

    def ask(self, request: Request) -> None:
        if request != self.request:
            self.request = request
            self._asked.set()

    def start(self, on_change: Callable[[], None], on_failure: OnFailure) -> None:
        self._is_stopping = False
        self._thread = Thread(target=self._run, args=(on_change, on_failure), daemon=True)
        self._thread.start()
        self._asked.set()

    def stop(self) -> None:
        self._is_stopping = True
        self._asked.set()
        if self._thread:
            self._thread.join()

    def chosen(self) -> Choice | None:
        """Once stopped: the choice for all that was typed, even if the screen had not caught up with it."""
        if self.choices is None or self.choices.query != self.request.query:
            self.choices = choices_for(self._store, self.request.query, self._among)
        return _at(self.choices, self.request.row)

    def _run(self, on_change: Callable[[], None], on_failure: OnFailure) -> None:
        disk = cast(Disk, CheckedDisk(self._store.catalog.disk, self._check))
        store = Store(self._store.catalog.folders, disk=disk, for_command=True, on_skipped=lambda _: None)
        while self._asked.wait() and not self._is_stopping:
            self._asked.clear()
            try:
                self._serve(store, self.request, on_change)
            except Cancelled:
                pass
            except Exception as error:
                on_failure(error)
                return

    def _serve(self, store: Store, request: Request, on_change: Callable[[], None]) -> None:
        self._query_in_hand = request.query
        if self.choices is None or self.choices.query != request.query:
            if request.query and self._asked.wait(_PAUSE):
                return
            self.choices, self.preview = choices_for(store, request.query, self._among), Frame()
            on_change()
        choice = _at(self.choices, request.row)
        if choice and request.height:
            self.preview = preview_of(store, choice, request.columns, request.height)
            on_change()

    def _check(self) -> None:
        if self._is_stopping or self._query_in_hand != self.request.query:
            raise Cancelled


def _at(choices: Choices, row: int) -> Choice | None:
    return choices.found[min(row, len(choices.found) - 1)] if choices.found else None
