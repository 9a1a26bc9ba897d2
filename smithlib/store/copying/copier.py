"""Carrying the parts of one session over into a new file, masking listed strings on the way."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ...core.errors import DamageError
from ...core.model import Masked
from ...masking import SCRUBBED_ATTRIBUTE, Scrubber, add_known, cut_off_at
from ...storage import Reader, SourceBatch, StoredEntry, Summary, Writer
from .. import digests


@contextmanager
def filling(writer: Writer) -> Iterator[None]:
    """Fill a staged file, which gets its name if all goes well and otherwise leaves nothing."""
    try:
        with writer.change():
            yield
        writer.close(digests.BUILDERS)
    finally:
        writer.abandon()


class Copier:
    """Copies from one reader. Entries were masked when first written, so only scrubbed strings are masked here."""

    def __init__(self, reader: Reader, secrets: Sequence[str]) -> None:
        self.reader = reader
        self.scrubber = Scrubber(reader.id, secrets)

    def labels(self, summary: Summary, names: Sequence[str]) -> dict[str, str | None]:
        labels = {name: getattr(summary, name) for name in names}
        for secret in self.scrubber.listed:
            if (title := labels.get("title")) and (at := cut_off_at(title, secret)) >= 0:
                labels["title"] = title[:at] + secret
        return {name: text and self.scrubber.text(text) for name, text in labels.items()}

    def entry(self, writer: Writer, entry: StoredEntry, parent: int | None, goes_on: bool, **meta: Any) -> int:
        """Copy an entry, adding `meta`. `goes_on` says that the next one copied continues its last line."""
        if not (self.scrubber.active or meta):
            return writer.copy_entry(entry, parent)
        draft = Masked(entry.kind, entry.blocks, {**entry.meta, **meta}, entry.sealed)
        if self.scrubber.active and not self.scrubber.passes_over(draft):
            draft = self.scrubber.draft(draft, goes_on)
        elif not meta:
            return writer.copy_entry(entry, parent)
        return writer.append(draft, parent, entry.time_ms, counted=False)

    def goes_on(self, entry: StoredEntry) -> bool:
        is_open = self.scrubber.active and entry.ends_mid_line and entry.number < self.reader.count
        return is_open and self.reader.continues_line(entry.number + 1)

    def known(self, writer: Writer, oldest_first: Iterable[bytes]) -> None:
        """Copy the sealed secrets that the session remembers."""
        for sealed in filter(self.scrubber.keeps_known, oldest_first):
            add_known(writer, sealed)

    def attributes(self, writer: Writer, attributes: dict[str, Any]) -> None:
        values = self.scrubber.value({name: value for name, value in attributes.items() if name != SCRUBBED_ATTRIBUTE})
        if fingerprints := [*filter(self.scrubber.keeps_fingerprint, attributes.get(SCRUBBED_ATTRIBUTE, ()))]:
            values[SCRUBBED_ATTRIBUTE] = fingerprints
        if values:
            writer.set_attributes(values)

    def source(self, writer: Writer, on_gap: Callable[[DamageError], None]) -> None:
        writer.source.copy_from(self.reader, self._batch, on_gap)

    def _batch(self, batch: SourceBatch) -> SourceBatch:
        if not self.scrubber.active:
            return batch
        for image in filter(self.scrubber.holds_listed, batch.images):
            batch = batch.without(image)
        return SourceBatch(*self.scrubber.source(batch.data, batch.sealed), batch.images)
