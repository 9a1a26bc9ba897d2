"""What Claude Code tells the model between messages: hooks' context, files, reminders and lists."""

from collections.abc import Callable
from typing import Any

from ...core.model import Block, Text
from .. import content
from ..records import Record
from ..steps import Add
from . import messages

# The model does not see these, or they only repeat its own calls.
_UNSEEN = frozenset(
    "command_permissions hook_system_message hook_cancelled hook_non_blocking_error hook_permission_decision "  # noqa: SIM905
    "goal_status model_call queued_command task_reminder todo_reminder".split()
)
_HARNESS = frozenset(
    "environment model date date_change deferred_tools_delta agent_listing_delta skill_listing mcp_instructions_delta "  # noqa: SIM905
    "remote_session_change prompt_snapshot session_context auto_mode plan_mode plan_mode_exit task_reminder".split()
)
_ENVELOPE = ("cwd", "gitBranch", "type", "subtype")


def without_envelope(record: Record) -> Record:
    return {name: value for name, value in record.items() if name not in _ENVELOPE}


def told(record: Record, key: str, state: dict[str, Any], whole: Callable[[list[Block]], list[Block]]) -> list[Add]:
    """The entry for an attachment, if the model saw it. `whole` puts large output in place of its preview."""
    attachment = record.get("attachment") or {}
    sort = attachment.get("type")
    blocks = whole([block for block in _blocks(record, attachment) if block])
    if sort == "prompt_snapshot":  # the system prompt, which is written again and again
        earlier, state["system"] = state.get("system"), content.digest(content.text_of(blocks))
        if earlier == state["system"]:
            return []
    return [content.injected(key + "/context", blocks, sort in _HARNESS)] if blocks else []


def _blocks(record: Record, attachment: Record) -> list[Block | None]:
    sort, held = attachment.get("type"), attachment.get("content")
    if sort == "queued_command":
        return []
    if rendered := record.get("rendered"):  # the very words that were sent
        return [block for message in rendered for block in messages.blocks(message.get("content") or ())]
    if sort in _UNSEEN:
        return []
    if sort == "hook_success":
        return [content.unknown_block({"content": held})]
    if sort == "prompt_snapshot":
        return [content.unknown_block(attachment.get("systemPrompt"))]
    if isinstance(held, dict) and isinstance(file := held.get("file"), dict) and "base64" in file:
        return [content.image("application/pdf" if held.get("type") == "pdf" else file.get("type"), file["base64"])]
    text = content.prose(attachment or {"content": record.get("hookAdditionalContext")})
    name = attachment.get("filename") or ""
    return [Text(text if name in text else f"{name}\n{text}")] if text else []
