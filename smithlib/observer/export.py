"""Writing a branch to a file, which appears whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable

from ..core.errors import DamageError, InputError
from ..core.model import Entry
from ..core.refs import SUFFIX
from ..render.jsonline import render_json
from ..render.markdown import render_markdown
from ..render.text import render_text
from ..storage.disk import LOCAL
from ..storage.reader import Reader
from ..storage.staging import StagedFile

_FORMATS: dict[str, Callable[[Entry], Iterable[bytes]]] = {
    ".md": render_markdown,
    ".markdown": render_markdown,
    ".json": render_json,
    ".jsonl": render_json,
}


def export(reader: Reader, leaf: int, name: str, replace: bool) -> tuple[int, int]:
    """How many entries were written, and how many were damaged. Raises FileExistsError unless told to replace."""
    path = os.path.realpath(os.path.expanduser(name))
    _check_target(reader, name, path, replace)
    render = _FORMATS.get(os.path.splitext(name)[1].lower(), render_text)
    written = damaged = 0
    staged = StagedFile(LOCAL, path, replace)
    try:
        with open(staged.fd, "wb", closefd=False) as file:
            for number in (number for run in reader.branch_runs(leaf) for number in run):
                start = file.tell()
                try:
                    file.writelines(render(reader.entry(number)))
                    written += 1
                except DamageError:
                    file.truncate(file.seek(start))
                    damaged += 1
        staged.publish()
    finally:
        staged.discard()
        os.close(staged.fd)
    return written, damaged


def _check_target(reader: Reader, name: str, path: str, replace: bool) -> None:
    exists = os.path.exists(path)
    if path.lower().endswith(SUFFIX) or (exists and reader.log.disk.is_named(reader.log.fd, path)):
        raise InputError(f"{name}: an export never takes the place of a session")
    if name.endswith(os.sep) or (exists and not os.path.isfile(path)):
        raise InputError(f"{name}: not a regular file")
    if not os.path.isdir(os.path.dirname(path)):
        raise InputError(f"{name}: no such folder")
    if exists and not replace:
        raise FileExistsError
