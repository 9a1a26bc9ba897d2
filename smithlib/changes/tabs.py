"""Putting back the tabs in Claude Code's recorded diffs, which show each tab of an indentation as two spaces."""

from __future__ import annotations

import re

from .model import FileChange, Replacement

_TABBED = re.compile(r"^\t", re.MULTILINE)
_SPACED = re.compile(r"^  ", re.MULTILINE)
_PAIRS = re.compile(r"^(?:  )+")


def uses_tabs(text: str) -> bool | None:
    """Whether more of a text's lines are indented with tabs than with spaces. None if none is indented."""
    tabbed, spaced = len(_TABBED.findall(text)), len(_SPACED.findall(text))
    return tabbed > spaced if tabbed or spaced else None


def restore_tabs(change: FileChange, exact: str, has_tabs: bool) -> FileChange:
    """The change with each line as it stands in the text `exact`. The others get tabs if the file `has_tabs`."""
    originals = {_expanded(line): line for line in exact.split("\n")}

    def restored(line: str) -> str:
        if line in originals or not has_tabs:
            return originals.get(line, line)
        return _PAIRS.sub(lambda pairs: "\t" * (len(pairs[0]) // 2), line)

    def whole(text: str) -> str:
        return "\n".join(map(restored, text.split("\n")))

    hunks = (Replacement(whole(hunk.old), whole(hunk.new), hunk.match, hunk.line) for hunk in change.replacements)
    return change.replace(replacements=tuple(hunks))


def _expanded(line: str) -> str:
    rest = line.lstrip("\t")
    return "  " * (len(line) - len(rest)) + rest
