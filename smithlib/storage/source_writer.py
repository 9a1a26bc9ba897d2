"""Adding imported source to a session, from a transcript or from another session."""

import os
from collections.abc import Callable, Iterator

from xxhash import xxh32_intdigest as batch_check

from ..core import limits
from . import checkpoints, keys, records
from .reader import Reader
from .source_chunks import CONTINUED, SUPERSEDED, Chunk, Splice, base64_of, encode_chunk
from .source_delta import LineIndex
from .source_files import CHUNK_COUNT_KEY, OnGap, SourceBatch, SourceRole, SourceVersion, StoredSource
from .transaction import Transaction

_SMALLEST_IMAGE = 256
_WORTH_A_DICTIONARY = 64 * 1024  # a smaller chunk compresses badly by itself


class VersionWriter:
    """Appends to one version of a file. Lines that the `earlier` version has are not stored again."""

    def __init__(
        self, transaction: Transaction, number: int, path: str, role: SourceRole, earlier: LineIndex | None
    ) -> None:
        self._transaction = transaction
        self._number = number
        self._path = path
        self._role = role
        self._earlier = earlier
        self._first_chunk_key = keys.IMAGE_PREFIX + b"first" + number.to_bytes(4, "little")

    def add(self, batch: SourceBatch, flags: int = 0) -> None:
        transaction = self._transaction
        state = transaction.state
        # Search scans a segment from its first entry to its last, so keep bulk from between them.
        if (
            state.loose_entries
            and checkpoints.tail_bytes(state, transaction.appender.end) >= checkpoints.WORTH_A_CHECKPOINT
        ):
            transaction.checkpoint()
        data, splices = self._cut(batch)
        step = limits.SOURCE_CHUNK_BYTES
        for start in range(0, len(data) + 1, step):
            chunk = Chunk(self._number, self._role, CONTINUED)
            chunk.splices = [it._replace(at=it.at - start) for it in splices if start <= it.at < start + step]
            if start + step > len(data):
                chunk.flags, chunk.check, chunk.sealed = flags, batch_check(batch.data), batch.sealed
            self._write(chunk, data[start : start + step])

    def _write(self, chunk: Chunk, data: bytes) -> None:
        transaction = self._transaction
        if not (first := transaction.lookup(self._first_chunk_key)):
            chunk.path = self._path
        elif 0 < len(data) < _WORTH_A_DICTIONARY:
            chunk.dictionary = first
        log = transaction.view().log if chunk.dictionary else transaction.log
        offset = transaction.add(records.SOURCE_CHUNK, encode_chunk(log, chunk, data))
        if not first:
            transaction.keys[self._first_chunk_key] = offset
        transaction.keys[CHUNK_COUNT_KEY] = (transaction.lookup(CHUNK_COUNT_KEY) or 0) + 1
        transaction.checkpoint_if_due()

    def _cut(self, batch: SourceBatch) -> tuple[bytes, list[Splice]]:
        """The batch's own bytes, and a splice for each copy and image that was cut out of them."""
        copies = self._earlier.copies(batch.data) if self._earlier else []
        kept, splices, done, size = [], [], 0, 0
        for splice in sorted([*copies, *self._images(batch)], key=lambda it: (it.at, -it.length)):
            if splice.at >= done:
                kept.append(batch.data[done : splice.at])
                size += splice.at - done
                splices.append(splice._replace(at=size))
                done = splice.at + splice.length
        return b"".join([*kept, batch.data[done:]]), splices

    def _images(self, batch: SourceBatch) -> Iterator[Splice]:
        for image in dict.fromkeys(batch.images):
            if _SMALLEST_IMAGE <= len(image) <= limits.IMAGE_BYTES:
                text, at = base64_of(image), 0
                while (at := batch.data.find(text, at)) >= 0:
                    yield Splice(at, 0, self._transaction.place_image(image), len(text))
                    at += len(text)


class SourceWriter:
    """Stores what it is given, so its callers mask the bytes first. They also number the versions, from 1."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction

    def version(
        self,
        number: int = 1,
        path: str = "",
        role: SourceRole = SourceRole.TRANSCRIPT,
        earlier: SourceVersion | None = None,
    ) -> VersionWriter:
        """Start a version or go on with it. `earlier` is a version in this session that it is likely to resemble."""
        lines = LineIndex(earlier.number, earlier.read()) if earlier else None
        return VersionWriter(self._transaction, number, path, role, lines)

    def supersede(self, number: int) -> None:
        """Note that a later version holds all the records of this one."""
        self.version(number).add(SourceBatch(b""), SUPERSEDED)

    def copy_from(self, reader: Reader, rewrite: Callable[[SourceBatch], SourceBatch], on_gap: OnGap) -> None:
        """Copy every version in another session, with each batch as `rewrite` makes it."""
        source = StoredSource(reader.log, reader.state)
        if source.gap:
            on_gap(source.gap)
        last_of_name = {os.path.basename(version.path): version for version in source.versions}
        earlier: dict[str, LineIndex] = {}
        for version in source.versions:
            name = os.path.basename(version.path)
            copy = VersionWriter(self._transaction, version.number, version.path, version.role, earlier.pop(name, None))
            if version is not last_of_name[name]:
                earlier[name] = LineIndex(version.number, ())
            batch = None
            for batch in map(rewrite, version.batches(on_gap)):
                copy.add(batch)
                if name in earlier:
                    earlier[name].extend(batch.data)
            if version.is_superseded or batch is None:
                copy.add(SourceBatch(b""), SUPERSEDED if version.is_superseded else 0)
