"""A prompt made of the command line's words and whatever is piped in."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from select import select

from ...context.images import as_image, checked_size
from ...core.errors import InputError
from ...core.model import Block, Text

_INPUT_BYTES = 16 << 20
_PATIENCE_SECONDS = 1


def read_prompt(words: Sequence[str], piped: bool, say: Callable[[str], None]) -> list[Block]:
    """Join the words and the piped text or image. The list is empty if there is nothing to send."""
    data = _read_all(say) if piped else b""
    image = as_image(data)
    texts = [" ".join(words), "" if image else data.decode("utf-8-sig", "surrogateescape")]
    return [*(Text(text) for text in texts if text.strip()), *([checked_size(image)] if image else [])]


def _read_all(say: Callable[[str], None]) -> bytes:
    data = bytearray()
    patience: float | None = _PATIENCE_SECONDS
    while len(data) <= _INPUT_BYTES:
        if not select([0], [], [], patience)[0]:
            say("waiting for standard input to end; use --no-stdin to go on without it")
            patience = None
        elif piece := os.read(0, 1 << 20):
            data += piece
        else:
            return bytes(data)
    raise InputError(f"standard input is longer than the limit of {_INPUT_BYTES >> 20} MiB; name the file instead")
