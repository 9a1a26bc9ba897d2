"""Cursor's agent transcripts. They hold prompts, replies and calls, but no ids, results, models or tokens."""

import os
import re
from collections.abc import Iterable
from datetime import datetime
from itertools import islice

from ..changes.calls import strings_in
from ..core.model import Block, Text
from . import content
from .base import Files, Format, Identity
from .claude import messages
from .content import Prompt
from .records import Record, parse_object
from .steps import ORDINAL, Add, Nested, Step, label, time_of

_QUERY = re.compile(r"(?<![^\n>])<user_query>(.*?)</user_query>(?=\s*<\w|\n|\Z)", re.DOTALL)
_ELEMENT = re.compile(r"^<([a-z]+(?:_[a-z]+)+|rules)(?: [^<>\n]*)?>", re.MULTILINE)
_CLOCK = re.compile(r"<timestamp>([^<>\n]*)</timestamp>")
_SPELLED_TIME = re.compile(r"\w+, (\w{3})\w* (\d+, \d{4}, \d+:\d\d)\s([AP]M) \(UTC(?:([+-]\d\d?)(?::(\d\d))?)?\)")
_GENERATED = (
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions",
    "You are the forked subagent",
    "[Previous conversation summary]",
)
_REDACTED = re.compile(r"^\[REDACTED\]\s*\Z", re.MULTILINE)  # stands for the model's reasoning
_PLACE = re.compile(r".*/([^/]+)/agent-transcripts/(.*)")
_RECORDS_TRIED = 50


class Cursor(Format):
    tool = "cursor"

    @staticmethod
    def recognises(record: Record) -> bool:
        is_message = record.get("role") in ("user", "assistant") and isinstance(record.get("message"), dict)
        return record.get("type") == "turn_ended" or (is_message and "type" not in record)

    @staticmethod
    def identify(records: Iterable[Record], files: Files) -> Identity | None:
        opening = [record for record in islice(records, _RECORDS_TRIED) if "message" in record]
        if not opening:
            return None
        name, (above, folder) = content.name_of(files.path, opening[0]), os.path.split(os.path.dirname(files.path))
        parent = os.path.basename(above) if folder == "subagents" else None
        created = time_of({"timestamp": _time_in(opening[0])}) or files.modified_ms()
        return Identity(name, name, created, _workspace(files, opening), parent, unattended=bool(parent))

    def convert(self, record: Record) -> Iterable[Step]:
        sort = record.get("role") or record["type"]
        if sort == "user" and "timestamp" not in record:
            self.state["is_timed"] = (time := _time_in(record)) is not None or self.state.get("is_timed")
            return [Nested({**record, "timestamp": time if self.state["is_timed"] else self.files.modified_ms()})]
        if sort == "user":
            self.state["turn"] = content.digest(_text_in(record))
        key = f"{self.state.get('turn')} {sort}{ORDINAL}1"  # like records are told apart by their content
        if sort not in ("user", "assistant"):
            return content.unknown(key, sort, record)
        if not self.identity.cwd and "folder" not in self.state:
            self.locate(_workspace(self.files, [record]))
        blocks = messages.blocks(self._with_ids(record["message"]["content"]))
        if sort == "user":
            return self.prompt(key, _split_prompt(blocks))
        shown = [Text(_REDACTED.sub("", it.text).rstrip()) if isinstance(it, Text) else it for it in blocks]
        blocks = [block for block in shown if block != Text("")]
        return [Add(key, "assistant", blocks)] if blocks else []

    def _with_ids(self, parts: str | list[Record]) -> str | list[Record]:
        for part in () if isinstance(parts, str) else parts:
            if part.get("type") == "tool_use" and not part.get("id"):
                self.state["calls"] = self.state.get("calls", 0) + 1
                part["id"] = f"call_{self.state['calls']}"
        return parts


def _split_prompt(message: list[Block]) -> Prompt:
    text, attached = _CLOCK.sub("", content.text_of(message), count=1).strip(), content.attached_to(message)
    if queries := _QUERY.findall(text):
        rest = _QUERY.sub("", text).strip()
        prompt = Prompt([Text(rest)] if rest else [], [*[Text(it.strip()) for it in queries if it.strip()], *attached])
    else:
        prompt = Prompt.without(_ELEMENT, [Text(text), *attached] if text else attached)
    is_generated = content.text_of(prompt.typed).startswith(_GENERATED)
    return Prompt(added=prompt.added + prompt.typed) if is_generated else prompt


def _text_in(record: Record) -> str:
    return content.text_of(messages.blocks(record["message"]["content"])) if record.get("role") == "user" else ""


def _time_in(record: Record) -> str | None:
    """Newer releases tell the model the time of each prompt, to the minute."""
    told = _CLOCK.search(_text_in(record))
    if not told or not (spelled := _SPELLED_TIME.fullmatch(told[1])):
        return told and told[1]
    month, rest, half, hours, minutes = spelled.groups()
    try:
        local = datetime.strptime(f"{month} {rest} {half}", "%b %d, %Y, %I:%M %p")
    except ValueError:
        return None
    return f"{local.isoformat()}{int(hours or 0):+03}:{minutes or '00'}"


def _workspace(files: Files, records: list[Record]) -> str | None:
    """A project's folder is named for its path, with dashes. A file in it, or a path in a call, has the real one."""
    if not (place := _PLACE.fullmatch(files.path)):
        return None
    trusted = parse_object(files.read("../" * (place[2].count("/") + 1) + ".workspace-trusted"))
    spelled = re.compile(r"[/\\]?" + r"[\W_]+".join(map(re.escape, place[1].split("-"))) + r"(?=[/\\]|$)", re.I)
    found = (match[0] for text in strings_in(records) if (match := spelled.match(text)))
    return label(trusted.get("workspacePath") or next(found, None))
