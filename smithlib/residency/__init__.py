"""Many sessions in one process, in memory that follows the working set. See docs/residency.md."""

from .editor import Editor
from .errors import ClosedError, PayloadError, UnsavedError
from .metadata import ACTIVE, CLOSED, Metadata
from .pool import Residency
from .reader import ResidentReader

__all__ = [
    "ACTIVE",
    "CLOSED",
    "ClosedError",
    "Editor",
    "Metadata",
    "PayloadError",
    "Residency",
    "ResidentReader",
    "UnsavedError",
]
