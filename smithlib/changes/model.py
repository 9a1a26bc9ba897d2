"""A change to one file, whichever agent made it."""

from __future__ import annotations

from ..core.model import Value

# How the old text of a replacement is found in the file.
ONCE = "once"  # as any stretch of text, which occurs once
EVERYWHERE = "everywhere"  # as any stretch of text, wherever it occurs
LINES = "lines"  # as whole lines, after those of the replacement before it


class Replacement(Value):
    """Old text and the new text that took its place. Either may hold unchanged lines too.

    `line` is the number of the old text's first line, where that was recorded. `anchor` is a line that
    stands somewhere above the old text.
    """

    __slots__ = __match_args__ = ("old", "new", "match", "line", "anchor")

    def __init__(self, old: str, new: str, match: str = ONCE, line: int | None = None, anchor: str = "") -> None:
        self.old = old
        self.new = new
        self.match = match
        self.line = line
        self.anchor = anchor


class FileChange(Value):
    """What is known of a change: the file's whole text `before` and `after` it, or else its `replacements`.

    `action` is "create", "edit", "delete", or "write" if the file may or may not have been there before.
    A text that is not known is None.
    """

    __slots__ = __match_args__ = ("path", "action", "before", "after", "replacements", "moved_to")

    def __init__(
        self,
        path: str,
        action: str,
        before: str | None = None,
        after: str | None = None,
        replacements: tuple[Replacement, ...] = (),
        moved_to: str | None = None,
    ) -> None:
        self.path = path
        self.action = action
        self.before = "" if action == "create" else before
        self.after = "" if action == "delete" else after
        self.replacements = replacements
        self.moved_to = moved_to

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, self.moved_to) if self.moved_to else (self.path,)
