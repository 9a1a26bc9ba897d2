"""Importing one file: finding its session, and how much of it is there already."""

from __future__ import annotations

import io
import os
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

import zstandard
from xxhash import xxh3_64

from ..errors import BusyError, ExistsError, SmithError
from . import formats, outcome, records, sources
from .growing import MALFORMED, Growth
from .outcome import Outcome
from .steps import label

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..api import Store
    from ..masking import Masker
    from ..session import Session
    from .ignoring import IgnoreList
    from .steps import Format, Identity

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_STAMPS_KEPT = 8  # copies of one transcript that can be told to be unchanged


class Transcript:
    """An open source, which can be read from its start any number of times."""

    def __init__(self, file: IO[bytes], path: str, stamp: str) -> None:
        self._file = file
        self.path = path
        self.stamp = stamp

    def rewound(self) -> IO[bytes]:
        self._file.seek(0)
        compressed = self._file.read(4) == _ZSTD_MAGIC
        self._file.seek(0)
        if not compressed:
            return self._file
        stream: Any = zstandard.ZstdDecompressor().stream_reader(self._file, read_across_frames=True, closefd=False)
        return io.BufferedReader(stream)

    def values(self) -> Iterator[tuple[int, records.Record | bytes]]:
        for line, data in records.chunks(self.rewound()):
            yield from records.parse(data, line)


@contextmanager
def _opened(path: str) -> Iterator[Transcript]:
    with open(0 if path == sources.STDIN else path, "rb", closefd=path != sources.STDIN) as file:
        if file.seekable():
            yield Transcript(file, path, sources.stamp(os.fstat(file.fileno())))
        else:  # held in memory: a temporary file would put its secrets on the disk
            yield Transcript(io.BytesIO(file.read()), path, "")


class Importer:
    def __init__(self, store: Store, masker: Masker, ignored: IgnoreList) -> None:
        self._store = store
        self._masker = masker
        self._ignored = ignored

    def run(self, path: str, size: int) -> Iterator[Outcome]:
        result = Outcome(path, size)
        try:
            with _opened(path) as transcript:
                self._import(transcript, result)
        except (BusyError, ExistsError):
            result.result = outcome.BUSY
        except FileNotFoundError:
            pass  # purged since its folder was read
        except (SmithError, OSError, zstandard.ZstdError) as error:
            result.result = outcome.FAILED
            result.problems.append(f"{path}: {getattr(error, 'strerror', None) or error}")
        yield result

    def _import(self, transcript: Transcript, result: Outcome) -> None:
        if not (found := formats.recognise(value for _, value in transcript.values())):
            return
        format, head = found
        try:
            identity = format.identify(head, transcript.path)
        except MALFORMED as error:
            raise SmithError(f"a {format.tool} transcript with a malformed header ({error}); skipped") from None
        if identity is None:
            result.offers = format.offers(value for _, value in transcript.values() if isinstance(value, dict))
            return
        id = result.session = formats.session_id(format.tool, identity.name)
        parent = identity.parent and formats.session_id(format.tool, identity.parent)
        if self._ignored.covers([id, identity.source_id, parent, identity.parent], identity.cwd):
            result.result = outcome.IGNORED
            return
        is_new = not self._store.catalog.disk.exists(path := self._store.catalog.path_of(id))
        if not is_new:
            with self._store.open(path) as reader:
                if transcript.stamp in reader.cursor.get("stamps", ()):
                    return
        with self._create(id, format, identity) if is_new else self._store.resume(path, masker=self._masker) as session:
            before = session.count
            growth = _catch_up(session, transcript, format, identity)
            added = session.count - before
        result.entries, result.offers = added, growth.cursor.get("offers", {})
        result.result = outcome.CREATED if is_new else outcome.EXTENDED if added else outcome.UNCHANGED
        result.problems += [f"{transcript.path}:{line}: {why}" for line, why in growth.problems]

    def _create(self, id: str, format: type[Format], identity: Identity) -> Session:
        return self._store.create(
            id=id,
            masker=self._masker,
            created=identity.created,
            staged=True,
            source=format.tool,
            source_id=identity.source_id,
            cwd=identity.cwd,
            title=label(identity.title),
            parent_session=identity.parent and formats.session_id(format.tool, identity.parent),
            origin=identity.origin and formats.session_id(format.tool, identity.origin),
        )


def _catch_up(session: Session, transcript: Transcript, format: type[Format], identity: Identity) -> Growth:
    cursor = session.reader.cursor
    stamps = [*cursor.get("stamps", ()), transcript.stamp][-_STAMPS_KEPT:] if transcript.stamp else []
    file, digest, offset = transcript.rewound(), xxh3_64(), 0
    while offset < cursor.get("offset", 0) and (data := file.read(min(cursor["offset"] - offset, 1 << 20))):
        digest.update(data)
        offset += len(data)
    afresh = digest.intdigest() != cursor.get("digest")
    if afresh and offset < cursor.get("offset", 0):
        trial = Growth(session, format, identity, cursor, afresh)
        chunks = records.chunks(transcript.rewound())
        if not any(trial.has_news(records.parse(data, line)) for line, data in chunks):
            session.set_cursor({**cursor, "stamps": stamps})  # an older or shortened copy: the fuller source stays
            return trial
    if afresh:
        file, digest, offset = transcript.rewound(), xxh3_64(), 0
    growth = Growth(session, format, identity, cursor, afresh)
    for line, data in records.chunks(file, 1 if afresh else cursor["line"]):
        digest.update(data)
        restart, offset = not offset, offset + len(data)
        position = {"offset": offset, "line": line + data.count(b"\n"), "digest": digest.intdigest()}
        growth.take(records.parse(data, line), data, restart, **position)
    session.set_cursor({**cursor, "stamps": stamps})
    return growth
