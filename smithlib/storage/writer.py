"""Writing a session: entries, selection, labels and the rest, each as a change in a transaction."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from typing import Any

from ..core.errors import DamageError, SmithError, WriteError
from ..core.model import Masked
from . import keys, layout, lock, pages, payload, records, rules, sealing
from .commit import Commit
from .discovery import discover
from .disk import Disk
from .encoder import Encoded, encode_again, encode_entry
from .entry import StoredEntry, decode_head
from .log import Log
from .reader import Reader
from .repair import repair
from .source_writer import SourceWriter
from .staging import StagedFile, make_folders
from .summary import Summary, check_label
from .transaction import Lineage, Transaction

_LINEAGE_CACHE = 1024


class Writer:
    """Holds a session's lock. Whatever changes the session runs inside `with writer.change()`, or `begin` and `end`."""

    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction
        self.id, self.path = transaction.log.label, transaction.log.path
        self.saved_tail: str | None = None  # where opening put an unfinished write that it cut off

    @classmethod
    def stage(cls, disk: Disk, path: str, label: str, id: str, summary: Summary, *, replace: bool = False) -> Writer:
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
        log = lock.open_locked(disk, path, label)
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
        """Refuse a damaged tail now, since sealing would meet the damage in the middle of the session."""
        log, state = self.transaction.log, self.transaction.state
        for start, end, type, body in log.walk(state.end - sealing.tail_bytes(state, state.end), state.end, batch=2048):
            if type == records.DAMAGED:
                raise log.damage(start, end)
            if type == records.ENTRY and (head := decode_head(body)):
                number, _, _, _, flags, _, system, compaction, _, _ = head
                self.transaction.lineage[number] = Lineage(system, compaction, flags)  # spares reading it again

    def change(self) -> AbstractContextManager[None]:
        """A context whose changes are committed together, durably, when the outermost one ends."""
        return self.transaction

    def begin(self, durable: bool) -> None:
        self.transaction.begin(durable)

    def end(self, error: BaseException | None) -> None:
        self.transaction.end(error)

    def publish(self) -> None:
        """Give a staged file its name, and go on writing."""
        self.transaction.publish()

    def close(self) -> None:
        self.transaction.close()

    def abandon(self) -> None:
        """Let go of the file without writing, as a killed process would."""
        self.transaction.abandon()

    @property
    def in_change(self) -> bool:
        return self.transaction.depth > 0

    @property
    def is_staged(self) -> bool:
        return self.transaction.staged is not None

    @property
    def has_its_name(self) -> bool:
        """False once the file has been removed, moved or replaced."""
        log = self.transaction.log
        return log.disk.is_named(log.fd, log.path)

    @property
    def count(self) -> int:
        return self.transaction.state.entries

    @property
    def leaf(self) -> int | None:
        return self.transaction.state.leaf or None

    @property
    def reader(self) -> Reader:
        """A reader of everything so far, committed or not. It is valid until the next change."""
        return self.transaction.view()

    @property
    def source(self) -> SourceWriter:
        return SourceWriter(self.transaction)

    @property
    def summary(self) -> Summary:
        transaction = self.transaction
        if transaction.summary is None:
            transaction.summary = transaction.view().summary.copy()
        return transaction.summary

    def label(self, name: str, text: str | None) -> None:
        check_label(name, text)
        if getattr(self.summary, name) != (text or None):
            setattr(self.summary, name, text or None)
            self.transaction.summary_changed = True

    def set_summary(self, summary: Summary) -> None:
        """Replace the labels and token counts."""
        if summary.encode() != self.summary.encode():
            self.transaction.summary, self.transaction.summary_changed = summary.copy(), True

    def select(self, number: int | None) -> None:
        self.transaction.state.leaf = self._existing(number)

    def _existing(self, number: int | None) -> int:
        return rules.check_number(number, self.count, self.id) or 0

    def append(self, draft: Masked, parent: int | None, time_ms: int, counted: bool = True) -> int:
        """Add an entry and select it. `counted` adds its usage to the session's."""
        if not isinstance(draft, Masked):
            raise SmithError("storage takes only masked entries")
        self._existing(parent)
        rules.check_entry(draft, parent, time_ms, self._branch_runs)
        encoded = encode_entry(draft, self.transaction.place_image)
        number = self._append_encoded(encoded, parent, time_ms, rules.is_system_prompt(draft))
        if draft.meta and self.summary.add_entry(draft, counted):
            self.transaction.summary_changed = True
        return number

    def copy_entry(self, entry: StoredEntry, parent: int | None) -> int:
        """Add another session's entry as it is, without counting its usage."""
        encoded = encode_again(entry, self.transaction.place_image)
        return self._append_encoded(encoded, parent, entry.time_ms, entry.system == entry.number)

    def _branch_runs(self, leaf: int, first: int) -> list[range]:
        return self.transaction.view().branch_runs(leaf, first)

    def _append_encoded(self, entry: Encoded, parent: int | None, time_ms: int, is_prompt: bool) -> int:
        transaction = self.transaction
        state = transaction.state
        number = state.entries + 1
        system, compaction, parent_flags = self._lineage(parent) if parent else Lineage()
        system = number if is_prompt else system
        compaction = number if entry.kind == layout.COMPACTION_KIND else compaction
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
        transaction.lineage[number] = Lineage(system, compaction, flags)
        transaction.seal_if_due()
        return number

    def _lineage(self, number: int) -> Lineage:
        if known := self.transaction.lineage.get(number):
            return known
        entry = self.transaction.view().entry(number)
        return Lineage(entry.system, entry.compaction, entry.flags)

    def remember(self, namespace: str, name: str, number: int) -> None:
        """Keep a number under a name, of which only a hash is stored. The last one given holds."""
        rules.check_remembered(number)
        self.transaction.keys[keys.named_key(namespace, name)] = number

    def lookup(self, namespace: str, name: str) -> int | None:
        return self.transaction.lookup(keys.named_key(namespace, name))

    def copy_keys(self, reader: Reader) -> None:
        """Remember all that another session does."""
        for block in keys.recorded_keys(reader.log, reader.state.end):
            self.transaction.keys |= {
                key: value for key, value in block.items() if not key.startswith(keys.IMAGE_PREFIX)
            }

    def set_attributes(self, values: dict[str, Any]) -> None:
        body = payload.encode_value(values, binary=True)
        self.transaction.state.attributes = self.transaction.add(records.ATTRIBUTES, body)

    def set_cursor(self, values: dict[str, Any]) -> None:
        body = payload.encode_value(values, binary=True)
        self.transaction.state.cursor = self.transaction.add(records.CURSOR, body)
