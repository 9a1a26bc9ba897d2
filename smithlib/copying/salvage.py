"""A healthy session from whatever is intact in a damaged one."""

from __future__ import annotations

from .. import writing
from ..errors import DamageError
from ..masking import Masker
from ..model import Masked, Text
from ..session import mask_labels
from ..storage.commit import Commit
from ..storage.discovery import replay
from ..storage.reader import Reader
from ..storage.source import source_chunks
from ..storage.summary import LABELS, Summary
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
    committed = reader.state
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
    writer = writing.stage(catalog, labels)
    with filling(writer):
        writer.summary.usage, writer.transaction.summary_changed = summary.usage, True
        if summary.source != "smith" and (
            chunks := intact(lambda: _intact_source(reader), None, "its imported source")
        ):
            copier.source(writer, chunks)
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
        if committed.entries == reader.count:
            writer.select(committed.leaf or None)
        copier.keys(writer)
        copier.attributes(writer, intact(lambda: reader.attributes, {}, "its attributes"))
    return writer.transaction.log.label


def _report_gap(reader: Reader, first: int, last: int, on_gap: Callable[[DamageError], None]) -> None:
    if first:
        on_gap(DamageError(f"{reader.id}:{first}{f'-{last}' if last > first else ''}: lost"))


def _intact_source(reader: Reader) -> Iterator[tuple[int, bytes]]:
    for _ in reader.source():
        pass
    return source_chunks(reader.log, reader.state.end)
