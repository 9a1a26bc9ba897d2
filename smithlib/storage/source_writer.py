"""Adding imported source to a session, from a transcript or from another session."""

from collections.abc import Callable, Iterable

from ..core.errors import DamageError
from . import records, sealing
from .reader import Reader
from .source import decode_source, encode_source, source_chunks
from .transaction import Transaction

_COPY_BATCH = 4 << 20


class SourceWriter:
    """Stores what it is given, so its callers mask the bytes first."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction

    def add(self, masked: bytes, images: Iterable[bytes], restart: bool) -> None:
        """Keep whole lines. `images` are those whose base64 they may hold; `restart` begins a new version."""
        transaction = self._transaction
        state = transaction.state
        # Search scans a segment from its first entry to its last, so keep bulk from between them.
        if state.loose_entries and sealing.tail_bytes(state, transaction.appender.end) >= sealing.WORTH_SEALING:
            transaction.seal()
        for body in encode_source(masked, images, restart, transaction.place_image):
            transaction.add(records.SOURCE, body)
            transaction.seal_if_due()

    def copy(
        self,
        reader: Reader,
        mask: Callable[[bytes], bytes],
        keeps_image: Callable[[bytes], bool],
        on_gap: Callable[[DamageError], None],
    ) -> None:
        """Copy the newest version of another session's source, leaving out the chunks that go to `on_gap`."""
        pending, images, restart = bytearray(), [], True
        for offset, body in source_chunks(reader.log, reader.state.end, on_gap):
            try:
                pieces = list(decode_source(reader.log, offset, body))
            except DamageError as error:
                on_gap(error)
                continue
            for piece, image in pieces:
                if image is None or keeps_image(image):
                    pending += piece
                    images += [image] if image else []
            if len(pending) >= _COPY_BATCH and (end := pending.rfind(b"\n") + 1):
                self.add(mask(bytes(pending[:end])), images, restart)
                pending, images, restart = pending[end:], [], False
        if pending:
            self.add(mask(bytes(pending)), images, restart)
