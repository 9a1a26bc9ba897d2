"""Another tool's SQLite database, as one source for each session in it. It is only read, in short snapshots."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from xxhash import xxh3_64_hexdigest

from ..core.errors import InputError, SmithError
from ..formats.base import Query
from ..formats.registry import TOOLS, Tool
from ..formats.steps import MALFORMED
from .discovery import log_stamp, matches, stamp_at
from .side_files import SideFiles
from .source import Source, Stream, in_memory

DATABASE_MAGIC = b"SQLite format 3\0"
_WAL_VERSIONS = b"\2\2"  # the two bytes after the magic and the page size
_LOCK_SECONDS = 2.0
_ATTEMPTS = 3

Result = TypeVar("Result")


class Database:
    def __init__(self, path: str) -> None:
        self.path = path
        self._file = os.path.realpath(path)

    @staticmethod
    def tools_of(path: str) -> list[Tool]:
        """The tools that give a database that name."""
        name = os.path.basename(path)
        return [tool for tool in TOOLS if tool.database and matches(name, os.path.basename(tool.database))]

    def sessions(self) -> tuple[Tool, dict[str, str]]:
        """Whose database it is, and a stamp for each session's id."""
        failure = InputError("not a database of any tool that smith knows; skipped")
        inode = stamp_at(self._file).partition(" ")[0]
        for tool in self.tools_of(self.path) or [tool for tool in TOOLS if tool.database]:
            try:
                versions = self._read(tool.format().versions)
            except InputError as error:
                failure = error
            else:
                return tool, {id: f"{inode}:{_short(id)} {_short(version)}" for id, version in versions.items()}
        raise failure

    def source(self, tool: Tool, id: str, stamp: str = "") -> Source:
        def lines(query: Query) -> str:
            return "".join(_line(record) for record in tool.format().rows(query, id))

        return _Rows(self, id, stamp, self._read(lines).encode("utf-8", "backslashreplace"))

    def _read(self, read: Callable[[Query], Result]) -> Result:
        """Run queries on one snapshot. Where no lock guards it, the file must be the same afterwards as before."""
        for _ in range(_ATTEMPTS):
            before = self._stamp()
            options = self._options()
            try:
                result = self._in_transaction(options, read)
            except (sqlite3.Error, *MALFORMED) as error:
                if not options or before == self._stamp():
                    raise _explained(error) from None
            else:
                if not options or before == self._stamp():
                    return result
        raise SmithError("the database keeps changing; left for the next run")

    def _stamp(self) -> tuple[str, str]:
        return stamp_at(self._file), log_stamp(self._file)

    def _options(self) -> str:
        """Even a reader would create a missing log, or the log's index. Without them nobody has the database open."""
        with open(self._file, "rb") as file:
            has_log = file.read(20)[18:] == _WAL_VERSIONS
        if not has_log:
            return ""
        if not os.path.exists(self._file + "-wal"):
            return "&immutable=1"
        return "" if os.path.exists(self._file + "-shm") else "&vfs=unix-none"

    def _in_transaction(self, options: str, read: Callable[[Query], Result]) -> Result:
        uri = f"{Path(self._file).as_uri()}?mode=ro{options}"
        with closing(sqlite3.connect(uri, _LOCK_SECONDS, uri=True, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda data: data.decode("utf-8", "surrogateescape")
            if "unix-none" in options:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # the log's index is then kept in memory
            connection.execute("BEGIN")
            return read(lambda sql, *parameters: [dict(row) for row in connection.execute(sql, parameters)])


class _Rows(Source):
    """One session's rows, as lines of JSON."""

    def __init__(self, database: Database, id: str, stamp: str, data: bytes) -> None:
        self.label = f"{database.path}: {id}"
        self.files = SideFiles(os.path.abspath(database.path))
        self.stamp = stamp
        self._database = database
        self._id = id
        self._data = data

    def rewound(self) -> Stream:
        return in_memory(self._data)

    def name(self, tool: Tool) -> str:
        return os.path.join(os.path.dirname(super().name(tool)), f"{self._id}.jsonl")

    def parents(self, tool: Tool, name: str) -> Iterator[Source]:
        yield self._database.source(tool, name)


def _line(record: Any) -> str:
    return json.dumps(record, ensure_ascii=False, separators=(",", ":"), default=bytes.hex) + "\n"


def _short(text: object) -> str:
    return xxh3_64_hexdigest(ascii(text).encode())


def _explained(error: Exception) -> SmithError:
    """An InputError if reading the same file again would fail the same way."""
    if isinstance(error, InputError):
        return error
    if not isinstance(error, sqlite3.Error):
        return InputError(f"the database has malformed rows ({error}); skipped")
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return SmithError("the database is locked by another program; left for the next run")
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return InputError(f"the database is corrupt ({error}); skipped")
    if code == sqlite3.SQLITE_ERROR:
        return InputError(f"the database is of an unknown or newer layout ({error}); skipped")
    return SmithError(f"cannot read the database: {error}")
