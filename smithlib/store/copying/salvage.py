"""A healthy session from whatever is intact in a damaged one."""

from __future__ import annotations

from collections import deque

from ...core.errors import DamageError
from ...core.model import Masked, Text
from ...masking import Masker
from ...storage.commit import Commit
from ...storage.discovery import replay
from ...storage.reader import Reader
from ...storage.source import decode_source, source_chunks
from ...storage.summary import LABELS, Summary
from .. import writing
from ..session import mask_labels
from .copier import Copier, filling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from ..catalog import Catalog


def salvage(
    catalog: Catalog,
    reader: Reader,
    name: str | None,
    secrets: Sequence[str],
    on_gap: Callable[[DamageError], None],
) -> str:
    """Copy every intact entry, even one whose commit is lost. An event holds each lost entry's number."""
    committed, is_cut = reader.state, reader.is_cut_short
    reader = Reader(reader.log, replay(reader.log, Commit(), reader.log.size))
    reader.state.entries = max(reader.state.entries, committed.entries)
    copier = Copier(reader, secrets)

    def intact(read: Callable[[], Any], otherwise: Any, what: str) -> Any:
        try:
            return read()
        except DamageError as error:
            on_gap(DamageError(f"{reader.id}: lost: {what}", error.start, error.end))
            return otherwise

    summary = intact(lambda: reader.summary, Summary(), "its name and title")
    labels = copier.labels(summary, LABELS) | mask_labels(Masker(literals=secrets), {"name": name, "origin": reader.id})
    heir = writing.heir_of(reader.log.session.rstrip(b"\0").decode("ascii", "replace"))
    writer = writing.stage(catalog, labels, None if catalog.disk.exists(catalog.path_of(heir)) else heir)
    with filling(writer):
        writer.summary.usage, writer.transaction.summary_changed = summary.usage, True
        if summary.source != "smith":
            intact(lambda: deque(reader.source(), 0), None, "perhaps a part of its imported source")
            copier.source(writer, _intact_source(reader))
        time_ms, lost_from = summary.created, 0
        for number in range(1, reader.count + 1):
            try:
                (entry := reader.entry(number)).decode_all()  # first, since a copy cannot be taken back halfway
            except DamageError:
                note = Masked("event", [Text(f"entry {number} was lost to damage")], {"lost": True})
                writer.append(note, reader.link(number)[0], time_ms)
                lost_from = lost_from or number
            else:
                time_ms = entry.time_ms
                copier.entry(writer, entry, entry.parent, copier.goes_on(entry))
                _report_gap(reader, lost_from, number - 1, on_gap)
                lost_from = 0
        _report_gap(reader, lost_from, reader.count, on_gap)
        if is_cut:
            on_gap(DamageError(f"{reader.id}: lost: its end, with any entries after {reader.count}"))
        if committed.entries == reader.count:
            writer.select(committed.leaf or None)
        copier.keys(writer)
        copier.attributes(writer, intact(lambda: reader.attributes, {}, "its attributes"))
    return writer.transaction.log.label


def _report_gap(reader: Reader, first: int, last: int, on_gap: Callable[[DamageError], None]) -> None:
    if first:
        on_gap(DamageError(f"{reader.id}:{first}{f'-{last}' if last > first else ''}: lost"))


def _intact_source(reader: Reader) -> Iterator[tuple[int, bytes]]:
    for offset, body in source_chunks(reader.log, reader.state.end, lambda _: None):
        try:
            deque(decode_source(reader.log, offset, body), 0)
        except DamageError:
            continue  # one of its images is lost
        yield offset, body
