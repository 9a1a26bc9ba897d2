"""The write and edit tools. A file is replaced whole or not at all."""

from __future__ import annotations

import errno
import os
import stat
from contextlib import suppress
from typing import Any

from ...changes.model import EVERYWHERE, FileChange, Replacement
from ...changes.notes import note_of_texts
from ...core.errors import InputError
from ...core.model import ToolCall
from ...masking import Vault
from .reading import open_regular
from .tool import Invocation, Result, Tool, Workspace, real_arguments, schema

_FILE_BYTES = 64 << 20


def planned_change(call: ToolCall, workspace: Workspace, vault: Vault) -> FileChange:
    """Work out what a call of write or edit would do to its file as it is now, without doing it."""
    path = workspace.locate(vault.restore(call.arguments["path"]))
    if path.endswith("/"):
        raise InputError("the path ends in a slash; name a file")
    path = workspace.without_links(path)
    if call.name == "write" and not os.path.exists(path):
        return FileChange(path, "create", after=real_arguments(call, vault)["content"])
    before = _content(path)
    arguments = real_arguments(call, vault, before)
    if call.name == "write":
        return FileChange(path, "edit", before, arguments["content"])
    edit = _replacement(before, arguments)
    return FileChange(path, "edit", before, before.replace(edit.old, edit.new), (edit,))


def _replacement(content: str, arguments: dict[str, Any]) -> Replacement:
    old, new = arguments["old_text"], arguments["new_text"]
    if not old:
        raise InputError("'old_text' is empty; use write to make a new file")
    if 0 < content.count("\r\n") == content.count("\n"):  # models leave out carriage returns
        old, new = (text.replace("\r\n", "\n").replace("\n", "\r\n") for text in (old, new))
    if not (found := content.count(old)):
        raise InputError("'old_text' is not in the file; read it again, and copy the text exactly")
    if found > 1 and not arguments.get("replace_all"):
        raise InputError(f"'old_text' is in the file {found} times; add the lines around it, or set replace_all")
    return Replacement(old, new, EVERYWHERE)


def _run(invocation: Invocation) -> Result:
    change = planned_change(invocation.call, invocation.workspace, invocation.vault)
    size = _replace(change.path, change.after or "")
    places = sum((change.before or "").count(edit.old) for edit in change.replacements)
    done = f"Changed {places} {'place' if places == 1 else 'places'} in" if places else f"Wrote {size:,} bytes to"
    return Result(f"{done} {invocation.call.arguments['path']}.", meta={"changes": [_note(change, invocation)]})


def _note(change: FileChange, invocation: Invocation) -> dict[str, Any]:
    """Describe the change for smith-diff. The texts are masked first, since a diff may hold only half a secret."""
    call, turn = invocation.call.id, invocation.turn
    texts = change.before or "", change.after or ""
    before, after = masked = [turn.conversation.masker.text(text) for text in texts]
    if change.action == "create":
        return note_of_texts(call, change.path, None, after, turn.noted_files)
    if [text.count("\n") for text in masked] != [text.count("\n") for text in texts]:
        # No diff can be right both with and without a secret of several lines.
        return {"call": call, "path": change.path, "before": before, "after": after}
    return note_of_texts(call, change.path, before, after, turn.noted_files)


def _content(path: str) -> str:
    with open_regular(path) as file:
        if os.fstat(file.fileno()).st_size > _FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {_FILE_BYTES >> 20} MiB; use bash")
        return file.read().decode("utf-8", "surrogateescape")


def _replace(path: str, content: str) -> int:
    """Replace the file atomically, keeping its mode and owner, and following a symbolic link."""
    data, path = content.encode("utf-8", "surrogateescape"), os.path.realpath(path)
    old = os.stat(path) if os.path.exists(path) else None
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temporary = os.path.join(os.path.dirname(path), f".smith-{os.urandom(6).hex()}")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else 0o666)) as file:
            if old:
                with suppress(PermissionError):
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    except OSError as error:
        with suppress(OSError):
            os.unlink(temporary)
        raise OSError(error.errno, error.strerror, path) from None
    return len(data)


WRITE = Tool("write", "Create or replace a file.", schema({"path": "string", "content": "string"}), _run)
EDIT = Tool(
    "edit",
    "Replace `old_text` in a file. It must match exactly, and only once unless `replace_all` is set.",
    schema({"path": "string", "old_text": "string", "new_text": "string"}, replace_all="boolean"),
    _run,
)
