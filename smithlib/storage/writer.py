"""Writing a session: entries, selection, labels and the rest, each as a change in a transaction."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any

from ..core.errors import DamageError, NewerFormatError, SmithError, WriteError
from ..core.model import Masked
from . import annexes, checkpoints, keys, layout, lock, pages, payload, records, rules
from .commit import Commit
from .cursors import encode_cursor
from .discovery import discover
from .disk import Disk
from .encoder import Encoded, encode_again, encode_entry
from .entry import StoredEntry, decode_head
from .log import Log
from .reader import CachingReader, Reader
from .repair import repair
from .source_writer import SourceWriter
from .staging import StagedFile, make_folders
from .summary import Summary, check_label
from .transaction import Lineage, Transaction

_LINEAGE_CACHE = 1024
DigestBuilders = Mapping[str, Callable[[Reader, annexes.Digest | None], bytes]]


class Writer:
    """Holds a session's lock. Whatever changes the session runs inside `with writer.change()`, or `begin` and `end`."""

    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction
        self.id, self.path = transaction.log.label, transaction.log.path
        self.saved_tail: str | None = None  # where opening put an unfinished write that it cut off

    @classmethod
    def stage(cls, disk: Disk, path: str, label: str, id: str, summary: Summary, *, replace: bool = False) -> Writer:
        """A new session, which has no name until it is published or closed."""
        summary.annex_rows = b""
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
            writer._leave_older_format()
            writer.transaction.announce()
        except BaseException as error:
            lock.release(log)
            raise writer.transaction.explain(error) from None
        return writer

    def _check_tail(self) -> None:
        """Refuse a damaged tail now, since the next checkpoint would meet the damage in the middle of the session."""
        log, state = self.transaction.log, self.transaction.state
        for start, end, type, body in log.walk(
            state.end - checkpoints.tail_bytes(state, state.end), state.end, batch=2048
        ):
            if type == records.DAMAGED:
                raise log.damage(start, end)
            if type == records.ENTRY and (head := decode_head(body)):
                number, _, _, _, flags, _, system, compaction, _, _ = head
                self.transaction.lineage[number] = Lineage(system, compaction, flags)  # spares reading it again

    def _leave_older_format(self) -> None:
        """Fill the last page if an older release wrote it. The next page's header then turns that release away."""
        log, appender = self.transaction.log, self.transaction.appender
        header = log.disk.read(log.fd, pages.HEADER_SIZE, (appender.end - 1) // pages.ROOM * pages.PAGE_SIZE)
        if pages.version_of(header) < pages.VERSION:
            self.transaction.add(records.PADDING, bytes(max(-appender.end % pages.ROOM - records.HEADER_SIZE, 0)))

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

    def close(self, digests: DigestBuilders | None = None) -> None:
        """End the session cleanly. Each digest is built anew if the file has grown by a quarter since it was."""
        self.transaction.close(lambda: self._renew_digests(digests or {}))

    def _renew_digests(self, builders: DigestBuilders) -> None:
        end, reader = self.transaction.appender.end, CachingReader(self.reader)
        for name, build in builders.items():
            offset, size, entries = self.summary.annex(name) or (0, 0, 0)
            if entries < self.count and end >= 1.25 * (offset + size):
                try:
                    body = build(reader, reader.digest(name))
                except (DamageError, NewerFormatError):
                    continue  # its readers will scan the entries, and report the damage
                if len(body) <= records.MAX_BODY:
                    self._add_annex(name, records.DIGEST, body)

    def _add_annex(self, name: str, type: int, body: bytes) -> None:
        offset = self.transaction.add(type, body)
        self.summary.set_annex(name, (offset, records.HEADER_SIZE + len(body), self.count))
        self.transaction.summary_changed = True

    def add_sealed(self, blob: bytes) -> None:
        """Keep sealed values with the session as a whole. `reader.sealed` sees them once they are committed."""
        self._add_annex(annexes.SEALED, records.SEALED, annexes.encode_sealed(self.summary.annex(annexes.SEALED), blob))

    def set_insertions(self, insertions: dict[int, int]) -> None:
        """Replace `reader.insertions`. Each value's own ancestors must lead back to its key's parent."""
        for number in (*insertions, *insertions.values()):
            self._existing(number)
        if insertions != self.reader.insertions:
            self._add_annex(annexes.INSERTIONS, records.INSERTIONS, annexes.encode_insertions(insertions))
            self.transaction.write_summary()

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
        summary = summary.copy()
        summary.annex_rows = self.summary.annex_rows
        if summary.encode() != self.summary.encode():
            self.transaction.summary, self.transaction.summary_changed = summary, True

    def select(self, number: int | None) -> None:
        self.transaction.state.leaf = self._existing(number)

    def _existing(self, number: int | None) -> int:
        return rules.check_number(number, self.count, self.id) or 0

    def append(self, draft: Masked, parent: int | None, time_ms: int, counted: bool = True) -> int:
        """Add an entry and select it. One that is not `counted` is a copy, checked and counted before."""
        if not isinstance(draft, Masked):
            raise SmithError("storage takes only masked entries")
        self._existing(parent)
        if counted:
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
        transaction.checkpoint_if_due()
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

    def copy_keys(self, reader: Reader, renumber: Callable[[int], int] = int) -> None:
        """Remember all that another session does, with each number passed through `renumber`."""
        for block in keys.recorded_keys(reader.log, reader.state.end):
            for key, number in block.items():
                if not key.startswith(keys.IMAGE_PREFIX):
                    self.transaction.keys[key] = renumber(number)

    def set_attributes(self, values: dict[str, Any]) -> None:
        body = payload.encode_value(values, binary=True)
        self.transaction.state.attributes = self.transaction.add(records.ATTRIBUTES, body)

    def set_cursor(self, values: dict[str, Any]) -> None:
        body = encode_cursor(self.reader.log, self.transaction.state.cursor, payload.encode_value(values, binary=True))
        self.transaction.state.cursor = self.transaction.add(records.CURSOR, body)
