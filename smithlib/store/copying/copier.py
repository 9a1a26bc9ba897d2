"""Carrying the parts of one session over into a new file, masking listed strings on the way."""

from __future__ import annotations

import os
from contextlib import contextmanager

from ...core.errors import InputError
from ...core.model import KINDS, Draft, Text
from ...masking import Masker, fingerprint
from ...masking.exact import cut_off_at
from ...storage import keys, layout
from ...storage.encoder import Encoded
from .. import writing
from ..session import mask_labels

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from ...storage.entry import StoredEntry
    from ...storage.reader import Reader
    from ...storage.summary import Summary
    from ...storage.writer import Writer


_SOURCE_BATCH = 4 << 20


@contextmanager
def filling(writer: Writer) -> Iterator[None]:
    """The staged file gets its name if all goes well, and otherwise leaves nothing."""
    try:
        with writer.transaction:
            yield
        writer.transaction.close()
    finally:
        writer.transaction.abandon()


class Copier:
    """Stored entries were masked when first written, so only the listed `secrets` are masked here."""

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
        """`goes_on` says that the next entry copied continues this one's last line."""
        if not (self.secrets or meta or entry.flags & layout.HAS_IMAGES):
            structure = entry.body[layout.HEAD.size : entry.text_start]
            kind = KINDS.index(entry.kind)
            encoded = Encoded(kind, entry.flags, entry.block_count, structure, entry.size, entry.pieces())
            return writer.append_encoded(encoded, parent, entry.time_ms, entry.system == entry.number)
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
        if not (self.secrets and entry.flags & layout.OPEN and entry.number < self.reader.count):
            return False
        segment, table = self.reader.index.locate(entry.number + 1)
        return bool(table.flags[entry.number + 1 - segment.first] & layout.CONTINUES)

    def attributes(self, writer: Writer, attributes: dict[str, Any]) -> None:
        """Fingerprints let later writes, such as the next import, mask the same strings again."""
        scrubbed = [
            *attributes.get(writing.SCRUBBED, ()),
            *[fingerprint(text, os.urandom(8)) for text in self.secrets],
        ]
        others = {name: value for name, value in attributes.items() if name != writing.SCRUBBED}
        if values := self.masker.value(others) | ({writing.SCRUBBED: scrubbed} if scrubbed else {}):
            writer.set_attributes(values)

    def keys(self, writer: Writer) -> None:
        for block in keys.recorded_keys(self.reader.log, self.reader.state.end):
            for key, value in block.items():
                if not key.startswith(keys.IMAGE_PREFIX):
                    writer.remember(key, value)

    def source(self, writer: Writer, chunks: Iterator[tuple[int, bytes]]) -> None:
        from ...storage.source import decode_source

        pending, images, restart = bytearray(), [], True
        for offset, body in chunks:
            for piece, image in decode_source(self.reader.log, offset, body):
                if image and self.masker.data(image) != image:
                    piece, image = b"", None
                pending += piece
                images += [image] if image else []
            if len(pending) >= _SOURCE_BATCH and (end := pending.rfind(b"\n") + 1):
                writer.add_source(self.masker.source(bytes(pending[:end])), images, restart)
                pending, images, restart = pending[end:], [], False
        if pending:
            writer.add_source(self.masker.source(bytes(pending)), images, restart)
