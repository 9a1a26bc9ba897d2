"""Codex's tool calls, and what its events tell of them: changes to files, failures and output that was cut."""

from typing import Any

from ...changes.calls import SCRIPT_TOOL
from ...core.model import Text, ToolCall
from .. import content
from ..records import Record
from ..steps import Add, label
from . import messages

_SHOWN_TO_MODEL = 40_000  # characters; of a longer output the result has only the two ends
_MOST_RUNNING = 32
_REPORTING = ("wait", "wait_agent", "close_agent", "resume_agent")  # their output holds what a subagent answered


class Calls:
    """A script's commands and patches have ids of their own, and are reported before the script's result."""

    def __init__(self, state: dict[str, Any]) -> None:
        self._state = state
        self._running: dict[str, Record] = state.setdefault("running", {})  # what is known of each call so far

    def call(self, item: Record) -> ToolCall:
        name = item.get("name") or item["type"].removesuffix("_call")
        if name == SCRIPT_TOOL:
            self._state["script"] = label(item["call_id"])
        content.remember(self._running, label(item["call_id"]), {"name": label(name)}, _MOST_RUNNING)
        return ToolCall(item["call_id"], name, messages.arguments(item))

    def result(self, item: Record, key: str) -> list[Add]:
        known, output = self._running.pop(item["call_id"], {}), messages.output(item)
        shown = [*map(messages.readable, output.blocks)] if known.get("name") in _REPORTING else output.blocks
        blocks = content.tool_result(item["call_id"], shown, output.failed or known.get("failed"))
        entry = Add(key, "tool", blocks, {"changes": known["changes"]} if "changes" in known else {})
        is_question = known.get("name") == "request_user_input"
        return [entry, *content.said(key, messages.answers(content.text_of(output.blocks)) if is_question else ())]

    def report(self, event: Record, key: str) -> list[Add]:
        """Take note of a command or a patch that has ended."""
        id = str(event.get("call_id") or event.get("id"))
        call = id if id in self._running else self._state.get("script", id)
        known = self._running.get(call, {})
        failed = event.get("status") in ("failed", "declined") or event.get("success") is False
        if failed or event.get("exit_code"):
            known["failed"] = True
        is_script = known.get("name") != "apply_patch"
        changes = event.get("changes") or {}
        notes = [messages.change_note(call, path, change, is_script) for path, change in changes.items()]
        if notes := [{**note, "failed": True} if failed else note for note in notes]:
            known["changes"] = known.get("changes", []) + notes
            return [] if call in self._running else [Add(key, "event", [], {"type": "changes", "changes": notes})]
        if len(output := event.get("aggregated_output") or "") > _SHOWN_TO_MODEL:
            return [Add(key, "output", [Text(output)], {"call": call})]
        return []
