"""Writing a branch to a file, which appears whole or not at all."""

import os
from collections.abc import Iterator

from ..core.errors import DamageError, InputError
from ..core.model import Entry
from ..core.refs import SUFFIX
from ..render.formats import FORMATS, format_for_file
from ..storage import LOCAL, Reader, StagedFile
from ..store.reading import Reading
from ..store.selection import Selection


def export(reader: Reader, leaf: int, name: str, replace: bool) -> str:
    """Writes the branch and says what was written. Raises FileExistsError unless told to replace."""
    path = os.path.realpath(os.path.expanduser(name))
    _check_target(reader, name, path, replace)
    reading = Reading(lambda *_: reader, Selection(), FORMATS[format_for_file(name)].renderer())
    written, damaged = 0, list[DamageError]()
    staged = StagedFile(LOCAL, path, replace)
    try:
        with open(staged.fd, "wb", closefd=False) as file:
            file.write(reading.header(reader))
            for entry in reading.in_reading_order(_entries(reader, leaf, damaged)):
                start, written = file.tell(), written + 1
                for piece in reading.render(entry):
                    if isinstance(piece, bytes):
                        file.write(piece)
                    elif isinstance(piece, DamageError):
                        file.truncate(file.seek(start))
                        damaged.append(piece)
                        written -= 1
            file.write(reading.closing())
        staged.publish()
    finally:
        staged.discard()
        os.close(staged.fd)
    gaps = f", without {len(damaged)} damaged," if damaged else ""
    return f"exported {written} entr{'y' if written == 1 else 'ies'}{gaps} to {name}"


def _entries(reader: Reader, leaf: int, damaged: list[DamageError]) -> Iterator[Entry]:
    for run in reader.branch_runs(leaf):
        for number in run:
            try:
                yield reader.entry(number)
            except DamageError as error:
                damaged.append(error)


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
