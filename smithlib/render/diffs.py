"""The change that a tool call makes, as a diff for reading."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..changes.calls import action_of, kind_of_tool
from ..changes.diffs import diff_lines
from ..changes.model import FileChange
from ..changes.recorded import changes_of_call
from ..core.errors import DamageError
from ..core.model import Entry, ToolCall
from ..storage import Reader
from .about import folder_of
from .calls import relative
from .cutting import is_cut
from .safe import one_line

HUNK_BREAK = "⋮"


@dataclass(frozen=True)
class Diff:
    """Changed and kept lines, each after its sign, and not yet harmless. Other lines name a file or a place."""

    lines: list[str]
    has_failed: bool

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def count(self, sign: str) -> int:
        return sum(line.startswith(sign) for line in self.lines)


def call_diff(call: ToolCall, entry: Entry, session: Reader | None) -> Diff | None:
    """The change as the session recorded it, or else as the call asked for it. None if there is none to show."""
    if is_cut(entry) or kind_of_tool(call.name) not in ("change", "command"):
        return None
    asked = action_of(call).changes
    try:
        recorded = [each.change for each in changes_of_call(session, entry, call)] if session else asked
    except DamageError:
        recorded = asked
    changes, folder = recorded or asked, folder_of(session)
    lines: list[str] = []
    for change in changes:
        if len(changes) > 1 or change.moved_to or change.action == "delete" or not asked:
            lines.append(_file_heading(change, folder))
        lines += _without_ranges(diff_lines(change))
    return Diff(lines, has_failed=not recorded) if lines else None


def _without_ranges(hunks: list[str]) -> Iterator[str]:
    """The lines of the hunks. Of a hunk's heading only the number of its first line is kept, if that is known."""
    for index, line in enumerate(hunks):
        if line[:1] in " +-":
            yield line
        elif line.startswith("@@"):
            first = line.partition(" +")[2].partition(" ")[0].partition(",")[0]
            if index or first not in ("", "0", "1"):
                yield f"{HUNK_BREAK} line {first}" if first else HUNK_BREAK


def _file_heading(change: FileChange, folder: str | None) -> str:
    paths = " → ".join(one_line(relative(path, folder)) for path in change.paths)
    return f"{change.action} {paths}"
