"""Mapping a session's stored source again, when an earlier mapping made it, and replacing its file with the result.

The source is first imported into a scratch session, as if for the first time. Its entries are then copied under the
numbers that they had, so that every ref keeps its meaning.
"""

import os
from collections import deque
from dataclasses import replace

from ..core.errors import InputError, raise_error
from ..formats.registry import Tool, tool_named
from ..formats.steps import Rank
from ..masking import Masker
from ..storage import Reader, SourceRole, Writer, check_file, locked, unfinished_write
from ..store.catalog import Catalog, Place
from ..store.digests import BUILDERS
from ..store.imported import last_selected
from ..store.session import Session
from .archiving import SourceArchiver
from .cursor import Cursor, EntrySet
from .incremental import IncrementalImport
from .record_index import RecordIndex
from .renumbering import Renumbering
from .stored import ArchivedSource, revealed
from .transcript import Archived, Transcript
from .versions import is_outdated


class _RecordingIndex(RecordIndex):
    """Keeps every key in the order in which it was first set."""

    def __init__(self, writer: Writer) -> None:
        super().__init__(writer, is_empty=True)
        self.keys: dict[str, int] = {}

    def set(self, key: str, number: int) -> None:
        super().set(key, number)
        self.keys[key] = number


def map_again(
    catalog: Catalog, place: Place, masker: Masker, archived: Archived, live: Transcript | None
) -> int | None:
    """Returns how many entries were added, or None if there was nothing to do. `live` is the transcript on disk."""
    disk, path = catalog.disk, os.path.realpath(place.path)
    with catalog.open(place) as reader:
        has_torn_tail = unfinished_write(reader) and not reader.flaw
    if has_torn_tail:
        Writer.resume(disk, path, place.label).close()  # which saves the tail beside the session
    with locked(disk, path, place.label), Reader.open(disk, path, place.label) as old:
        if not (live or is_outdated(old.cursor)) or not (tool := tool_named(old.summary.source or "")):
            return None
        if check_file(old, deep=False):
            raise InputError(f"the session is damaged, and is left as it is; see smith-verify {place.label}")
        scratch = Session(_stage(old), masker.for_session(old), reveal=False)
        try:
            return _Remapping(old, scratch, tool, live).run(archived)
        finally:
            scratch.abandon()


def _stage(old: Reader) -> Writer:
    summary = old.summary.copy()
    summary.usage, summary.title, summary.model = {}, None, None
    summary.host = summary.host or os.uname().nodename
    return Writer.stage(old.disk, old.path, old.id, old.stored_id, summary, replace=True)


class _Remapping:
    def __init__(self, old: Reader, scratch: Session, tool: Tool, live: Transcript | None) -> None:
        self._old = old
        self._scratch = scratch
        self._tool = tool
        self._live = live
        self._index = _RecordingIndex(scratch.writer)
        self._times: set[int] = set()
        self._origin = old.summary.origin

    def run(self, archived: Archived) -> int:
        old, cursor = self._old, self._import_source(archived)
        new = self._scratch.writer.reader
        renumbering = Renumbering(old, new, self._index.keys, self._times)
        writer = _stage(old)
        try:
            with writer.change():
                writer.source.copy_from(new, lambda batch: batch, raise_error)
                renumbering.write(writer)
                self._write_the_rest(writer, cursor, renumbering)
            _verify(writer.reader, old)
            count = writer.count
            writer.close(BUILDERS)
        finally:
            writer.abandon()
        return count - old.count

    def _import_source(self, archived: Archived) -> Cursor:
        scratch, cursor, first = self._scratch, Cursor(), None
        versions = self._old.stored_source().versions
        with scratch.batch():
            for version in versions:
                if version.role == SourceRole.SIDE_FILE:
                    SourceArchiver(scratch, cursor).add_side_file(version.path, revealed(version))
            cursor.tool, cursor.mapping = self._tool.name, self._tool.version
            scratch.writer.set_cursor(cursor.encode())
        for version in versions:
            if version.role == SourceRole.TRANSCRIPT:
                transcript = self._transcript(ArchivedSource(self._old, version), first)
                first, self._origin = first or transcript, self._origin or transcript.origin
                importing = IncrementalImport(scratch, transcript, self._index)
                importing.run(archived, times=self._times)
                cursor = importing.cursor
        return cursor

    def _transcript(self, source: ArchivedSource, first: Transcript | None) -> Transcript:
        """A stored version, which finds side files on disk too if the transcript is still there."""
        transcript = Transcript.in_session(source, self._old.summary, self._tool)
        if self._live and (name := self._live.source.name(self._tool)):
            same_base = _base_pattern(transcript) == _base_pattern(self._live)
            version = replace(source.version, path=source.path or (name if same_base else ""))
            folder = os.path.dirname(self._live.source.files.path) + "/"
            root = folder.removesuffix(os.path.join(os.path.dirname(name), ""))
            transcript = Transcript.in_session(ArchivedSource(self._old, version, root), self._old.summary, self._tool)
        if first and not Transcript.if_known(source):  # what the tool wrote after a purge has no header
            transcript.identity = first.identity
        return transcript

    def _write_the_rest(self, writer: Writer, cursor: Cursor, renumbering: Renumbering) -> None:
        old, new, stored = self._old, self._scratch.writer.reader, self._old.cursor
        writer.copy_keys(old)
        writer.copy_keys(new, renumbering.number_of)
        for blob in [*reversed(list(old.sealed())), *reversed(list(new.sealed()))]:
            writer.add_sealed(blob)
        if old.attributes:
            writer.set_attributes(old.attributes)

        summary = writer.summary.copy()
        summary.title, summary.branch, summary.folders = new.summary.title, new.summary.branch, new.summary.folders
        summary.cwd, summary.origin, summary.usage = new.summary.cwd, self._origin, renumbering.usage
        summary.model = old.summary.model if renumbering.ends_with_own_work else new.summary.model
        if (rank := _rank_of_title(old)) > cursor.rank or not summary.title:
            summary.title, cursor.rank, cursor.ends = old.summary.title, rank, []
        writer.set_summary(summary)

        for copy in cursor.copies:
            marks, copy.entries = list(copy.entries.items()), EntrySet()
            for number, mark in marks:
                copy.entries.add(renumbering.number_of(number), mark)
            copy.tip, copy.turn = renumbering.number_of(copy.tip), renumbering.number_of(copy.turn)
            copy.restated = copy.restated and writer.count
        if "offset" in stored and cursor.copies:  # format 1 has placeholders where the file has other bytes
            last = cursor.copies[-1]
            last.offset, last.line, last.digest = stored["offset"], stored["line"], stored.get("digest")
        cursor.selected = renumbering.number_of(cursor.selected)
        owns_selection = (old.leaf or 0) == last_selected(stored)
        writer.select((cursor.selected or old.leaf) if owns_selection else old.leaf)
        writer.set_cursor(self._scratch.masker.value(cursor.encode()))


def _base_pattern(transcript: Transcript) -> str | None:
    return transcript.identity.base.pattern if transcript.identity.base else None


def _rank_of_title(old: Reader) -> int:
    """The rank of a title that came from outside the stored source, where a new mapping cannot find it again."""
    cursor = old.cursor
    if "offset" not in cursor:
        return cursor.get("rank", 0) if cursor.get("rank", 0) >= Rank.SUMMARY else 0
    is_described = old.summary.parent_session and old.summary.source == "claude"
    return int(Rank.SUMMARY) if cursor.get("titled") or is_described else 0


def _verify(new: Reader, old: Reader) -> None:
    for version in new.stored_source().versions:
        deque(version.read(), maxlen=0)  # raises if any is faulty
    if new.count < old.count or check_file(new, deep=False):
        raise InputError("mapping the session again gave a faulty file, so it is left as it is")
