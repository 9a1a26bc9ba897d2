"""Codex's rollouts: one line of conversation, with most of it mirrored in interface events."""

import json
import re
from collections.abc import Iterable
from functools import partial
from typing import Any

from ..core.model import Block, Text, Thinking, ToolCall
from . import content
from .records import Record
from .steps import Add, Files, Format, Identity, Rewind, Step, Usage, label, stem, time_of

_MIRRORS = re.compile(
    r"user_message|agent_(?:message|reasoning).*|item_.*|(?:task|turn)_(?:started|complete|aborted)|context_compacted"
    r"|dynamic_tool_call_.*|(?:entered|exited)_review_mode|.*_(?:begin|end|delta)"
)
_BOOKKEEPING = ("world_state", "ghost_snapshot", "state", "compaction")
_CALLS = ("function_call", "custom_tool_call", "tool_search_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "tool_search_output")
_GENERATED = re.compile(
    r"\s*(?:# AGENTS\.md|</?(?:environment_context|subagent_notification|turn_aborted|user_instructions|user_action"
    r"|user_shell_command|skill|image)\b)"
)
_REQUEST = "## My request for Codex:"
_FAILURE = re.compile(r"^(?:Process exited with code|Exit code:) -?[1-9]", re.MULTILINE)
_USAGE = ("input_tokens", "output_tokens", "cached_input_tokens")
_COPYING_PAUSE_MS = 500  # a fork's copy of its parent is written in one burst
_PROMPTS_KEPT = 32


class Codex(Format):
    tool = "codex"

    @staticmethod
    def recognises(record: Record) -> bool:
        if "payload" in record:
            return record.get("type") in ("session_meta", "response_item", "event_msg", "turn_context")
        return "type" not in record and {"id", "timestamp", "instructions"} <= record.keys()

    @staticmethod
    def identify(records: Iterable[Record], files: Files) -> Identity | None:
        first = next(iter(records))
        meta = first.get("payload", first) if first.get("type", "session_meta") == "session_meta" else {}
        id = label(meta.get("id")) or stem(files.path)[-36:]
        source = meta.get("source")
        subagent = source.get("subagent") if isinstance(source, dict) else None
        spawn = subagent.get("thread_spawn", meta) if isinstance(subagent, dict) else meta
        return Identity(
            id,
            id,
            time_of(first) or 0,
            cwd=label(meta.get("cwd")),
            parent=label(spawn.get("parent_thread_id")),
            origin=label(meta.get("forked_from_id")),
            unattended=bool(subagent),
        )

    def steps(self, record: Record) -> Iterable[Step]:
        sort, payload = record.get("type"), record.get("payload")
        if payload is None:  # the first releases wrote bare items
            return self._item(record, record) if sort else ()
        self._track_copy(record, payload)
        if sort == "response_item":
            return self._item(record, payload)
        if sort == "event_msg":
            return self._event(record, payload)
        if sort == "turn_context":
            self.state["model"] = label(payload.get("model"))
        if sort in ("session_meta", "turn_context", *_BOOKKEEPING):
            return ()
        key = self.timed_key(record, str(sort))
        if sort != "compacted":
            return [content.unknown(key, sort, payload)]
        if summary := payload.get("message"):
            return [Add(key, "compaction", [Text(summary)])]
        notice = Text("Codex compacted the conversation here. Its summary is encrypted, so the last turn is kept.")
        return [Add(key, "compaction", [notice], first_kept=(self.state.get("prompts") or [None])[-1])]

    def _track_copy(self, record: Record, payload: Record) -> None:
        """`copied` is the time of the latest record, for as long as the records are the parent's."""
        own = self.identity.source_id
        if record["type"] == "session_meta" and payload.get("id", own) != own:
            self.state["copied"] = time_of(record) or 0
        elif "copied" in self.state:
            time, turn = time_of(record) or 0, str(payload.get("turn_id"))
            is_own_turn = turn[14:15] == own[14:15] == "7" and turn > own  # version 7 UUIDs sort by time
            if time - self.state.pop("copied") < _COPYING_PAUSE_MS and not is_own_turn:
                self.state["copied"] = time

    def _meta(self, amounts: Iterable[int] = ()) -> dict[str, Any]:
        return content.reply_meta(self.state.get("model"), amounts, "copied" in self.state)

    def _event(self, record: Record, payload: Record) -> list[Step]:
        sort = payload["type"]
        if sort == "token_count":
            if not (info := payload.get("info")):
                return []
            sent, output, cached = content.counts(info["last_token_usage"], *_USAGE)
            meta = self._meta((sent - cached, output, cached))
            total = content.counts(info["total_token_usage"], *_USAGE)  # tells a repeated event from a new request
            return [Usage(f"usage {total}", meta)] if "usage" in meta else []
        if sort == "thread_name_updated":
            if "copied" not in self.state:
                self.title = label(payload.get("thread_name"))
            return []
        if sort == "thread_rolled_back":
            prompts, turns = self.state.get("prompts", []), content.counts(payload, "num_turns")[0]
            kept = max(len(prompts) - turns, 0)
            self.state["prompts"] = prompts[:kept]
            return [Rewind(key) for key in prompts[kept : kept + 1]]
        if _MIRRORS.fullmatch(sort):
            return []
        key = self.timed_key(record, sort)
        message = payload.get("message")
        return [content.event(key, sort, message) if isinstance(message, str) else content.unknown(key, sort, payload)]

    def _item(self, record: Record, item: Record) -> list[Add]:
        sort, call = item["type"], item.get("call_id")
        if sort in _OUTPUTS and call:
            return [Add(self.timed_key(record, f"result {call}"), "tool", content.tool_result(call, *_output(item)))]
        if sort in _CALLS and call:
            block = ToolCall(call, item.get("name") or sort.removesuffix("_call"), _arguments(item))
            return [Add(self.timed_key(record, f"call {call}"), "assistant", [block], self._meta())]
        if sort in _BOOKKEEPING:
            return []
        key = self.timed_key(record, f"{sort} {item.get('role')}")
        if sort == "reasoning":
            parts = [*(item.get("summary") or ()), *(item.get("content") or ())]
            text = "\n\n".join([part["text"] for part in parts])
            return [Add(key, "assistant", [Thinking(text)], self._meta())] if text else []
        if sort != "message":
            return [content.unknown(key, sort, item.get("action") or item)]
        blocks = _blocks(item["content"])
        if item["role"] == "assistant":
            return [Add(key, "assistant", blocks, self._meta())]
        return self._user(key, blocks) if item["role"] == "user" else [content.injected(key, blocks)]

    def _user(self, key: str, blocks: list[Block]) -> list[Add]:
        added: list[Block] = []
        typed: list[Block] = []
        for block in blocks:
            if isinstance(block, Text) and _GENERATED.match(block.text):
                added.append(block)
            elif isinstance(block, Text) and block.text.lstrip().startswith("# ") and _REQUEST in block.text:
                context, _, request = block.text.partition(_REQUEST)
                added.append(Text(context.strip()))
                typed.append(Text(request.strip()))
            else:
                typed.append(block)
        if typed and self.identity.unattended and "copied" not in self.state:
            made = [self.task(key, [*typed, *added])]
        else:
            made = content.prompt(key, added, typed)
        if typed:
            self.state["prompts"] = [*self.state.get("prompts", ()), made[0].key][-_PROMPTS_KEPT:]
        return made


def _block(part: Record) -> Block:
    if "text" in part:
        return Text(part["text"])
    head, marker, data = str(part.get("image_url")).partition(";base64,")
    return content.image(head.removeprefix("data:"), data) if marker else content.unknown_block(part)


def _decoded(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except ValueError:
        return None


def _arguments(item: Record) -> Any:
    given = item.get("arguments", item.get("action"))
    decoded = _decoded(given) if isinstance(given, str) else given
    return decoded if isinstance(decoded, dict) else {"input": item.get("input", given)}


def _output(item: Record) -> tuple[list[Block], bool]:
    output = item.get("output", item.get("tools"))
    if isinstance(output, dict) and "content" in output:
        return _blocks(output["content"]), output.get("success") is False
    if isinstance(output, list) and "output" in item:
        return _blocks(output), False
    if not isinstance(output, str):
        return [Text(content.as_json(output))], False
    if output.startswith('{"output":') and (wrapper := _decoded(output)) and "metadata" in wrapper:
        return [Text(str(wrapper["output"]))], bool((wrapper["metadata"] or {}).get("exit_code"))
    return [Text(output)], bool(_FAILURE.search(output.partition("\nOutput:\n")[0]))


_blocks = partial(content.blocks_of, block=_block)
