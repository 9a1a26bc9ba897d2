"""Finding what a rewritten file shares with its earlier version, so that only the difference is stored."""

import io
from array import array
from collections.abc import Iterable, Iterator

from .source_chunks import Splice

_SHORTEST_COPY = 128  # a splice for less saves nothing over compression
_LONG_LINE = 4096


class LineIndex:
    """Where each line of one version is."""

    def __init__(self, version: int, content: Iterable[bytes]) -> None:
        self._version = version
        self._hashes = array("q")
        self._starts = array("q", [0])
        self._first: dict[int, int] = {}
        for data in content:
            self.extend(data)

    def extend(self, data: bytes) -> None:
        for line in _lines(data):
            self._first.setdefault(hash(line), len(self._hashes))
            self._hashes.append(hash(line))
            self._starts.append(self._starts[-1] + len(line))

    def copies(self, data: bytes) -> list[Splice]:
        """The runs of lines in `data` that the version has too. Each is `at` its place in `data`."""
        found = []
        at = run_start = first = stop = 0  # the run in hand is the lines from `first` to before `stop`
        for line in [*_lines(data), b""]:
            if first < stop < len(self._hashes) and self._hashes[stop] == hash(line):
                stop += 1
            else:
                if first < stop and at - run_start >= _SHORTEST_COPY:
                    found.append(Splice(run_start, self._version, self._starts[first], at - run_start))
                known = self._first.get(hash(line))
                first, stop = (0, 0) if known is None else (known, known + 1)
                run_start = at
            at += len(line)
        return found


def _lines(data: bytes) -> Iterator[bytes]:
    """Lines, with the long ones divided after their objects, since a whole document may be one line."""
    for line in io.BytesIO(data):
        done = 0
        while len(line) > _LONG_LINE and (end := line.find(b"},", done) + 2) > 1 and end < len(line):
            yield line[done:end]
            done = end
        yield line[done:]
