"""The store as an import sees it: which session a transcript goes to, and whether anything need be written."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from ..core.errors import DamageError, SmithError
from ..formats.registry import tool_named
from ..formats.steps import Describe
from ..masking import SCRUBBED_ATTRIBUTE, Masker, MissingKeyError
from ..storage import Reader, Summary, check_file
from ..store.adoption import adopt
from ..store.api import Store
from ..store.catalog import Place
from ..store.session import Session
from ..store.writing import salvaged_id
from .cursor import Cursor
from .discovery import joint_stamp
from .ignoring import IgnoreList
from .incremental import IncrementalImport
from .labelling import describe, new_title
from .outcome import CREATED, EXTENDED, IGNORED, MAPPED_AGAIN, Outcome
from .position import is_held
from .remapping import map_again
from .source import Source
from .stored import archived
from .transcript import Transcript
from .versions import is_outdated


def skip(outcome: Outcome, *watched: str) -> None:
    """Note that the source gives nothing for as long as it and the `watched` files stay as they are."""
    outcome.is_skipped = True
    outcome.watched, outcome.watched_stamp = list(watched), joint_stamp(outcome.path, watched)


class Destination:
    """Serves one round of imports: it reads the ignore file and looks into the sub-folders once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._catalog = store.catalog
        self.path_of = store.catalog.path_of
        self._masker = Masker()
        self._foreign = store.catalog.foreign_copies()
        self.ignored = IgnoreList(store.path, self._summary_of)

    def existing(self, id: str) -> str | None:
        path = self.path_of(id)
        return path if self._catalog.disk.exists(path) else None

    def _open(self, path: str) -> Reader:
        return self._catalog.open(Place(path, self._catalog.label_of(path)))

    def _summary_of(self, id: str) -> Summary | None:
        if not (path := self.existing(id)):
            return None
        with self._open(path) as reader:
            return reader.summary

    def take(self, transcript: Transcript, outcome: Outcome, title: str | None = None) -> None:
        """Bring the transcript's session up to date. `title` is the one in the tool's index."""
        if not self.wants(transcript, outcome):
            return
        id = transcript.id_of(transcript.identity.name)
        if id in self._foreign and not self.existing(id):
            if self._is_in_foreign_copy(id, transcript, outcome):
                return
            self._adopt(id)
        if self._is_in_own_copy(id, transcript, outcome):
            return
        with self.writing(transcript, outcome) as session:
            run = IncrementalImport(session, transcript)
            run.run(self._archived, title)
        outcome.problems += run.problems()
        outcome.offers, outcome.ends = run.cursor.offers, run.cursor.ends
        outcome.watched, outcome.watched_stamp, outcome.is_skipped = run.cursor.watched, run.watched_stamp, False

    def wants(self, transcript: Transcript, outcome: Outcome) -> bool:
        outcome.session = transcript.id_of(transcript.identity.name)
        if self.ignored.covers(transcript):
            outcome.result = IGNORED
            skip(outcome, self.ignored.path)
        return outcome.result != IGNORED

    def _is_in_own_copy(self, id: str, transcript: Transcript, outcome: Outcome) -> bool:
        """Whether the session at the top of the store lacks nothing. One that is outdated is mapped again first."""
        if not (path := self.existing(id)):
            return False
        source = transcript.source
        with self._open(path) as reader:
            stored = reader.cursor
            if is_outdated(stored) or any(map(source.files.has, stored.get("missing", ()))):
                skip(outcome, path)  # should it prove damaged
                with suppress(MissingKeyError):  # new records are still worth adding
                    self.map_again(path, outcome, transcript)
                    return False
            cursor = Cursor.decode(stored)
            outcome.offers, outcome.ends = cursor.offers, cursor.ends
            side_stamp = joint_stamp(source.files.path, cursor.watched)
            if [source.stamp, side_stamp] in cursor.stamps:
                outcome.watched, outcome.watched_stamp = cursor.watched, side_stamp
                return True
            if side_stamp and side_stamp not in (stamp for _, stamp in cursor.stamps):
                return False
            # A file that its own tool has shortened is a new version. Elsewhere, a shorter one is only an older copy.
            is_elsewhere = reader.summary.source_path != self._masker.text(source.files.path)
            if held := is_held(reader, transcript, self._masker, trusts_entries=is_elsewhere):
                skip(outcome, path, *cursor.watched)
            return held or self._is_in_foreign_copy(id, transcript, outcome)

    def _is_in_foreign_copy(self, id: str, transcript: Transcript, outcome: Outcome) -> bool:
        for place in self._foreign.get(id, ()):
            with suppress(SmithError), self._catalog.open(place) as reader:  # a copy may be half made
                if not reader.flaw and is_held(reader, transcript, self._masker, trusts_entries=True):
                    skip(outcome, place.path)
                    return True
        return False

    def _adopt(self, id: str) -> None:
        """Go on in a copy of the fullest file, so that its entries keep their numbers."""
        path = self._catalog.fullest([place.path for place in self._foreign[id]])[0]
        with suppress(DamageError), self._open(path) as reader:
            if reader.cursor and not check_file(reader, deep=False):
                adopt(self._catalog, Place(path, reader.id))

    def map_again(self, path: str, outcome: Outcome, transcript: Transcript | None = None) -> None:
        place = Place(path, self._catalog.label_of(path))
        with self._open(path) as reader:
            masker = self._masker.with_fingerprints(self._scrubbed_from(reader.summary.origin))
        if (added := map_again(self._catalog, place, masker, self._archived, transcript)) is not None:
            outcome.session, outcome.result, outcome.entries = place.label, MAPPED_AGAIN, added

    def _archived(self, id: str, pattern: str) -> Iterator[Source]:
        for path in filter(None, [self.existing(id), *[place.path for place in self._foreign.get(id, ())]]):
            with suppress(DamageError), self._open(path) as reader:
                for source in archived(reader, pattern):
                    if source.is_readable():
                        yield source

    def continuation(self, source: Source) -> Transcript | None:
        """A file without a header, at the path of a transcript that was purged while its agent was still writing."""
        if not (path := self._sessions_by_source.get(source.files.path)):
            return None
        with self._open(path) as reader:
            first = next(reversed(list(archived(reader))), None)
            if not first or not (tool := tool_named(reader.summary.source or "")):
                return None
            original = Transcript.in_session(first, reader.summary, tool)
        is_json = isinstance(next(source.head(), None), dict)
        is_same = original.id_of(original.identity.name) == self._catalog.id_of(path)
        return Transcript(source, original.format, original.identity) if is_json and is_same else None

    @cached_property
    def _sessions_by_source(self) -> dict[str | None, str]:
        infos = self._store.list(self._catalog.own_paths(), on_error=lambda _: None)
        return {info.source_path: info.path for info in infos}

    def retitle(self, path: str, step: Describe) -> None:
        with self._open(path) as reader:
            if is_outdated(stored := reader.cursor):
                return
            title = new_title(self._masker, stored.get("rank", 0), step)
            if title is None or (title, step.rank) == (reader.summary.title, stored.get("rank")):
                return
        with self._store.resume(path, masker=self._masker) as session, session.batch():
            cursor = Cursor.decode(session.writer.reader.cursor)
            describe(session, cursor, step)
            session.writer.set_cursor(cursor.encode())

    @contextmanager
    def writing(self, transcript: Transcript, outcome: Outcome) -> Iterator[Session]:
        """The transcript's session, which appears in the store only once its first import is whole."""
        id = transcript.id_of(transcript.identity.name)
        path = self.existing(id)
        with self._store.resume(path, masker=self._masker) if path else self._create(id, transcript) as session:
            if transcript.source.stamp:
                session.describe(source_path=transcript.source.files.path)
            before = session.count
            yield session
            added = session.count - before
        outcome.entries += added
        if added or not path:
            outcome.result = EXTENDED if path else CREATED

    def _scrubbed_from(self, *ids: str | None) -> list[Any]:
        """What format 1 scrubbed is known only in its own file, and must not return in a fork or after a salvage."""
        fingerprints: list[Any] = []
        for path in filter(None, [self.existing(id) for id in ids if id and id.isalnum()]):
            with suppress(DamageError), self._open(path) as reader:
                fingerprints += reader.attributes.get(SCRUBBED_ATTRIBUTE, ())
        return fingerprints

    def _create(self, id: str, transcript: Transcript) -> Session:
        identity, origin = transcript.identity, transcript.origin
        scrubbed = self._scrubbed_from(salvaged_id(id), origin)
        session = self._store.create(
            id=id,
            masker=self._masker.with_fingerprints(scrubbed),
            created=identity.created,
            staged=True,
            source=transcript.format.tool,
            source_id=identity.source_id,
            cwd=identity.cwd,
            parent_session=identity.parent and transcript.id_of(identity.parent),
            origin=origin,
        )
        if scrubbed:
            session.set_attributes(**{SCRUBBED_ATTRIBUTE: scrubbed})
        return session
