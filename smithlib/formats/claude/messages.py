"""The content of Claude Code's messages: blocks, and the person's words among them."""

import re
from typing import Any

from ...core.model import Block, Text, Thinking, ToolCall
from .. import content
from ..content import Prompt, inside
from ..records import Record

# The tool writes these in the person's name, whatever the record's labels say.
_ECHOES = re.compile(r"\s*(?:<(?:local-command-|bash-std|command-)|\[Request interrupted|Caveat: The messages below)")
# Only where no label says that a person typed it.
_GENERATED = re.compile(
    r"\s*(?:<(?:task-notification|teammate-message|cross-session-message|agent-message|channel source|tick|goal"
    r"|[\w-]+-hook|fork-boilerplate|webhook-payload|new-diagnostics|system-note|bash-notification|agent-notification)\b"
    r"|(?:Stop|SubagentStop|TeammateIdle|TaskCompleted) hook feedback:|Another Claude session sent a message"
    r"|This session is being continued from a previous conversation|Tool loaded\.$|\[Image: (?:source|original))"
)
_COMMAND_TAGS = re.compile(r"<(command-(?:name|message|args)|bash-input|user-memory-input)>.*?</\1>", re.DOTALL)
_SPANS = re.compile(r"<(system-reminder|ide_opened_file|ide_selection|ide_diagnostics)>")


def blocks(parts: Any) -> list[Block]:
    return content.blocks_of(parts, _block)


def _block(part: Record) -> Block | None:
    sort = part.get("type")
    if sort == "text":
        return Text(part["text"])
    if sort == "tool_use":
        return ToolCall(part["id"], part["name"], part.get("input", {}))
    if sort in ("thinking", "redacted_thinking"):
        return Thinking(part.get("thinking", ""))  # the signature serves only Claude Code, and is in the source
    if sort in ("image", "document") and "data" in (source := part["source"]):
        is_text = source.get("type") == "text"
        return Text(source["data"]) if is_text else content.image(source.get("media_type"), source["data"])
    if sort in ("server_tool_use", "mcp_tool_use"):  # the provider ran it, and its result is in the same reply
        return Text(content.as_text([part["name"], part.get("input")]))
    if sort == "tool_reference":
        return Text(part["tool_name"])
    return content.unknown_block(part)


def is_attached_text(part: Record) -> bool:
    """Whether a part is a document that comes as text, and so is neither the person's words nor like an image."""
    return part.get("type") == "document" and part["source"].get("type") != "base64"


def is_typed(record: Record) -> bool | None:
    """Whether a message's labels say that a person wrote it. None if they do not say."""
    if record.get("isMeta") or record.get("scheduledTaskId") or record.get("promptSource") == "system":
        return False
    if record.get("commandMode", "prompt") not in ("prompt", "bash"):
        return False
    if isinstance(origin := record.get("origin"), dict) and origin.get("kind") not in (None, "unclassified"):
        return bool(origin["kind"] == "human")
    return record.get("promptSource") == "typed" or None


def split_prompt(message: list[Block], typed: bool | None = None) -> Prompt:
    """`typed` is what the labels say."""
    if typed is False:
        return Prompt(added=message)
    prompt = Prompt()
    for block in message:
        if not isinstance(block, Text):
            prompt.typed.append(block)
        elif command := _command(block.text):
            prompt.typed.append(Text(command))
            if rest := _COMMAND_TAGS.sub("", block.text).strip():  # its output, or its expansion
                prompt.added.append(Text(rest))
        elif _ECHOES.match(block.text) or (not typed and _GENERATED.match(block.text)):
            prompt.added.append(block)
        else:
            prompt.take(block.text, _SPANS)
    return prompt


def _command(text: str) -> str | None:
    """A shell command, a note for memory, a slash command or a skill, as it was typed."""
    if text.startswith("<bash-input>"):
        return "!" + inside("bash-input", text)
    if text.startswith("<user-memory-input>"):
        return "# " + inside("user-memory-input", text)
    if text.lstrip().startswith("<command-"):
        name = inside("command-name", text).removeprefix("/")
        return name and f"/{name} {inside('command-args', text)}".strip()
    return None
