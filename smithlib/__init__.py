"""Durable, searchable sessions for coding agents. `Store` is the way in."""

from .errors import BusyError, DamageError, InputError, NotFoundError, SmithError, WriteError
from .model import Entry, Image, Ref, Text, Thinking, ToolCall, ToolResult

__version__ = "0.1.0"

__all__ = [
    "BusyError",
    "DamageError",
    "Entry",
    "Image",
    "InputError",
    "NotFoundError",
    "Ref",
    "SmithError",
    "Text",
    "Thinking",
    "ToolCall",
    "ToolResult",
    "WriteError",
]
