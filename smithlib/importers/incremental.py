"""One session being brought up to date, a chunk of its source at a time. Each chunk is one commit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from itertools import chain, groupby

from ..core.model import Image
from ..formats.records import is_document
from ..formats.steps import Add, Alias, Describe, Rank
from ..storage import SourceRole
from ..store.imported import last_selected
from ..store.session import Session
from .archiving import SourceArchiver
from .cursor import Cursor, EntrySet, Progress
from .discovery import joint_stamp
from .labelling import describe
from .linking import Linker
from .mapping import BadLines, Mapper, TimedStep
from .position import Position, goes_on_after_purge, locate, stored_digest
from .record_index import RecordIndex
from .side_files import watched_names
from .transcript import Archived, Transcript

_WORTH_CUTTING = 4096  # bytes of an image
_OFFERS_KEPT = 64
_MISSING_KEPT = 16


class IncrementalImport:
    """Goes on with a version that was imported before, or takes the source from its start as a new version."""

    progress: Progress  # these three are set by `start`
    mapper: Mapper
    _linker: Linker

    def __init__(self, session: Session, transcript: Transcript, index: RecordIndex | None = None) -> None:
        stored = session.writer.reader.cursor
        self.cursor = cursor = Cursor.decode(stored)
        cursor.tool, cursor.mapping = transcript.tool.name, cursor.mapping or transcript.tool.version
        self._session = session
        self._transcript = transcript
        self._index = index or RecordIndex(session.writer, is_empty=not stored)
        self._archiver = SourceArchiver(session, cursor)
        self._path = transcript.source.name(transcript.tool)
        self._owns_selection = (session.leaf or 0) == last_selected(stored)
        self._earlier_bad_lines = 0
        self.watched_stamp = ""  # of the side files, from before they were read

    def start(self, progress: Progress | None = None, after: Progress | None = None) -> None:
        """Prepare to `apply` steps: from `progress`, or else as a new version, which may go on `after` another."""
        cursor, identity = self.cursor, self._transcript.identity
        self.progress = progress or Progress(cursor.new_version(), identity.created)
        if after:
            self.progress = replace(deepcopy(after), version=cursor.versions, offset=0, line=1, entries=EntrySet())
        self.mapper = Mapper(self._transcript, self.progress, BadLines(0 if progress else cursor.bad_lines))
        self._earlier_bad_lines = cursor.bad_lines if progress else 0
        self._linker = Linker(self._session, self._index, self.progress, self._transcript.format.loose_parents)
        cursor.put_last(self.progress)

    def run(self, archived: Archived, title: str | None = None, times: set[int] | None = None) -> None:
        """Import all that is new. `title` is the one in the tool's index; `times` collects those of the records."""
        source, cursor = self._transcript.source, self.cursor
        patterns = self._transcript.format.side_files(self._transcript.identity, source.files.path)
        cursor.watched = watched_names([*patterns, *cursor.missing])
        self.watched_stamp = joint_stamp(source.files.path, cursor.watched)
        cursor.set_stamp(source.stamp, None)  # none holds until this file is in whole
        position = locate(source, cursor, self._session.masker)
        after = None
        if cursor.copies and not position.progress and (first := next(position.chunks, None)):
            position.chunks = chain([first], position.chunks)
            after = cursor.copies[-1] if goes_on_after_purge(self._transcript, first, self._index) else None
        self.start(position.progress, after)
        self.mapper.times = times
        commits = self._commits(position, archived)
        is_last = False
        while not is_last:
            with self.commit():
                if is_last := next(commits):
                    self._finish(patterns, title)

    def _commits(self, position: Position, archived: Archived) -> Iterator[bool]:
        """Do the work of one commit at a time, and say whether it is the last."""
        progress = self.progress
        if position.progress:
            version = self._session.writer.source.version(progress.version)
        else:
            version = self._archiver.start(progress.version, self._path, SourceRole.TRANSCRIPT)
            self._take_history(archived)
        following = next(position.chunks, None)
        while chunk := following:
            following = next(position.chunks, None)
            self._linker.revises = bool(self._transcript.tool.database) or is_document(chunk.data)
            steps = self.mapper.map(chunk.values())
            self._keep_side_files()
            self._archiver.add(version, chunk.data, _images_in(steps))
            self.apply(steps)
            position.digest.update(chunk.data)
            progress.offset += len(chunk.data)
            progress.line, progress.digest = chunk.next_line, stored_digest(position.digest, self._session.masker)
            if following:
                yield False
        yield True

    def _take_history(self, archived: Archived) -> None:
        """Take the earlier files of a chain. Their bad lines are reported when they are imported themselves."""
        transcript, summary = self._transcript, self._session.writer.summary
        bad_lines, self.mapper.bad_lines = self.mapper.bad_lines, BadLines()
        self._linker.mark = EntrySet.INHERITED
        for _, parts in groupby(transcript.history(archived), lambda part: id(part[0].source)):
            version = None
            for earlier, chunk in parts:
                path = earlier.source.name(transcript.tool)
                version = version or self._archiver.start(self.cursor.new_version(), path, SourceRole.BASE)
                steps = self.mapper.map(chunk.values())
                self._archiver.add(version, chunk.data, _images_in(steps))
                self.apply(steps)
                if earlier.identity.name == transcript.identity.name and earlier.identity.created < summary.created:
                    summary = self._session.writer.summary.copy()
                    summary.created = earlier.identity.created
                    self._session.writer.set_summary(summary)
        self.mapper.bad_lines, self._linker.mark = bad_lines, EntrySet.OWN

    def _keep_side_files(self, *names: str) -> None:
        files = self._transcript.source.files
        self._archiver.add_side_files(files, self._path, [*files.kept, *names])
        self.cursor.missing = [*dict.fromkeys([*self.cursor.missing, *files.missing])][-_MISSING_KEPT:]
        files.kept, files.missing = [], []

    def _finish(self, patterns: Sequence[str], title: str | None) -> None:
        source, cursor = self._transcript.source, self.cursor
        self.apply(self.mapper.finish())
        self._keep_side_files(*[name for pattern in patterns for name in source.files.glob(pattern)])
        if cursor.rank < Rank.GENERATED:
            describe(self._session, cursor, Describe(self._transcript.identity.title))
        describe(self._session, cursor, Describe(title, Rank.CUSTOM))
        for copy in cursor.copies[:-1]:
            if self.progress.entries.includes(copy.entries):
                self._session.writer.source.supersede(copy.version)
                cursor.copies.remove(copy)
        if not source.has_more:
            cursor.set_stamp(source.stamp, self.watched_stamp)

    def apply(self, steps: Sequence[TimedStep]) -> None:
        self._linker.fold_usage(step for _, _, step in steps)
        for line, time_ms, step in steps:
            try:
                if isinstance(step, Describe):
                    describe(self._session, self.cursor, step)
                else:
                    self._linker.apply(step, time_ms)
            except ValueError as error:
                self.mapper.bad_lines.add(line, str(error))
        if self.mapper.format.shares_titles and not self._transcript.identity.parent:
            self._share_titles(steps)

    def _share_titles(self, steps: Sequence[TimedStep]) -> None:
        """Take the summaries that are this session's, and note those that are not, and where it ends."""
        cursor, format = self.cursor, self.mapper.format
        offers, format.offered = cursor.offers | format.offered, {}
        for key in [key for key in offers if self._linker.holds(key)]:
            describe(self._session, cursor, Describe(offers.pop(key), Rank.SUMMARY))
        cursor.offers = dict(sorted(offers.items())[:_OFFERS_KEPT])
        last = {type(step): step.key[:80] for _, _, step in steps if isinstance(step, Add | Alias)}
        if last and cursor.rank < Rank.SUMMARY:
            cursor.ends = list(dict.fromkeys(last.values()))

    @contextmanager
    def commit(self) -> Iterator[None]:
        """End with the cursor. The latest version's tip is selected, unless someone else has selected an entry."""
        cursor, session = self.cursor, self._session
        with session.batch(durable=False):
            selected = session.leaf
            yield
            cursor.selected = max(cursor.copies, key=lambda copy: (copy.latest, copy.tip)).tip
            cursor.bad_lines = max(cursor.bad_lines, self._earlier_bad_lines + self.mapper.bad_lines.count)
            session.select((cursor.selected or None) if self._owns_selection else selected)
            session.writer.set_cursor(session.masker.value(cursor.encode()))

    def problems(self) -> list[str]:
        """A message for each bad line that no earlier import has reported."""
        return self.mapper.bad_lines.messages(self._transcript.source.label)


def _images_in(steps: Sequence[TimedStep]) -> list[bytes]:
    blocks = (block for _, _, step in steps if isinstance(step, Add) for block in step.blocks)
    return [block.data for block in blocks if isinstance(block, Image) and len(block.data) >= _WORTH_CUTTING]
