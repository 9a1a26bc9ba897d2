"""The import at the end of an agent's turn: only that agent's transcript, and out of the agent's way."""

import json
import os
import time

from ..formats.registry import TOOLS
from ..store.api import Store
from .archive import Archive
from .discovery import find, usual_places
from .outcome import BUSY

_QUIET_SECONDS = 1.0  # a tool may write its last lines just after it has called the hook
_BUSY_SECONDS = 600.0  # for which another writer is waited out
_REST_SECONDS = 0.1


def transcripts_in(event: bytes) -> list[str]:
    """The paths that a hook's JSON names.

    Codex's `notify` gives only an id, which is part of a file's name. A hook that knows neither names just its tool.
    """
    fields = json.loads(event)
    named = [fields.get(name) for name in ("transcript_path", "agent_transcript_path")]
    if paths := [os.path.expanduser(path) for path in named if isinstance(path, str) and path]:
        subagents = os.path.join(os.path.splitext(paths[0])[0], "subagents")
        return [*paths, subagents] if os.path.isdir(subagents) else paths
    if id := fields.get("thread-id"):
        files = find(_places_of("codex"), lambda _: None)
        return [file.path for file in files if id in os.path.basename(file.path)]
    return _places_of(fields.get("smith_source"))


def _places_of(name: object) -> list[str]:
    return usual_places(lambda _: None, [tool for tool in TOOLS if tool.name == name])


def import_turn(store: Store, event: bytes) -> None:
    """Import until the transcripts are in and have been still for a moment. Problems are left to the next full run."""
    archive = Archive(store, transcripts_in(event), is_hook=True)
    start = time.monotonic()
    while True:
        outcomes = list(archive.take(archive.changed(lambda _: None)))
        is_busy = any(outcome.result == BUSY for outcome in outcomes)
        waited = time.monotonic() - start
        if waited > (_BUSY_SECONDS if is_busy else _QUIET_SECONDS):
            return
        time.sleep(_REST_SECONDS if waited < 10 * _QUIET_SECONDS else _QUIET_SECONDS)
