"""The read tool: some lines of a text file, or an image."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

from ...context.images import IMAGE_BYTES, as_image, checked_size
from ...core.errors import InputError
from .tool import Invocation, Result, Tool, schema

_BLOCK = 64 * 1024


def open_regular(path: str) -> BinaryIO:
    """Open a regular file. A pipe or a device is refused, since it could block the turn or never end."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise InputError(f"{path} is not a regular file")
    return open(path, "rb")


def _run(invocation: Invocation) -> Result:
    arguments = invocation.arguments()
    first, count = arguments.get("offset", 1) or 1, arguments.get("limit", invocation.limit)
    if first < 0 or count < 1:
        raise InputError("'offset' and 'limit' count lines, from 1")
    with open_regular(invocation.path()) as file:
        start = file.read(_BLOCK)
        if image := as_image(start):
            image.data += file.read(IMAGE_BYTES)
            return Result(f"An image of {len(image.data):,} bytes.", image=checked_size(image))
        if b"\0" in start:
            raise InputError(f"{file.name} is a binary file, or text in UTF-16")
        file.seek(0)
        return Result(_select(_lines(file, invocation), first, count, invocation.limit))


def _lines(file: BinaryIO, invocation: Invocation) -> Iterator[bytes]:
    """Yield masked lines, cut if long. Masking starts at the top, since half a secret would not be recognised."""
    stream, vault, rest = invocation.turn.conversation.masker.stream(), invocation.vault, b""
    while not invocation.turn.cancel.is_set():
        data = file.read(_BLOCK)
        *lines, rest = (rest + (stream.feed(data) if data else stream.finish())).split(b"\n")
        for line in lines:
            yield line + b"\n"
            for placeholder, secret in vault.secrets_in(line).items():  # the lines inside a key still count
                yield from [b""] * line.count(placeholder) * secret.count(b"\n")
        rest = rest[: invocation.limit + 1]
        if not data:
            yield from [rest] if rest else ()
            return
    raise InputError("stopped by the user")


def _select(lines: Iterator[bytes], first: int, count: int, room: int) -> str:
    text, note, number = bytearray(), "", 0
    for number, line in enumerate(lines, 1):
        if number < first:
            continue
        if number >= first + count or (text and len(text) + len(line) > room):
            note = f"[more follows: read on with offset {number}]"
            break
        text += line[:room]
        if len(line) > room:
            note = f"\n[line {number} is cut here; any further lines start at offset {number + 1}]"
            break
    if number < first and first > 1:
        raise InputError(f"the file has only {number} lines")
    return text.decode("utf-8", "surrogateescape") + note


READ = Tool(
    "read",
    "Read a text file or an image. `offset` is the first line, from 1; `limit` is the number of lines.",
    schema({"path": "string"}, offset="integer", limit="integer"),
    _run,
    asks=lambda invocation: not invocation.workspace.holds(invocation.path()),
)
