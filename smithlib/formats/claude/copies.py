"""Which records of a Claude Code transcript were copied from another session."""

import re
from functools import cached_property
from typing import Any

from ..base import Files, Identity
from ..records import Record
from ..steps import Add
from . import surroundings

_REPLAYING = re.compile(r"/a?(?:side_question|compact|prompt_suggestion|fork)")  # in the name of a subagent


class Copies:
    """A fork's copies name their first session. A subagent's do not, so they are sought in its parent's transcript."""

    def __init__(self, identity: Identity, state: dict[str, Any], files: Files) -> None:
        self._identity = identity
        self._state = state
        self._files = files
        self._unanswered: Add | None = None

    def holds(self, record: Record) -> bool:
        if surroundings.maker_of(record) not in (None, self._identity.source_id):
            # A prompt that opens a session may bear the id of the one before it.
            return record["type"] == "assistant" or "forkedFrom" in record
        if not self._identity.parent or "message" not in record:
            return False
        # Most subagents begin with a task of their own, and then the parent's transcript need not be read.
        if "replays" not in self._state:
            self._state["replays"] = record["type"] == "assistant" or bool(_REPLAYING.search(self._identity.name))
        return self._state["replays"] and bool({record.get("uuid"), record["message"].get("id")} & self._parents)

    def note(self, entry: Add, is_copy: bool) -> None:
        """A fork may mark only the replies that it copied. The prompts that they answer are copies too."""
        if entry.kind == "user":
            self._unanswered = entry
        elif entry.kind == "assistant" and self._unanswered:
            if is_copy:
                self._unanswered.meta["inherited"] = True
            self._unanswered = None

    @cached_property
    def _parents(self) -> set[object]:
        return surroundings.parents_messages(self._identity, self._files)
