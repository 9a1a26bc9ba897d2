"""Durable, searchable sessions for coding agents. `Store` is the way in."""

from .core.errors import BusyError, DamageError, InputError, MissingKeyError, NotFoundError, SmithError, WriteError
from .core.model import Entry, Image, Ref, Text, Thinking, ToolCall, ToolResult
from .store.api import Store
from .store.filters import Filter

__version__ = "0.2.0"

__all__ = [
    "BusyError",
    "DamageError",
    "Entry",
    "Filter",
    "Image",
    "InputError",
    "MissingKeyError",
    "NotFoundError",
    "Ref",
    "SmithError",
    "Store",
    "Text",
    "Thinking",
    "ToolCall",
    "ToolResult",
    "WriteError",
]
