"""opencode's database and its older JSON files, read as the lines of an export: a session, and then its messages."""

import glob
import json
from collections.abc import Iterable, Iterator

from ...core.errors import InputError
from ..base import HANDED_OVER, Files, Query
from ..content import field_at
from ..records import Record, parse_object

_SESSIONS = ("session", "session_v2")
_CHILDREN = ("message", "part", "session_message")
# The columns that mean something, under the names that an export gives them.
_HEADER = {
    "id": "id",
    "slug": "slug",
    "project_id": "projectID",
    "parent_id": "parentID",
    "fork_session_id": "forkedFrom",
    "directory": "directory",
    "title": "title",
    "version": "version",
}


def _tables(query: Query) -> set[str]:
    tables = {row["name"] for row in query("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not ({"session", "message", "part"} <= tables or ("session_message" in tables and tables & {*_SESSIONS})):
        raise InputError("the database is of an unknown or newer layout (no tables of sessions and messages); skipped")
    return tables


def versions(query: Query) -> dict[str, str]:
    """A session's own time of change can lag behind those of its rows."""
    tables, found = _tables(query), dict[str, str]()
    for table in filter(tables.__contains__, _SESSIONS):
        for row in query(f"SELECT id, time_updated, title FROM {table}"):
            found[row["id"]] = found.get(row["id"], "") + str(row)
    for table in filter(tables.__contains__, _CHILDREN):
        for row in query(f"SELECT session_id AS id, count(*), total(time_updated) FROM {table} GROUP BY session_id"):
            if row["id"] in found:
                found[row["id"]] += str(row)
    return found


def rows(query: Query, id: str) -> Iterable[Record]:
    """Version 2 copies a session to new tables and leaves the old ones, where version 1 may yet go on with it."""
    tables = _tables(query)

    def select(table: str, order: str, column: str = "session_id") -> list[Record]:
        return query(f"SELECT * FROM {table} WHERE {column} = ? ORDER BY {order}", id) if table in tables else []

    old_session, new_session = (select(table, "id", "id") for table in _SESSIONS)
    old, new = select("message", "time_created, id"), select("session_message", "seq" if new_session else "id")
    if not old or (new_session and new and new[-1]["time_created"] >= old[-1]["time_created"]):
        sessions, messages = new_session or old_session, [{**_data(row), "type": row["type"]} for row in new]
    else:
        sessions, messages = old_session, _with_parts(old, select("part", "id"))
    for session in sessions:
        info = {name: session[column] for column, name in _HEADER.items() if session.get(column) is not None}
        if origin := parse_object(str(session.get("metadata")).encode(errors="replace")).get(HANDED_OVER):
            info["metadata"] = {HANDED_OVER: origin}  # the rest of it changes without meaning
        yield {"info": {**info, "time": {"created": session["time_created"]}}, "messages": []}
        yield from _settled(messages)


def _data(row: Record) -> Record:
    """A row that holds no object becomes a bad line, which is reported while the others are imported."""
    try:
        return {"id": row["id"], **json.loads(row["data"])}
    except (ValueError, TypeError):
        return {"id": row["id"], "malformed": row["data"]}


def _with_parts(messages: list[Record], parts: list[Record]) -> list[Record]:
    made = {row["id"]: {**_data(row), "parts": []} for row in messages}
    for row in parts:
        if "type" not in (part := _data(row)):
            made[row["id"]] = part
        elif message := made.get(row["message_id"]):
            message["parts"].append(part)
    for message in made.values():
        if message.get("role") == "user":
            message.pop("summary", None)  # the turn's diffs, which are computed again after each step
    return list(made.values())


def _settled(messages: list[Record]) -> list[Record]:
    """The messages as far as the first thing that is still being written, so that later ones only add to them."""
    replies = [at for at, it in enumerate(messages) if it.get("role", it.get("type")) == "assistant"]
    if not replies or _is_finished(last := messages[replies[-1]]):
        return [message for message in messages if message.get("status") != "running"]
    field, parts = "parts" if "parts" in last else "content", []
    for part in [] if last.get("summary") else last.get(field, ()):
        state = part["state"] if part.get("type") == "tool" else {}
        if state.get("status") == "running":
            parts.append({**part, "state": {**state, "metadata": {}}})  # which holds the output so far
        if state.get("status") in ("pending", "streaming", "running") or _is_streaming(part, last):
            break
        parts.append(part)
    return [*messages[: replies[-1]], {**last, field: parts}]


def _is_finished(reply: Record) -> bool:
    return bool(field_at(reply, "time", "completed") or reply.get("error"))


def _is_streaming(part: Record, reply: Record) -> bool:
    if part.get("type") not in ("text", "reasoning") or "finish" in reply:
        return False
    if "content" in reply:  # version 2 does not say when a text has ended
        return bool(part is reply["content"][-1])
    return bool(field_at(part, "time", "start")) and not field_at(part, "time", "end")


def files_of(sort: str, owner: str, files: Files) -> list[str]:
    """Before the database, each message and each part had a file, in folders beside those of the sessions."""
    return files.glob(f"../../{sort}/{glob.escape(owner)}/*.json")


def messages_in_files(id: str, files: Files) -> Iterator[Record]:
    def objects(sort: str, owner: str) -> list[Record]:
        return [value for name in files_of(sort, owner, files) if (value := parse_object(files.keep(name)))]

    for message in sorted(objects("message", id), key=lambda it: field_at(it, "time", "created") or 0):
        yield {**message, "parts": objects("part", message["id"])}
