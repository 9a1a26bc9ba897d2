"""Telling a session's own entries from those that a fork copied into it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.model import Entry
    from ..storage import Reader


def is_copy(reader: Reader, entry: Entry) -> bool:
    """An agent's fork marks its copies. Those of smith's own are older than their session."""
    summary = reader.summary
    is_forked = summary.origin is not None and summary.source == "smith" and entry.time_ms < summary.created
    return is_forked or bool(entry.meta.get("inherited"))
