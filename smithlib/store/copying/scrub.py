"""Removing listed strings from a session, in place and atomically."""

from __future__ import annotations

import os

from ...core.errors import DamageError, SmithError
from ...storage import lock, repair
from ...storage.discovery import discover
from ...storage.reader import Reader, raise_error
from ...storage.source import source_chunks
from ...storage.summary import LABELS, Summary
from ...storage.writer import Writer, open_locked
from .. import writing
from .copier import Copier, filling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..catalog import Catalog, Place


def scrub_in_place(catalog: Catalog, place: Place, secrets: Sequence[str]) -> None:
    """Write the session anew under its lock and rename that over it, then remove its saved tails."""
    path, label = place
    writing.check_writable(path)
    disk, target = catalog.disk, os.path.realpath(path)
    log = open_locked(disk, target, label)
    try:
        reader = Reader(log, *discover(log))
        if reader.flaw:
            raise reader.flaw
        copier, summary = Copier(reader, secrets), Summary(reader.summary.encode())
        summary.usage = {copier.masker.text(model): counts for model, counts in summary.usage.items()}
        writer = Writer.stage(disk, target, label, log.session.decode(), _relabelled(summary, copier), replace=True)
        with filling(writer):
            copier.source(writer, source_chunks(log, reader.state.end, raise_error))
            for entry in reader.entries():
                copier.entry(writer, entry, entry.parent, copier.goes_on(entry))
            writer.select(reader.leaf)
            writer.label("model", copier.labels(reader.summary, ["model"])["model"])
            copier.keys(writer)
            copier.attributes(writer, reader.attributes)
            if cursor := reader.cursor:
                writer.set_cursor(copier.masker.value(cursor))
        for leftover in {*repair.leftovers(disk, target), *repair.leftovers(disk, path)}:
            if disk.exists(leftover):
                disk.remove(leftover)
        disk.sync_folder(os.path.dirname(target))
    except DamageError as error:
        raise SmithError(f"{error}; not replaced: use smith-fork --salvage --scrub FILE {label}") from None
    finally:
        lock.release(log)


def _relabelled(summary: Summary, copier: Copier) -> Summary:
    for name, text in copier.labels(summary, LABELS).items():
        setattr(summary, name, text)
    return summary
