"""What the store needs to know of an import's cursor."""

from typing import Any


def last_selected(stored: dict[str, Any]) -> int:
    """The entry that the last import selected, from a stored cursor of either format."""
    return int(stored.get("place", {}).get("tip", stored.get("selected", 0)))
