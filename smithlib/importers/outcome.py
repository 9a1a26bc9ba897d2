"""What importing one source came to."""

from __future__ import annotations

CREATED, EXTENDED, UNCHANGED, IGNORED, BUSY, FAILED = "created", "extended", "unchanged", "ignored", "busy", "failed"
MAPPED_AGAIN = "mapped again"


class Outcome:
    """`problems` are messages, each naming its file."""

    def __init__(self, path: str, stamp: str = "") -> None:
        self.path = path
        self.size = 0  # of the file, on the last of its outcomes
        self.result = UNCHANGED
        self.session: str | None = None
        self.entries = 0
        self.problems: list[str] = []
        # The source need not be read again while it has `stamp`, and the `watched` files have their joint stamp.
        self.stamp = stamp
        self.watched: list[str] = []
        self.watched_stamp = ""
        self.is_skipped = False  # no session records those stamps, so the skip list must
        self.offers: dict[str, str] = {}  # titles for whichever session holds the record with that key
        self.ends: list[str] = []  # the keys of the session's last records, while it waits for such a title
