"""The write and edit tools. A file is replaced whole or not at all."""

from __future__ import annotations

import errno
import os
import stat
from contextlib import suppress

from ...core.errors import InputError
from .reading import open_regular
from .tool import Invocation, Result, Tool, schema

_FILE_BYTES = 64 << 20


def _write(invocation: Invocation) -> Result:
    if (path := invocation.path()).endswith("/"):
        raise InputError("the path ends in a slash; name a file")
    content = invocation.arguments(_content(path) if os.path.exists(path) else "")["content"]
    return Result(f"Wrote {_replace(path, content):,} bytes to {invocation.call.arguments['path']}.")


def _edit(invocation: Invocation) -> Result:
    path = invocation.path()
    content = _content(path)
    arguments = invocation.arguments(content)
    old, new = arguments["old_text"], arguments["new_text"]
    if not old:
        raise InputError("'old_text' is empty; use write to make a new file")
    if 0 < content.count("\r\n") == content.count("\n"):  # models leave out carriage returns
        old, new = (text.replace("\r\n", "\n").replace("\n", "\r\n") for text in (old, new))
    if not (found := content.count(old)):
        raise InputError("'old_text' is not in the file; read it again, and copy the text exactly")
    if found > 1 and not arguments.get("replace_all"):
        raise InputError(f"'old_text' is in the file {found} times; add the lines around it, or set replace_all")
    _replace(path, content.replace(old, new))
    return Result(f"Changed {found} {'place' if found == 1 else 'places'} in {invocation.call.arguments['path']}.")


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


WRITE = Tool("write", "Create or replace a file.", schema({"path": "string", "content": "string"}), _write)
EDIT = Tool(
    "edit",
    "Replace `old_text` in a file. It must match exactly, and only once unless `replace_all` is set.",
    schema({"path": "string", "old_text": "string", "new_text": "string"}, replace_all="boolean"),
    _edit,
)
