"""The content of Gemini CLI's messages: blocks, the person's words among them, and tool results."""

import re
from typing import Any

from ...core.model import Block, Text, Thinking
from .. import content
from ..base import Format
from ..content import Prompt
from ..records import Record
from ..steps import Add

HARNESS = ("<session_context>", "This is the Gemini CLI.")
_GENERATED = (
    *HARNESS,
    "System: Please continue",
    "System: Potential loop detected",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "[Continuing from previous AI thoughts",
    "[System: You previously",
    "User has manually exited Plan Mode.",
    "Background execution update:",
    "- **Workspace Directories:**",
)
_CONTINUE = "Please continue."
_SHELL = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced the following result:\n```\n(.*)\n```",
    re.DOTALL,
)
_ESCAPED = re.compile(r"\\([\\`])")
_HOOK = re.compile(r"<(hook_context)>")
REFERENCED = "--- Content from referenced files ---"
_STEERING = "User steering update:"
_FEEDBACK = re.compile(r"Plan rejected\. User feedback: (.*?)\n\nThe plan is stored at", re.DOTALL)
_EXIT_STATUS = re.compile(r"^Exit Code: -?[1-9]\d*$", re.MULTILINE)
_STATUS_LENGTH = 300  # the lines on how a command ended follow its output


def parts(value: Any) -> list[Record]:
    listed = value if isinstance(value, list) else [value] if value else []
    return [{"text": part} if isinstance(part, str) else part for part in listed]


def blocks(value: Any) -> list[Block]:
    """All but the calls and their responses."""
    return content.blocks_of(
        [it for it in parts(value) if not it.keys() & {"functionCall", "functionResponse"}], _block
    )


def _block(part: Record) -> Block | None:
    if "text" in part:
        return Thinking(part["text"]) if part.get("thought") else Text(part["text"])
    if inline := part.get("inlineData"):
        return content.image(inline.get("mimeType"), inline["data"])
    return content.unknown_block(part)


def thought(thought: Record) -> Thinking:
    return Thinking(f"{thought.get('subject') or ''}\n{thought.get('description') or ''}".strip())


def shell_command(key: str, text: str) -> list[Add]:
    """The entries of a command that the person ran, if the text tells of one."""
    shell = _SHELL.fullmatch(text)
    return content.shell_command(key, _ESCAPED.sub(r"\1", shell[1]), _ESCAPED.sub(r"\1", shell[2])) if shell else []


def urges_on(text: str, displayed: str, is_latest_prompt: bool) -> bool:
    """Whether the tool or a hook wrote this to keep the model going. Such a message displays the turn's prompt."""
    if not displayed or displayed in text:
        return False
    is_expansion = displayed.startswith("/") or REFERENCED in text
    return text == _CONTINUE or text.startswith(_GENERATED) or (is_latest_prompt and not is_expansion)


def split_prompt(message: list[Block], displayed: list[Block]) -> Prompt:
    """`displayed` is what was typed, where the message is an expansion of that."""
    attached = [block for block in message if not isinstance(block, Text)]
    typed = [block for block in displayed if isinstance(block, Text)]
    if typed:
        return Prompt([it for it in message if isinstance(it, Text) and it not in typed], [*typed, *attached])
    text = "".join([block.text for block in message if isinstance(block, Text)])
    if text.lstrip().startswith(_GENERATED):
        return Prompt(added=message)
    if text.startswith(_STEERING) and (hint := content.inside("user_input", text)):
        return Prompt([Text(text.replace(hint, "", 1))], [Text(hint)])
    own, marker, files = text.partition(REFERENCED)
    prompt = Prompt(added=[Text(marker + files)] if marker else [])
    for block in [Text(own.strip()), *attached] if marker else message:
        if isinstance(block, Text):
            prompt.take(block.text, _HOOK)
        else:
            prompt.typed.append(block)
    return prompt


def result(value: Any, id: str) -> list[Block]:
    """A call's result, which may also hold the responses to the calls beside it."""
    responses = [part["functionResponse"] for part in parts(value) if "functionResponse" in part]
    made: list[Block] = []
    for answer in [it for it in responses if it.get("id") == id] or responses:
        response = answer.get("response") or {}
        made += [Text(content.as_text(response.get("output", response.get("error", response))))]
        made += blocks(answer.get("parts"))
    return made + blocks(value)


def has_failed(call: Record, text: str) -> bool:
    is_command = call.get("name") == "run_shell_command"
    return call.get("status") in ("error", "cancelled") or bool(
        is_command and _EXIT_STATUS.search(text[-_STATUS_LENGTH:])
    )


def words_in_result(call: Record, text: str) -> list[object]:
    """What the person answered to a call's questions, or why they rejected its plan."""
    if call.get("name") == "ask_user" and '{"answers":' in text:
        given = content.decoded(text[text.index('{"answers":') : text.rfind("}") + 1])
        return list(given["answers"].values()) if given else []
    return _FEEDBACK.findall(text) if call.get("name") == "exit_plan_mode" else []


def change_note(id: str, shown: object, format: Format) -> Record | None:
    """What a call's `resultDisplay` adds to the arguments of a write or an edit."""
    if not isinstance(shown, dict) or not shown.get("filePath") or not isinstance(shown.get("newContent"), str):
        return None
    before = None if shown.get("isNewFile") else shown.get("originalContent")
    return format.change_note(id, shown["filePath"], before, shown["newContent"])
