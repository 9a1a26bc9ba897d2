"""What importing one source came to."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CREATED, EXTENDED, UNCHANGED, IGNORED, BUSY, FAILED = "created", "extended", "unchanged", "ignored", "busy", "failed"


class Outcome:
    """`problems` are messages, each naming its file. `titling` is for `Titles`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.size = 0  # of the file, on the last of its outcomes
        self.result = UNCHANGED
        self.session: str | None = None
        self.entries = 0
        self.problems: list[str] = []
        self.titling: dict[str, Any] = {}
