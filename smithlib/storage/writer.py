"""Writing a session: entries, selection, labels and the rest, each as a change in a transaction."""

from __future__ import annotations

import os

from ..core.errors import BusyError, DamageError, SmithError, WriteError
from ..core.model import KINDS, Masked
from . import keys, layout, lock, pages, payload, records, rules, sealing
from .commit import Commit
from .discovery import discover
from .encoder import Encoded, encode_entry
from .entry import decode_head
from .log import Log
from .repair import repair
from .staging import StagedFile, make_folders
from .summary import Summary, encode_label
from .transaction import Transaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from .disk import Disk

_LINEAGE_CACHE = 1024


def open_locked(disk: Disk, path: str, label: str) -> Log:
    """The file that is at `path` once its lock is held: scrubbing may replace it in between."""
    for _ in range(10):
        try:
            log = Log(disk, disk.open(path, True), path, label)
            lock.acquire(log)
            try:
                if disk.is_named(log.fd, path):
                    return log
            except OSError:
                lock.release(log)
                raise
        except OSError as error:
            raise WriteError(f"{label}: cannot open for writing: {error.strerror}") from None
        lock.release(log)
    raise BusyError(f"{label}: the file keeps being replaced")


class Writer:
    """Every method but the constructors and `close` must run inside `with writer.transaction`."""

    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction
        self.saved_tail: str | None = None

    @classmethod
    def stage(
        cls,
        disk: Disk,
        path: str,
        label: str,
        id: str,
        summary: Summary,
        *,
        replace: bool = False,
    ) -> Writer:
        """A new session, which has no name until it is published or closed."""
        body = summary.encode()
        try:
            make_folders(disk, os.path.dirname(path))
            staged = StagedFile(disk, path, replace)
        except OSError as error:
            raise WriteError(f"cannot create a session in {os.path.dirname(path)}: {error.strerror}") from None
        log = Log(disk, staged.fd, path, label)
        log.session = id.encode()[: pages.ID_BYTES].ljust(pages.ID_BYTES, b"\0")
        log.salt = int.from_bytes(os.urandom(4))
        transaction = Transaction(log, Commit(), staged)
        try:
            lock.acquire(log)
            with transaction:
                # Offset 0 stands for "none", so the stream opens with a copy that nothing points to.
                transaction.add(records.SUMMARY, body)
                transaction.state.updated = summary.created
                transaction.summary, transaction.summary_changed = summary, True
        except BaseException:
            transaction.abandon()
            raise
        return cls(transaction)

    @classmethod
    def resume(cls, disk: Disk, path: str, label: str) -> Writer:
        log = open_locked(disk, path, label)
        writer = cls(Transaction(log, Commit()))
        try:
            state, flaw = discover(log)
            if flaw:
                raise flaw
            log.record(state.summary, records.SUMMARY)
            for page in {0, (state.end - 1) // pages.ROOM}:
                if not log.page_header(page):
                    at = page * pages.PAGE_SIZE
                    raise DamageError(f"{label}: the page header at byte {at} is damaged", at, at + pages.HEADER_SIZE)
            writer.saved_tail = repair(log, state)
            writer.transaction = Transaction(log, state)
            writer._check_tail()
            writer.transaction.announce()
        except BaseException as error:
            lock.release(log)
            raise writer.transaction.explain(error) from None
        return writer

    def _check_tail(self) -> None:
        """The tail will be read to seal it, so damage there is better refused now than mid-session."""
        log, state = self.transaction.log, self.transaction.state
        for start, end, type, body in log.walk(state.end - sealing.tail_bytes(state, state.end), state.end, batch=2048):
            if type == records.DAMAGED:
                raise log.damage(start, end)
            if type == records.ENTRY and (head := decode_head(body)):
                self.transaction.lineage[head[0]] = head[6], head[7], head[4]  # spares reading it all again

    @property
    def summary(self) -> Summary:
        transaction = self.transaction
        if transaction.summary is None:
            transaction.summary = Summary(transaction.view().summary.encode())
        return transaction.summary

    def label(self, name: str, text: str | None) -> None:
        encode_label(name, text)
        if getattr(self.summary, name) != (text or None):
            setattr(self.summary, name, text or None)
            self.transaction.summary_changed = True

    def select(self, number: int | None) -> None:
        self.transaction.state.leaf = self._existing(number)

    def _existing(self, number: int | None) -> int:
        return rules.check_number(number, self.transaction.state.entries, self.transaction.log.label) or 0

    def append(
        self, draft: Masked, parent: int | None, time_ms: int, counted: bool = True, encoded: Encoded | None = None
    ) -> int:
        """Add an entry and select it. `counted` adds its usage to the session's."""
        if not isinstance(draft, Masked):
            raise SmithError("storage takes only masked entries")
        self._existing(parent)
        rules.check_entry(draft, parent, time_ms, self._branch_runs)
        encoded = encoded or encode_entry(draft, self.place_image)
        number = self.append_encoded(encoded, parent, time_ms, rules.is_system_prompt(draft))
        if not (meta := draft.meta):
            return number
        model = meta.get("model") if draft.kind == "assistant" else None
        if isinstance(model, str) and model != self.summary.model and not model.startswith("<"):
            self.label("model", model)
        if counted and isinstance(usage := meta.get("usage"), dict) and not meta.get("inherited"):
            model = meta.get("model")
            self.summary.count(model[:1024] if isinstance(model, str) else "unknown", usage)
            self.transaction.summary_changed = True
        return number

    def _branch_runs(self, leaf: int, first: int) -> list[range]:
        return self.transaction.view().branch_runs(leaf, first)

    def append_encoded(self, entry: Encoded, parent: int | None, time_ms: int, is_prompt: bool) -> int:
        transaction = self.transaction
        state = transaction.state
        number = state.entries + 1
        system, compaction, parent_flags = self._lineage(parent) if parent else (0, 0, 0)
        system = number if is_prompt else system
        compaction = number if KINDS[entry.kind] == "compaction" else compaction
        flags = entry.flags & ~layout.CONTINUES
        if parent_flags & layout.OPEN and parent == number - 1 and entry.kind == layout.OUTPUT_KIND:
            flags |= layout.CONTINUES
        head = entry.head(number, parent, time_ms, flags, system, compaction)
        pieces = iter(entry.pieces)
        transaction.add(records.ENTRY, b"".join((head, entry.structure, next(pieces, b""))))
        for index, piece in enumerate(pieces, 1):
            transaction.add(records.CHUNK, layout.CHUNK_HEAD.pack(number, index * layout.CHUNK_SIZE) + piece)
        state.entries = state.leaf = number
        state.loose_entries += 1
        state.updated = max(state.updated, time_ms)
        if len(transaction.lineage) >= _LINEAGE_CACHE:
            transaction.lineage.clear()
        transaction.lineage[number] = system, compaction, flags
        transaction.seal_if_due()
        return int(number)

    def _lineage(self, number: int) -> tuple[int, int, int]:
        if known := self.transaction.lineage.get(number):
            return known
        entry = self.transaction.view().entry(number)
        return entry.system, entry.compaction, entry.flags

    def place_image(self, data: bytes) -> int:
        transaction, key = self.transaction, keys.image_key(data)
        offset = transaction.lookup(key)
        if offset is None or transaction.view().log.record(offset, records.IMAGE) != data:
            transaction.keys[key] = offset = transaction.add(records.IMAGE, data)
            transaction.seal_if_due()
        return offset

    def remember(self, key: bytes, value: int) -> None:
        rules.check_remembered(value)
        self.transaction.keys[key] = value

    def set_attributes(self, values: dict[str, Any]) -> None:
        body = payload.encode(values, binary=True)
        self.transaction.state.attributes = self.transaction.add(records.ATTRIBUTES, body)

    def set_cursor(self, values: dict[str, Any]) -> None:
        body = payload.encode(values, binary=True)
        self.transaction.state.cursor = self.transaction.add(records.CURSOR, body)

    def add_source(self, masked: bytes, images: Iterable[bytes], restart: bool) -> None:
        from .source import encode_source

        transaction = self.transaction
        state = transaction.state
        # Search scans a segment from its first entry to its last, so keep bulk from between them.
        if state.loose_entries and sealing.tail_bytes(state, transaction.appender.end) >= sealing.WORTH_SEALING:
            transaction.seal()
        for body in encode_source(masked, images, restart, self.place_image):
            transaction.add(records.SOURCE, body)
            transaction.seal_if_due()
