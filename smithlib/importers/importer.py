"""Importing one file: finding its session, and how much of it is there already."""

from __future__ import annotations

from contextlib import contextmanager
from itertools import chain, groupby
from typing import IO, TYPE_CHECKING, Any, TypeGuard

import zstandard
from xxhash import xxh3_64

from ..core.errors import BusyError, ExistsError, InputError, SmithError
from ..formats import recognition as formats
from ..formats import records
from ..formats.exported import Exported
from ..formats.steps import MALFORMED, label
from ..store.writing import SCRUBBED, heir_of
from . import outcome
from .growing import Growth
from .outcome import Outcome
from .reading import Transcript, opened

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..formats.steps import Format, Identity
    from ..masking import Masker
    from ..store.api import Store
    from ..store.session import Session
    from .ignoring import IgnoreList

_STAMPS_KEPT = 8  # copies of one transcript that can be told to be unchanged


class Importer:
    def __init__(self, store: Store, masker: Masker, ignored: IgnoreList) -> None:
        self._store = store
        self._masker = masker
        self._ignored = ignored

    def run(self, path: str) -> list[Outcome]:
        """One outcome for each session in the file, and at least one. A failure is an outcome too."""
        outcomes = [Outcome(path)]
        try:
            with opened(path) as transcript:
                is_cut = transcript.is_cut_short()
                self._import(transcript, outcomes)
                if is_cut and not transcript.is_growing and outcomes[-1].result != outcome.IGNORED:
                    outcomes[-1].problems.append(f"{transcript.path}: the compressed data is cut short")
        except (BusyError, ExistsError):
            outcomes[-1].result = outcome.BUSY
        except FileNotFoundError:
            pass  # purged since its folder was read
        except (SmithError, OSError, zstandard.ZstdError) as error:
            outcomes[-1].result = outcome.FAILED
            outcomes[-1].problems.append(f"{path}: {getattr(error, 'strerror', None) or error}")
        return outcomes

    def _import(self, transcript: Transcript, outcomes: list[Outcome]) -> None:
        try:
            found = formats.recognise(transcript.head())
        except InputError:
            if transcript.is_changing:
                return  # caught in the middle of being rewritten
            raise
        if not found:
            return
        format, head = found
        if format is Exported:
            self._import_export(transcript, outcomes)
            return
        try:
            identity = format.identify(head, transcript.files)
        except MALFORMED as error:
            raise InputError(f"a {format.tool} transcript with a malformed header ({error}); skipped") from None
        result = outcomes[0]
        if identity is None:
            result.titling = {"offers": format.offers(value for value in transcript.head() if isinstance(value, dict))}
        elif self._is_wanted(format, identity, result) and not self._has_seen(transcript, result):
            with self._writing(format, identity, result) as session:
                growth = _catch_up(session, transcript, format, identity)
            result.titling = growth.cursor.get("titling", {})
            result.problems += growth.problems(transcript.path)

    def _import_export(self, transcript: Transcript, outcomes: list[Outcome]) -> None:
        """An export may hold many sessions, and any part of each, so all of it is compared every time."""
        for index, (_, group) in enumerate(groupby(_by_session(transcript), lambda run: run[0])):
            runs = (values for _, values in group)
            first = next(runs)
            identity = Exported.identify((value for _, value in first if _is_entry(value)), transcript.files)
            outcomes += [Outcome(outcomes[0].path)] if index else []
            if self._is_wanted(Exported, identity, outcomes[-1]):
                with self._writing(Exported, identity, outcomes[-1]) as session:
                    growth = Growth(session, Exported, identity, transcript.files, session.reader.cursor, afresh=True)
                    for values in chain([first], runs):
                        growth.take(values, None)
                outcomes[-1].problems += growth.problems(transcript.path)

    def _is_wanted(self, format: type[Format], identity: Identity, result: Outcome) -> bool:
        result.session = formats.session_id(format.tool, identity.name)
        ids = [result.session, identity.source_id]
        if identity.parent:
            ids += formats.session_id(format.tool, identity.parent), identity.parent.partition(" ")[0]
        if self._ignored.covers(ids, identity.cwd):
            result.result = outcome.IGNORED
        return result.result != outcome.IGNORED

    def _existing(self, result: Outcome) -> str | None:
        path = self._store.catalog.path_of(str(result.session))
        return path if self._store.catalog.disk.exists(path) else None

    def _has_seen(self, transcript: Transcript, result: Outcome) -> bool:
        if not (path := self._existing(result)):
            return False
        with self._store.open(path) as reader:
            cursor = reader.cursor
        result.titling = cursor.get("titling", {})
        return transcript.stamp in cursor.get("stamps", ())

    def _scrubbed_from_salvage(self, id: str) -> list[Any]:
        """A session that was salvaged and removed comes back, but what was scrubbed from it must not."""
        if not self._store.catalog.disk.exists(path := self._store.catalog.path_of(heir_of(id))):
            return []
        with self._store.open(path) as reader:
            return list(reader.attributes.get(SCRUBBED, ()))

    @contextmanager
    def _writing(self, format: type[Format], identity: Identity, result: Outcome) -> Iterator[Session]:
        scrubbed = []
        if path := self._existing(result):
            session = self._store.resume(path, masker=self._masker)
        else:
            scrubbed = self._scrubbed_from_salvage(str(result.session))
            session = self._store.create(
                id=result.session,
                masker=self._masker.with_fingerprints(scrubbed) if scrubbed else self._masker,
                created=identity.created,
                staged=True,
                source=format.tool,
                source_id=identity.source_id,
                cwd=identity.cwd,
                title=label(identity.title),
                parent_session=identity.parent and formats.session_id(format.tool, identity.parent),
                origin=identity.origin and formats.session_id(format.tool, identity.origin),
            )
        with session:
            if scrubbed:
                session.set_attributes(**{SCRUBBED: scrubbed})
            before = session.count
            yield session
            added = session.count - before
        result.entries = added
        result.result = outcome.CREATED if not path else outcome.EXTENDED if added else outcome.UNCHANGED


def _is_entry(value: records.Record | bytes) -> TypeGuard[records.Record]:
    return isinstance(value, dict) and Exported.recognises(value)


def _by_session(transcript: Transcript) -> Iterator[tuple[str, list[tuple[int, records.Record | bytes]]]]:
    """Runs of one session's lines, each from one chunk. Lines that are no entries go with a neighbour."""
    session, run = None, []
    for line, data in transcript.once_through():
        for number, value in records.parse(data, line):
            if _is_entry(value) and value["session"] != session:
                if session is not None and run:
                    yield session, run
                    run = []
                session = value["session"]
            run.append((number, value))
        if session is not None and run:
            yield session, run
            run = []


def _skip(transcript: Transcript, size: int) -> tuple[IO[bytes], xxh3_64, int, bytes]:
    """The file after its first bytes; their digest, how many there were, and the last of them."""
    file, digest, offset, data = transcript.rewound(), xxh3_64(), 0, b""
    while offset < size and (data := file.read(min(size - offset, 1 << 20))):
        digest.update(data)
        offset += len(data)
    return file, digest, offset, data[-1:]


def _catch_up(session: Session, transcript: Transcript, format: type[Format], identity: Identity) -> Growth:
    """Go on from the cursor if the file still begins with what was imported; else take it from its start."""
    cursor = session.reader.cursor
    file, digest, offset, last = _skip(transcript, cursor.get("offset", 0))
    afresh = digest.intdigest() != cursor.get("digest")
    if not afresh and last != b"\n":
        # A line that goes on is read again whole: its halves would be no record, and could hide a secret.
        afresh = file.read(1) not in b"\r\n"
        if not afresh:
            file = _skip(transcript, offset)[0]  # back to before that byte
    growth = Growth(session, format, identity, transcript.files, cursor, afresh)
    if afresh and offset < cursor.get("offset", 0):
        chunks = transcript.chunks(transcript.rewound())
        if not any(growth.has_news(records.parse(data, line)) for line, data in chunks):
            session.set_cursor(_stamped(cursor, transcript))  # an older or shortened copy: the fuller source stays
            return growth
        growth = Growth(session, format, identity, transcript.files, cursor, afresh)
    if afresh:
        file, digest, offset = transcript.rewound(), xxh3_64(), 0
    cursor["stamps"], stamps = [], cursor.get("stamps", [])  # none holds until this file is in whole
    chunks = transcript.chunks(file, 1 if afresh else cursor["line"])
    following = next(chunks, None)
    if not following:
        session.set_cursor(_stamped({**cursor, "stamps": stamps}, transcript))
    while following:
        (line, data), following = following, next(chunks, None)
        digest.update(data)
        restart, offset = not offset, offset + len(data)
        cursor.update(offset=offset, line=line + records.line_ends(data), digest=digest.intdigest())
        if not following:
            cursor.update(_stamped({"stamps": stamps}, transcript))
        growth.take(records.parse(data, line), data, restart)
    return growth


def _stamped(cursor: records.Record, transcript: Transcript) -> records.Record:
    """A stamp begins with the file's inode, and replaces the earlier one of the same file."""
    inode = transcript.stamp.partition(" ")[0]
    others = [stamp for stamp in cursor.get("stamps", ()) if stamp.partition(" ")[0] != inode]
    is_whole = transcript.stamp and not transcript.has_more
    return {**cursor, "stamps": [*others, transcript.stamp][-_STAMPS_KEPT:] if is_whole else others}
