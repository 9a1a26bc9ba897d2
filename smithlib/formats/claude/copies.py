"""Which records of a Claude Code transcript were copied from another session."""

import re
from collections import deque
from functools import cached_property
from typing import Any

from ..base import Files, Identity
from ..records import Record
from ..steps import Add, time_of
from . import surroundings

_REPLAYING = re.compile(r"/a?(?:side_question|compact|prompt_suggestion|fork)")  # in the name of a subagent
_MOST_REPLAYED = 10_000


class Copies:
    """Most forks' copies name their first session. Other copies are sought in the transcripts nearby."""

    def __init__(self, identity: Identity, state: dict[str, Any], files: Files) -> None:
        self._identity = identity
        self._state = state
        self._files = files
        self._unanswered: Add | None = None
        self._metas: deque[dict[str, Any]] = deque(maxlen=_MOST_REPLAYED)  # of a subagent's entries so far

    def note_queued(self, record: Record) -> None:
        """A fork's first prompt is queued before the history is copied, so a reply that is older may be a copy."""
        self._state.setdefault("opened", time_of(record) or 0)

    def holds(self, record: Record) -> bool:
        opened = self._state.setdefault("opened", 0)
        if surroundings.maker_of(record) not in (None, self._identity.source_id):
            # A prompt that opens a session may bear the id of the one before it.
            return record["type"] == "assistant" or "forkedFrom" in record
        if not self._identity.parent:
            return record.get("type") == "assistant" and 0 < (time_of(record) or 0) < opened and self._is_fork(record)
        if "message" not in record:
            return False
        # Most subagents begin with a task of their own, and then the parent's transcript need not be read.
        if "replays" not in self._state:
            self._state["replays"] = record["type"] == "assistant" or bool(_REPLAYING.search(self._identity.name))
        return self._state["replays"] and bool({record.get("uuid"), record["message"].get("id")} & self._parents)

    def _is_fork(self, reply: Record) -> bool:
        if "fork" not in self._state:
            self._state["fork"] = surroundings.is_in_another(reply["message"].get("id") or reply["uuid"], self._files)
        return bool(self._state["fork"])

    def note(self, entry: Add, is_copy: bool) -> None:
        """A fork may mark only the replies that it copied. The prompts that they answer are copies too."""
        if self._identity.parent:
            self._metas.append(entry.meta)
        if entry.kind == "user":
            self._unanswered = entry
        elif entry.kind == "assistant" and self._unanswered:
            if is_copy:
                self._unanswered.meta["inherited"] = True
            self._unanswered = None

    def note_side_question(self) -> None:
        """All that precedes the first was replayed, which is known even if the parent's transcript is gone."""
        for meta in () if "asked" in self._state else self._metas:
            meta["inherited"] = True
        self._state["asked"] = True

    @cached_property
    def _parents(self) -> set[object]:
        return surroundings.parents_messages(self._identity, self._files)
