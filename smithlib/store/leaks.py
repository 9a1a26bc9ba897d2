"""Looking for listed strings in everything that is stored for a session. Findings never repeat them."""

from __future__ import annotations

import os

from stringzilla import find

from ..core.errors import DamageError
from ..masking import spellings
from ..masking.exact import cut_off_at
from ..search.matcher import Matcher
from ..search.scan import Query, scan_session
from ..storage import pages, records, repair
from ..storage.source import decode_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from ..storage.log import Log
    from ..storage.reader import Reader

    Leak = tuple[str, tuple[int, int] | None, int | None]  # what and where, file offsets, entry

_STEP = 1 << 20


def _first_places(pieces: Iterable[bytes], needles: dict[bytes, int]) -> dict[int, tuple[int, int]]:
    """For each listed string in the joined pieces, its start and end."""
    found: dict[int, tuple[int, int]] = {}
    overlap, window, base = max(map(len, needles)), b"", 0
    for piece in pieces:
        base += max(len(window) - overlap, 0)
        window = window[-overlap:] + piece
        for needle, index in needles.items():
            if index not in found and (at := find(window, needle)) >= 0:
                found[index] = base + at, base + at + len(needle)
    return found


def _steps(read: Callable[[int], bytes], size: int) -> Iterator[bytes]:
    return map(read, range(0, size, _STEP))


def _all_source(log: Log) -> Iterator[bytes]:
    """Every version, and what lies in an unfinished write."""
    for offset, _, type, body in log.walk(0, log.size, (records.SOURCE,)):
        if type == records.SOURCE:
            try:
                yield from (piece for piece, _ in decode_source(log, offset, body))
            except DamageError:
                continue  # reported by the check of the file


def _title(reader: Reader) -> str:
    try:
        return reader.summary.title or ""
    except DamageError:
        return ""  # reported by the check of the file


def _saved_tail(log: Log, path: str) -> Iterator[bytes]:
    """The file as it is, and again without the page headers that could split a string."""
    fd = log.disk.open(path)
    try:
        size = log.disk.size(fd)
        yield from _steps(lambda at: log.disk.read(fd, _STEP, at), size)
        place = path.rpartition(".tail-")[2].partition("-")[0]
        start = int(place) if place.isdigit() else 0
        for page in range(-(start % pages.PAGE_SIZE), size, pages.PAGE_SIZE):
            at = max(page + pages.HEADER_SIZE, 0)
            yield log.disk.read(fd, page + pages.PAGE_SIZE - at, at)
    finally:
        log.disk.close(fd)


def find_leaks(reader: Reader, secrets: Sequence[str]) -> Iterator[Leak]:
    log = reader.log
    needles = {spelling: index for index, secret in enumerate(secrets, 1) for spelling in spellings(secret)}
    in_entries = set()
    for index, secret in enumerate(secrets, 1):
        # Search sees a string that chunks, output entries or colour codes split.
        matcher = Matcher([max(secret.split("\n"), key=len)[:4096]], fixed=True)
        for number in dict.fromkeys(hit[0] for hit in scan_session(reader, Query(matcher))):
            in_entries.add(index)
            yield f"holds listed string {index}", None, number
    for index, (start, end) in _first_places(_steps(lambda at: log.read(at, _STEP), log.size), needles).items():
        if index not in in_entries:
            yield f"holds listed string {index}", (pages.file_offset(start), pages.file_size(end) - 1), None
    title = _title(reader)
    for index, secret in enumerate(secrets, 1):
        if cut_off_at(title, secret) >= 0:
            yield f"its title ends in the start of listed string {index}", None, None
    for index in _first_places(_all_source(log), needles):
        yield f"its imported source holds listed string {index}", None, None
    for path in repair.leftovers(log.disk, log.path):
        for index in _first_places(_saved_tail(log, path), needles):
            yield f"{os.path.basename(path)} holds listed string {index}", None, None
