"""Writing scripts for --mock."""

import json

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def call(name, **arguments):
    return {"tool_calls": [{"name": name, "arguments": arguments}]}


def bash(command, **arguments):
    return call("bash", command=command, **arguments)


def write_script(folder, *replies, name="script.jsonl"):
    """A reply may be just its text."""
    lines = [json.dumps({"text": reply} if isinstance(reply, str) else reply) for reply in replies]
    (folder / name).write_text("\n".join(lines) + "\n")
    return str(folder / name)
