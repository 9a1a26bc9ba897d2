"""A change to one file, whichever agent made it."""

from __future__ import annotations

from ..core.model import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RESULT_REACH = 500  # how many entries after its call the result of a change is looked for

# How the old text of a replacement is found in the file.
ONCE = "once"  # as any stretch of text, which occurs once
EVERYWHERE = "everywhere"  # as any stretch of text, wherever it occurs
WITH_NEWLINE = "with newline"  # as ONCE, and a newline that follows goes with it
LINES = "lines"  # as whole lines, after those of the replacement before it

END_OF_FILE = "*** End of File"  # as the last anchor: the old text ends the file


class Replacement(Value):
    """Old text and the new text that took its place. Either may hold unchanged lines too.

    `line` is the number of the old text's first line, where that was recorded. `anchors` are lines that
    stand, in order, somewhere above the old text.
    """

    __slots__ = __match_args__ = ("old", "new", "match", "line", "anchors")

    def __init__(
        self, old: str, new: str, match: str = ONCE, line: int | None = None, anchors: tuple[str, ...] = ()
    ) -> None:
        self.old = old
        self.new = new
        self.match = match
        self.line = line
        self.anchors = anchors

    def lines(self) -> tuple[list[str], list[str]]:
        """The old and the new lines. A text that may stop in the middle of a line is given that line's end."""
        old, new = self.old, self.new
        if self.match != LINES and not all(text.endswith("\n") for text in (old, new) if text):
            old, new = (text and text + "\n" for text in (old, new))
        return split_lines(old), split_lines(new)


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

    def as_replacements(self) -> tuple[Replacement, ...]:
        """The change as replacements, also where it is known by its whole texts."""
        if self.after is None or (self.before is None and self.replacements):
            return self.replacements
        return (Replacement(self.before or "", self.after, LINES, line=1),)

    def replace(self, **fields: Any) -> FileChange:
        return FileChange(**{**dict(zip(self.__match_args__, self._values(), strict=True)), **fields})

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, self.moved_to) if self.moved_to else (self.path,)


def split_lines(text: str) -> list[str]:
    """The lines with their ends. As for git, only a newline ends one."""
    *lines, last = text.split("\n")
    return [line + "\n" for line in lines] + ([last] if last else [])
