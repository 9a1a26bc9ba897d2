"""Claude Code's tool results, with their whole output, their changes to files and the person's words in them."""

import re

from ...core.model import Block, Image, Text, ToolResult
from .. import content
from ..base import Format
from ..records import Record
from ..steps import Add, label
from . import messages, surroundings

_REFUSAL = re.compile(
    r"(?:The user doesn't want to|Permission (?:for|to) )[^\n]*?[Tt]he user said:\s*(?!\s|The user wants to clarify)"
    r"(.*?)(?:\n\nNote: The user's next message|<system-reminder>|$)",
    re.DOTALL,
)
_ANSWERED = ("User has answered your question", "Your questions have been answered", "The user answered:")
_ANSWER = re.compile(r'"="(.*?)"(?=, "|\. [A-Z]| selected preview:| user notes:|\.?$)', re.DOTALL)
_PREVIEW = re.compile(r"<persisted-output>\n.*?(?:</persisted-output>|\Z)", re.DOTALL)
_CALLS_REMEMBERED = 64
_MOST_HELD = 16


class Results:
    """Claude Code writes some results just before their calls. Those are held until the call has come."""

    def __init__(self, format: Format) -> None:
        self._format, state = format, format.state
        self._calls: dict[str | None, bool] = state.setdefault("calls", {})  # those with no result yet
        self._held: list[Record] = state.setdefault("held", [])

    def expect(self, call: str) -> None:
        content.remember(self._calls, label(call), True, _CALLS_REMEMBERED)

    def hold_if_early(self, record: Record) -> bool:
        if is_early := self._lacks_call(record) and len(self._held) < _MOST_HELD:
            self._held.append(record)
        return is_early

    def release(self, without_calls_too: bool = False) -> list[Record]:
        if not self._held:
            return []
        due = [record for record in self._held if without_calls_too or not self._lacks_call(record)]
        self._held[:] = [record for record in self._held if record not in due]
        return due

    def _lacks_call(self, record: Record) -> bool:
        parts = record["message"]["content"]
        return isinstance(parts, list) and any(
            part.get("type") == "tool_result" and part["tool_use_id"] not in self._calls for part in parts
        )

    def entries(self, record: Record, key: str, parts: list[Record]) -> list[Add]:
        details = record.get("toolUseResult")
        details = details if isinstance(details, dict) and len(parts) == 1 else {}
        entry, words = Add(key, "tool", []), []
        for part in parts:
            id, answer = part["tool_use_id"], messages.blocks(part.get("content") or "")
            self._calls.pop(id, None)
            text = content.text_of(answer)
            words += _words_in_result(text, details)
            entry.blocks.append(ToolResult(id, self.whole(text, details.get("stdout")), bool(part.get("is_error"))))
            entry.blocks += [block for block in answer if isinstance(block, Image)]
            if note := _change_note(id, details, self._format):
                entry.meta["changes"] = [note]
        return [entry, *content.said(key, words)] if words else [entry]

    def whole(self, text: str, longer: object = None) -> str:
        """Large output in place of its preview: all of it, or else the `longer` part that the record has."""
        if text.startswith("Error: result ("):
            return self._saved(text) or text
        return _PREVIEW.sub(lambda preview: self._saved(preview[0]) or _lengthened(preview[0], longer), text)

    def whole_blocks(self, blocks: list[Block]) -> list[Block]:
        return [Text(self.whole(block.text)) if isinstance(block, Text) else block for block in blocks]

    def _saved(self, preview: str) -> str | None:
        return surroundings.whole_output(preview, self._format.identity, self._format.files)


def _lengthened(preview: str, longer: object) -> str:
    is_longer = isinstance(longer, str) and len(longer) > len(preview)
    return f"{preview.partition('Preview (')[0]}{longer}" if is_longer else preview


def _words_in_result(text: str, details: Record) -> list[object]:
    """Why the person refused a call, or what they answered to its questions."""
    if refusal := _REFUSAL.match(text):
        return [refusal[1]]
    if "questions" in details and isinstance(answers := details.get("answers"), dict):
        notes = [annotation.get("notes") for annotation in (details.get("annotations") or {}).values()]
        return [*answers.values(), *notes, details.get("response")]
    return _ANSWER.findall(text) if text.startswith(_ANSWERED) else []


def _change_note(call: str, details: Record, format: Format) -> Record | None:
    """What a result's `toolUseResult` adds to the arguments of a write or an edit."""
    if not isinstance(path := details.get("filePath"), str) or "structuredPatch" not in details:
        return None
    before, after = details.get("originalFile"), details.get("content")
    if before and (old := details.get("oldString")) and old in before:
        new = details["newString"]
        if not new and not old.endswith("\n") and old + "\n" in before:
            old += "\n"  # a deletion takes the newline after it too
        after = before.replace(old, new, -1 if details.get("replaceAll") else 1)
    if isinstance(after, str) and (isinstance(before, str) or details.get("type") == "create"):
        note = format.change_note(call, path, None if details.get("type") == "create" else before, after)
    else:
        diff = "\n".join(map(_hunk, details["structuredPatch"] or ()))
        note = {"call": call, "path": path, "diff": diff, "tabs_expanded": True}
    return {**note, "after": details["content"]} if details.get("userModified") and "content" in details else note


def _hunk(hunk: Record) -> str:
    old, new = (f"{hunk.get(side + 'Start')},{hunk.get(side + 'Lines')}" for side in ("old", "new"))
    return "\n".join([f"@@ -{old} +{new} @@", *hunk.get("lines", ())])
