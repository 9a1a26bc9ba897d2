"""A healthy session from whatever is intact in a damaged one."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from ...core.errors import DamageError
from ...core.model import Masked, Text
from ...masking import Masker, ScrubList
from ...storage import LABELS, Reader, Summary
from .. import writing
from ..catalog import Catalog
from ..editing import mask_labels
from .copier import Copier, filling


def salvage(
    catalog: Catalog,
    reader: Reader,
    name: str | None,
    secrets: Sequence[str],
    on_gap: Callable[[DamageError], None],
) -> str:
    """Copy every intact entry, even one whose commit is lost. An event holds each lost entry's number."""
    committed, reader = reader, reader.recovered()
    copier = Copier(reader, secrets)
    ScrubList().add(copier.scrubber.listed)  # this copy replaces the session, as a scrub in place would

    def intact(read: Callable[[], Any], otherwise: Any, what: str) -> Any:
        try:
            return read()
        except DamageError as error:
            on_gap(DamageError(f"{reader.id}: lost: {what}", error.start, error.end))
            return otherwise

    summary = intact(lambda: reader.summary, Summary(), "its name and title")
    labels = copier.labels(summary, LABELS) | mask_labels(Masker(literals=secrets), {"name": name, "origin": reader.id})
    heir = writing.salvaged_id(reader.stored_id)
    writer = writing.stage(catalog, labels, None if catalog.disk.exists(catalog.path_of(heir)) else heir)
    with filling(writer):
        counted = writer.summary.copy()
        counted.usage = summary.usage
        writer.set_summary(counted)
        if summary.source != "smith":
            intact(lambda: deque(reader.source(), 0), None, "perhaps a part of its imported source")
            copier.source(writer, lambda _: None)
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
        if committed.is_cut_short:
            on_gap(DamageError(f"{reader.id}: lost: its end, with any entries after {reader.count}"))
        if committed.count == reader.count:
            writer.select(committed.leaf)
        writer.set_insertions(intact(lambda: reader.insertions, {}, "the order of entries that an import added"))
        copier.known(writer, reader.intact_sealed())
        writer.copy_keys(reader)
        copier.attributes(writer, intact(lambda: reader.attributes, {}, "its attributes"))
    return writer.id


def _report_gap(reader: Reader, first: int, last: int, on_gap: Callable[[DamageError], None]) -> None:
    if first:
        on_gap(DamageError(f"{reader.id}:{first}{f'-{last}' if last > first else ''}: lost"))
