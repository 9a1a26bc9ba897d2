"""Reading the files that a session was imported from, in every version that was seen of each."""

from __future__ import annotations

import io
import os
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from xxhash import xxh32_intdigest as batch_check

from ..core.errors import DamageError, raise_error
from . import keys, records
from .commit import Commit
from .log import Log
from .source_chunks import CONTINUED, RESTART, SOURCE_TYPES, SUPERSEDED, Chunk, base64_of, decode_chunk, own_bytes

OnGap = Callable[[DamageError], None]
Reveal = Callable[[bytes, bytes], bytes]  # gives the exact bytes for a batch's data and what is sealed with it

CHUNK_COUNT_KEY = keys.IMAGE_PREFIX + b"chunks".ljust(keys.KEY_SIZE - 1)
_CHUNKS_CACHED = 8


class SourceRole(IntEnum):
    TRANSCRIPT = 0
    BASE = 1  # the opening of an earlier file, which a transcript goes on from
    SIDE_FILE = 2


class SourceBatch(NamedTuple):
    """Whole lines that were masked together. `images` are those whose base64 they hold."""

    data: bytes
    sealed: bytes = b""
    images: Sequence[bytes] = ()

    def without(self, image: bytes) -> SourceBatch:
        others = [other for other in self.images if other != image]
        return SourceBatch(self.data.replace(base64_of(image), b""), self.sealed, others)


@dataclass
class SourceVersion:
    """A file as it once was. Its `path` is relative to the tool's folder, and empty in a session of format 1."""

    number: int
    role: SourceRole
    source: StoredSource = field(repr=False)
    path: str = ""
    is_superseded: bool = False  # a later version holds all its records
    chunks: list[Chunk] = field(default_factory=list, repr=False)

    def batches(self, on_gap: OnGap = raise_error) -> Iterator[SourceBatch]:
        pending: list[Chunk] = []
        for chunk in self.chunks:
            pending.append(chunk)
            if not chunk.flags & CONTINUED:
                try:
                    if (batch := self.source.join(pending)).data:
                        yield batch
                except DamageError as error:
                    on_gap(error)
                pending = []

    def read(self, reveal: Reveal | None = None, on_gap: OnGap = raise_error) -> Iterator[bytes]:
        for batch in self.batches(on_gap):
            yield reveal(batch.data, batch.sealed) if reveal and batch.sealed else batch.data


class SourceFile(NamedTuple):
    """A path, and the versions of it that no later one supersedes, oldest first."""

    path: str
    role: SourceRole
    versions: list[SourceVersion]

    def read(self, reveal: Reveal | None = None) -> Iterator[bytes]:
        """A transcript with all the records that it ever held; any other file as it was last."""
        versions = self.versions if self.role == SourceRole.TRANSCRIPT else self.versions[-1:]
        return _merged([version.read(reveal) for version in versions])


class _Part(NamedTuple):
    """A stretch of a chunk's own bytes; without a chunk, what a splice stands for."""

    chunk: int | None
    version: int
    start: int
    length: int


class StoredSource:
    """All the versions in a session. `gap` is the damage that may have cost a part of one."""

    def __init__(self, log: Log, state: Commit) -> None:
        self._log = log
        self._chunks: dict[int, Chunk] = {}  # by offset
        self._versions: dict[int, SourceVersion] = {}
        self._layouts: dict[int, tuple[list[_Part], list[int]]] = {}
        self._own_bytes = lru_cache(_CHUNKS_CACHED)(lambda offset: own_bytes(log, self._chunks[offset]))
        self.gap: DamageError | None = None
        for offset, end, type, body in log.walk(0, state.end, SOURCE_TYPES):
            try:
                if type == records.DAMAGED:
                    raise log.damage(offset, end, "damaged, and a part of the imported source may be lost")
                if type in SOURCE_TYPES:
                    self._add(decode_chunk(log, offset, type, body))
            except DamageError as error:
                self.gap = self.gap or error
        if self.gap and self._has_every_chunk(state):
            self.gap = None
        self.versions = [self._versions[number] for number in sorted(self._versions)]

    def _add(self, chunk: Chunk) -> None:
        if chunk.type == records.SOURCE:  # format 1 numbered no versions, and counted only the last
            if chunk.flags & RESTART and (last := self._versions.get(len(self._versions))):
                last.is_superseded = True
            chunk.version = max(len(self._versions) + bool(chunk.flags & RESTART), 1)
        if chunk.version not in self._versions:
            role = SourceRole(min(chunk.role, SourceRole.SIDE_FILE))
            self._versions[chunk.version] = SourceVersion(chunk.version, role, self, chunk.path)
        version = self._versions[chunk.version]
        version.chunks.append(chunk)
        version.is_superseded |= bool(chunk.flags & SUPERSEDED)
        self._chunks[chunk.offset] = chunk

    def _has_every_chunk(self, state: Commit) -> bool:
        try:
            return keys.KeyIndex(self._log, state.keys).get(CHUNK_COUNT_KEY) == len(self._chunks)
        except DamageError:
            return False

    def files(self) -> list[SourceFile]:
        """Transcripts first, in the order of their names. A base is left out where its file is there whole."""
        if self.gap:
            raise self.gap
        found: dict[str, SourceFile] = {}
        for version in sorted(self._current(), key=lambda version: (version.role, os.path.basename(version.path))):
            file = found.setdefault(version.path, SourceFile(version.path, version.role, []))
            if file.role == version.role:
                file.versions.append(version)
        return list(found.values())

    def transcript(self, reveal: Reveal | None = None) -> Iterator[bytes]:
        """All the records of the session's own transcripts that are intact. Damage is raised at the end."""
        gaps = [self.gap] if self.gap else []
        versions = [version for version in self._current() if version.role == SourceRole.TRANSCRIPT]
        versions.sort(key=lambda version: os.path.basename(version.path))
        yield from _merged([version.read(reveal, gaps.append) for version in versions])
        if gaps:
            raise gaps[0]

    def _current(self) -> list[SourceVersion]:
        return [version for version in self.versions if not version.is_superseded]

    def join(self, chunks: list[Chunk]) -> SourceBatch:
        """The batch that these chunks hold, with all their splices put in."""
        pieces, images, last = [], [], chunks[-1]
        pending = [part for chunk in chunks for part in _parts(chunk)][::-1]
        while pending:
            part = pending.pop()
            if part.chunk is not None:
                pieces.append(self._own_bytes(part.chunk)[part.start : part.start + part.length])
            elif part.version:
                pending += self._parts_within(part)[::-1]
            else:
                images.append(self._log.record(part.start, records.IMAGE))
                pieces.append(base64_of(images[-1]))
        data = b"".join(pieces)
        if last.type == records.SOURCE_CHUNK and batch_check(data) != last.check:
            raise self._log.damage(last.offset, last.offset + 1, "a part of the imported source is lost")
        return SourceBatch(data, last.sealed, images)

    def _parts_within(self, stretch: _Part) -> list[_Part]:
        if stretch.version not in self._layouts:
            chunks = version.chunks if (version := self._versions.get(stretch.version)) else []
            parts = [part for chunk in chunks for part in _parts(chunk)]
            self._layouts[stretch.version] = parts, [0, *accumulate(part.length for part in parts)]
        parts, starts = self._layouts[stretch.version]
        found, end = [], stretch.start + stretch.length
        for index in range(bisect_right(starts, stretch.start) - 1, min(bisect_right(starts, end - 1), len(parts))):
            part, skipped = parts[index], max(stretch.start - starts[index], 0)
            length = min(end, starts[index + 1]) - starts[index] - skipped
            found.append(_Part(part.chunk, part.version, part.start + skipped, length))
        return found


def _parts(chunk: Chunk) -> Iterator[_Part]:
    done = 0
    for splice in chunk.splices:
        if splice.at > done:
            yield _Part(chunk.offset, 0, done, splice.at - done)
        yield _Part(None, splice.version, splice.start, splice.length)
        done = splice.at
    if chunk.size > done:
        yield _Part(chunk.offset, 0, done, chunk.size - done)


def _merged(versions: Sequence[Iterable[bytes]]) -> Iterator[bytes]:
    """The versions in a row, each without those of its opening records that an earlier one has."""
    if len(versions) == 1:
        yield from versions[0]
        return
    seen: set[int] = set()
    line = b"\n"
    for version in versions:
        if not line.endswith(b"\n"):
            yield b"\n"
        is_opening = True
        for line in (line for data in version for line in io.BytesIO(data)):
            record = line.removeprefix(BOM_UTF8).strip()
            is_opening = is_opening and (not record or (record.endswith(b"}") and hash(record) in seen))
            if not is_opening:
                seen.add(hash(record))
                yield line
        line = b"\n" if is_opening else line
