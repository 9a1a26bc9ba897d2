"""What pi's commands and tools gave: their whole output, and their changes to files."""

import re
from typing import Any

from ...changes.calls import kind_of_tool
from ...core.model import Block, Text, ToolCall, ToolResult
from .. import content
from ..base import Format
from ..records import Record
from ..steps import Add

# A transcript may name any path, so only a file that is named as pi's own are is read.
_TEMPORARY = r"(/[^\n\]]*/pi-[a-z]+-[0-9a-f]{16}\.(?:log|txt))"
_CUT = re.compile(rf"\n\n\[[^\n]*Full output: {_TEMPORARY}[^\n]*\](?=(?:\n\n[^\n]*)?\Z)")
_PATCHED = re.compile(r"--- [^\n]*\n\+\+\+ ([^\n\t]+)")


def shell_command(message: Record, key: str, format: Format) -> list[Add]:
    """One that the person ran. With a second ! it is kept from the model."""
    output, path = message.get("output") or "", message.get("fullOutputPath") or ""
    if re.fullmatch(_TEMPORARY, path):
        output = format.whole_output(path, output)
    return content.shell_command(key, ("!" if message.get("excludeFromContext") else "") + message["command"], output)


def whole(block: Block, format: Format) -> Block:
    """Large output from its temporary file, in place of its end. How the command ended follows it as before."""
    if not isinstance(block, Text) or not (cut := _CUT.search(block.text)):
        return block
    return Text(format.whole_output(cut[1], block.text[: cut.end()]) + block.text[cut.end() :])


def changes(result: Record) -> dict[str, Any]:
    details = result.get("details")
    patch = details.get("patch") if isinstance(details, dict) else None
    if not isinstance(patch, str) or not (header := _PATCHED.match(patch)):
        return {}
    return {"changes": [{"call": result["toolCallId"], "path": header[1], "diff": patch}]}


def nested_changes(result: Record, key: str) -> list[Add]:
    """The edits and writes that a script made, each as a call with its result."""
    made = []
    for index, call in enumerate((result.get("nestedCalls") or {}).get("calls") or ()):
        if kind_of_tool(call["name"]) == "change" and "arguments" in call:
            outcome = ToolResult(call["id"], call.get("error") or "", call.get("status") != "ok")
            made.append(
                Add(f"{key}/call {index}", "assistant", [ToolCall(call["id"], call["name"], call["arguments"])])
            )
            made.append(Add(f"{key}/result {index}", "tool", [outcome]))
    return made
