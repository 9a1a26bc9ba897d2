"""The system prompt: the agent's own instructions, then the project's AGENTS.md files."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from ..core.errors import InputError

_FILE_NAME = "[Aa][Gg][Ee][Nn][Tt][Ss].[Mm][Dd]"
_FILE_BYTES = 256 * 1024
_OWN = """\
You are a coding agent working in {folder} ({platform}). Your only tools are bash, read, write and edit.
Read a file before you change it, keep changes small, and check your work by running it. Answer briefly.
Secrets appear as placeholders that begin with "[masked:". Copy one exactly into a tool's arguments, and the \
real value is used."""


def system_prompt(folder: str) -> str:
    sections = [f"Instructions from {path}:\n\n{text}" for path in _files(Path(folder)) if (text := _read(path))]
    return "\n\n".join([_OWN.format(folder=folder, platform=sys.platform), *sections])


def _files(folder: Path) -> list[Path]:
    """List the AGENTS.md files from the repository's root down, so that the nearest has the last word."""
    upward = [folder, *folder.parents]
    root = next((depth for depth, parent in enumerate(upward) if os.path.exists(parent / ".git")), 0)
    found = (sorted(filter(os.path.isfile, parent.glob(_FILE_NAME))) for parent in upward[root::-1])
    return [paths[0] for paths in found if paths]


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > _FILE_BYTES:
            raise InputError(f"{path}: longer than the limit of {_FILE_BYTES // 1024} KiB for instructions")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{path}: holds NUL bytes; if it is UTF-16, save it as UTF-8")
    return text.strip()
