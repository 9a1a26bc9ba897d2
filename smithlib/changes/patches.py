"""Reading patches: the `*** Begin Patch` language of Codex and others, and the hunks of a unified diff."""

from __future__ import annotations

from .model import END_OF_FILE, LINES, FileChange, Replacement

_ACTIONS = {"*** Add File": "create", "*** Update File": "edit", "*** Delete File": "delete"}
_STRING_LITERAL = r"""(?s)(["'`])((?:[^\\"'`]++|\\.|(?!\1)["'`])*+)\1"""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def parse_patch(text: str) -> list[FileChange]:
    """The changes of a patch, which may stand inside a shell command."""
    changes: list[FileChange] = []
    for section in ("\n" + text).split("\n*** End Patch"):
        files: list[tuple[str, str, list[str]]] = []
        for line in section.replace("\r\n", "\n").removesuffix("\n").split("\n"):
            heading, _, path = line.partition(": ")
            if heading in _ACTIONS and path.strip():
                files.append((path.strip(), _ACTIONS[heading], []))
            elif files:
                files[-1][2].append(line)
        for change in (_file_change(*file) for file in files):
            if change.action == "create" and (deletion := FileChange(change.path, "delete")) in changes:
                changes.remove(deletion)  # the way to rewrite a file
                change = FileChange(change.path, "edit", after=change.after)
            changes.append(change)
    return changes


def _file_change(path: str, action: str, lines: list[str]) -> FileChange:
    if action == "create":
        return FileChange(path, action, after="".join(line[1:] + "\n" for line in lines if line.startswith("+")))
    moved_to = lines.pop(0).partition(": ")[2].strip() if lines and lines[0].startswith("*** Move to: ") else None
    return FileChange(path, action, replacements=parse_hunks("\n".join(lines)), moved_to=moved_to)


def patches_in_script(script: str) -> list[str]:
    """The string literals of a JavaScript program that hold a patch."""
    if "*** End Patch" not in script:
        return []
    import re

    def unescape(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2])

    literals = [match[2] for match in re.finditer(_STRING_LITERAL, script) if "*** End Patch" in match[2]]
    return [re.sub(r"(?s)\\(?:u([0-9a-fA-F]{4})|(.))", unescape, literal) for literal in literals]


def parse_hunks(text: str) -> tuple[Replacement, ...]:
    """A replacement for each hunk. A hunk starts at `@@`, which line numbers or an anchor may follow."""
    replacements = []
    headings: list[str] = []
    body: list[str] = []
    for line in [*text.rstrip("\n").split("\n"), "@@"] if text.strip("\n") else ():
        if line[:1] in " +-\\":
            body.append(line or " ")
        elif line.startswith("@@") or line == END_OF_FILE:
            if body and line != END_OF_FILE:
                replacements.append(_replacement(headings, body))
                headings, body = [], []
            headings.append(line.removeprefix("@@").strip())
    return tuple(replacements)


def _replacement(headings: list[str], lines: list[str]) -> Replacement:
    old, new = [], []
    for line, following in zip(lines, [*lines[1:], " "], strict=True):
        text = line[1:] if following[0] == "\\" else line[1:] + "\n"  # "\ No newline at end of file"
        if line[0] in " -":
            old.append(text)
        if line[0] in " +":
            new.append(text)
    start = "".join(headings).partition(" ")[0].partition(",")[0]
    if not (start.startswith("-") and start[1:].isdecimal()):
        return Replacement("".join(old), "".join(new), LINES, anchors=tuple(filter(None, headings)))
    # An empty range is numbered by the line before it.
    return Replacement("".join(old), "".join(new), LINES, line=int(start[1:]) + (not old))
