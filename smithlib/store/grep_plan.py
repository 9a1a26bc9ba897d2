"""The first pass of a search: which sessions may match, and how their scanning is cut into tasks of similar size."""

from __future__ import annotations

from ..search import gramfilter
from ..storage import NeedsReader
from .survey import survey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Sequence

    from ..search.wordtest import WordTest
    from ..storage import FileEnd, Reader
    from .catalog import Catalog, OnError
    from .filters import Filter

_TASK_BYTES = 4 << 20
_OPENING_COST = 64 << 10  # opening a session takes as long as scanning this many bytes


class Candidate:
    """A session that may match. It `is_proven` if its vocabulary shows that it does."""

    __slots__ = ("entries", "is_proven", "path", "session", "size", "updated")

    def __init__(self, session: str, file: FileEnd | Reader, is_proven: bool = False) -> None:
        self.session = session
        self.path = file.path
        self.updated = file.updated
        self.entries = file.count
        self.size = 0 if is_proven else file.size  # the bytes to scan
        self.is_proven = is_proven


class Part:
    """Some of a session: the segments that begin at one of the entries in `starts`."""

    __slots__ = ("candidate", "starts")

    def __init__(self, candidate: Candidate, starts: range) -> None:
        self.candidate = candidate
        self.starts = starts


def candidates(
    catalog: Catalog,
    paths: Sequence[str],
    named_in_part: Container[str],
    words: WordTest,
    where: Filter | None,
    on_error: OnError,
    proving: bool,
) -> list[Candidate]:
    """List the sessions that their files' ends do not rule out, newest first."""

    def skim(end: FileEnd) -> Candidate | None:
        if end.path in named_in_part:
            raise NeedsReader  # the scan reports an entry that is not there
        digest = end.digest(gramfilter.NAME) if words.can_rule_out else None
        filter = digest.body if digest and digest.entries == end.count else b""
        if not words.passes_filter(filter) or (where is not None and not where.admits_labels(end)):
            return None
        if not words.can_rule_out or (filter and not (proving and words.proofs)):
            return Candidate(catalog.label_of(end.path), end)  # the scan reads the vocabularies, on every core
        for vocabulary in end.vocabularies():
            if words.may_match(vocabulary):
                return Candidate(catalog.label_of(end.path), end, proving and words.must_match(vocabulary))
        return None

    def inspect(reader: Reader) -> Candidate | None:
        return Candidate(reader.id, reader) if where is None or where.admits_labels(reader) else None

    found = survey(catalog.disk, paths, catalog.label_of, on_error, skim, inspect)
    return sorted(found, key=lambda candidate: (-candidate.updated, candidate.session))


def tasks(candidates: list[Candidate], splitting: bool) -> list[list[Part]]:
    """Gather small sessions into one task and, if `splitting`, cut large ones into several."""
    planned: list[list[Part]] = []
    room = 0
    for candidate in candidates:
        entries, count = candidate.entries, candidate.size // _TASK_BYTES + 1 if splitting else 1
        for index in range(count):
            if room <= 0:
                planned.append([])
                room = _TASK_BYTES
            planned[-1].append(Part(candidate, range(entries * index // count + 1, entries * (index + 1) // count + 1)))
            room -= 0 if candidate.is_proven else candidate.size // count + _OPENING_COST
    return planned
