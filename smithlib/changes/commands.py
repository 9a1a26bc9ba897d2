"""Telling from a shell command's text that it may have rewritten a file, which no call would record."""

from __future__ import annotations

import os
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
_FILE_NAME = re.compile(r"(?<![\w*.-])[\w-]+\.[a-zA-Z]\w*(?![\w/])")
_WRITES_IN_SCRIPT = re.compile(r"write_text|write_bytes|writeFile|\.write\(")


def may_rewrite(command: str, path: str) -> bool:
    """It knows the usual ways. What a program does when it runs cannot be told from its name."""
    name = os.path.basename(path)
    if name in command:
        target = rf"""["']?(?:\S*/)?{re.escape(name)}["']?"""
        redirected = rf"(?:>|\btee\s+(?:-a\s+)?|\btruncate\s.*)\s*{target}(?![\w.-])"
        replaced = rf"\b(?:mv|cp|install)\s.*\s{target}\s*(?:$|[;&|])"
        if re.search(f"{redirected}|{replaced}", command, re.MULTILINE) or _WRITES_IN_SCRIPT.search(command):
            return True
    rewriting = [part for part in re.split(r"&&|\|\||\n|; ", command) if _REWRITES.search(part)]
    # Where one part names no file, it takes a folder, or names from elsewhere.
    return any(name in part or "*" in part or not _FILE_NAME.search(part) for part in rewriting)
