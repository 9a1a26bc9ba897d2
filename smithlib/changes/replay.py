"""Making a change again, to a text in memory."""

from __future__ import annotations

from .model import END_OF_FILE, EVERYWHERE, LINES, WITH_NEWLINE, FileChange, Replacement, split_lines


def apply_change(change: FileChange, text: str) -> str | None:
    """The file's text after the change, or None if the change does not fit `text` in exactly one way."""
    if change.after is not None:
        return change.after
    if not change.replacements:
        return text if change.moved_to else None
    if change.replacements[0].match == LINES:
        is_numbered = change.replacements[0].line is not None
        if text and not (is_numbered or text.endswith("\n")):  # apply_patch ends the last line
            text += "\n"
        return _replace_lines(change.replacements, split_lines(text))
    for replacement in change.replacements:
        old, new = replacement.old, replacement.new
        if 0 < text.count("\r\n") == text.count("\n"):  # models leave out carriage returns, and tools put them back
            old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
        if replacement.match == WITH_NEWLINE and old + "\n" in text:
            old += "\n"
        found = text.count(old)
        if not found or (found > 1 and replacement.match != EVERYWHERE):
            return None
        text = text.replace(old, new)
    return text


def _replace_lines(replacements: tuple[Replacement, ...], lines: list[str]) -> str | None:
    pieces, done = [], 0
    for replacement in replacements:
        old = split_lines(replacement.old)
        start = _find_lines(replacement, old, lines, done)
        if start is None:
            return None
        pieces += [*lines[done:start], replacement.new]
        done = start + len(old)
    return "".join(pieces + lines[done:])


def _find_lines(replacement: Replacement, old: list[str], lines: list[str], first: int) -> int | None:
    """Where the old lines start: at the recorded line, or else at their first place after the anchors."""
    last = len(lines) - len(old)
    if replacement.line is not None:
        first, last = max(first, replacement.line - 1), min(last, replacement.line - 1)
    elif not old or END_OF_FILE in replacement.anchors:
        first = max(first, last)
    else:
        for anchor in replacement.anchors:
            first = next((index for index in range(first, len(lines)) if lines[index].strip() == anchor), last) + 1
    return next((start for start in range(first, last + 1) if lines[start : start + len(old)] == old), None)
