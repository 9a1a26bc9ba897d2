"""Whether a session's write or edit calls named a file, whichever agent made them."""

from __future__ import annotations

import os
import re

from ..core.model import ToolCall
from ..search.matcher import Matcher
from ..search.scan import Query, scan_session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..storage.reader import Reader

_EDITING_TOOLS = frozenset(("write", "edit", "multiedit", "notebookedit", "write_file", "replace"))
_PATH_ARGUMENTS = ("file_path", "path", "notebook_path")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def edited_paths(call: ToolCall) -> list[str]:
    if call.name.lower() in _EDITING_TOOLS:
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        return [path for name in _PATH_ARGUMENTS if isinstance(path := arguments.get(name), str)]
    # Codex sends patches to apply_patch, as a tool of its own or through the shell.
    strings = list(_strings(call.arguments))
    if any("apply_patch" in text for text in (call.name, *strings)):
        return [path for text in strings for path in _PATCHED_FILE.findall(text)]
    return []


def touches(reader: Reader, path: str) -> bool:
    """A relative `path` is taken from the current folder, and also as the end of any path."""
    path = os.path.normpath(path.replace("\\", "/"))
    wanted = {os.path.abspath(path), os.path.realpath(path)}
    query = Query(Matcher([os.path.basename(path)], fixed=True), kinds=["assistant"])
    for number, *_ in scan_session(reader, query):
        for block in reader.entry(number).blocks:
            for edited in edited_paths(block) if isinstance(block, ToolCall) else ():
                edited = os.path.normpath(os.path.join(reader.summary.cwd or "", edited.replace("\\", "/")))
                if edited in wanted or ("/" + edited).endswith("/" + path):
                    return True
    return False
