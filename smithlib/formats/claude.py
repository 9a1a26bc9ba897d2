"""Claude Code's transcripts: a tree of records, of which most are bookkeeping."""

import re
import zlib
from collections.abc import Iterable
from functools import partial
from typing import Any

from ..core.model import Block, Text, Thinking, ToolCall
from . import content
from .records import Record, parse_object
from .steps import MALFORMED, ROOT, Add, Alias, Files, Format, Identity, Step, label, stem, time_of

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_BOOKKEEPING = frozenset(
    ("progress", "last-prompt", "file-history-snapshot", "queue-operation", "permission-mode", "mode")
)
_QUIET_NOTICES = ("turn_duration", "stop_hook_summary", "compact_boundary", "bridge_status")
_TITLES = ("summary", "ai-title", "custom-title")
_GENERATED = re.compile(
    r"\s*(?:<(?:local-command-|bash-std|command-|task-notification|teammate-message|user-prompt-submit-hook)"
    r"|\[Request interrupted|Caveat: The messages below)"
)
_SPAN_START = re.compile(r"<(system-reminder|ide_opened_file|ide_selection|ide_diagnostics)>")
_USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_REMEMBERED = 10  # replies and subagents that may be under way at once


class Claude(Format):
    tool = "claude"
    loose_parents = shares_titles = True

    @staticmethod
    def recognises(record: Record) -> bool:
        sort = record.get("type")
        return isinstance(sort, str) and (
            "parentUuid" in record or "sessionId" in record or sort in _BOOKKEEPING or "leafUuid" in record
        )

    @staticmethod
    def identify(records: Iterable[Record], files: Files) -> Identity | None:
        first = next((record for record in records if "uuid" in record or "message" in record), None)
        if first is None:
            return None
        name = stem(files.path)
        session, created, cwd = label(first.get("sessionId")) or name, time_of(first) or 0, first.get("cwd")
        if first.get("isSidechain") and (first.get("agentId") or name.startswith("agent-")):
            agent = label(first.get("agentId")) or name.removeprefix("agent-")
            about = parse_object(files.read(name + ".meta.json"))
            return Identity(f"{session}/{agent}", session, created, label(cwd), session, title=about.get("description"))
        if _UUID.fullmatch(name):
            session = name.lower()
        elif first.get("type") != "assistant":  # a renamed file; the first prompt may bear an earlier session's id
            replies = (record for record in records if record.get("type") == "assistant")
            session = label(next(replies, first).get("sessionId")) or session
        return Identity(session, session, created, label(cwd))

    @classmethod
    def offers(cls, records: Iterable[Record]) -> dict[str, str]:
        pairs = ((label(record.get("leafUuid")), label(record.get("summary"))) for record in records)
        return {leaf: title for leaf, title in pairs if leaf and title}

    def steps(self, record: Record) -> Iterable[Step]:
        sort, uuid = record.get("type"), label(record.get("uuid"))
        if sort in _TITLES:
            self._note_title(record)
            return ()
        made = [] if sort in _BOOKKEEPING else self._entries(record, sort, uuid or self.timed_key(record, str(sort)))
        parent = label(record.get("parentUuid") or record.get("logicalParentUuid"))
        if not parent and "parentUuid" in record and record.get("subtype") != "compact_boundary":
            parent = ROOT
        if not made:
            return [Alias(uuid, parent)] if uuid else ()
        aside = bool(record.get("isSidechain")) and not self.identity.parent
        if aside and parent == ROOT:
            parent = self.state.get("tasks", {}).get(_digest(made[0].blocks), ROOT)
        for step in made:
            step.parent, step.aside, parent = parent, aside, step.key
        return made

    def _note_title(self, record: Record) -> None:
        if title := label(record.get("customTitle")):
            self.title, self.state["named"] = title, True
        elif not self.state.get("named"):
            self.title = label(record.get("aiTitle")) or self.title
        self.offered.update(self.offers([record]))

    def _entries(self, record: Record, sort: Any, key: str) -> list[Add]:
        if sort == "assistant":
            return [self._reply(record, key)]
        if sort == "user":
            return self._user(record, key)
        if sort == "system":
            subtype, text = record.get("subtype"), record.get("content")
            if subtype == "local_command":
                return content.prompt(key, *_split_prompt([Text(text or "")]))
            is_hook_progress = not subtype and record.get("toolUseID") and record.get("level") == "info"
            if subtype in _QUIET_NOTICES or is_hook_progress:
                return []
            return [content.event(key, subtype or sort, text or (record.get("error") or {}).get("formatted", ""))]
        if sort == "attachment":
            queued = record["attachment"].get("type") == "queued_command"  # typed while the agent was at work
            return content.prompt(key, *_split_prompt(_blocks(record["attachment"]["prompt"]))) if queued else []
        if sort == "pr-link":
            return [content.event(f"pr {record['prUrl']}", sort, record["prUrl"])]
        return [content.unknown(key, sort, record)]

    def _reply(self, record: Record, key: str) -> Add:
        """Each record of a reply repeats the usage so far, so an entry carries only the increase."""
        message = record["message"]
        blocks = _blocks(message["content"])
        replies, id = self.state.setdefault("replies", {}), label(message.get("id") or key)
        before = replies.get(id, (0, 0, 0, 0))
        now = list(map(max, before, content.counts(message.get("usage") or {}, *_USAGE)))
        _keep(replies, id, now)
        for block in blocks:
            if isinstance(block, ToolCall) and block.name == "Task" and isinstance(block.arguments, dict):
                task = _digest([Text(str(block.arguments.get("prompt")))])
                _keep(self.state.setdefault("tasks", {}), task, label(key))
        inherited = record.get("sessionId", self.identity.source_id) != self.identity.source_id
        added = [after - earlier for after, earlier in zip(now, before, strict=True)]
        return Add(key, "assistant", blocks, content.reply_meta(message.get("model"), added, inherited))

    def _user(self, record: Record, key: str) -> list[Add]:
        parts = record["message"]["content"]
        results: list[Block] = []
        if isinstance(parts, list):
            for part in parts:
                if part.get("type") == "tool_result":
                    answer = _blocks(part.get("content") or "")
                    results += content.tool_result(part["tool_use_id"], answer, part.get("is_error"))
            parts = [part for part in parts if part.get("type") != "tool_result"]
        if results and not parts:
            return [Add(key, "tool", results)]
        made, blocks = [Add(key + "/results", "tool", results)] if results else [], _blocks(parts)
        if record.get("isCompactSummary"):
            return [*made, Add(key, "compaction", blocks)]
        if record.get("isMeta") or (record.get("isSidechain") and not self.identity.parent):
            return [*made, content.injected(key, blocks)]
        if record.get("isSidechain"):
            return [*made, self.task(key, blocks)]
        return made + content.prompt(key, *_split_prompt(blocks))


def classify(record: Record) -> tuple[str, dict[str, Any]]:
    """The kind and meta of a record that has to stay one entry, as it does in the Claude Agent SDK's store."""
    format = Claude(Identity("", record.get("sessionId", ""), 0), {}, Files())
    try:
        made = [step for step in format.steps(record) if isinstance(step, Add)]
    except MALFORMED:
        made = []
    main = next((step for step in made if step.kind == "tool"), made[-1]) if made else Add("", "event", [])
    return main.kind, main.meta


def _keep(recent: dict[Any, Any], key: object, value: object) -> None:
    recent[key] = value
    if len(recent) > _REMEMBERED:
        del recent[next(iter(recent))]


def _digest(blocks: list[Block]) -> str:
    text = "".join([block.text for block in blocks if isinstance(block, Text)])
    return str(zlib.crc32(text.encode("utf-8", "surrogatepass")))


def _block(part: Record) -> Block:
    sort = part.get("type")
    if sort == "text":
        return Text(part["text"])
    if sort == "tool_use":
        return ToolCall(part["id"], part["name"], part.get("input", {}))
    if sort in ("thinking", "redacted_thinking"):
        return Thinking(part.get("thinking", ""))  # the signature serves only Claude Code, and is in the source
    if sort == "image" and "data" in part["source"]:
        return content.image(part["source"].get("media_type"), part["source"]["data"])
    return content.unknown_block(part)


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _split_prompt(blocks: list[Block]) -> tuple[list[Block], list[Block]]:
    """What Claude Code added, and what the person typed."""
    added: list[Block] = []
    typed: list[Block] = []
    for block in blocks:
        if not isinstance(block, Text):
            typed.append(block)
        elif block.text.startswith("<bash-input>"):
            typed.append(Text("!" + _inside("bash-input", block.text)))
        elif block.text.lstrip().startswith("<command-") and (arguments := _inside("command-args", block.text)):
            typed.append(Text(f"{_inside('command-name', block.text)} {arguments}"))
        elif _GENERATED.match(block.text):
            added.append(block)
        else:
            spans, rest = _without_spans(block.text)
            added += map(Text, spans)
            typed += [Text(rest)] if rest or not spans else []
    return added, typed


def _without_spans(text: str) -> tuple[list[str], str]:
    spans, rest, done = [], [], 0
    while (start := _SPAN_START.search(text, done)) and (end := text.find(f"</{start[1]}>", start.end())) >= 0:
        rest.append(text[done : start.start()])
        done = end + len(start[1]) + 3
        spans.append(text[start.start() : done])
    return spans, "".join([*rest, text[done:]]).strip() if spans else text


_blocks = partial(content.blocks_of, block=_block)
