"""The one protocol for a source, and its form for a file or a pipe, plain or compressed."""

from __future__ import annotations

import fnmatch
import glob
import io
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import zstandard

from ..core.errors import InputError
from ..formats import records
from ..formats.registry import Tool
from .discovery import STDIN, stamp_of, tool_folder
from .side_files import SideFiles

CHUNK_BYTES = 2 << 20
LONGEST_RECORD = 1 << 30
_HEAD_STEP = 16384
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_COMPRESSED_STEP = 1024  # which holds 32 MiB at most
_SETTLED_SECONDS = 60

Stream = io.BufferedReader
Value = records.Record | bytes  # a record, or a line that is none


def in_memory(data: bytes) -> Stream:
    return io.BufferedReader(io.BytesIO(data))


class Chunk(NamedTuple):
    """Whole lines of a source, from the line numbered `line`."""

    line: int
    data: bytes

    def values(self) -> Iterator[tuple[int, Value]]:
        return records.parse(self.data, self.line)

    @property
    def next_line(self) -> int:
        return self.line + records.line_ends(self.data)


class Source(ABC):
    """One session's records, as JSON that can be read from its start, and the files around them.

    The importer tells growth from rewriting by the bytes alone, so it need not know where they come from.
    """

    label: str  # names it in messages
    files: SideFiles
    stamp = ""  # differs after any change; empty if there is no telling
    is_growing = False  # its writer may yet finish its last line
    has_more = False  # something was left unread, so it is worth another look even if unchanged

    @abstractmethod
    def rewound(self) -> Stream: ...

    def name(self, tool: Tool) -> str:
        """Its path from the tool's folder, under which it is stored."""
        path = self.files.path
        return path.removeprefix(tool_folder(tool, path) or os.path.dirname(path) + "/").removesuffix(".zst")

    def related(self, tool: Tool, pattern: str) -> Iterator[Source]:
        """The tool's other sources, kept where this one is, whose names match a glob pattern."""
        return iter(())

    def parents(self, tool: Tool, name: str) -> Iterator[Source]:
        """The sources that may be the session of that name. A file's name holds at least the start of its id."""
        return self.related(tool, f"*{glob.escape(name[:8])}*")

    def chunks(self, file: Stream, line: int = 1, size: int = 0) -> Iterator[Chunk]:
        """The rest of `file` in bounded pieces. While the source is growing, an unfinished last line is left."""
        while data := file.read(size or CHUNK_BYTES):
            is_document = line == 1 and records.is_document(data)
            if is_document or not data.endswith(b"\n"):
                rest = file.read(LONGEST_RECORD) if is_document else file.readline(LONGEST_RECORD)
                if len(rest) == LONGEST_RECORD:
                    raise InputError(f"a record is longer than the limit of {LONGEST_RECORD >> 20} MiB")
                data += rest
            is_last = is_document or not data.endswith(b"\n")
            if is_last and self.is_growing and not is_document:
                start = data.rfind(b"\n") + 1
                is_foreign = line == 1 and not start and b"{" not in data[:256]  # no transcript begins so
                if not is_foreign and not records.is_whole(data[start:]):
                    data, self.has_more = data[:start], True
            chunk = Chunk(line, data)
            if data:
                yield chunk
            if is_last:
                return  # what a writer adds from now on would begin in the middle of a line
            line = chunk.next_line

    def head(self) -> Iterator[Value]:
        """The values from the start, read in small steps."""
        return (value for chunk in self.chunks(self._opening(), size=_HEAD_STEP) for _, value in chunk.values())

    def _opening(self) -> Stream:
        return self.rewound()


class FileSource(Source):
    """An open transcript. What is needed twice of a pipe stays in memory, since on disk it would be unmasked."""

    def __init__(self, file: Stream, path: str, files_under: Callable[[str], list[str]] = lambda _: []) -> None:
        self._files_under = files_under
        self.label = "standard input" if path == STDIN else path
        self.files = SideFiles(os.path.abspath(path))
        self._file: io.BufferedIOBase = file
        self._pipe: Stream | None = None
        if file.seekable():
            status = os.fstat(file.fileno())
            self.stamp = stamp_of(status)
            self.is_growing = abs(time.time() - status.st_mtime) < _SETTLED_SECONDS
        else:
            self._file, self._pipe = io.BytesIO(file.read(CHUNK_BYTES) + file.readline()), file

    def rewound(self) -> Stream:
        if self._pipe:
            self._file.seek(0, os.SEEK_END)
            self._file.writelines(self._pipe)
            self._pipe = None
        if not self._is_compressed():
            return self._buffered()
        stream: Any = zstandard.ZstdDecompressor().stream_reader(self._file, read_across_frames=True, closefd=False)
        return io.BufferedReader(stream)

    def _buffered(self) -> Stream:
        return self._file if isinstance(self._file, Stream) else in_memory(self._file.read())

    def _opening(self) -> Stream:
        return self._buffered() if self._pipe and not self._is_compressed() else self.rewound()

    def name(self, tool: Tool) -> str:
        return super().name(tool) if self.stamp else ""

    def related(self, tool: Tool, pattern: str) -> Iterator[Source]:
        if root := tool_folder(tool, self.files.path):
            places = [place for home in tool.homes for place in home.folders if place]
            folders = [root + folder for place in places for folder in glob.glob(place, root_dir=root)]
            paths = [path for folder in folders for path in fnmatch.filter(self._files_under(folder), "*/" + pattern)]
        else:
            folder = glob.escape(os.path.dirname(self.files.path))
            paths = [path for up in ("", "../", "../../") for path in sorted(glob.glob(f"{folder}/{up}{pattern}"))]
        for path in filter(os.path.isfile, paths):
            with open(path, "rb") as file:
                yield FileSource(file, path, self._files_under)

    def once_through(self) -> Iterator[Chunk]:
        """Every chunk, and of a pipe no more than one in memory."""
        pipe, self._pipe = self._pipe, None
        chunk = Chunk(1, b"")
        for chunk in self.chunks(self.rewound()):
            yield chunk
        if pipe:
            yield from self.chunks(pipe, chunk.next_line)

    @property
    def is_changing(self) -> bool:
        return bool(self.stamp) and self.stamp != stamp_of(os.fstat(self._file.fileno()))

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

    def _is_compressed(self) -> bool:
        self._file.seek(0)
        magic = self._file.read(4)
        self._file.seek(0)
        return magic == _ZSTD_MAGIC
