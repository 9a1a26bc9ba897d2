"""opencode's sessions. In version 1 a message has a role and parts; in version 2 it has a type and its content."""

import re
from collections.abc import Iterable

from ...core.model import Block, Text, Thinking, ToolCall
from .. import content
from ..base import HANDED_OVER, Files, Format, Identity
from ..content import Prompt, field_at
from ..records import Record
from ..steps import Add, Nested, Step, Usage, label, time_of
from . import storage

_UNTITLED = re.compile(r"(?:New|Child) session - \d{4}-")
_SLUG_MARK = "smith:"  # of a hand-off. Older releases drop the metadata, and version 2 replaces the slug.
_BY_THE_USER = "The following tool was executed by the user"
_SAVED = re.compile(r"[/\\](tool-output[/\\]tool_\w+|shell[/\\][\w-]+[/\\]sh_\w+\.out)")
_FEEDBACK = re.compile(r"rejected permission .*? with the following feedback: (.*)", re.DOTALL)
_QUIET_PARTS = ("step-start", "step-finish", "snapshot", "patch", "agent", "retry")
_QUIET_MESSAGES = ("idle", "agent-switched", "model-switched")


class Opencode(Format):
    tool = "opencode"
    versions = staticmethod(storage.versions)
    rows = staticmethod(storage.rows)

    @staticmethod
    def recognises(record: Record) -> bool:
        info = record.get("info") if "messages" in record else record if "projectID" in record else None
        return isinstance(info, dict) and str(info.get("id")).startswith("ses")

    @staticmethod
    def identify(records: Iterable[Record], files: Files) -> Identity | None:
        rest = iter(records)
        first = next(rest)
        info = first.get("info", first)
        if not (first.get("messages") or next(rest, None) or storage.files_of("message", info["id"], files)):
            return None
        id, slug = info["id"][:200], label(info.get("slug")) or ""
        in_slug = slug.removeprefix(_SLUG_MARK) if slug.startswith(_SLUG_MARK) else None
        return Identity(
            id,
            id,
            time_of(info) or 0,
            label(info.get("directory") or field_at(info, "location", "directory")),
            parent=label(info.get("parentID")),
            origin=label(info.get("forkedFrom") or field_at(info, "fork", "sessionID")),
            handed_from=label(field_at(info, "metadata", HANDED_OVER)) or in_slug,
        )

    def convert(self, record: Record) -> Iterable[Step]:
        if self.recognises(record):
            return self._session(record)
        key, sort = record["id"], record.get("role") or record["type"]
        # What a fork or a hand-off copied keeps its times, which precede the session's.
        self.is_copy = (time_of(record) or self.identity.created) < self.identity.created
        self.locate(field_at(record, "path", "cwd") or field_at(record, "location", "directory"))
        if sort == "user":
            return self._prompt(record, key)
        if sort == "compaction" or (record.get("summary") and sort == "assistant" and not record.get("error")):
            return [*self._compaction(record, key), *_failure(record, key)]
        if sort == "assistant":
            usage = [Usage(f"{key}/usage", meta)] if "usage" in (meta := _spent(record)) else []
            return [*self._reply(record, key), *usage, *_failure(record, key)]
        if sort == "shell":
            return content.shell_command(key, record["command"], _output(record.get("output")))
        if sort in ("synthetic", "system", "skill"):
            return [content.injected(key, [Text(record["text"])], harness=sort == "system")]
        return () if sort in _QUIET_MESSAGES else content.unknown(key, sort, record)

    def _session(self, record: Record) -> list[Step]:
        title = record.get("info", record).get("title")
        self.entitle(None if _UNTITLED.match(title or "") else title)
        if "messages" not in record:
            self.state["data"] = "../../../"
            return [*map(Nested, storage.messages_in_files(record["id"], self.files))]
        listed = record["messages"]
        return [Nested({**it["info"], "parts": it.get("parts") or []} if "info" in it else it) for it in listed]

    def _prompt(self, message: Record, key: str) -> list[Add]:
        prompt = Prompt(typed=[Text(message["text"])] if message.get("text") else [])
        prompt.typed += _attachments(message.get("files"))
        prompt.added += [Text(skill["text"]) for skill in message.get("skills") or () if skill.get("text")]
        self.state["by_user"] = False
        for part in message.get("parts", ()):
            sort = part["type"]
            if sort == "text" and part.get("synthetic") and part["text"] == _BY_THE_USER:
                self.state["by_user"] = True
            elif sort == "text" and part["text"]:
                is_added = part.get("synthetic") or part.get("ignored")
                (prompt.added if is_added else prompt.typed).append(Text(part["text"]))
            elif sort == "file":
                prompt.typed += _attachments([part])
            elif sort == "compaction":
                self.state["kept"] = label(part.get("tail_start_id"))
            elif sort == "subtask":
                prompt.added.append(Text(part["prompt"]))
                prompt.typed += [Text(f"/{part['command']}")] if part.get("command") else []
            elif sort not in _QUIET_PARTS:
                prompt.added += filter(None, [content.unknown_block(part)])
        return self.prompt(key, prompt)

    def _compaction(self, message: Record, key: str) -> list[Add]:
        texts = [Text(text) for name in ("summary", "recent") if isinstance(text := message.get(name), str) and text]
        blocks = [*texts, *filter(None, map(_block, _said(message)))]
        kept = label(field_at(message, "metadata", "keepID")) or self.state.pop("kept", None)
        return [Add(key, "compaction", blocks, _spent(message), first_kept=kept)] if blocks else []

    def _reply(self, message: Record, key: str) -> list[Add]:
        """Each part is an entry, since it is finished before the next. Its key is the same in both versions."""
        made = []
        for index, part in enumerate(_said(message)):
            name = f"{key}/{index}" if index else key
            if part["type"] == "tool" and self.state.pop("by_user", False):
                state = part["state"]
                command, output = content.shell_command(name, state["input"]["command"], state.get("output", ""))
                made += [command, output] if "output" in state else [command]
            elif block := _block(part):
                made.append(Add(name, "assistant", [block], content.reply_meta(_model(message))))
                made += self._result(part["state"], f"{name}/result", block) if isinstance(block, ToolCall) else []
        return made

    def _result(self, state: Record, key: str, call: ToolCall) -> list[Add]:
        if state["status"] not in ("completed", "error"):
            return []
        details, error, listed = state.get("metadata") or {}, state.get("error") or "", state.get("content") or ()
        error = error if isinstance(error, str) else error["message"]
        output = state.get("output") or (error and details.get("output"))  # an interrupted command's is kept there
        text = "\n".join(filter(None, [output, *[item.get("text") for item in listed], error]))
        if details.get("truncated") and (saved := _SAVED.search(details.get("outputPath") or text)):
            text = self.whole_output(self.state.get("data", "") + saved[1].replace("\\", "/"), text)
        blocks = [Text(text), *_attachments(state.get("attachments") or listed)]
        failed = state["status"] == "error" or details.get("exit")
        entry = Add(key, "tool", content.tool_result(call.id, blocks, failed), self._changes(call, details))
        answers = [", ".join(chosen) for chosen in details.get("answers") or ()] if call.name == "question" else []
        return [entry, *content.said(key, [*answers, *_FEEDBACK.findall(error)])]

    def _changes(self, call: ToolCall, details: Record) -> Record:
        """opencode's own diffs lack the lines' common indentation, so only whole texts are taken."""
        if "after" in (texts := details.get("filediff") or {}):
            return {"changes": [self.change_note(call.id, texts["file"], texts["before"], texts["after"])]}
        if details.get("exists") is False and "filepath" in details:
            return {"changes": [{"call": call.id, "path": details["filepath"], "action": "create"}]}
        return {}


def _said(message: Record) -> list[Record]:
    parts = message.get("parts") or message.get("content") or ()
    return [part for part in parts if part["type"] not in _QUIET_PARTS and part.get("text") != ""]


def _spent(message: Record) -> Record:
    steps = [part["tokens"] for part in message.get("parts", ()) if part.get("tokens")]
    requests = steps if len(steps) > 1 else [message.get("tokens") or {}]  # a message once had several
    return content.reply_meta(_model(message), map(sum, zip(*map(_amounts, requests), strict=True)))


def _failure(message: Record, key: str) -> list[Add]:
    if not (error := message.get("error")):
        return []
    text = error.get("message") or field_at(error, "data", "message") or error.get("name", "")
    return [content.event(f"{key}/error", "error", text)]


def _output(shown: Record | str | None) -> str:
    return shown["output"] if isinstance(shown, dict) else shown or ""


def _model(message: Record) -> object:
    return message.get("modelID") or field_at(message, "model", "id")


def _amounts(tokens: Record) -> list[int]:
    sent, output, reasoning, total = content.counts(tokens, "input", "output", "reasoning", "total")
    cached = content.counts(tokens.get("cache") or {}, "read", "write")
    return [sent, content.with_reasoning(output, reasoning, total - sent - sum(cached)), *cached]


def _block(part: Record) -> Block | None:
    sort = part["type"]
    if sort == "tool":
        id, name = part.get("callID") or part["id"], part.get("tool") or part["name"]
        return ToolCall(id, name, part["state"].get("input", {}))
    if sort in ("text", "reasoning"):
        return Text(part["text"]) if sort == "text" else Thinking(part["text"])
    return next(iter(_attachments([part])), None) or content.unknown_block(part)


def _attachments(files: Iterable[Record] | None) -> list[Block]:
    """Those that come with their content. A file that is only named is in the prompt's text."""
    made = (
        content.image(it.get("mime"), it["data"]) if "data" in it else content.data_url(it.get("url") or it.get("uri"))
        for it in files or ()
    )
    return [block for block in made if block]
