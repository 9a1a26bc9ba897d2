"""Telling from a shell command's text what it may have done to a file, which no call would record.

Only the usual ways are known. What any other program does when it runs cannot be told from its name.
"""

from __future__ import annotations

import re

_FORMATTERS = r"black|isort|autopep8|yapf|rustfmt|dprint|(?:go|cargo|deno|terraform|zig|run)\s+(?:fmt|format)"
# These rewrite the files that they name, or with a folder or a glob any file.
_REWRITES = re.compile(
    rf"\b(?:{_FORMATTERS}|ruff\s+format|make\s+(?:fmt|format)|pre-commit\s+run)\b(?!.*--(?:check|diff))"
    r"|\b(?:sed|perl|clang-format)\b.*\s(?:-[a-zA-Z0-9]*i|--in-place)"
    r"|\b(?:gofmt|gofumpt|goimports|shfmt)\b.*\s-w\b|\s--(?:fix|write)\b"
    r"|\bgit\s+(?:restore|checkout(?!\s+-b)|switch(?!\s+-c)|stash(?!\s+(?:list|show))|reset\s+--hard)\b"
    r"|\bgit\s+(?:apply|am|pull|merge|rebase|revert|cherry-pick)(?![\w-])|^\s*patch\s"
)
_SEPARATOR = re.compile(r"&&|\|\||\n|; ")
_FILE_NAME = re.compile(r"(?<![\w*.-])[\w-]+\.[a-zA-Z]\w*(?![\w/])")
_WRITES_IN_SCRIPT = re.compile(r"write_text|write_bytes|writeFile|\.write\(")


def writes_to(command: str, name: str) -> bool:
    """Whether the command's output, a copy or a script in it goes to a file of that name."""
    if name not in command:
        return False
    target = rf"""["']?(?:\S*/)?{re.escape(name)}["']?"""
    redirected = rf"(?:>|\s(?:-o|--output=?|of=)|\btee\s+(?:-a\s+)?|\btruncate\s.*)\s*{target}(?![\w.-])"
    replaced = rf"\b(?:mv|cp|install)\s.*\s{target}\s*(?:$|[;&|])"
    return bool(re.search(f"{redirected}|{replaced}", command, re.MULTILINE) or _WRITES_IN_SCRIPT.search(command))


def may_rewrite(command: str, name: str) -> bool:
    """Whether it runs a formatter, git or an editor on that file, on a folder, or on names from elsewhere."""
    rewriting = [part for part in _SEPARATOR.split(command) if _REWRITES.search(part)]
    return any(name in part or "*" in part or not _FILE_NAME.search(part) for part in rewriting)


def removes(command: str, path: str) -> bool:
    """Whether it runs rm on the file itself."""
    removals = [words for part in _SEPARATOR.split(command) if "rm" in (words := part.split())[:2]]
    names = [word.strip("'\"").removeprefix("./").lstrip("/") for words in removals for word in words[1:]]
    return any(path.endswith("/" + name) for name in names)
