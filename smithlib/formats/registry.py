"""Which tool wrote a file, which session it is, and the id that it gets."""

from __future__ import annotations

from hashlib import blake2b
from itertools import chain, islice
from typing import TYPE_CHECKING

from ..core.errors import InputError
from ..store.writing import id_from
from .claude import Claude
from .codex import Codex
from .exported import Exported
from .gemini import Gemini
from .pi import Pi

if TYPE_CHECKING:
    from collections.abc import Iterator

    from .records import Record
    from .steps import Format

FORMATS: tuple[type[Format], ...] = (Exported, Gemini, Codex, Pi, Claude)
_PATIENCE = 100  # lines of no known shape before a file is given up


def session_id(tool: str, name: str) -> str:
    return id_from(blake2b(f"{tool}\0{name}".encode("utf-8", "surrogatepass"), digest_size=12).digest())


def recognise(values: Iterator[Record | bytes]) -> tuple[type[Format], Iterator[Record]] | None:
    """The format, and the records from the first that shows it. None if there is nothing to go by."""
    value = None
    for value in islice(values, _PATIENCE):
        for format in FORMATS if isinstance(value, dict) else ():
            if isinstance(value, dict) and format.recognises(value):
                return format, (record for record in chain([value], values) if isinstance(record, dict))
    if value is None:
        return None
    if isinstance(value, bytes) and value.startswith(b"{"):
        raise InputError("not valid JSON; skipped")
    raise InputError("not a transcript of Claude Code, Codex, pi, Gemini CLI or smith; skipped")
