"""An open source: plain or compressed, a file or a pipe."""

from __future__ import annotations

import io
import os
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

import zstandard

from . import records, sources

if TYPE_CHECKING:
    from collections.abc import Iterator

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class Transcript:
    """A pipe has no `stamp`. What is needed twice of it stays in memory: on disk it would be unmasked."""

    def __init__(self, file: IO[bytes], path: str) -> None:
        self.path = "standard input" if path == sources.STDIN else path
        self._file, self._pipe, self.stamp = file, None, ""
        if file.seekable():
            self.stamp = sources.stamp(os.fstat(file.fileno()))
        else:
            self._file, self._pipe = io.BytesIO(file.read(records.CHUNK_BYTES) + file.readline()), file

    @property
    def is_changing(self) -> bool:
        return bool(self.stamp) and self.stamp != sources.stamp(os.fstat(self._file.fileno()))

    def rewound(self) -> IO[bytes]:
        if self._pipe:
            self._file.seek(0, os.SEEK_END)
            self._file.writelines(self._pipe)
            self._pipe = None
        if not self._is_compressed():
            return self._file
        stream: Any = zstandard.ZstdDecompressor().stream_reader(self._file, read_across_frames=True, closefd=False)
        return io.BufferedReader(stream)

    def _is_compressed(self) -> bool:
        self._file.seek(0)
        magic = self._file.read(4)
        self._file.seek(0)
        return magic == _ZSTD_MAGIC

    def chunks(self, file: IO[bytes], line: int = 1, size: int = 0) -> Iterator[tuple[int, bytes]]:
        return records.chunks(file, line, size or records.CHUNK_BYTES, growing=bool(self.stamp))

    def head(self) -> Iterator[records.Record | bytes]:
        """The values from the start, read in small steps."""
        file = self._file if self._pipe and not self._is_compressed() else self.rewound()
        return (value for line, data in self.chunks(file, size=16384) for _, value in records.parse(data, line))

    def once_through(self) -> Iterator[tuple[int, bytes]]:
        """Every chunk, and of a pipe no more than one in memory."""
        pipe, line, data = self._pipe, 1, b""
        self._pipe = None
        for line, data in self.chunks(self.rewound()):
            yield line, data
        yield from self.chunks(pipe, line + records.line_ends(data)) if pipe else ()


@contextmanager
def opened(path: str) -> Iterator[Transcript]:
    with open(0 if path == sources.STDIN else path, "rb", closefd=path != sources.STDIN) as file:
        yield Transcript(file, path)
