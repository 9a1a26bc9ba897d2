"""What makes an entry fit for its place in a session, for the writer and for whoever accepts changes ahead of it."""

from collections.abc import Callable

from ..core import limits
from ..core.errors import InputError
from ..core.model import Draft
from .keys import MAX_VALUE
from .summary import check_label


def check_number(number: int | None, count: int, session: str) -> int | None:
    if number is not None and (type(number) is not int or not 0 < number <= count):
        raise InputError(f"{session}:{number}: no such entry")
    return number


def check_entry(draft: Draft, parent: int | None, time_ms: int, branch_runs: Callable[[int, int], list[range]]) -> None:
    """Refuse an entry whose time, model or compaction is unfit. Encoding checks the rest."""
    if not limits.EARLIEST_MS <= time_ms <= limits.LATEST_MS:
        raise InputError("an entry's time must lie in the years 1 to 9999")
    if draft.kind == "assistant" and isinstance(model := draft.meta.get("model"), str):
        check_label("model", model)
    if draft.kind == "compaction" and (kept := draft.meta.get("first_kept")) is not None:
        runs = branch_runs(parent or 0, kept) if type(kept) is int and kept > 0 else []
        if not runs or runs[0].start != kept:
            raise InputError(f"a compaction can keep only an entry of its own branch, not {kept}")


def check_remembered(number: int) -> None:
    if type(number) is not int or not 0 <= number <= MAX_VALUE:
        raise InputError(f"a remembered number must lie between 0 and {MAX_VALUE}")


def is_system_prompt(draft: Draft) -> bool:
    return draft.kind == "system" and not draft.meta.get("injected")
