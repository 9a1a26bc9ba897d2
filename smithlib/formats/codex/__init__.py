"""Codex's rollouts: one line of conversation, with most of it mirrored in interface events."""

import re
from collections.abc import Iterable
from typing import Any

from ...core.model import Block, Text, Thinking
from .. import content, plans
from ..base import Files, Format, Identity
from ..records import Record
from ..steps import Add, Alias, Rewind, Step, Usage, label
from . import messages, threads
from .calls import Calls

_MIRRORS = re.compile(
    r"user_message|agent_(?:message|reasoning).*|item_.*|(?:task|turn)_(?:started|complete|aborted)|context_compacted"
    r"|dynamic_tool_call_.*|(?:entered|exited)_review_mode|.*_(?:begin|end|delta)|thread_settings_applied|turn_diff"
)
_BOOKKEEPING = ("world_state", "ghost_snapshot", "state", "compaction", "additional_tools", "dynamic_tools_updated")
_CALLS = ("function_call", "custom_tool_call", "tool_search_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")
_REPORTS = ("exec_command_end", "patch_apply_end", "CommandExecution", "FileChange")
_USAGE = ("input_tokens", "output_tokens", "cached_input_tokens")
_ENCRYPTED = "Codex compacted the conversation here. Its summary is encrypted."
_PROMPTS_KEPT = 32


class Codex(Format):
    tool = "codex"
    identify = staticmethod(threads.identify)
    titles = staticmethod(threads.titles)

    def __init__(self, identity: Identity, state: dict[str, Any], files: Files) -> None:
        super().__init__(identity, state, files)
        self._calls = Calls(state)

    @staticmethod
    def recognises(record: Record) -> bool:
        if "payload" in record:
            return record.get("type") in ("session_meta", "response_item", "event_msg", "turn_context")
        return "type" not in record and {"id", "timestamp", "instructions"} <= record.keys()

    def convert(self, record: Record) -> Iterable[Step]:
        sort, payload = record.get("type"), record.get("payload")
        if payload is None:  # the first releases wrote bare items
            return self._item(record, record) if sort else self._header(record, record)
        self.is_copy = threads.is_copy(record, self.identity, self.state)
        if sort == "response_item":
            return self._item(record, payload)
        if sort == "event_msg":
            return self._event(record, payload)
        if sort == "session_meta":
            return self._header(record, payload)
        if sort == "turn_context":
            self.state["model"] = label(payload.get("model"))
            self.locate(payload.get("cwd"))
            return ()
        if sort == "token_usage_record":
            return self._recorded_usage(payload)
        if sort in _BOOKKEEPING:
            return ()
        key = self.timed_key(record, str(sort))
        return [self._compaction(payload, key)] if sort == "compacted" else content.unknown(key, sort, payload)

    def _header(self, record: Record, meta: Record) -> list[Add]:
        if not self.is_copy:
            self.locate(meta.get("cwd"), (meta.get("git") or {}).get("branch"))
        if meta.get("history_base"):  # after a revert the running totals come round again
            self.state["page"] = f" {record.get('timestamp')}"[:40]
        given = meta.get("base_instructions")
        text = given.get("text") if isinstance(given, dict) else given
        if not text or self.state.get("instructions") == content.digest(text):
            return []
        self.state["instructions"] = content.digest(text)
        return [content.injected(self.timed_key(record, "instructions"), [Text(text)], harness=True)]

    def _meta(self) -> dict[str, Any]:
        return content.reply_meta(self.state.get("model"))

    def _event(self, record: Record, payload: Record) -> Iterable[Step]:
        sort = payload["type"]
        if sort == "token_count":
            return self._counted_usage(payload["info"]) if payload.get("info") else []
        if (report := payload.get("item") if sort == "item_completed" else payload) and report.get("type") in _REPORTS:
            return self._calls.report(report, f"report {report.get('call_id') or report.get('id')}")
        if sort == "thread_name_updated":
            self.entitle(None if self.is_copy else payload.get("thread_name"))
            return []
        if sort == "thread_rolled_back":
            prompts, turns = self.state.get("prompts", []), content.counts(payload, "num_turns")[0]
            kept = max(len(prompts) - turns, 0)
            self.state["prompts"] = prompts[:kept]
            return [Rewind(key) for key in prompts[kept : kept + 1]]
        if _MIRRORS.fullmatch(sort):
            return []
        return content.unknown(self.timed_key(record, sort), sort, payload)

    def _recorded_usage(self, record: Record) -> list[Usage]:
        """Newer releases record each request, with its model, before they count it in an event."""
        if not (usage := record.get("usage")):
            return []
        self.state["recorded"] = True
        total = record.get("thread_token_usage")
        name = content.counts(total, *_USAGE) if total else record.get("response_id")
        return self._usage(name, record.get("model"), usage)

    def _counted_usage(self, info: Record) -> list[Usage]:
        """The running total tells a repeated event from a new request."""
        total = content.counts(info["total_token_usage"], *_USAGE)
        if total == self.state.get("total"):
            return []
        self.state["total"] = total
        return [] if self.state.pop("recorded", False) else self._usage(total, None, info["last_token_usage"])

    def _usage(self, name: object, model: object, usage: Record) -> list[Usage]:
        sent, output, read, written = content.counts(usage, *_USAGE, "cache_write_input_tokens")
        meta = content.reply_meta(model or self.state.get("model"), (sent - read - written, output, read, written))
        return [Usage(f"usage {name}{self.state.get('page', '')}", meta)] if "usage" in meta else []

    def _item(self, record: Record, item: Record) -> Iterable[Step]:
        sort, call = item["type"], item.get("call_id")
        if sort in _OUTPUTS and call:
            return self._calls.result(item, self.timed_key(record, f"result {call}"))
        if sort in _CALLS and call:
            folder = self.state.get("folder", self.identity.cwd)
            meta = self._meta() if folder == self.identity.cwd else {**self._meta(), "cwd": folder}
            return [Add(self.timed_key(record, f"call {call}"), "assistant", [self._calls.call(item)], meta)]
        if sort in _BOOKKEEPING:
            return []
        key = self.timed_key(record, f"{sort} {item.get('role')}")
        if sort == "message":
            return self._message(record, item, key)
        if sort == "reasoning":
            parts = [*(item.get("summary") or ()), *(item.get("content") or ())]
            text = "\n\n".join([part["text"] for part in parts])
            return [Add(key, "assistant", [Thinking(text)], self._meta())] if text else []
        if sort == "agent_message":  # from another agent
            blocks = messages.blocks(item["content"])
            return [self.task(key, blocks) if self.identity.unattended else content.injected(key, blocks)]
        if sort == "web_search_call":
            return [content.event(key, sort, content.as_text(item["action"]))] if item.get("action") else []
        if sort == "image_generation_call" and item.get("result"):
            blocks = [Text(item.get("revised_prompt") or ""), content.image("image/png", item["result"])]
            return [Add(key, "assistant", blocks, self._meta())]
        return content.unknown(key, sort, item)

    def _message(self, record: Record, item: Record, key: str) -> list[Step]:
        blocks = messages.blocks(item["content"])
        text = content.text_of(blocks)
        if item["role"] == "assistant":
            is_summary = (record.get("metadata") or {}).get("compaction_output")  # which `compacted` repeats
            made = [] if is_summary else [Add(key, "assistant", blocks, self._meta())]
        elif item["role"] == "user":
            made = self._user(item, key, blocks)
        else:
            is_repeat = content.digest(text) == self.state.get("instructions")
            made = [] if is_repeat else [content.injected(key, blocks, messages.is_harness(item, blocks))]
        return [*made, Alias(_by_text(item, text), movable=True)] if made else []

    def _user(self, item: Record, key: str, blocks: list[Block]) -> list[Add]:
        text = content.text_of(blocks)
        if text.startswith("<user_shell_command>"):
            return content.shell_command(key, content.inside("command", text), content.inside("result", text))
        prompt = messages.split_prompt(item, blocks)
        if not prompt.typed:
            return [content.injected(key, [*map(messages.readable, blocks)], messages.is_harness(item, blocks))]
        if opening := messages.PLAN.match(text):
            self.suggest_title(plans.title_of(text[opening.end() :]))
            made = [content.injected(key, blocks)]
        elif self.identity.unattended and not self.is_copy:
            made = [self.task(key, [*prompt.typed, *prompt.added])]
        else:
            made = prompt.entries(key)
        self.state["prompts"] = [*self.state.get("prompts", ()), made[0].key][-_PROMPTS_KEPT:]
        return made

    def _compaction(self, payload: Record, key: str) -> Add:
        """The history that replaces the context repeats earlier messages, so the entry only points to them."""
        summary, kept = payload.get("message"), []
        for item in payload.get("replacement_history") or ():
            blocks = messages.blocks(item["content"]) if item.get("type") == "message" else []
            text = content.text_of(blocks)
            is_summary = summary and summary in text
            if blocks and not is_summary and content.digest(text) != self.state.get("instructions"):
                kept.append(content.injected(_by_text(item, text), blocks, messages.is_harness(item, blocks)))
        return Add(key, "compaction", [Text(summary or _ENCRYPTED)], {} if summary else {"encrypted": True}, kept=kept)


def _by_text(message: Record, text: str) -> str:
    """The key of the latest message that says this."""
    return f"{message.get('role')} {content.digest(text)}"
