"""Which session a Claude Code transcript is, and what the files around it add."""

import glob
import os
import re
from collections.abc import Iterable, Iterator

from .. import content
from ..base import Files, Identity
from ..records import Record, parse, parse_object
from ..steps import label, stem, time_of
from . import messages

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_SAVED = re.compile(r"(?:<persisted-output>\n)?[^\n]* saved to[^\n]*?([\w-]+)[/\\]tool-results[/\\]([\w.-]*\w)")
_HEADER_LENGTH = 1000
_MODEL_CALLS = "subagents/model-calls/calls.jsonl.record"


def identify(records: Iterable[Record], files: Files) -> Identity | None:
    first = next((record for record in records if "uuid" in record or "message" in record), None)
    if first is None:
        return None
    name = stem(files.path)
    session, created, cwd = label(first.get("sessionId")) or name, time_of(first) or 0, label(first.get("cwd"))
    if first.get("isSidechain") and (first.get("agentId") or name.startswith("agent-")):
        agent = label(first.get("agentId")) or name.removeprefix("agent-")
        about = parse_object(files.read(name + ".meta.json"))
        return Identity(f"{session}/{agent}", session, created, cwd, session, title=about.get("description"))
    replies = (record for record in records if record.get("type") == "assistant")
    reply = first if first.get("type") == "assistant" else next(replies, first)
    # In a renamed file the first prompt may bear an earlier session's id.
    session = name.lower() if _UUID.fullmatch(name) else label(reply.get("sessionId")) or session
    origin = maker_of(reply)
    return Identity(session, session, created, cwd, origin=origin if origin != session else None)


def maker_of(record: Record) -> str | None:
    """The session in which a record was first written."""
    if fork := record.get("forkedFrom"):
        return label(fork.get("sessionId") if isinstance(fork, dict) else fork)
    return label(record.get("requestSessionId") or record.get("sessionId"))


def side_files(identity: Identity, path: str) -> list[str]:
    name = glob.escape(stem(path))
    return [f"{name}.meta.json"] if identity.parent else [f"{name}/tool-results/*", f"{name}/{_MODEL_CALLS}"]


def _project(files: Files) -> str:
    """The way up from the transcript to the folder of its project's sessions."""
    _, subagents, below = files.path.rpartition(f"{os.sep}subagents{os.sep}")
    return "../" * (2 + below.count(os.sep)) if subagents else ""


def whole_output(preview: str, identity: Identity, files: Files) -> str | None:
    """The output that a preview stands for. It is sought nearby: the recorded path may be another machine's."""
    if not (saved := _SAVED.match(preview, 0, _HEADER_LENGTH)):
        return None
    for session in dict.fromkeys((identity.source_id, saved[1])):
        if data := files.keep(f"{_project(files)}{session}/tool-results/{saved[2]}"):
            output = data.decode("utf-8", "surrogateescape")
            parts = content.decoded(output) if saved[2].endswith(".json") else None
            is_content = isinstance(parts, list) and all(isinstance(it, dict) and "text" in it for it in parts)
            return content.text_of(messages.blocks(parts)) if is_content else output
    return None


def parents_messages(identity: Identity, files: Files) -> set[object]:
    """The uuids and reply ids in the transcript of a subagent's parent."""
    records = _records(files.read(f"{_project(files)}{identity.parent}.jsonl"))
    spoken = [record for record in records if isinstance(record.get("message"), dict)]
    return {id for record in spoken for id in (record.get("uuid"), record["message"].get("id")) if id}


def is_in_another(reply_id: str, files: Files) -> bool:
    """Whether another transcript of the project has this reply."""
    others = (name for name in files.glob("*.jsonl") if stem(name) != stem(files.path))
    return any(f'"{reply_id}"'.encode() in files.read(name) for name in others)


def model_calls(files: Files) -> Iterator[Record]:
    return _records(files.read(f"{stem(files.path)}/{_MODEL_CALLS}"))


def _records(data: bytes) -> Iterator[Record]:
    return (record for _, record in parse(data, 1) if isinstance(record, dict))
