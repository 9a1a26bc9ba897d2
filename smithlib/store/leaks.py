"""Looking for listed strings in everything that is stored for a session. Findings never repeat them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from stringzilla import find

from ..core.errors import DamageError
from ..core.model import Draft
from ..masking import (
    LONGEST_PLACEHOLDER,
    Masker,
    cut_off_at,
    decrypted_remains,
    is_in_placeholder,
    sealed_texts,
    spellings,
    telling_line,
)
from ..masking.patches import text_of, tree_of
from ..search.matcher import Matcher
from ..search.scan import Query, matching_entries
from ..storage import Reader, StoredEntry, file_range, leftover_bytes, record_bytes, source_bytes


class Leak(NamedTuple):
    problem: str
    bytes: tuple[int, int] | None = None
    entry: int | None = None


def find_leaks(reader: Reader, secrets: Sequence[str]) -> Iterator[Leak]:
    needles = {spelling: index for index, secret in enumerate(secrets, 1) for spelling in spellings(secret)}
    in_entries = set()
    for index, secret in enumerate(secrets, 1):
        # Search sees a string that chunks, output entries or colour codes split.
        matcher = Matcher([telling_line(secret)], fixed=True)
        for number in matching_entries(reader, Query(matcher)):
            if not _is_only_in_placeholders(reader.entry(number), telling_line(secret)):
                in_entries.add(index)
                yield Leak(f"holds listed string {index}", entry=number)
        with suppress(DamageError):  # the check of the file reports it
            if cut_off_at(reader.summary.title or "", secret) >= 0:
                yield Leak(f"its title ends in the start of listed string {index}")
    for index, place in _first_places(record_bytes(reader), needles).items():
        if index not in in_entries:
            yield Leak(f"holds listed string {index}", file_range(*place))
    for index in _first_places(source_bytes(reader), needles):
        yield Leak(f"its imported source holds listed string {index}")
    for path, pieces in leftover_bytes(reader).items():
        for index in _first_places(pieces, needles):
            yield Leak(f"{os.path.basename(path)} holds listed string {index}")
    for path, pieces in leftover_bytes(reader).items():
        for index in _first_places(decrypted_remains(pieces), needles):
            yield Leak(f"{os.path.basename(path)} holds listed string {index}, sealed")
    yield from _sealed_leaks(reader, secrets)  # last, since without the key it ends in an error


def _is_only_in_placeholders(entry: StoredEntry, line: str) -> bool:
    """Whether search has merely found smith's own words, as `password` is one in `[masked:password]`."""
    with suppress(DamageError):
        text = text_of(tree_of(Draft(entry.kind, entry.blocks, entry.meta)))
        return spellings(line)[0] in text and not Masker.only([line]).holds_listed(text)
    return False


def _sealed_leaks(reader: Reader, secrets: Sequence[str]) -> Iterator[Leak]:
    maskers = {index: Masker.only([secret, telling_line(secret)]) for index, secret in enumerate(secrets, 1)}
    found = set()
    for data, entry in sealed_texts(reader):
        for index, masker in maskers.items():
            if (entry or index not in found) and masker.holds_listed(data):
                found.add(index)
                yield Leak(f"holds listed string {index}, sealed", entry=entry)


def _first_places(pieces: Iterable[bytes], needles: dict[bytes, int]) -> dict[int, tuple[int, int]]:
    """Return the start and end of each listed string that the joined pieces hold outside placeholders."""
    found: dict[int, tuple[int, int]] = {}
    # A place is judged once there is enough after it to hold the whole string, or the end of a placeholder.
    reach = max(LONGEST_PLACEHOLDER, *map(len, needles))
    window, base = bytes(2 * reach), -2 * reach
    for piece in chain(pieces, [bytes(reach)]):
        base += len(window) - 2 * reach
        window = window[-2 * reach :] + piece
        for needle, index in needles.items():
            at = find(window, needle, reach) if index not in found else -1
            while at >= 0 and is_in_placeholder(window, at, len(needle)):
                at = find(window, needle, at + 1)
            if 0 <= at < len(window) - reach:
                found[index] = base + at, base + at + len(needle)
    return found
