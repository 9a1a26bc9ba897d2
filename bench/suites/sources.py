"""An import with nothing new, in a home folder that holds sessions of all nine tools in their own layouts."""

from __future__ import annotations

import json
import sqlite3
import sys
import uuid
from contextlib import closing
from pathlib import Path

from .. import histories
from ..harness import Bench
from ..harness import run as execute

SESSIONS = 333  # of each tool
TIME = "2026-01-01T00:00:00Z"
_QWENS_NOTES = ("title", "recency", "telemetry", "cwd", "attribution", "prompt-time")


def _files(id: str, project: str) -> dict[str, list[dict[str, object]]]:
    """One prompt for each tool, and the files that it keeps beside a transcript. Neither command reads further."""
    message, stamp = {"role": "user", "content": "go"}, {"timestamp": TIME}
    tree = {"type": "user", "uuid": "u", "parentUuid": None, "sessionId": id, **stamp}
    plain = {"type": "message", "id": "u", "message": message, **stamp}
    codex = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "go"}]}
    return {
        f".claude/projects/{project}/{id}.jsonl": [{**tree, "message": message}],
        f".codex/sessions/2026/01/{project}/rollout-{id}.jsonl": [
            {"type": "session_meta", "payload": {"id": id}, **stamp},
            {"type": "response_item", "payload": codex, **stamp},
        ],
        f".pi/agent/sessions/{project}/0_{id}.jsonl": [{"type": "session", "id": id, **stamp}, plain],
        f".gemini/tmp/{project}/chats/session-{id}.jsonl": [
            {"sessionId": id, "startTime": TIME},
            {"id": "u", "type": "user", "content": "go"},
        ],
        f".copilot/session-state/{id}/events.jsonl": [
            {"type": "session.start", "data": {"sessionId": id}, **stamp},
            {"type": "user.message", "data": message, **stamp},
        ],
        f".copilot/session-state/{id}/workspace.yaml": [{}],
        f".cursor/projects/{project}/agent-transcripts/{id}/{id}.jsonl": [{"role": "user", "message": message}],
        f".qwen/projects/{project}/chats/{id}.jsonl": [{**tree, "message": {"parts": [{"text": "go"}]}}],
        **{f".qwen/projects/{project}/chats/{id}.{note}.json": [{}] for note in _QWENS_NOTES},
        f".factory/sessions/{project}/{id}.jsonl": [{"type": "session_start", "id": id}, plain],
        f".factory/sessions/{project}/{id}.settings.json": [{}],
    }


def _build(home: Path) -> None:
    (folder := home / ".local/share/opencode").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "opencode.db")) as database, database:
        database.execute("CREATE TABLE session_v2 (id, title, time_created, time_updated)")
        database.execute("CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data)")
        for n in range(SESSIONS):
            database.execute("INSERT INTO session_v2 VALUES (?, 'go', 0, 0)", [f"ses_{n}"])
            database.execute(
                "INSERT INTO session_message VALUES ('u', ?, 'user', 1, 0, 0, ?)", [f"ses_{n}", '{"text":"go"}']
            )
            for name, records in _files(str(uuid.UUID(int=n)), f"project-{n // 25}").items():
                (home / name).parent.mkdir(parents=True, exist_ok=True)
                (home / name).write_text("".join(json.dumps(record) + "\n" for record in records))


def run(bench: Bench) -> None:
    home = histories.built(bench.scratch / f"nine-tools-{SESSIONS}", _build)
    prefix, programs = ["env", "-i", f"HOME={home}"], Path(sys.executable).parent
    importing, listing = ([*prefix, programs / name] for name in ("smith-import", "smith-ls"))
    execute(importing)
    again, listed = bench.seconds(importing, listing)
    bench.within(f"second import of {9 * SESSIONS:,} sessions of nine tools", again, "smith-ls", listed, 2)
