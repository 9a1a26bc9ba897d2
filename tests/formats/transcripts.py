"""Small transcripts in each tool's format, and ways to look at what they became."""

import json

from smithlib.core.model import USAGE_COUNTS
from smithlib.importers.archive import import_paths

SESSION = "11111111-2222-4333-8444-555555555555"
OTHER = SESSION.replace("1", "9")
SECRET = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3gH5"


def at(second):
    return f"2026-01-01T00:{second // 60:02}:{second % 60:02}.000Z"


def lines(records):
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(records if isinstance(records, bytes) else lines(records))
    return path


def extend(path, records):
    with path.open("ab") as file:
        file.write(records if isinstance(records, bytes) else lines(records))


def take(store, *paths, problems=None):
    """Import, and return the outcomes. Without a list for `problems`, there must be none."""
    options = {} if problems is None else {"on_error": lambda error: problems.append(str(error))}
    return import_paths(store, [str(path) for path in paths], workers=1, **options)


def only(store):
    [info] = store.list(subagents=True)
    return info


def said(store, session=None, view="branch"):
    """Kind and text of each entry in a view; a call shows as its tool's name."""
    with store.open(session or only(store).session) as reader:
        return [(entry.kind, entry.text or " ".join(entry.tool_names)) for entry in getattr(reader, view)()]


def words(store, session=None, view="branch"):
    return [text for _, text in said(store, session, view)]


def typed(store, session=None, view="branch"):
    return [text for kind, text in said(store, session, view) if kind == "user"]


def entries(store, session=None):
    with store.open(session or only(store).session) as reader:
        return list(reader.entries())


def results(store, session=None):
    return [entry.blocks[0] for entry in entries(store, session) if entry.kind == "tool"]


def tokens(store):
    """Input, output, cache read and cache write of each model, over all sessions."""
    totals = {}
    for info in store.list(subagents=True):
        for model, usage in info.usage.items():
            totals[model] = [a + usage[name] for a, name in zip(totals.get(model, [0] * 4), USAGE_COUNTS, strict=True)]
    return totals


def take_line_by_line(store, path, records):
    write(path, [])
    for record in records:
        extend(path, [record])
        take(store, path)


def source(store, session=None):
    with store.open(session or only(store).session) as reader:
        return b"".join(reader.source())


def contents(store):
    """All that a user can see of a store."""
    found = {}
    for info in store.list(subagents=True):
        with store.open(info.session) as reader:
            entries = [(it.parent, it.kind, it.time_ms, it.blocks, it.meta) for it in reader.entries()]
            found[info.session] = info.title, info.usage, reader.leaf, entries, b"".join(reader.source())
    return found


def claude(uuid, parent, content, type="user", message=(), **fields):
    return {
        "parentUuid": parent,
        "isSidechain": False,
        "cwd": "/work/app",
        "sessionId": SESSION,
        "type": type,
        "message": {"role": type, "content": content, **dict(message)},
        "uuid": uuid,
        "timestamp": at(1),
        **fields,
    }


def reply(uuid, parent, content, id=None, output=5, **fields):
    message = {"id": id or uuid, "model": "m", "usage": {"input_tokens": 10, "output_tokens": output}}
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return claude(uuid, parent, blocks, "assistant", message, **fields)


def chain(*records):
    """Claude Code's records, each with a uuid the child of the one before."""
    parent = None
    for record in records:
        if "uuid" in record:
            record["parentUuid"], parent = parent, record["uuid"]
    return list(records)


def call(id, name="Bash", **arguments):
    return [{"type": "tool_use", "id": id, "name": name, "input": arguments}]


def result(id, content):
    return [{"type": "tool_result", "tool_use_id": id, "content": content}]


def codex(second, type, **payload):
    outer = type if type in ("session_meta", "turn_context", "compacted", "token_usage_record") else "response_item"
    outer = "event_msg" if payload.pop("event", False) else outer
    return {"timestamp": at(second), "type": outer, "payload": payload if outer == type else {"type": type, **payload}}


def codex_says(second, role, text):
    return codex(second, "message", role=role, content=[{"type": "input_text", "text": text}])


def codex_tokens(second, total):
    last = {"input_tokens": 14, "cached_input_tokens": 4, "output_tokens": 5}
    info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": last}
    return codex(second, "token_count", event=True, info=info)


def pi(second, role, content, **fields):
    usage = {"model": "m", "usage": {"input": 10, "output": 5}} if role == "assistant" else {}
    message = {"role": role, "content": content, **usage, **fields.pop("message", {})}
    return {"type": "message", "timestamp": at(second), "message": message, **fields}


def gemini(id, type, content, **fields):
    return {"id": id, "timestamp": at(1), "type": type, "content": content, **fields}


PI_HEADER = {"type": "session", "id": SESSION, "timestamp": at(0), "cwd": "/work/app"}
CODEX_HEADER = [codex(0, "session_meta", id=SESSION, cwd="/work/app"), codex(0, "turn_context", model="m")]
GEMINI_HEADER = {"sessionId": SESSION, "projectHash": "0", "startTime": at(0)}


def _claude_turn(n, prompt, path):
    return [
        claude(f"u{n}", f"a{n - 1}" if n else None, prompt),
        reply(f"c{n}", f"u{n}", call(f"t{n}", "Edit", file_path=path), id=f"m{n}", output=1),
        claude(f"r{n}", f"c{n}", result(f"t{n}", "edited")),
        reply(f"a{n}", f"r{n}", f"answer {n}", id=f"m{n}"),
    ]


def _codex_turn(n, prompt, path):
    patch = f"*** Begin Patch\n*** Update File: {path}\n*** End Patch"
    return [
        codex_says(n + 1, "user", prompt),
        codex(n + 1, "user_message", event=True, message=prompt),
        codex(n + 1, "custom_tool_call", call_id=f"t{n}", name="apply_patch", input=patch),
        codex(n + 1, "custom_tool_call_output", call_id=f"t{n}", output="edited"),
        codex_says(n + 1, "assistant", f"answer {n}"),
        codex_tokens(n + 1, n + 1),
        codex_tokens(n + 1, n + 1),
    ]


def _pi_turn(n, prompt, path):
    block = {"type": "toolCall", "id": f"t{n}", "name": "edit", "arguments": {"path": path}}
    return [
        pi(n + 1, "user", prompt),
        pi(n + 1, "assistant", [block], message={"usage": {}}),
        pi(n + 1, "toolResult", "edited", message={"toolCallId": f"t{n}"}),
        pi(n + 1, "assistant", f"answer {n}"),
    ]


def _gemini_turn(n, prompt, path):
    response = [{"functionResponse": {"response": {"output": "edited"}}}]
    calls = [{"id": f"t{n}", "name": "replace", "args": {"file_path": path}, "result": response}]
    return [
        gemini(f"u{n}", "user", prompt),
        gemini(f"c{n}", "gemini", "", model="m", toolCalls=calls),
        gemini(f"a{n}", "gemini", f"answer {n}", model="m"),
        gemini(f"a{n}", "gemini", f"answer {n}", model="m", tokens={"input": 10, "output": 3, "thoughts": 2}),
    ]


TOOLS = {
    "claude": ([], _claude_turn),
    "codex": (CODEX_HEADER, _codex_turn),
    "pi": ([PI_HEADER], _pi_turn),
    "gemini": ([GEMINI_HEADER], _gemini_turn),
}


def turn(tool, n, prompt=None):
    """Four entries, which use 10 tokens of input and 5 of output."""
    return TOOLS[tool][1](n, prompt or f"prompt {n}", f"/work/app/src/file{n}.py")


def conversation(tool, turns):
    return [*TOOLS[tool][0], *[record for n in range(turns) for record in turn(tool, n)]]
