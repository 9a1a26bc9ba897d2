"""The content of Codex's items: blocks, the person's words among them, and tool output."""

import re
from typing import Any, NamedTuple

from ...core.model import Block, Text
from .. import content
from ..content import Prompt, decoded, inside
from ..records import Record

_HARNESS = re.compile(
    r"\s*<(?:environment_context|recommended_plugins|permissions|app-context|tools|(?!user_)\w+_instructions"
    r"|collaboration_mode|multi_agent_\w+|model_switch|model_catalog\w*|personality_spec|git_attribution)\b"
)
_HARNESS_LABELS = ("model.", "permissions.", "environments.", "tools.", "host_skills.", "multi_agent.", "plugins.")
# Codex's apps send these as if the person had typed them.
_WRAPPERS = re.compile(r"\s*</?(?:image|audio|heartbeat|codex_delegation)\b")
# Only where no label says who wrote it.
_GENERATED = re.compile(
    r"\s*(?:# AGENTS\.md|Warning: (?:apply_patch was requested|The maximum number of unified exec|Your account was)"
    r"|Another language model started to solve this problem|You were originally given instructions from a user"
    r"|<(?:environment_context|subagent_notification|turn_aborted|user_instructions|user_action|skill|hook_prompt"
    r"|recommended_plugins|goal_context|codex_internal_context|external_\w+|current_time_reminder|rollout_budget"
    r"|context_window\w*|agent_message_board_notification|user_verification_notice|startup_context|INSTRUCTIONS"
    r"|(?:apps|plugins|skills)_instructions|side_conversation|realtime_conversation|image_resize_notice)\b)"
)
PLAN = re.compile(r"PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below[^\n]*")
_NOTIFICATION = "subagent_notification"
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_ANSWERS = "send_user_message_question_reply"
_EXIT_STATUS = re.compile(r"^(?:Process exited with code|Exit code:) -?[1-9]", re.MULTILINE)
_FAILURE = re.compile(
    r"Script (?:failed|terminated)|aborted|failed (?:in sandbox|to parse)|unsupported call"
    r"|(?:apply_patch verification|exec_command|write_stdin|collab \w+) failed|(?:exec command|patch) rejected"
)


class Output(NamedTuple):
    blocks: list[Block]
    failed: bool


def blocks(parts: Any) -> list[Block]:
    return content.blocks_of(parts, _block)


def _block(part: Record) -> Block | None:
    if "text" in part:
        return Text(part["text"])
    url = part.get("image_url") or part.get("file_data") or part.get("audio_url")
    return content.data_url(url) or content.unknown_block(part)


def readable(block: Block) -> Block:
    """A subagent's report as lines of text, where it came as JSON: in a notification, or as a call's output."""
    text = block.text if isinstance(block, Text) else ""
    is_notification = text.startswith(f"<{_NOTIFICATION}>")
    if not isinstance(report := decoded(inside(_NOTIFICATION, text) if is_notification else text), dict):
        return block
    lines = content.as_text(report)
    return Text(f"<{_NOTIFICATION}>\n{lines}\n</{_NOTIFICATION}>" if is_notification else lines)


def labels(item: Record) -> list[str]:
    """What newer releases say of each part of a message, such as "user.text"."""
    return (item.get("internal_chat_message_metadata_passthrough") or {}).get("content_item_kinds") or []


def is_harness(item: Record, message: list[Block]) -> bool:
    """Whether a message only describes Codex itself."""
    if (kinds := labels(item)) and all(kind.startswith(_HARNESS_LABELS) for kind in kinds):
        return True
    return all(isinstance(block, Text) and _HARNESS.match(block.text) for block in message)


def split_prompt(item: Record, message: list[Block]) -> Prompt:
    prompt, kinds = Prompt(), labels(item)
    for block, kind in zip(message, kinds if len(kinds) == len(message) else ["unknown"] * len(message), strict=True):
        text = block.text if isinstance(block, Text) else ""
        is_generated = _GENERATED.match(text) if kind == "unknown" else not kind.startswith("user.")
        if is_generated or _WRAPPERS.match(text):
            prompt.added.append(block)
        elif text.lstrip().startswith(("# ", "<")) and (request := _REQUEST.search(text)):
            prompt.added.append(Text(text[: request.start()].strip()))
            prompt.typed.append(Text(text[request.end() :].strip()))
        elif text.startswith(f"<{_ANSWERS}>") and isinstance(replies := decoded(inside(_ANSWERS, text)), list):
            prompt.added.append(Text("\n".join(reply.get("question", "") for reply in replies)))
            prompt.typed += [Text(reply["answer"]) for reply in replies]
        else:
            prompt.typed.append(block)
    return prompt


def arguments(item: Record) -> Any:
    given = item.get("arguments", item.get("action"))
    value = decoded(given) if isinstance(given, str) else given
    return value if isinstance(value, dict) else {"input": item.get("input", given)}


def output(item: Record) -> Output:
    given = item.get("output", item.get("tools"))
    if isinstance(given, dict) and "content" in given:
        return Output(blocks(given["content"]), given.get("success") is False)
    if not isinstance(given, str) and not (isinstance(given, list) and "output" in item):
        return Output([Text(content.as_text(given))], False)
    parts = [_unwrapped(block) for block in blocks(given)]
    head = content.text_of(parts[0].blocks).partition("\nOutput:\n")[0] if parts else ""
    is_wrapped = isinstance(given, str) and given.startswith('{"output":')
    failed = not is_wrapped and (_FAILURE.match(head) or _EXIT_STATUS.search(head))
    return Output([block for part in parts for block in part.blocks], bool(failed) or any(it.failed for it in parts))


def _unwrapped(block: Block) -> Output:
    """A command's output as text, where Codex or a script wrapped it in JSON."""
    is_json = isinstance(block, Text) and block.text.startswith(('{"output":', '{"chunk_id":', '{"exit_code":'))
    wrapper = decoded(content.text_of([block])) if is_json else None
    if not wrapper or "output" not in wrapper:
        return Output([block], False)
    if "metadata" in wrapper:
        return Output([Text(str(wrapper["output"]))], bool((wrapper["metadata"] or {}).get("exit_code")))
    text = str(wrapper.pop("output"))
    return Output([Text(content.as_text(wrapper)), Text(text)], bool(wrapper.get("exit_code")))


def answers(text: str) -> list[object]:
    """What the person answered, if a text is the output of request_user_input."""
    given = (decoded(text) or {}).get("answers") if text.startswith('{"answers":') else None
    chosen = (
        [it.get("answers") or () for it in given.values() if isinstance(it, dict)] if isinstance(given, dict) else []
    )
    return [str(answer).removeprefix("user_note: ") for each in chosen for answer in each]


def change_note(call: str, path: str, change: Record, is_script: bool) -> Record:
    """The note on one file of a patch. A script's arguments may not spell the patch out."""
    note, sort = {"call": call, "path": path}, change.get("type")
    if sort == "add":
        return {**note, "action": "create", **({"after": change.get("content")} if is_script else {})}
    if sort == "delete":
        return {**note, "action": "delete", "before": change.get("content")}
    moved = {"moved_to": change["move_path"]} if change.get("move_path") else {}
    return {**note, "diff": change.get("unified_diff"), **moved}
