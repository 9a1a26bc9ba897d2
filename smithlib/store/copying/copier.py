"""Carrying the parts of one session over into a new file, masking listed strings on the way."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ...core.errors import DamageError, InputError
from ...core.model import Draft, Text
from ...masking import Masker, cut_off_at, fingerprint
from ...storage import Reader, StoredEntry, Summary, Writer
from .. import digests, writing
from ..editing import mask_labels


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
    """Copies from one reader. Entries were masked when first written, so only the listed `secrets` are masked here."""

    def __init__(self, reader: Reader, secrets: Sequence[str]) -> None:
        if isinstance(secrets, str):  # each of its letters would be masked, and in place for good
            raise InputError("give the strings to scrub as a list, not as one string")
        self.reader = reader
        self.secrets = secrets
        self.masker = Masker.only(secrets)
        self._output = self.masker.stream()

    def labels(self, summary: Summary, names: Sequence[str]) -> dict[str, str | None]:
        labels = {name: getattr(summary, name) for name in names}
        for secret in self.secrets:
            if (title := labels.get("title")) and (at := cut_off_at(title, secret)) >= 0:
                labels["title"] = title[:at] + secret
        return mask_labels(self.masker, labels)

    def entry(self, writer: Writer, entry: StoredEntry, parent: int | None, goes_on: bool, **meta: Any) -> int:
        """Copy an entry, adding `meta`. `goes_on` says that the next one copied continues its last line."""
        if not (self.secrets or meta):
            return writer.copy_entry(entry, parent)
        blocks = entry.blocks
        if self.secrets and entry.kind == "output" and [type(block) for block in blocks] == [Text]:
            # A secret may lie across two entries, so its possible start moves on to the second.
            data = self._output.feed(entry.text.encode("utf-8", "surrogateescape"))
            data += self._output.idle() if goes_on else self._output.finish()
            self._output = self._output if goes_on else self.masker.stream()
            blocks = (Text(data.decode("utf-8", "surrogateescape")),)
        draft = self.masker.draft(Draft(entry.kind, blocks, {**entry.meta, **meta}))
        return writer.append(draft, parent, entry.time_ms, counted=False)

    def goes_on(self, entry: StoredEntry) -> bool:
        is_open = bool(self.secrets) and entry.ends_mid_line and entry.number < self.reader.count
        return is_open and self.reader.continues_line(entry.number + 1)

    def attributes(self, writer: Writer, attributes: dict[str, Any]) -> None:
        """Copy attributes, adding fingerprints by which later writes mask the same strings again."""
        scrubbed = [
            *attributes.get(writing.SCRUBBED, ()),
            *[fingerprint(text, os.urandom(8)) for text in self.secrets],
        ]
        others = {name: value for name, value in attributes.items() if name != writing.SCRUBBED}
        if values := self.masker.value(others) | ({writing.SCRUBBED: scrubbed} if scrubbed else {}):
            writer.set_attributes(values)

    def source(self, writer: Writer, on_gap: Callable[[DamageError], None]) -> None:
        writer.source.copy(self.reader, self.masker.source, lambda image: self.masker.data(image) == image, on_gap)
