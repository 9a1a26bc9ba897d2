"""A session's changes in brief, kept as a digest: which files they touched, and hashes of the lines that they added."""

from __future__ import annotations

from xxhash import xxh3_64_intdigest, xxh32_intdigest

from ..storage import ChangeRow, decode_change_rows, encode_change_rows
from .copies import is_copy
from .model import LINES, RESULT_REACH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from ..storage import Digest, FileEnd, Reader
    from .model import Replacement
    from .recorded import RecordedChange

DIGEST = "changes"
_PUNCTUATION = b"!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~"
_STOCK_PHRASES = frozenset(
    b"break catch continue default div do done else end endif esac false fi finally nil none null pass "
    b"return returnerr returnfalse returnnil returnnone returnnull returntrue then true try".split()
)


def folded_lines(text: str) -> list[bytes]:
    """The lines of a text without any of their white space, or a byte order mark."""
    data = text.removeprefix("\ufeff").encode("utf-8", "surrogatepass")
    return data.removesuffix(b"\n").translate(None, b" \t\r\f\v").split(b"\n") if data else []


def is_substantial(folded: bytes) -> bool:
    """Whether a line says enough to be told from others without its neighbours."""
    words = folded.translate(None, _PUNCTUATION)
    return len(words) > 1 and words.lower() not in _STOCK_PHRASES


def line_hash(folded: bytes) -> int:
    return xxh32_intdigest(folded)


def build_digest(reader: Reader, previous: Digest | None) -> bytes:
    return encode_change_rows(list(_rows(reader, previous, "")))


def change_rows(reader: Reader, name: str) -> Iterator[ChangeRow]:
    """The session's changes to files whose old or new path ends in `name`, oldest first."""
    return _rows(reader, reader.digest(DIGEST), name)


def current_digest(session: Reader | FileEnd) -> bytes | None:
    """The digest's body, if it covers every entry."""
    digest = session.digest(DIGEST)
    return digest.body if digest and digest.entries == session.count else None


def _rows(reader: Reader, digest: Digest | None, name: str) -> Iterator[ChangeRow]:
    rows = decode_change_rows(digest.body, name) if digest else None
    numbers: Iterable[int]
    if digest is None or rows is None:
        numbers = _entries_naming(reader, name) if name else range(1, reader.count + 1)
    elif digest.entries == reader.count:
        yield from rows
        return
    else:  # its last calls may have been answered since
        numbers = range(max(digest.entries - RESULT_REACH, 1), reader.count + 1)
        yield from (row for row in rows if row.entry not in numbers)
    from .recorded import recorded_changes

    for recorded in recorded_changes(reader, numbers):
        if any(path.endswith(name) for path in recorded.change.paths):
            yield _row(reader, recorded)


def _entries_naming(reader: Reader, name: str) -> Iterable[int]:
    from ..search.matcher import Matcher
    from ..search.scan import Query, matching_entries

    return matching_entries(reader, Query(Matcher([name], fixed=True), kinds=["assistant"]))


def _row(reader: Reader, recorded: RecordedChange) -> ChangeRow:
    change, entry = recorded.change, recorded.entry
    replacements = change.as_replacements() if recorded.is_applied else ()
    texts = "\0".join(f"{each.match}\0{each.old}\0{each.new}" for each in replacements)
    return ChangeRow(
        path=change.paths[-1],
        moved_from=change.path if change.moved_to else "",
        entry=entry.number,
        time_ms=entry.time_ms,
        is_copy=is_copy(reader, entry),
        checksum=xxh3_64_intdigest(texts.encode("utf-8", "surrogatepass")),
        hashes=_added_hashes(replacements),
    )


def _added_hashes(replacements: tuple[Replacement, ...]) -> tuple[int, ...] | None:
    """Hashes of the substantial lines that were added. None if a replacement added only other lines, or parts."""
    hashes: set[int] = set()
    for replacement in replacements:
        old, new = folded_lines(replacement.old), folded_lines(replacement.new)
        remaining = iter(old)
        if all(line in remaining for line in new):
            continue
        whole = new if replacement.match == LINES else new[1:-1]
        added = [*filter(is_substantial, set(whole).difference(old))]
        if not added:
            return None
        hashes.update(map(line_hash, {*added, *filter(is_substantial, {new[0], new[-1]}.difference(old))}))
    return tuple(sorted(hashes))
