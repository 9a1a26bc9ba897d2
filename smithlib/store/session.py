"""A session open for writing. Everything that passes through here is checked and masked."""

from __future__ import annotations

import sys
from _thread import RLock
from binascii import b2a_base64

from ..core.errors import InputError, SmithError
from ..core.limits import TITLE_CHARACTERS
from ..core.model import KINDS, Draft, Image, Masked, Ref, Text, Thinking, ToolCall, ToolResult, now_ms
from ..core.times import to_ms
from ..storage.keys import named_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from datetime import datetime
    from typing import Any, Self

    from ..core.model import Block
    from ..masking import Masker
    from ..storage.encoder import Encoded
    from ..storage.reader import Reader
    from ..storage.writer import Writer

    Content = str | bytes | Block | Sequence[Block | dict[str, Any]]

SELECTED = -1  # as a parent: the selected leaf
_STRING_FIELDS = {
    Text: ("text",),
    Thinking: ("text", "signature"),
    Image: ("media_type",),
    ToolCall: ("id", "name"),
    ToolResult: ("id", "text"),
}


def make_draft(kind: str, content: Content, meta: dict[str, Any] | None = None) -> Draft:
    """Check what a caller gave. Blocks may be objects or their JSON."""
    if kind not in KINDS:
        raise InputError(f"unknown kind {kind!r}: use one of {', '.join(KINDS)}")
    if meta is not None and not isinstance(meta, dict):
        raise InputError("meta must be an object")
    if isinstance(content, bytes):
        content = content.decode("utf-8", "surrogateescape")
    if isinstance(content, str):
        return Draft(kind, (Text(content),), meta)
    return Draft(
        kind,
        [_checked(block) for block in (content if isinstance(content, list | tuple) else [content])],
        meta,
    )


def entry_number(entry: Ref | int | None, session: str) -> int | None:
    if not isinstance(entry, Ref):
        return entry
    if entry.session != session or entry.entry is None or entry.last is not None:
        raise InputError(f"{entry}: not one entry of {session}")
    return entry.entry


def compaction_meta(meta: dict[str, Any] | None, first_kept: Ref | int | None, session: str) -> dict[str, Any]:
    kept = {} if first_kept is None else {"first_kept": entry_number(first_kept, session)}
    return {**(meta or {}), **kept}


def title_from(masked: str) -> str:
    return " ".join(masked.split(None, TITLE_CHARACTERS)[:TITLE_CHARACTERS])[:TITLE_CHARACTERS]


def _checked(block: Any) -> Block:
    if isinstance(block, dict):
        from ..core.entryjson import block_from_json

        return block_from_json(block)
    if (fields := _STRING_FIELDS.get(type(block))) is None:
        raise InputError(f"an entry holds text or blocks, not {type(block).__name__}")
    for field in fields:
        if not isinstance(getattr(block, field), str):
            raise InputError(f"the {field} of a {type(block).__name__} block must be a string")
    if isinstance(block, Image) and not isinstance(block.data, bytes):
        raise InputError("the data of an Image block must be bytes")
    checked: Block = block
    return checked


class Batch:
    """The changes made inside become visible together, or on an exception not at all."""

    __slots__ = ("_durable", "_session")

    def __init__(self, session: Session, durable: bool) -> None:
        self._session = session
        self._durable = durable

    def __enter__(self) -> Session:
        session = self._session
        session._lock.acquire()
        try:
            session._transaction.begin(self._durable)
        except BaseException:
            session._lock.release()
            raise
        return session

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            self._session._transaction.end(error)
        finally:
            self._session._lock.release()


class Output:
    """One producer's bytes, appended as output entries. A secret is masked even if it arrives in pieces."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._stream = session.masker.stream()

    def append(self, data: bytes, *, quiet: bool = False, last: bool = False) -> Ref | None:
        """Whole lines make an entry now. The rest follows if the producer is `quiet`, or this is the `last`."""
        session, stream = self._session, self._stream
        with session._change:
            masked = stream.feed(data) + (stream.finish() if last else stream.idle() if quiet else b"")
            if not masked:
                return None
            draft = Masked("output", (Text(masked.decode("utf-8", "surrogateescape")),))
            return session.append_masked(draft, SELECTED, now_ms())


class Session:
    """Outside a batch each change is durable on return. Threads may share a session."""

    def __init__(self, writer: Writer, masker: Masker) -> None:
        self._writer = writer
        self._transaction = writer.transaction
        self._lock = RLock()
        self._change = Batch(self, True)
        self._unbranched: tuple[int, int | None] | None = None
        self.masker = masker
        self.id = writer.transaction.log.label
        self.path = writer.transaction.log.path
        self.saved_tail = writer.saved_tail  # where opening put an unfinished write that it cut off

    @property
    def count(self) -> int:
        return int(self._transaction.state.entries)

    @property
    def leaf(self) -> int | None:
        return self._transaction.state.leaf or None

    @property
    def has_its_name(self) -> bool:
        """False once the file has been removed, moved or replaced."""
        log = self._transaction.log
        return log.disk.is_named(log.fd, log.path)

    @property
    def reader(self) -> Reader:
        """Reads all that this session has written so far. Ask anew after each change; do not close it."""
        with self._lock:
            return self._transaction.view()

    def batch(self, *, durable: bool = True) -> Batch:
        """With `durable=False` the commit survives a kill, but a power cut only after the next sync."""
        return Batch(self, durable)

    def sync(self) -> None:
        with self._change:
            pass

    def append(
        self,
        kind: str,
        content: Content,
        *,
        meta: dict[str, Any] | None = None,
        parent: Ref | int | None = SELECTED,
        time: datetime | int | None = None,
        key: str | None = None,
    ) -> Ref:
        """Add an entry and select it. `parent=None` starts a new root.

        A `key` that was given before returns the first ref and adds nothing.
        """
        draft = self.masker.draft(make_draft(kind, content, meta))
        return self.append_masked(draft, entry_number(parent, self.id), now_ms() if time is None else to_ms(time), key)

    def append_masked(
        self, draft: Masked, parent: int | None, time_ms: int, key: str | None = None, encoded: Encoded | None = None
    ) -> Ref:
        """For callers that have masked an entry already, and perhaps encoded it."""
        writer = self._writer
        with self._change:
            hashed = None if key is None else named_key("retry", key)
            if hashed and (number := self._transaction.lookup(hashed)):
                return Ref(self.id, number)
            parent = self.leaf if parent == SELECTED else parent
            number = writer.append(draft, parent, time_ms, encoded=encoded)
            if hashed:
                writer.remember(hashed, number)
            if draft.kind == "user" and not writer.summary.title:
                texts = (block.text for block in draft.blocks if isinstance(block, Text))
                writer.label("title", title_from(next(texts, "")))
        return Ref(self.id, number)

    def output(self) -> Output:
        return Output(self)

    def compact(self, summary: str, first_kept: Ref | int | None = None, *, meta: dict[str, Any] | None = None) -> Ref:
        """Replace what precedes `first_kept` (by default everything) in the effective context. Removes nothing."""
        return self.append("compaction", summary, meta=compaction_meta(meta, first_kept, self.id))

    def select(self, leaf: Ref | int | None) -> None:
        with self._change:
            self._writer.select(entry_number(leaf, self.id))
            self._unbranched = None

    def branch_at(self, leaf: int) -> None:
        """As `select`, but closing with no entry added brings the earlier selection back."""
        with self._change:
            before = self.count, self.leaf
            self._writer.select(leaf)
            self._unbranched = before

    def rename(self, name: str | None) -> None:
        self.describe(name=name)

    def describe(self, **labels: str | None) -> None:
        """Set any of name, title, cwd, model, source, source_id, parent_session and origin."""
        masked = mask_labels(self.masker, labels)
        with self._change:
            for name, text in masked.items():
                self._writer.label(name, text)

    def set_attributes(self, **values: Any) -> None:
        """Change some of `reader.attributes`. None removes one."""
        with self._change:
            merged = {**self.reader.attributes, **self.masker.value(values)}
            self._writer.set_attributes({name: value for name, value in merged.items() if value is not None})

    def set_cursor(self, cursor: dict[str, Any]) -> None:
        with self._change:
            self._writer.set_cursor(self.masker.value(cursor))

    def remember(self, namespace: str, name: str, number: int) -> None:
        """Keep a number under a name, of which only a hash is stored. The last one given holds."""
        with self._change:
            self._writer.remember(named_key(namespace, name), number)

    def lookup(self, namespace: str, name: str) -> int | None:
        with self._lock:
            return self._transaction.lookup(named_key(namespace, name))

    def add_source(self, lines: bytes, images: Iterable[bytes] = (), *, restart: bool = False) -> None:
        """Keep whole lines of an imported file. Add them before their entries, which search then finds together.

        `images` are those whose base64 the lines hold, in order. `restart` begins a new version of the file.
        """
        kept = []
        for image in images:
            if self.masker.holds_listed(image):
                lines = lines.replace(b2a_base64(image, newline=False), b"")
            else:
                kept.append(image)
        masked = self.masker.source(lines)
        with self._change:
            self._writer.add_source(masked, kept, restart)

    def close(self) -> None:
        with self._lock:
            if self._transaction.depth:
                raise SmithError(f"{self.id}: cannot close inside a batch")
            before, self._unbranched = self._unbranched, None
            try:
                if before and before[0] == self.count:
                    self.select(before[1])
            finally:
                self._transaction.close()

    def abandon(self) -> None:
        """Let go without writing, as a killed process would."""
        with self._lock:
            self._transaction.abandon()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is None:
            self.close()
        elif self._transaction.staged:
            self.abandon()
        else:
            try:
                self.close()
            except SmithError:
                pass  # most likely the same cause as the error in flight

    def __del__(self) -> None:
        if not sys.is_finalizing():
            self._transaction.abandon()


def mask_labels(masker: Masker, labels: dict[str, str | None]) -> dict[str, str | None]:
    from ..storage.summary import LABELS

    for name, text in labels.items():
        if name not in LABELS or not isinstance(text, str | None):
            raise InputError(f"{name} is not a string among {', '.join(LABELS)}")
    return {name: text and masker.text(text) for name, text in labels.items()}
