"""What a call would do, in full, for the person who is asked to allow it."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass

from ...changes.calls import TEXT_ARGUMENTS, action_of
from ...changes.diffs import diff_lines
from ...changes.model import FileChange
from ...core.model import ToolCall
from ...masking.trees import rebuild
from ...render.calls import argument_lines
from ...render.safe import harmless
from ...render.text import paint
from ..conversation import Conversation
from ..tools.tool import Workspace
from ..tools.writing import planned_change

_STYLES = {"+": "32", "-": "31", "@": "36"}


@dataclass(frozen=True)
class Preview:
    """Shows all that the model wrote, through `as_written`. Secrets that it never saw stay placeholders."""

    conversation: Conversation
    workspace: Workspace
    as_written: Callable[[str], str]

    def lines(self, call: ToolCall, colour: bool) -> list[str]:
        given = {name: value for name, value in call.arguments.items() if value is not None}
        written = ToolCall(call.id, call.name, rebuild(given, lambda text, _: self.as_written(text)))
        lines = [*argument_lines({n: value for n, value in written.arguments.items() if n not in TEXT_ARGUMENTS})]
        if "path" in given and not self.workspace.holds(path := written.arguments["path"]):
            lines.append(f"outside the working folder: {os.path.realpath(self.workspace.locate(path))}")
        lines = harmless("\n".join(lines)).split("\n")
        for line in self._diff(call, written) if call.name in ("write", "edit") else ():
            lines.append(paint(harmless(line), _STYLES.get(line[0], "0"), colour))
        return lines

    def _diff(self, call: ToolCall, written: ToolCall) -> list[str]:
        try:
            change = planned_change(call, self.workspace, self.conversation.vault)
        except (OSError, ValueError) as error:
            # The file may yet change before the answer, so show what was asked for.
            asked = [line for change in action_of(written).changes for line in diff_lines(change)]
            return [*asked, f"as the file is now, this will fail: {self.conversation.masker.text(str(error))}"]
        own_words = written.arguments.get("content") or written.arguments.get("new_text", "")
        before, after = (self._masked(text or "", own_words) for text in (change.before, change.after))
        return diff_lines(FileChange(change.path, change.action, before, after)) or ["(no lines change)"]

    def _masked(self, text: str, own_words: str) -> str:
        """Mask a file's text, except for what the model wrote, which may look secret only in its new place."""
        text = self.as_written(self.conversation.masker.text(text))
        for placeholder, secret in self.conversation.vault.secrets_in(text.encode("utf-8", "replace")).items():
            if (value := secret.decode("utf-8", "surrogateescape")) in own_words:
                text = text.replace(placeholder.decode(), value)
        return text
