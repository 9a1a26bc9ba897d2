"""Factory Droid's sessions: a header and messages of Anthropic's blocks, with the token totals in a file beside."""

import re
from collections.abc import Iterable
from functools import cached_property

from ..core.model import Block, Text
from . import content
from .base import Files, Format, Identity
from .claude import messages
from .content import Prompt
from .records import Record, parse_object
from .steps import Add, Alias, Rank, Step, Totals, label, stem, time_of

_BOOKKEEPING = ("todo_state", "agent_turn_outcome", "session_end")
_UNTITLED = ("New Session", "Start new chat", "<system-")
_SPANS = re.compile(r"<(system-reminder|system-notification)>")
_NOTICES = ("Request cancelled by user", "Request interrupted by user")
_FOLDER = re.compile(r"^% pwd\n(.+)", re.MULTILINE)
_BRANCH = re.compile(
    r"^% git (?:rev-parse --abbrev-ref HEAD\n|status[^\n]*\n## (?:No commits yet on )?)"
    r"(?!HEAD\b)([^\s:]+?)(?:\.\.\.|$)",
    re.MULTILINE,
)
_ANSWER = re.compile(r"^\[answer\] (.*?)(?=\n\n\d+\. \[question\]|\Z)", re.MULTILINE | re.DOTALL)
_COMMENT = re.compile(r"\ASpecification [^\n]*\n\nUser comment: (.*)", re.DOTALL)
_SKILL = re.compile(r"The user has selected the following skill .*\n<skill .*\n<name>([^<]+)</name>")
_SAVED = re.compile(r"saved to:? [^\n]*[/\\]artifacts[/\\]tool-outputs[/\\](\w[\w.-]*\.log)")
_EXIT_STATUS = re.compile(r"\[Process exited with code -?[1-9]\d*\]\s*\Z")
_USAGE = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")


class Droid(Format):
    tool = "droid"

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") == "session_start" and isinstance(record.get("id"), str)

    @staticmethod
    def identify(records: Iterable[Record], files: Files) -> Identity | None:
        rest = iter(records)
        header, first = next(rest), next(rest, None)
        if not first:
            return None
        id, parent = header["id"][:200], label(header.get("callingSessionId"))
        created = time_of(header) or time_of(first) or files.modified_ms()
        origin = None if parent else label(header.get("parent"))
        return Identity(id, id, created, label(header.get("cwd")), parent, origin, unattended=bool(parent))

    @staticmethod
    def side_files(identity: Identity, path: str) -> list[str]:
        return [f"{stem(path)}.settings.json"]

    @cached_property
    def _settings(self) -> Record:
        return parse_object(self.files.read(*self.side_files(self.identity, self.files.path)))

    @cached_property
    def _origin(self) -> bytes:
        return self.files.read(f"{stem(self.identity.origin or '')}.jsonl")

    def finish(self) -> Iterable[Step]:
        return [Totals(self._settings.get("model"), content.counts(self._settings.get("tokenUsage") or {}, *_USAGE))]

    def convert(self, record: Record) -> Iterable[Step]:
        sort = record["type"]
        if sort == "session_start":
            title = record.get("sessionTitle") or record.get("title") or ""
            rank = Rank.CUSTOM if record.get("isSessionTitleManuallySet") else Rank.GENERATED
            self.entitle(None if title.startswith(_UNTITLED) else title, rank)
            self.locate(record.get("cwd"))
            self.locate(record.get("lastCwd"))
            return ()
        key = label(record.get("id")) or self.timed_key(record, sort)
        if sort == "compaction_state":
            kept = f"after {anchor.get('id')}" if (anchor := record.get("anchorMessage")) else None
            return [Add(key, "compaction", [Text(record["summaryText"])], first_kept=kept)]
        if sort != "message":
            return () if sort in _BOOKKEEPING else content.unknown(key, sort, record)
        if self.identity.origin and not self.state.get("own"):  # a fork opens with its origin's messages
            self.is_copy = f'"{key}"'.encode() in self._origin
            self.state["own"] = not self.is_copy
        made = self._message(record["message"], key)
        earlier, self.state["last"] = self.state.get("last"), key
        return [*made, Alias(f"after {earlier}", made[0].key)] if made else []

    def _message(self, message: Record, key: str) -> list[Add]:
        parts = message["content"]
        parts = [{"type": "text", "text": parts}] if isinstance(parts, str) else parts
        blocks = messages.blocks([part for part in parts if part.get("type") != "tool_result"])
        results = [it for part in parts if part.get("type") == "tool_result" for it in self._result(part, key)]
        if not blocks:
            return results
        if message.get("visibility") == "user_only" or content.text_of(blocks) in _NOTICES:
            return [*results, Add(key, "event", blocks, {"type": "notice"})]
        if message["role"] == "assistant":
            model = message.get("modelId") or message.get("model") or self._settings.get("model")
            return [Add(key, "assistant", blocks, content.reply_meta(model)), *results]
        return [*results, *self._prompt(message, key, blocks)]

    def _prompt(self, message: Record, key: str, blocks: list[Block]) -> list[Add]:
        text = content.text_of(blocks)
        if text.startswith('{"type":"bash_result"') and (ran := content.decoded(text)):
            return content.shell_command(key, ran["command"], ran.get("stdout", "") + ran.get("stderr", ""))
        is_told = message["role"] != "user" or message.get("visibility") == "llm_only" or "hookEventName" in message
        prompt = Prompt(added=blocks) if is_told else Prompt.without(_SPANS, blocks)
        told = content.text_of(prompt.added)
        if not is_told and (skill := _SKILL.search(told)):
            prompt.typed = [Text(f"/{skill[1]} {content.text_of(prompt.typed)}".strip())]
        folder, branch = _FOLDER.search(told), _BRANCH.search(told)
        self.locate(folder and folder[1], branch and branch[1])
        made = self.prompt(key, prompt)
        if folder and made[0].kind == "system":  # it describes the machine, and lists Droid's tools and skills
            made[0].meta["harness"] = True
        return made

    def _result(self, part: Record, key: str) -> list[Add]:
        id, value = part.get("tool_use_id") or part["toolUseId"], part.get("content") or ""
        blocks: list[Block] = [Text(content.as_text(value))] if isinstance(value, dict) else messages.blocks(value)
        text, key = content.text_of(blocks), f"{key}/{id}"
        failed = part.get("is_error", text.startswith("Error:")) or _EXIT_STATUS.search(text[-100:])
        if saved := _SAVED.search(text[-1000:]):
            blocks = [Text(self.whole_output(f"../../artifacts/tool-outputs/{saved[1]}", text))]
        words = (_ANSWER if text.startswith("1. [question] ") else _COMMENT).findall(text)
        return [Add(key, "tool", content.tool_result(id, blocks, failed)), *content.said(key, words)]
