"""How much of a source a session has already."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from xxhash import xxh3_64

from ..formats.records import is_document
from ..formats.steps import Add, Usage
from ..masking import Masker
from ..storage import Reader
from .cursor import Cursor, Progress
from .mapping import BadLines, Mapper
from .matching import Matcher
from .record_index import RecordIndex
from .source import Chunk, Source
from .transcript import Transcript

_STEP = 1 << 20


@dataclass
class Position:
    """`progress` is that of the longest imported version with which the source begins; `chunks` are what follows."""

    progress: Progress | None
    chunks: Iterator[Chunk]
    digest: xxh3_64 = field(default_factory=xxh3_64)  # of what precedes the chunks


def stored_digest(digest: xxh3_64, masker: Masker) -> int:
    """The digest as a cursor keeps it: keyed where there is a key, so that no guess at a secret can be tested on it."""
    return int.from_bytes((masker.keyed(digest.digest()) or digest.digest())[:8])


def locate(source: Source, cursor: Cursor, masker: Masker) -> Position:
    file, digest, offset, data = source.rewound(), xxh3_64(), 0, b""
    best, best_digest = None, digest
    for copy in sorted((copy for copy in cursor.copies if copy.offset), key=lambda copy: copy.offset):
        while offset < copy.offset and (data := file.read(min(copy.offset - offset, _STEP))):
            digest.update(data)
            offset += len(data)
        # A line that goes on is read again whole: its halves would be no record, and could hide a secret.
        ends_line = data.endswith(b"\n") or file.peek(1)[:1] in b"\r\n"
        if ends_line and copy.digest in (digest.intdigest(), stored_digest(digest, masker)):
            best, best_digest = copy, digest.copy()
    if not best:
        return Position(None, source.chunks(source.rewound() if offset else file))
    if offset > best.offset:
        file, offset = source.rewound(), 0
        while offset < best.offset and (data := file.read(min(best.offset - offset, _STEP))):
            offset += len(data)
    return Position(best, source.chunks(file, best.line), best_digest)


def is_held(reader: Reader, transcript: Transcript, masker: Masker, trusts_entries: bool) -> bool:
    """Whether the session has the whole transcript. With `trusts_entries`, an older copy of it counts too."""
    stored = reader.cursor
    cursor = Cursor.decode(stored)
    if "offset" in stored:  # format 1
        cursor.copies = [Progress(0, 0, stored["offset"], stored["line"], digest=stored.get("digest"))]
    position = locate(transcript.source, cursor, masker)
    if position.progress:
        return next(position.chunks, None) is None
    longest = max([copy.offset for copy in cursor.copies], default=0)
    return trusts_entries and not _has_news(reader, transcript, masker, position.chunks, longest)


def goes_on_after_purge(transcript: Transcript, chunk: Chunk, index: RecordIndex) -> bool:
    """Whether a file that opens with this chunk holds only what its tool wrote after the earlier one was removed."""
    if transcript.identity.base or is_document(chunk.data):
        return False
    steps = Mapper(transcript, Progress(0, 0), BadLines()).map(chunk.values())
    return all(index.get(step.key) is None for _, _, step in steps if isinstance(step, Add))


def _has_news(reader: Reader, transcript: Transcript, masker: Masker, chunks: Iterator[Chunk], longest: int) -> bool:
    """Whether the chunks hold a record that is no entry yet, or are longer than any version that was imported."""
    progress, index = Progress(0, transcript.identity.created), RecordIndex(reader)
    mapper, matcher = Mapper(transcript, progress, BadLines()), Matcher(index, masker, progress.entries)
    for chunk in chunks:
        progress.offset += len(chunk.data)
        if progress.offset > longest:
            return True
        for _, _, step in mapper.map(chunk.values()):
            if isinstance(step, Add):
                if (number := matcher.match(step).number) is None:
                    return True
                progress.entries.add(number)
            elif isinstance(step, Usage) and index.get(step.key) is None:
                return True
    return False
