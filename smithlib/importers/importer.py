"""Importing one file: finding its session, and how much of it is there already."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from typing import IO, Any, NamedTuple, TypeGuard

import zstandard
from xxhash import xxh3_64

from ..core.errors import BusyError, ExistsError, InputError, SmithError
from ..formats.exported import Exported
from ..formats.recognition import recognise, session_id
from ..formats.records import Record
from ..formats.steps import MALFORMED, Format, Identity, label
from ..masking import Masker
from ..store.api import Store
from ..store.session import Session
from ..store.writing import SCRUBBED, salvaged_id
from . import outcome
from .discovery import STDIN
from .ignoring import IgnoreList
from .incremental import IncrementalImport
from .outcome import Outcome
from .source import FileSource, Source, Value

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
            with open(0 if path == STDIN else path, "rb", closefd=path != STDIN) as file:
                source = FileSource(file, path)
                is_cut = source.is_cut_short()
                self._import(source, outcomes)
                if is_cut and not source.is_growing and outcomes[-1].result != outcome.IGNORED:
                    outcomes[-1].problems.append(f"{source.label}: the compressed data is cut short")
        except (BusyError, ExistsError):
            outcomes[-1].result = outcome.BUSY
        except FileNotFoundError:
            pass  # purged since its folder was read
        except (SmithError, OSError, zstandard.ZstdError) as error:
            outcomes[-1].result = outcome.FAILED
            outcomes[-1].problems.append(f"{path}: {getattr(error, 'strerror', None) or error}")
        return outcomes

    def _import(self, source: FileSource, outcomes: list[Outcome]) -> None:
        try:
            found = recognise(source.head())
        except InputError:
            if source.is_changing:
                return  # caught in the middle of being rewritten
            raise
        if not found:
            return
        format, head = found
        if format is Exported:
            self._import_export(source, outcomes)
            return
        try:
            identity = format.identify(head, source.files)
        except MALFORMED as error:
            raise InputError(f"a {format.tool} transcript with a malformed header ({error}); skipped") from None
        result = outcomes[0]
        if identity is None:
            result.titling = {"offers": format.offers(value for value in source.head() if isinstance(value, dict))}
        elif self._is_wanted(format, identity, result) and not self._has_seen(source, result):
            with self._writing(format, identity, result) as session:
                run = _catch_up(session, source, format, identity)
            result.titling = run.cursor.get("titling", {})
            result.problems += run.problems(source.label)

    def _import_export(self, source: FileSource, outcomes: list[Outcome]) -> None:
        """An export may hold many sessions, and any part of each, so all of it is compared every time."""
        for index, (_, group) in enumerate(groupby(_by_session(source), lambda run: run[0])):
            runs = (values for _, values in group)
            first = next(runs)
            identity = Exported.identify((value for _, value in first if _is_entry(value)), source.files)
            outcomes += [Outcome(outcomes[0].path)] if index else []
            if self._is_wanted(Exported, identity, outcomes[-1]):
                with self._writing(Exported, identity, outcomes[-1]) as session:
                    run = IncrementalImport(session, Exported, identity, source.files, afresh=True)
                    for values in chain([first], runs):
                        run.take(values, None)
                outcomes[-1].problems += run.problems(source.label)

    def _is_wanted(self, format: type[Format], identity: Identity, result: Outcome) -> bool:
        result.session = session_id(format.tool, identity.name)
        ids = [result.session, identity.source_id]
        if identity.parent:
            ids += session_id(format.tool, identity.parent), identity.parent.partition(" ")[0]
        if self._ignored.covers(ids, identity.cwd):
            result.result = outcome.IGNORED
        return result.result != outcome.IGNORED

    def _existing(self, id: str) -> str | None:
        path = self._store.catalog.path_of(id)
        return path if self._store.catalog.disk.exists(path) else None

    def _has_seen(self, source: Source, result: Outcome) -> bool:
        if not (path := self._existing(str(result.session))):
            return False
        with self._store.open(path) as reader:
            cursor = reader.cursor
        result.titling = cursor.get("titling", {})
        return source.stamp in cursor.get("stamps", ())

    def _scrubbed_from_salvage(self, id: str) -> list[Any]:
        """A session that was salvaged and removed comes back, but what was scrubbed from it must not."""
        if not (path := self._existing(salvaged_id(id))):
            return []
        with self._store.open(path) as reader:
            return list(reader.attributes.get(SCRUBBED, ()))

    @contextmanager
    def _writing(self, format: type[Format], identity: Identity, result: Outcome) -> Iterator[Session]:
        scrubbed = []
        if path := self._existing(str(result.session)):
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
                parent_session=identity.parent and session_id(format.tool, identity.parent),
                origin=identity.origin and session_id(format.tool, identity.origin),
            )
        with session:
            if scrubbed:
                session.set_attributes(**{SCRUBBED: scrubbed})
            before = session.count
            yield session
            added = session.count - before
        result.entries = added
        result.result = outcome.CREATED if not path else outcome.EXTENDED if added else outcome.UNCHANGED


def _is_entry(value: Value) -> TypeGuard[Record]:
    return isinstance(value, dict) and Exported.recognises(value)


def _by_session(source: FileSource) -> Iterator[tuple[str, list[tuple[int, Value]]]]:
    """Runs of one session's lines, each from one chunk. Lines that are no entries go with a neighbour."""
    session, run = None, []
    for chunk in source.once_through():
        for number, value in chunk.values():
            if _is_entry(value) and value["session"] != session:
                if session is not None and run:
                    yield session, run
                    run = []
                session = value["session"]
            run.append((number, value))
        if session is not None and run:
            yield session, run
            run = []


class _Prefix(NamedTuple):
    """The first bytes of a source, and the file just after them."""

    rest: IO[bytes]
    digest: xxh3_64
    size: int
    ends_line: bool


def _read_prefix(source: Source, size: int) -> _Prefix:
    file, digest, offset, data = source.rewound(), xxh3_64(), 0, b""
    while offset < size and (data := file.read(min(size - offset, 1 << 20))):
        digest.update(data)
        offset += len(data)
    return _Prefix(file, digest, offset, data.endswith(b"\n"))


def _catch_up(session: Session, source: Source, format: type[Format], identity: Identity) -> IncrementalImport:
    """Go on from the cursor if the file still begins with what was imported; else take it from its start."""
    cursor = session.reader.cursor
    prefix = _read_prefix(source, cursor.get("offset", 0))
    afresh = prefix.digest.intdigest() != cursor.get("digest")
    if not afresh and not prefix.ends_line:
        # A line that goes on is read again whole: its halves would be no record, and could hide a secret.
        afresh = prefix.rest.read(1) not in b"\r\n"
    if afresh and prefix.size < cursor.get("offset", 0):
        trial = IncrementalImport(session, format, identity, source.files, afresh)
        if not any(trial.has_news(chunk.values()) for chunk in source.chunks(source.rewound())):
            session.set_cursor(_stamped(cursor, source))  # an older or shortened copy: the fuller source stays
            return trial
    run = IncrementalImport(session, format, identity, source.files, afresh)
    if afresh or not prefix.ends_line:
        prefix = _read_prefix(source, 0 if afresh else prefix.size)
    file, digest, offset, _ = prefix
    cursor = run.cursor
    cursor["stamps"], stamps = [], cursor.get("stamps", [])  # none holds until this file is in whole
    chunks = source.chunks(file, 1 if afresh else cursor["line"])
    following = next(chunks, None)
    if not following:
        session.set_cursor(_stamped({**cursor, "stamps": stamps}, source))
    while following:
        chunk, following = following, next(chunks, None)
        digest.update(chunk.data)
        restart, offset = not offset, offset + len(chunk.data)
        cursor.update(offset=offset, line=chunk.next_line, digest=digest.intdigest())
        if not following:
            cursor.update(_stamped({"stamps": stamps}, source))
        run.take(chunk.values(), chunk.data, restart)
    return run


def _stamped(cursor: Record, source: Source) -> Record:
    """The cursor with the source's stamp in place of the earlier one of the same inode."""
    inode = source.stamp.partition(" ")[0]
    others = [stamp for stamp in cursor.get("stamps", ()) if stamp.partition(" ")[0] != inode]
    is_whole = source.stamp and not source.has_more
    return {**cursor, "stamps": [*others, source.stamp][-_STAMPS_KEPT:] if is_whole else others}
