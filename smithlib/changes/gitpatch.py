"""A change as a patch for `git apply`."""

from __future__ import annotations

from ..core.model import Ref, Value
from .diffs import diff_lines
from .model import LINES, FileChange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PLACEHOLDER_START = "[masked:"


class Patch(Value):
    """One change to one file. `inexact` says why `diff` may not apply, or may not give the real text."""

    __slots__ = __match_args__ = ("ref", "time_ms", "path", "added", "removed", "diff", "inexact")

    def __init__(
        self, ref: Ref, time_ms: int, path: str, added: int, removed: int, diff: str, inexact: str | None
    ) -> None:
        self.ref = ref
        self.time_ms = time_ms
        self.path = path
        self.added = added
        self.removed = removed
        self.diff = diff
        self.inexact = inexact

    def to_json(self) -> dict[str, Any]:
        names = ("path", "added", "removed", "diff", "inexact")
        return {"ref": str(self.ref), **{name: getattr(self, name) for name in names}}


class PatchSeries:
    """Makes patches that are to be applied in their order."""

    def __init__(self) -> None:
        self._written: set[str] = set()

    def add(self, ref: Ref, time_ms: int, change: FileChange, named: Callable[[str], str], flaw: str | None) -> Patch:
        """`named` gives a path as the patch should name it, and `flaw` is a reason for inexactness found elsewhere."""
        old, new = named(change.path), named(change.paths[-1])
        hunks = diff_lines(change, for_git=True)
        # Git makes all its removals first, and reads the source of a rename from before the whole series.
        removes_written = old in self._written and (change.action == "delete" or old != new)
        self._written.add(new)
        lines = _header(change, old, new, bool(hunks), is_rename=old != new and not (removes_written and hunks)) + hunks
        diff = "".join(line + "\n" for line in lines) if len(lines) > 1 else ""
        if old.startswith("/") or new.startswith("/"):
            flaw = "the file lies outside the project"
        elif PLACEHOLDER_START in diff:
            flaw = "a placeholder stands for a secret"
        flaw = flaw or _missing(change, hunks)
        if removes_written and not flaw:
            flaw = f"git apply leaves {old} in place if it is given the earlier patches at the same time"
        added, removed = (sum(line.startswith(sign) for line in hunks) for sign in "+-")
        return Patch(ref, time_ms, new, added, removed, diff, flaw)


def _header(change: FileChange, old: str, new: str, has_hunks: bool, is_rename: bool) -> list[str]:
    source, target = _quoted("a/" + old), _quoted("b/" + new)
    lines = [f"diff --git {source} {target}"]
    if change.action in ("create", "write"):
        lines, source = [*lines, "new file mode 100644"], "/dev/null"
    elif change.action == "delete":
        lines, target = [*lines, "deleted file mode 100644"], "/dev/null"
    elif is_rename:
        lines += [f"rename from {_quoted(old)}", f"rename to {_quoted(new)}"]
    if has_hunks:  # as in git's own patches, a tab ends a name with a space in it
        lines += [f"{mark} {name}" + "\t" * (" " in name) for mark, name in (("---", source), ("+++", target))]
    return lines


def _quoted(path: str) -> str:
    if path.isprintable() and '"' not in path:
        return path
    data = path.encode("utf-8", "backslashreplace")
    return (
        '"' + "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in data) + '"'
    )


def _missing(change: FileChange, hunks: list[str]) -> str | None:
    """What git needs and the history does not hold."""
    if change.before is not None and change.after is not None:
        return None
    if change.action == "write":
        return "whether the file was there before is not recorded"
    if change.action == "delete":
        return "the deleted text is not recorded"
    if not change.replacements and change.after is not None:
        return "the text that was written over is not recorded"
    if not change.replacements:
        return None if change.moved_to else "the change is not recorded as text"
    if all(each.line is not None and each.old for each in change.replacements):
        return None
    # Git finds a hunk by its lines, but takes one with no context below it for the end of the file.
    last_lines = [line for line, following in zip(hunks, [*hunks[1:], "@@"], strict=False) if following[:2] == "@@"]
    if all(each.match == LINES for each in change.replacements) and all(line[0] == " " for line in last_lines):
        return None
    return "its place in the file is not recorded"
