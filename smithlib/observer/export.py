"""Writing a branch to a file, which appears whole or not at all."""

import os

from ..core.errors import DamageError, InputError
from ..core.refs import SUFFIX
from ..render.formats import format_for_file
from ..storage import LOCAL, Reader, StagedFile


def export(reader: Reader, leaf: int, name: str, replace: bool) -> str:
    """Writes the branch and says what was written. Raises FileExistsError unless told to replace."""
    path = os.path.realpath(os.path.expanduser(name))
    _check_target(reader, name, path, replace)
    renderer = format_for_file(name).renderer()
    written = damaged = 0
    staged = StagedFile(LOCAL, path, replace)
    try:
        with open(staged.fd, "wb", closefd=False) as file:
            for number in (number for run in reader.branch_runs(leaf) for number in run):
                start = file.tell()
                try:
                    file.writelines(renderer.render(reader.entry(number)))
                    written += 1
                except DamageError:
                    file.truncate(file.seek(start))
                    damaged += 1
        staged.publish()
    finally:
        staged.discard()
        os.close(staged.fd)
    gaps = f", without {damaged} damaged," if damaged else ""
    return f"exported {written} entr{'y' if written == 1 else 'ies'}{gaps} to {name}"


def _check_target(reader: Reader, name: str, path: str, replace: bool) -> None:
    exists = os.path.exists(path)
    if path.lower().endswith(SUFFIX) or (exists and reader.is_at(path)):
        raise InputError(f"{name}: an export never takes the place of a session")
    if name.endswith(os.sep) or (exists and not os.path.isfile(path)):
        raise InputError(f"{name}: not a regular file")
    if not os.path.isdir(os.path.dirname(path)):
        raise InputError(f"{name}: no such folder")
    if exists and not replace:
        raise FileExistsError
