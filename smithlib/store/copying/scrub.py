"""Removing listed strings from a session, in place and atomically."""

import os
from collections.abc import Sequence

from ...core.errors import DamageError, SmithError, raise_error
from ...masking import ScrubList
from ...storage import LABELS, Reader, Writer, locked, remove_leftovers
from .. import writing
from ..catalog import Catalog, Place
from .copier import Copier, filling


def scrub_in_place(catalog: Catalog, place: Place, secrets: Sequence[str]) -> None:
    """Write the session anew under its lock and rename that over it, then remove its saved tails."""
    path, label = place
    writing.check_writable(path)
    disk, target = catalog.disk, os.path.realpath(path)
    try:
        with locked(disk, target, label), Reader.open(disk, target, label) as reader:
            copier = Copier(reader, secrets)
            ScrubList().add(copier.scrubber.listed)  # first, so that after a crash no write brings a string back
            _replace(reader, copier)
            for name in {target, path}:
                remove_leftovers(disk, name)
    except DamageError as error:
        raise SmithError(f"{error}; not replaced: use smith-fork --salvage --scrub FILE {label}") from None


def _replace(reader: Reader, copier: Copier) -> None:
    summary = reader.summary.copy()
    summary.usage = {copier.scrubber.text(model): counts for model, counts in summary.usage.items()}
    for name, text in copier.labels(summary, LABELS).items():
        setattr(summary, name, text)
    writer = Writer.stage(reader.disk, reader.path, reader.id, reader.stored_id, summary.copy(), replace=True)
    with filling(writer):
        copier.source(writer, raise_error)
        for entry in reader.entries():
            copier.entry(writer, entry, entry.parent, copier.goes_on(entry))
        writer.select(reader.leaf)
        writer.set_insertions(reader.insertions)
        writer.set_summary(summary)  # the entries have set their own model
        copier.known(writer, [*reader.sealed()][::-1])
        writer.copy_keys(reader)
        copier.attributes(writer, reader.attributes)
        # The importer made these from the unmasked transcript, so they would let anyone test guesses.
        if cursor := {name: value for name, value in reader.cursor.items() if name not in ("digest", "states")}:
            writer.set_cursor(copier.scrubber.value(cursor))
