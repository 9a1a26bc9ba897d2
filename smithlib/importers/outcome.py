"""What importing one file came to. It crosses from worker processes, so it is made of plain data."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CREATED, EXTENDED, UNCHANGED, IGNORED, BUSY, FAILED = "created", "extended", "unchanged", "ignored", "busy", "failed"


class Outcome:
    """`problems` are messages, each naming its file. `offers` are titles for whichever session holds a record."""

    def __init__(self, path: str, size: int = 0) -> None:
        self.path = path
        self.size = size
        self.result = UNCHANGED
        self.session: str | None = None
        self.entries = 0
        self.problems: list[str] = []
        self.offers: dict[str, str] = {}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Outcome:
        outcome = cls("")
        vars(outcome).update(fields)
        return outcome
