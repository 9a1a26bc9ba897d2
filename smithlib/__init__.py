"""Durable, searchable sessions for coding agents. `Store` is the way in."""

from .api import Store
from .errors import BusyError, DamageError, InputError, NotFoundError, SmithError, WriteError
from .filters import Filter
from .model import Entry, Image, Ref, Text, Thinking, ToolCall, ToolResult

__version__ = "0.1.0"

__all__ = [
    "BusyError",
    "DamageError",
    "Entry",
    "Filter",
    "Image",
    "InputError",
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
