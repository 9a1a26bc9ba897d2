"""Advice for a person who has found nothing."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..store.api import Store
    from .console import Console


def advise_if_empty(store: Store, console: Console) -> bool:
    """Tells a person on a terminal how to fill the default store, if it is empty. Says whether it did."""
    is_needed = console.is_terminal and not store.catalog.required and not store.catalog.paths()
    if is_needed:
        console.say("there are no sessions yet; run smith-import to bring in those of your coding agents")
    return is_needed
