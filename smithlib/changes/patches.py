"""Reading patches: the `*** Begin Patch` language of Codex and others, and the hunks of a unified diff."""

from __future__ import annotations

from .model import LINES, FileChange, Replacement

_ACTIONS = {"*** Add File": "create", "*** Update File": "edit", "*** Delete File": "delete"}


def parse_patch(text: str) -> list[FileChange]:
    """The changes of a patch, which may stand inside a shell command."""
    changes = []
    for section in ("\n" + text).split("\n*** End Patch"):
        files: list[tuple[str, str, list[str]]] = []
        for line in section.replace("\r\n", "\n").removesuffix("\n").split("\n"):
            heading, _, path = line.partition(": ")
            if heading in _ACTIONS and path.strip():
                files.append((path.strip(), _ACTIONS[heading], []))
            elif files:
                files[-1][2].append(line)
        changes += [_file_change(*file) for file in files]
    return changes


def _file_change(path: str, action: str, lines: list[str]) -> FileChange:
    if action == "create":
        return FileChange(path, action, after="".join(line[1:] + "\n" for line in lines if line.startswith("+")))
    moved_to = lines.pop(0).partition(": ")[2].strip() if lines and lines[0].startswith("*** Move to: ") else None
    return FileChange(path, action, replacements=parse_hunks(lines), moved_to=moved_to)


def parse_hunks(lines: list[str]) -> tuple[Replacement, ...]:
    """A replacement for each hunk. A hunk starts at `@@`, which line numbers or an anchor may follow."""
    hunks = [["@@"]]
    for line in lines:
        if line.startswith("@@"):
            hunks.append([line])
        elif line[:1] in " +-\\":
            hunks[-1].append(line or " ")
    return tuple(_replacement(hunk[0], hunk[1:]) for hunk in hunks if hunk[1:])


def _replacement(heading: str, lines: list[str]) -> Replacement:
    old, new = [], []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        text = line[1:] if following.startswith("\\") else line[1:] + "\n"  # "\ No newline at end of file"
        if line[0] in " -":
            old.append(text)
        if line[0] in " +":
            new.append(text)
    start = heading.removeprefix("@@ -").partition(" ")[0].partition(",")[0]
    if not start.isdecimal():
        return Replacement("".join(old), "".join(new), LINES, anchor=heading[2:].strip())
    # An empty range is numbered by the line before it.
    return Replacement("".join(old), "".join(new), LINES, line=int(start) + (not old))
