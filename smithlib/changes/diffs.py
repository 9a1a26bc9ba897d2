"""A change as the hunks of a unified diff."""

from __future__ import annotations

from .model import FileChange

CONTEXT = 3
UNKNOWN_PLACE = "(line unknown)"
_NO_NEWLINE = "\\ No newline at end of file"


def marked_lines(old: list[str], new: list[str]) -> list[str]:
    """Every line of both texts, after a sign: "-" if it was removed, "+" if added, and " " if kept."""
    # Most edits touch the middle of a long text, and the matcher's time grows faster than its input.
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    above, below = ([" " + line for line in lines] for lines in (old[:head], old[len(old) - tail :]))
    return above + _compared(removed, added) + below


def _compared(old: list[str], new: list[str]) -> list[str]:
    if set(old).isdisjoint(new):
        return ["-" + line for line in old] + ["+" + line for line in new]
    from difflib import SequenceMatcher  # it loads `re`

    marked = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        marked += [(" " if tag == "equal" else "-") + line for line in old[old_start:old_end]]
        marked += ["+" + line for line in new[new_start:new_end] if tag != "equal"]
    return marked


def _common_length(first: list[str], second: list[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((count for count, (a, b) in pairs if a != b), min(len(first), len(second)))


def diff_lines(change: FileChange, for_git: bool = False) -> list[str]:
    """The lines of the change's hunks, without their newlines.

    A hunk whose place is unknown starts with a bare @@, or `for_git` with the numbers from which git must search.
    """
    lines: list[str] = []
    growth, earliest = 0, 2  # git would look for a hunk numbered 1 only at the top
    for replacement in change.as_replacements():
        old, new = replacement.lines()
        for line in _hunks(marked_lines(old, new), replacement.line or earliest, growth):
            if replacement.line is None and line.startswith("@@"):
                line = f"{line} {UNKNOWN_PLACE}" if for_git else "@@"
            lines.append(line)
        growth += len(new) - len(old)
        earliest += len(old)
    return lines


def _hunks(marked: list[str], first_line: int, growth: int) -> list[str]:
    spans: list[list[int]] = []
    for index in (index for index, line in enumerate(marked) if line[0] != " "):
        if spans and index - CONTEXT <= spans[-1][1]:
            spans[-1][1] = index + CONTEXT + 1
        else:
            spans.append([max(index - CONTEXT, 0), index + CONTEXT + 1])
    lines, done, old_start = [], 0, first_line
    for start, end in spans:
        hunk = marked[start:end]
        old_start += start - done
        old_count, new_count = (sum(line[0] != sign for line in hunk) for sign in "+-")
        ranges = f"-{_range(old_start, old_count)} +{_range(old_start + growth, new_count)}"
        lines.append(f"@@ {ranges} @@")
        for line in hunk:
            lines += [line[:-1]] if line.endswith("\n") else [line, _NO_NEWLINE]
        done, old_start, growth = end, old_start + old_count, growth + new_count - old_count
    return lines


def _range(start: int, count: int) -> str:
    return str(start) if count == 1 else f"{start - (not count)},{count}"
