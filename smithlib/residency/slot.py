"""One session's place in memory: Hot, Cold or paged out, and its moves between them."""

from __future__ import annotations

from threading import Lock
from typing import Any

from ..core.errors import NotFoundError, SmithError
from ..core.refs import quote
from ..masking import Masker
from ..storage.reader import Reader
from ..store import writing
from ..store.catalog import Catalog
from ..store.session import Session
from . import cold, workingset
from .editor import Editor
from .metadata import Metadata
from .state import Stamp, State, stamp_of
from .view import View


class Slot:
    """Hot has a `state`, Cold a `payload`, and paged out neither. Hot and dirty ones have a `writer`.

    `lock` guards the fields. `flushing` is held across a write, and is always taken before `lock`.
    """

    __slots__ = (
        "catalog",
        "dirty",
        "fingerprints",
        "flushing",
        "gone",
        "id",
        "local",
        "lock",
        "metadata",
        "payload",
        "stamp",
        "state",
        "writer",
    )

    def __init__(self, catalog: Catalog, id: str) -> None:
        self.catalog = catalog
        self.id = id
        self.lock, self.flushing = Lock(), Lock()
        self.state: State | None = None
        self.payload: bytes | None = None
        self.metadata: Metadata | None = None  # as of the last time it was Hot or read from its file
        self.stamp: Stamp = ()
        self.writer: Session | None = None
        self.fingerprints: Any = ()  # of the strings that were scrubbed from it
        self.local: dict[str, Any] = {}
        self.dirty = self.gone = False

    def place(self) -> tuple[str, str]:
        is_id = isinstance(self.id, str) and self.id.isprintable() and "/" not in self.id and quote(self.id) == self.id
        if not (is_id and self.catalog.disk.exists(path := self.catalog.path_of(self.id))):
            raise NotFoundError(f"{str(self.id)[:80]}: no such session")
        return path, self.id

    def open_file(self) -> Reader:
        return self.catalog.open(self.place())

    def expanded(self) -> State | None:
        """None if it is paged out, which may happen to a clean one at any moment."""
        payload = self.payload
        if self.state or payload is None:
            return self.state
        assert self.metadata
        return cold.expand(payload, self.metadata)

    def lock_file(self, writer: Session | None = None) -> State:
        """Become the writer. Returns the state, read again if someone else wrote in the meantime."""
        state = self.expanded()
        if self.writer and state:
            return state
        self.writer = writer or writing.resume(self.catalog, self.place(), Masker.off())
        try:
            reader = self.writer.reader
            self.fingerprints = reader.attributes.get(writing.SCRUBBED, ())
            return state if state and stamp_of(reader) == self.stamp else read_state(reader)
        except BaseException:
            self.unlock_file()
            raise

    def unlock_file(self) -> None:
        writer, self.writer = self.writer, None
        try:
            if writer:
                writer.close()
        except SmithError:
            pass  # all that it held is durable, and only the end record is missing

    def editor(self, state: State, masker: Masker) -> Editor:
        assert self.writer
        masker = masker.with_fingerprints(self.fingerprints) if self.fingerprints else masker
        return Editor(state, self.open_file, self.writer, masker)

    def trim(self, state: State) -> None:
        try:
            with View(state, self.open_file) as view:
                workingset.gather(state, view)
        except (SmithError, OSError):
            state.trimmed, state.grown_bytes = len(state.entries), 0  # whoever asks for that entry is told

    def freeze(self, state: State) -> bytes:
        """The payload to go Cold with. A clean session lets go of its file; a failure changes nothing."""
        if (state.grown_bytes or len(state.entries) > state.trimmed) and workingset.has_excess(state):
            self.trim(state)
        payload = cold.freeze(state)
        if self.writer and not state.pending:
            self.stamp = stamp_of(self.writer.reader)
            self.unlock_file()
        self.state, self.metadata = None, state.metadata
        return payload


def read_state(reader: Reader) -> State:
    state = State.of(reader)
    workingset.gather(state, View(state, lambda: reader))
    return state
