"""Which thread a Codex rollout is, and which of its records were copied from another."""

import glob
from collections.abc import Iterable
from typing import Any

from ..base import Base, Files, Identity
from ..records import Record
from ..steps import label, stem, time_of

_COPYING_PAUSE_MS = 500  # a copy with new times is written in one burst


def identify(records: Iterable[Record], files: Files) -> Identity:
    first = next(iter(records))
    meta = first.get("payload", first) if first.get("type", "session_meta") == "session_meta" else {}
    id = label(meta.get("id")) or stem(files.path)[-36:]
    source = meta.get("source")
    subagent = source.get("subagent") if isinstance(source, dict) else None
    spawn = subagent.get("thread_spawn", meta) if isinstance(subagent, dict) else meta
    return Identity(
        id,
        id,
        time_of(first) or 0,
        cwd=label(meta.get("cwd")),
        parent=label(spawn.get("parent_thread_id")),
        origin=label(meta.get("forked_from_id")),
        unattended=bool(subagent) or meta.get("thread_source") == "subagent",
        base=_base(meta["history_base"]) if meta.get("history_base") else None,
    )


def _base(position: Record) -> Base:
    end = position.get("end_ordinal_exclusive", float("inf"))
    return Base(f"rollout-*{glob.escape(position['thread_id'])}.jsonl*", lambda record: record.get("ordinal", 0) < end)


def titles(records: Iterable[Record]) -> dict[str, str]:
    pairs = ((label(record.get("id")), label(record.get("thread_name"))) for record in records)
    return {id: name for id, name in pairs if id and name}


def is_copy(record: Record, identity: Identity, state: dict[str, Any]) -> bool:
    """Whether the next record is another thread's. Each release has marked that in its own way."""
    payload, own = record["payload"], identity.source_id
    if record["type"] == "session_meta":
        if payload.get("id", own) != own:
            state["copied"] = time_of(record) or 0
            return True
        if identity.base:  # the records of the earlier files end here
            state.pop("copied", None)
        state["own_from"] = payload.get("subagent_history_start_ordinal")
        return False
    if state.get("own_from") is not None and "ordinal" in record:
        return bool(record["ordinal"] < state["own_from"])
    if identity.base:
        return "copied" in state
    if not (identity.origin or identity.parent or "copied" in state):
        return False
    time = time_of(record) or 0
    if "copied" in state and _goes_on_copying(time, str(payload.get("turn_id")), identity, state):
        state["copied"] = time
        return True
    state.pop("copied", None)
    return 0 < time < identity.created


def _goes_on_copying(time: int, turn: str, identity: Identity, state: dict[str, Any]) -> bool:
    own = identity.source_id
    if turn[14:15] == own[14:15] == "7":  # version 7 UUIDs sort by time
        return turn < own
    return bool(time < identity.created or time - state["copied"] < _COPYING_PAUSE_MS)
