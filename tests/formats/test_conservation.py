"""Each piece of prose in a transcript is in an entry, or in a field that is listed here with its reason."""

import json
import re
import tarfile
from pathlib import Path

from smithlib import Image, ToolCall
from smithlib.formats.records import parse
from tests.formats.transcripts import conversation, take, write

# A field's path joins the names that lead to it, each object's type included.
IGNORED = {
    "a copy for the screen of what a result or a message says": [
        r"user\.toolUseResult",
        r"progress\.",
        r"last-prompt\.",
        r"event_msg\.payload\.(\w+_end|item_completed|user_message|agent_reasoning)\.",
        r".*\.toolCalls\.(resultDisplay|description)",
        r"message\.message\.(details|content\.toolCall\.partialJson)",
        r"tool_result\.toolCallResult\.resultDisplay|(parts|assistant\.content)\.tool\.state\.(metadata|title)\.",
        r"tool\.execution_complete\.data\.result\.detailedContent|assistant\.message\..*\.intentionSummary",
    ],
    "a copy of what was sent, or of the list that the model's own calls keep": [
        r"api-request|call-started|user\.todos|attachment\.attachment\.task_reminder",
        r".*\$patch\.",
        r"model\.|todo_state|system\.systemPayload\.compressedHistory\.parts\.text\.Got it",
    ],
    "a title, which is a label of the session": [
        r"(ai|custom)-title|summary\.|agent-name|.*\.thread_name\.",
        r"info\.title|session_start\.|system\.systemPayload\.customTitle",
    ],
    "settings and declarations of tools": [
        r"turn_context|world_state|.*\.(thread_settings_applied|command_permissions|goal_status)\.",
        r".*\.(dynamic_tools|additional_tools|toolsAdded|prompt_snapshot\.(tools|cliPrefix))\.",
    ],
    "a hook's command and log, which the model does not see": [
        r"attachment\.attachment\.hook_(system_message|cancelled|non_blocking_error|success\.(command|std))",
        r"system\.(hookInfos|content\.\x1b)",
    ],
    "the tool's status lines and the details of a failed request": [
        r"system\.(error\.|content\.(Running|Conversation compacted|/remote-control is))",
    ],
}
_IGNORED = re.compile("|".join(pattern for patterns in IGNORED.values() for pattern in patterns))
# What a tool wraps around words and output: tags, and its own sentences.
_WRAPPING = re.compile(
    r"<command-message>.*?</command-message>|</?[\w-]+>|\n|## My request for Codex:|Preview \(first \w+\):"
)


def strings(value, path=""):
    if isinstance(value, dict):
        path += f"{value['type']}." if isinstance(value.get("type"), str) else ""
        for name, inner in value.items():
            yield from strings(inner, f"{path}{name}.")
    elif isinstance(value, list):
        for inner in value:
            yield from strings(inner, path)
    elif isinstance(value, str) and " " in value:
        text = re.sub(r"</?subagent_notification>", "", value).strip()
        try:
            inner = json.loads(text) if text.startswith("{") else None
        except ValueError:
            inner = None
        yield from strings(inner, path) if inner else [(path, value)]


def pieces(text):
    return {piece.strip() for piece in _WRAPPING.split(text) if len(piece.split()) >= 3}


def kept_texts(reader):
    for block in (block for entry in reader.entries() for block in entry.blocks if not isinstance(block, Image)):
        value = block.arguments if isinstance(block, ToolCall) else block.text
        yield from (text for _, text in strings(value))


def lost(store, *paths):
    """Import, and return the path and text of each piece of prose that no entry holds."""
    missing = []
    outcomes = [outcome for outcome in take(store, *paths) if outcome.session]
    assert outcomes
    for outcome in outcomes:
        with store.open(outcome.session, reveal=True) as reader:
            kept = set(kept_texts(reader))
            data = b"".join(reader.source()) if outcome.path.endswith(".db") else Path(outcome.path).read_bytes()
        joined = "\n".join(kept)
        for _, record in parse(data, 1):
            for path, text in strings(record):
                if text not in kept and not _IGNORED.match(path + text[:40]):
                    missing += [(path, piece) for piece in pieces(text) if piece not in joined]
    return missing


def test_the_check_finds_prose_that_a_format_drops(store, tool, path):
    *records, last = conversation(tool, 1)
    write(path, [*records, {**last, "aside": "three lost words"}])
    assert [piece for _, piece in lost(store, path)] == ["three lost words"]


def test_the_samples_lose_no_prose(store, samples, tool):
    assert lost(store, samples / "home" / f".{tool}") == []


def test_the_real_history_loses_no_prose(store, samples, tmp_path):
    with tarfile.open(samples.parent / "history" / "history.tar.xz") as archive:
        archive.extractall(tmp_path / "history", filter="data")
    assert lost(store, tmp_path / "history") == []
