"""The files in a tool's folder: reading its own, and creating new ones so that a failure leaves none."""

import io
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import zstandard

from ...core.errors import SmithError
from ...masking import count_placeholders
from ...storage import LOCAL, StagedFile, make_folders, write_all

_STEP = 1 << 20


def read_lines(path: str) -> Iterator[bytes]:
    """A file's content in pieces of whole lines. Codex compresses those that have been idle."""
    try:
        with closing(io.BufferedReader(zstandard.open(path)) if path.endswith(".zst") else open(path, "rb")) as file:
            while data := file.read(_STEP):
                yield data + file.readline()
    except zstandard.ZstdError as error:
        raise SmithError(f"{path}: {error}") from None


def read_small(path: str) -> bytes:
    """A file of settings, which is empty if it cannot be read."""
    with suppress(OSError), open(path, "rb") as file:
        return file.read()
    return b""


def query(database: str, sql: str, *parameters: object) -> list[dict[str, Any]]:
    """Rows of a tool's database, which is only read."""
    with closing(sqlite3.connect(f"{Path(database).as_uri()}?mode=ro", uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(sql, parameters)]


class NewFiles:
    """Each file is private, appears only when whole, and replaces none. An exception takes them all back."""

    def __init__(self) -> None:
        self.paths: list[str] = []
        self.count = 0  # of all that were created, even for a moment
        self.placeholders = 0
        self._folders: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure:
            self._take_back()

    def create(self, path: str, pieces: Iterable[bytes]) -> None:
        try:
            self._make_folder(os.path.dirname(path))
            staged, offset = StagedFile(LOCAL, path), 0
            try:
                for data in pieces:
                    write_all(LOCAL, staged.fd, data, offset)
                    offset += len(data)
                    self.placeholders += count_placeholders(data)
                staged.publish()
            finally:
                staged.discard()
                os.close(staged.fd)
        except OSError as error:
            raise SmithError(f"cannot create {path}: {error.strerror}") from None
        self.paths.append(path)
        self.count += 1

    @contextmanager
    def temporary(self, path: str, pieces: Iterable[bytes]) -> Iterator[None]:
        self.create(path, pieces)
        try:
            yield
        finally:
            os.remove(self.paths.pop())

    def _make_folder(self, folder: str) -> None:
        if not os.path.lexists(folder):
            self._make_folder(os.path.dirname(folder))
            make_folders(LOCAL, folder)
            self._folders.append(folder)

    def _take_back(self) -> None:
        while self.paths:
            with suppress(OSError):
                os.remove(self.paths.pop())
        while self._folders:
            with suppress(OSError):  # the tool has put something there meanwhile
                os.rmdir(self._folders.pop())
