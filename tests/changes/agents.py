"""Scripted agents that really change a folder, and keep a transcript as Claude Code or Codex would."""

import difflib
import itertools
import json
import re
import uuid
from datetime import UTC, datetime, timedelta

from smithlib import ToolCall, ToolResult

_clock = itertools.count()


def _diff(before, after, context):
    return [*difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=context)][2:]


class Agent:
    def __init__(self, folder):
        self.folder, self.id, self.records = folder, str(uuid.UUID(int=next(_clock), version=4)), []

    def add(self, **record):
        time = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(seconds=next(_clock))
        self.records.append({"timestamp": time.isoformat(), **record})

    def save(self, sh, folder):
        path = folder / self.file_name.format(self.id)
        path.write_text("".join(json.dumps(record) + "\n" for record in self.records))
        sh(f"smith-import -q {path}")


class Claude(Agent):
    file_name = "{}.jsonl"

    def say(self, role, content, **fields):
        parent = self.records[-1]["uuid"] if self.records else None
        place = {"uuid": f"u{next(_clock)}", "parentUuid": parent, "sessionId": self.id, "cwd": str(self.folder)}
        self.add(type=role, message={"role": role, "content": content}, **place, **fields)

    def prompt(self, text):
        self.say("user", text)

    def call(self, id, name, arguments, text, is_error=False, **fields):
        self.say("assistant", [{"type": "tool_use", "id": id, "name": name, "input": arguments}])
        self.say("user", [{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error}], **fields)

    def change(self, id, name, path, after, keeps_original, arguments, details):
        file = self.folder / path
        before = file.read_text() if file.exists() else None
        file.parent.mkdir(exist_ok=True)
        file.write_text(after)
        hunks = []
        spaced = (re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text) for text in (before or "", after))
        for line in _diff(*spaced, 3) if before else ():
            if numbers := re.match(r"@@ -(\d+),?(\d*) \+(\d+),?(\d*)", line):
                names = "oldStart", "oldLines", "newStart", "newLines"
                hunks.append({**dict(zip(names, (int(n or 1) for n in numbers.groups()), strict=True)), "lines": []})
            else:
                hunks[-1]["lines"].append(line)
        details |= {"filePath": str(file), "structuredPatch": hunks, "originalFile": before if keeps_original else None}
        text = f"The file {file} has been updated." if before else f"File created successfully at: {file}"
        self.call(id, name, {"file_path": str(file), **arguments}, text, toolUseResult=details)

    def write(self, id, path, content):
        details = {"type": "update" if (self.folder / path).exists() else "create", "content": content}
        self.change(id, "Write", path, content, True, {"content": content}, details)

    def edit(self, id, path, old, new, keeps_original=True):
        after = (self.folder / path).read_text().replace(old, new)
        details = {"oldString": old, "newString": new, "replaceAll": False}
        self.change(id, "Edit", path, after, keeps_original, {"old_string": old, "new_string": new}, details)

    def refused(self, id, path, old, new):
        arguments = {"file_path": str(self.folder / path), "old_string": old, "new_string": new}
        self.call(id, "Edit", arguments, "The user doesn't want to proceed with this tool use.", is_error=True)


class Codex(Agent):
    file_name = "rollout-2026-03-01T00-00-00-{}.jsonl"

    def __init__(self, folder):
        super().__init__(folder)
        self.add(type="session_meta", payload={"id": self.id, "cwd": str(folder), "source": "cli"})

    def item(self, **payload):
        self.add(type="response_item", payload=payload)

    def prompt(self, text):
        self.item(type="message", role="user", content=[{"type": "input_text", "text": text}])

    def patch(self, id, body, output, changes=None, in_script=False):
        patch = f"*** Begin Patch\n{body}\n*** End Patch"
        name, text = ("exec", f"await tools.apply_patch({json.dumps(patch)})") if in_script else ("apply_patch", patch)
        self.item(type="custom_tool_call", call_id=id, name=name, input=text)
        if changes:
            payload = {"type": "patch_apply_end", "call_id": id, "success": True, "changes": changes}
            self.add(type="event_msg", payload=payload)
        self.item(type="custom_tool_call_output", call_id=id, output=output)

    def edit(self, id, path, old, new, move_to=None, in_script=False):
        file = self.folder / path
        before = file.read_text()
        file.unlink()
        (self.folder / (move_to or path)).write_text(after := before.replace(old, new))
        hunks = "\n".join("@@" if line.startswith("@@") else line for line in _diff(before, after, 2))
        body = f"*** Update File: {path}\n" + (f"*** Move to: {move_to}\n" if move_to else "") + hunks
        diff, moved = "\n".join(_diff(before, after, 1)) + "\n", move_to and str(self.folder / move_to)
        changes = {str(file): {"type": "update", "unified_diff": diff, "move_path": moved}}
        self.patch(id, body, f"Success. Updated the following files:\nM {path}\n", changes, in_script)

    def delete(self, id, path):
        changes = {str(self.folder / path): {"type": "delete", "content": (self.folder / path).read_text()}}
        (self.folder / path).unlink()
        self.patch(id, f"*** Delete File: {path}", f"Success. Updated the following files:\nD {path}\n", changes)

    def failed(self, id, path, new):
        body = f"*** Update File: {path}\n@@\n-no such line\n+{new}"
        self.patch(id, body, "apply_patch verification failed: Failed to find expected lines")


def record(store, id, *calls, cwd="/work/app", hour=0, **labels):
    """A session of arguments alone. A call is a name, its arguments, and perhaps its result, or None for none.

    The prompt is entry 1, and if each has a result the calls are entries 2, 4, 6 and so on.
    """
    start = 1_772_323_200_000 + round(hour * 3_600_000)
    with store.create(id=id, cwd=str(cwd), created=start, **labels) as session:
        session.append("user", "go on", time=start)
        for index, (name, arguments, *result) in enumerate(calls):
            time = start + (index + 1) * 60_000
            session.append("assistant", ToolCall(f"{id}{index}", name, arguments), time=time)
            if result != [None]:
                text = result[0] if result else "ok"
                session.append("tool", ToolResult(f"{id}{index}", text, text.startswith("error")), time=time)


def write(path, content, *result):
    return "write", {"path": path, "content": content}, *(result or [f"File created successfully at: {path}"])


def edit(path, old, new, *result):
    return "edit", {"path": path, "old_text": old, "new_text": new}, *result


def patch(body, *result):
    return "apply_patch", {"input": f"*** Begin Patch\n{body}\n*** End Patch"}, *result


def bash(command):
    return "bash", {"command": command}
