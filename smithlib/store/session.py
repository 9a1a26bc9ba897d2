"""A session open for writing, which holds its file's lock."""

from __future__ import annotations

import sys
from contextlib import suppress
from threading import RLock
from typing import Any, Self

from ..core.errors import SmithError
from ..core.model import Masked, Ref, now_ms
from ..masking import Masker, keep_known, revealing
from ..storage import Reader, Writer
from .digests import BUILDERS
from .editing import SELECTED, Editable


class Batch:
    """The changes made inside become visible together, or on an exception not at all."""

    def __init__(self, session: Session, durable: bool) -> None:
        self._session = session
        self._durable = durable

    def __enter__(self) -> Session:
        session = self._session
        session.lock.acquire()
        try:
            session.writer.begin(self._durable)
        except BaseException:
            session.lock.release()
            raise
        return session

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            self._session.writer.end(error)
        finally:
            self._session.lock.release()


class Output:
    """One producer's bytes, appended as output entries. A secret is masked even if it arrives in pieces."""

    def __init__(self, session: Session, meta: dict[str, Any] | None) -> None:
        self._session = session
        self._meta = session.masker.value(meta)
        self._output = session.masker.output()

    def append(self, data: bytes, *, quiet: bool = False, last: bool = False) -> Ref | None:
        """Whole lines make an entry now. The rest follows if the producer is `quiet`, or this is the `last`."""
        with self._session.batch() as session:
            draft = self._output.draft(data, quiet=quiet, last=last)
            if draft is None:
                return None
            draft.meta = self._meta or {}
            return session.append_masked(draft, SELECTED, now_ms())


class Session(Editable):
    """Outside a batch each change is durable on return. Threads may share a session.

    `writer` is for the rest of smith, which changes it inside a `batch` and gives it only what is masked.
    `masker` is one that `Masker.for_session` made.
    """

    def __init__(self, writer: Writer, masker: Masker, reveal: bool = True) -> None:
        self.writer = self._target = writer
        self.masker = masker
        self.id, self.path = writer.id, writer.path
        self.saved_tail = writer.saved_tail
        self._reveal = reveal
        self.lock = RLock()
        self._change = Batch(self, True)
        self._unbranched: tuple[int, int | None] | None = None  # the count and the leaf before `branch_at`

    @property
    def count(self) -> int:
        return self.writer.count

    @property
    def leaf(self) -> int | None:
        return self.writer.leaf

    @property
    def reader(self) -> Reader:
        """Reads all that was written so far, with its secrets. Ask anew after each change; do not close it."""
        return revealing(self.masked_reader) if self._reveal else self.masked_reader

    @property
    def masked_reader(self) -> Reader:
        """As `reader`, but with placeholders for the secrets. Whatever is shown or sent on must come from this one."""
        with self.lock:
            return self.writer.reader

    @property
    def attributes(self) -> dict[str, Any]:
        return self.masked_reader.attributes

    def lookup(self, namespace: str, name: str) -> int | None:
        with self.lock:
            return self.writer.lookup(namespace, name)

    def batch(self, *, durable: bool = True) -> Batch:
        """Group changes. With `durable=False` they survive a kill, but a power cut only after the next sync."""
        return Batch(self, durable)

    def sync(self) -> None:
        with self._change:
            pass

    def _add(self, draft: Masked, parent: int | None, time_ms: int) -> int:
        number = self.writer.append(draft, parent, time_ms)
        keep_known(self.writer, draft.sealed)
        return number

    def output(self, meta: dict[str, Any] | None = None) -> Output:
        """A way to append a stream of bytes. Each of its entries gets this `meta`."""
        return Output(self, meta)

    def select(self, leaf: Ref | int | None) -> None:
        super().select(leaf)
        self._unbranched = None

    def branch_at(self, leaf: int) -> None:
        """As `select`, but closing with no entry added brings the earlier selection back."""
        with self._change:
            before = self.count, self.leaf
            self.select(leaf)
            self._unbranched = before

    def close(self, *, digests: bool = True) -> None:
        """End the session cleanly. `digests=False` is for a writer that will soon be back."""
        with self.lock:
            if self.writer.in_change:
                raise SmithError(f"{self.id}: cannot close inside a batch")
            try:
                if self._unbranched:
                    (count, leaf), self._unbranched = self._unbranched, None
                    if count == self.count:
                        self.select(leaf)
            finally:
                self.writer.close(BUILDERS if digests else None)

    def abandon(self) -> None:
        """Let go without writing, as a killed process would."""
        with self.lock:
            self.writer.abandon()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is None:
            self.close()
        elif self.writer.is_staged:
            self.abandon()
        else:
            with suppress(SmithError):  # most likely the same cause as the error in flight
                self.close()

    def __del__(self) -> None:
        if not sys.is_finalizing():
            self.writer.abandon()
