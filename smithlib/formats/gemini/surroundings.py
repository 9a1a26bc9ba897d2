"""Which session a Gemini CLI chat is, and what the files around it add."""

import glob
import os
import re
from collections.abc import Iterable
from hashlib import sha256

from ..base import Files, Identity
from ..records import Record, parse, parse_object
from ..steps import label, time_of

FORK_NOTICE = "import-"  # how the id of a fork's first message begins
_FORKED_FILE = re.compile(r"session-[\w-]+\.jsonl?$")
_START = re.compile(rb'"startTime":\s*"([\w:.+-]+)"')
_SAVED = re.compile(r"\btool-outputs[/\\](?:(session-[\w-]+)[/\\])?([\w-]+\.txt)")
_CUT = re.compile(r"(?:<\w+>\n)?Output too large\.|<tool_output_masked>")


def identify(records: Iterable[Record], files: Files) -> Identity:
    """Two files can share an id, so a session is named by its start as well."""
    records = iter(records)
    header = next(records)
    id, start = header["sessionId"][:200], time_of(header) or 0
    folder, is_subagent = os.path.basename(os.path.dirname(files.path)), header.get("kind") == "subagent"
    parent = _parent_name(files, folder, start) if is_subagent and folder != "chats" else None
    cwd = _project_root(files, "../.." if parent else "..", header.get("projectHash"))
    origin = _origin_name(files, next(records, {}))
    return Identity(_name(header), id, start, cwd, parent, origin, unattended=is_subagent)


def _name(header: Record) -> str:
    return f"{header['sessionId'][:200]} {time_of(header) or 0}"


def _origin_name(files: Files, first: Record) -> str | None:
    """A fork names the file that it was made from, which is sought beside it."""
    is_fork = str(first.get("id")).startswith(FORK_NOTICE)
    if not is_fork or not (file := _FORKED_FILE.search(str(first.get("content")))):
        return None
    _, header = next(parse(files.read(file[0]), 1), (0, b""))
    return _name(header) if isinstance(header, dict) and "sessionId" in header else None


def _parent_name(files: Files, id: str, start: int) -> str:
    """Of the files with the parent's id, the last that began before the subagent."""
    names = files.glob(f"../session-*-{glob.escape(id[:8])}.json*")
    found = [match[1].decode() for name in names if (match := _START.search(files.read(name)))]
    starts = [time_of({"startTime": text}) or 0 for text in found]
    return f"{id} {max([time for time in starts if time <= start], default=None)}"


def _project_root(files: Files, project: str, digest: object) -> str | None:
    if root := os.fsdecode(files.read(f"{project}/.project_root")).strip("\ufeff \r\n"):
        return label(root)
    listed = parse_object(files.read(f"{project}/../../projects.json")).get("projects")
    folder = os.path.basename(os.path.normpath(os.path.join(files.path, "..", project)))
    for root, name in listed.items() if isinstance(listed, dict) else ():
        if name == folder or sha256(root.encode("utf-8", "replace")).hexdigest() == digest:
            return label(root)
    return None


def _outputs(identity: Identity) -> str:
    return "../../tool-outputs" if identity.parent else "../tool-outputs"


def side_files(identity: Identity, path: str) -> list[str]:
    return [f"{_outputs(identity)}/session-{glob.escape(identity.source_id)}/*"]


def whole_output(text: str, shown: object, identity: Identity, files: Files) -> str:
    """Large output in place of its two ends: from its file, or else as the screen has `shown` it."""
    if not _CUT.match(text):
        return text
    saved = _SAVED.search(text)
    if saved and (data := files.keep("/".join(filter(None, (_outputs(identity), *saved.groups()))))):
        return data.decode("utf-8", "surrogateescape")
    return shown if isinstance(shown, str) and len(shown) > len(text) else text
