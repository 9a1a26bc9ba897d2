"""An open source: plain or compressed, a file or a pipe."""

from __future__ import annotations

import glob
import io
import os
import time
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

import zstandard

from ..core.errors import InputError
from ..formats import records
from ..formats.steps import Files
from . import sources

if TYPE_CHECKING:
    from collections.abc import Generator, Iterator

CHUNK_BYTES = 2 << 20
LONGEST_RECORD = 1 << 30
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_COMPRESSED_STEP = 1024  # which holds 32 MiB at most
_SETTLED_SECONDS = 60


class Transcript:
    """A pipe has no `stamp`. What is needed twice of it stays in memory: on disk it would be unmasked."""

    def __init__(self, file: IO[bytes], path: str) -> None:
        self.path = "standard input" if path == sources.STDIN else path
        self.files = FilesOnDisk(path)
        self._file, self._pipe, self.stamp = file, None, ""
        self.is_growing = False  # its writer may yet finish its last line
        self.has_more = False  # than was taken, so that the same file is worth another look
        if file.seekable():
            self.stamp = sources.stamp(status := os.fstat(file.fileno()))
            self.is_growing = abs(time.time() - status.st_mtime) < _SETTLED_SECONDS
        else:
            self._file, self._pipe = io.BytesIO(file.read(CHUNK_BYTES) + file.readline()), file

    @property
    def is_changing(self) -> bool:
        return bool(self.stamp) and self.stamp != sources.stamp(os.fstat(self._file.fileno()))

    def is_cut_short(self) -> bool:
        """Whether it ends inside a zstd frame, which the stream's reader would pass over in silence."""
        if not self._is_compressed():
            return False
        self.rewound()
        frame, inside = zstandard.ZstdDecompressor().decompressobj(), False
        while data := self._file.read(_COMPRESSED_STEP):
            while data:
                frame.decompress(data)
                data, inside = frame.unused_data, not frame.eof
                frame = frame if inside else zstandard.ZstdDecompressor().decompressobj()
        self.has_more = inside and self.is_growing
        return inside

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
        if (yield from _chunks(file, line, size or CHUNK_BYTES, self.is_growing)):
            self.has_more = True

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


class FilesOnDisk(Files):
    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)
        self._folder = os.path.dirname(self.path)

    def read(self, name: str) -> bytes:
        try:
            with open(os.path.normpath(os.path.join(self._folder, name)), "rb") as file:
                return file.read()
        except OSError:
            return b""

    def glob(self, pattern: str) -> list[str]:
        return sorted(glob.glob(pattern, root_dir=self._folder))


def _chunks(file: IO[bytes], line: int, size: int, growing: bool) -> Generator[tuple[int, bytes], None, bool]:
    """Each chunk with the number of its first line. If `growing`, an unfinished last line is left out: returns True."""
    while data := file.read(size):
        document = line == 1 and records.is_document(data)
        rest = file.read(LONGEST_RECORD) if document else b"" if data[-1] == 10 else file.readline(LONGEST_RECORD)
        if len(rest) == LONGEST_RECORD:
            raise InputError(f"a record is longer than the limit of {LONGEST_RECORD >> 20} MiB")
        data += rest
        is_last, size_read = document or data[-1] != 10, len(data)
        if is_last and growing and not document:
            start = data.rfind(b"\n") + 1
            is_foreign = line == 1 and not start and b"{" not in data[:256]  # no transcript begins so
            if not is_foreign and not records.is_whole(data[start:]):
                data = data[:start]
        if data:
            yield line, data
        if is_last:
            return len(data) < size_read  # what a writer adds from now on would begin in the middle of a line
        line += records.line_ends(data)
    return False


@contextmanager
def opened(path: str) -> Iterator[Transcript]:
    with open(0 if path == sources.STDIN else path, "rb", closefd=path != sources.STDIN) as file:
        yield Transcript(file, path)
