"""Which tool wrote a file."""

from collections.abc import Iterator
from itertools import chain, islice

from ..core.errors import InputError
from .base import Format
from .exported import Exported
from .records import Record
from .registry import TOOLS

FORMATS: tuple[type[Format], ...] = (Exported, *(tool.format() for tool in TOOLS))
_LINES_TRIED = 100


def recognise(values: Iterator[Record | bytes]) -> tuple[type[Format], Iterator[Record]] | None:
    """The format, and the records from the first that shows it. None if the file is empty."""
    value = None
    for value in islice(values, _LINES_TRIED):
        if isinstance(value, dict) and (format := next((it for it in FORMATS if it.recognises(value)), None)):
            return format, (record for record in chain([value], values) if isinstance(record, dict))
    if value is None:
        return None
    if isinstance(value, bytes) and value.startswith(b"{"):
        raise InputError("not valid JSON; skipped")
    titles = sorted((tool.title for tool in TOOLS), key=str.lower)
    raise InputError(f"not a transcript of {', '.join(titles)} or smith; skipped")
