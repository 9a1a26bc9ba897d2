"""The failures that only resident sessions have."""

from ..core.errors import SmithError, WriteError


class ClosedError(SmithError):
    """The session's lifecycle is Closed, so it takes no changes until it is reopened."""


class PayloadError(SmithError):
    """A Cold payload is corrupt, or does not belong to the metadata kept beside it."""


class UnsavedError(WriteError):
    """A change is not durable yet. It is kept in memory, and written once the disk works again."""
