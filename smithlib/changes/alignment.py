"""Finding the new text of a replacement among the lines of a file, whatever became of its white space."""

from __future__ import annotations

from .diffs import marked_lines
from .index import folded_lines, is_substantial
from .model import EVERYWHERE, LINES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .model import Replacement

    Pair = tuple[int, int]  # the index of a line in the file, and of one in the replacement's new text

_MOST_WRAPPED = 30  # lines that a formatter may have made of one
_MOST_REPLACED = 6  # lines that newer ones may have taken the place of
_MOST_PLACES = 4  # a line that the file has more often than this says too little to start from
_SHORT_TEXT = 12  # unless the new text has at most this many lines
_SHORTEST_PART = 5  # bytes by which a part of a line can be found


class Run:
    """A stretch of a file that matches a replacement's new text.

    `added` are the file's lines in it that the replacement added. It `is_firm` unless it is a single line among
    other neighbours than the replacement gave it.
    """

    __slots__ = ("added", "is_firm", "pairs")

    def __init__(self, pairs: list[Pair], added: set[int], is_firm: bool) -> None:
        self.pairs = pairs
        self.added = added
        self.is_firm = is_firm


class FoldedFile:
    """A file's lines without their white space, and the `places` of those that are substantial.

    `settled` holds the lines whose change has been found.
    """

    def __init__(self, text: str) -> None:
        self.lines = folded_lines(text)
        self.settled: set[int] = set()
        self.joined = b"\n".join(self.lines)
        self.places: dict[bytes, list[int]] = {}
        for index, line in enumerate(self.lines):
            if is_substantial(line):
                self.places.setdefault(line, []).append(index)


class Alignment:
    """Starts from the lines that the file has once, and follows the texts from there for as long as they agree."""

    def __init__(self, file: FoldedFile, replacement: Replacement) -> None:
        self._file = file
        self._is_repeated = replacement.match == EVERYWHERE
        self._is_ragged = replacement.match != LINES  # its first and last lines may be parts of lines
        old, self._new = folded_lines(replacement.old), folded_lines(replacement.new)
        self._filled = len(self._new) - self._new.count(b"")
        self._places = [self._places_of(index) for index in range(len(self._new))]
        self._added = _added_lines(old, self._new) if any(self._places) else set()

    def runs(self) -> list[Run]:
        """Where the text stands now. A part of it that fits several places equally well is in none."""
        if not self._added:
            return []
        runs = self._runs_from(self._anchors(1, 1))
        covered = set() if self._is_repeated else {index for run in runs for _, index in run.pairs}
        most = len(self._file.lines) if len(self._new) <= _SHORT_TEXT else _MOST_PLACES
        others = self._runs_from(pair for pair in self._anchors(2, most) if pair[1] not in covered)
        if self._is_repeated:
            return runs + others
        taken = {line for run in runs for line, _ in run.pairs}
        rivals: dict[tuple[int, ...], list[Run]] = {}
        for run in sorted(others, key=lambda run: -len(run.pairs)):
            if taken.isdisjoint(line for line, _ in run.pairs):
                rivals.setdefault(tuple(sorted(index for _, index in run.pairs)), []).append(run)
        for indexes, alike in rivals.items():
            if len(alike) == 1 and covered.isdisjoint(indexes):
                runs += alike
            covered.update(indexes)
        return runs

    def _runs_from(self, anchors: Iterable[Pair]) -> list[Run]:
        runs: list[Run] = []
        seen: set[Pair] = set()
        for anchor in anchors:
            if anchor not in seen:
                runs.append(self._run(anchor))
                seen.update(runs[-1].pairs)
        return runs

    def _anchors(self, fewest: int, most: int) -> list[Pair]:
        """The pairs of those new lines that the file has in so many places."""
        counted = ((index, places) for index, places in enumerate(self._places) if fewest <= len(places) <= most)
        return [(place, index) for index, places in counted for place in places]

    def _places_of(self, index: int) -> list[int]:
        file, line = self._file, self._new[index]
        if line in file.places:
            return file.places[line]
        is_edge = self._is_ragged and index in (0, len(self._new) - 1)
        if is_edge and len(line) >= _SHORTEST_PART and is_substantial(line) and line in file.joined:
            return [place for place, whole in enumerate(file.lines) if line in whole and self._is_part(whole, index)]
        return []

    def _is_part(self, line: bytes, index: int) -> bool:
        """Whether the new text starts or stops inside this line of the file."""
        part, last = self._new[index], len(self._new) - 1
        if not (self._is_ragged and part):
            return False
        if index == 0:
            return part in line if last == 0 else line.endswith(part)
        return index == last and line.startswith(part)

    def _run(self, anchor: Pair) -> Run:
        new, places, added = self._new, self._places, self._added
        pairs = [anchor, *self._extend(anchor, -1), *self._extend(anchor, 1)]
        matched = {index for _, index in pairs if new[index]}
        is_firm = len(matched) == self._filled or len([index for index in matched if places[index]]) > 1
        return Run(pairs, {line for line, index in pairs if index in added}, is_firm)

    def _extend(self, anchor: Pair, step: int) -> Iterator[Pair]:
        """The pairs that follow the anchor, downward or upward, for as long as the texts agree."""
        lines, new = self._file.lines, self._new
        line, index = anchor[0] + step, anchor[1] + step
        while 0 <= line < len(lines) and 0 <= index < len(new):
            if lines[line] == new[index] or self._is_part(lines[line], index):
                yield line, index
                line, index = line + step, index + step
            elif not lines[line]:
                line += step
            elif not new[index]:
                index += step
            elif wrapped := self._rewrapped(line, index, step):
                yield from wrapped
                line, index = wrapped[-1][0] + step, wrapped[-1][1] + step
            elif resumed := self._past_newer_lines(line, index, step):
                line, index = resumed
            else:
                return

    def _past_newer_lines(self, line: int, index: int, step: int) -> Pair | None:
        """Where the texts agree again, beyond lines that a newer change put in."""
        lines, new, start = self._file.lines, self._new, line
        while line in self._file.settled:
            line += step
        if line == start or not 0 <= line < len(lines):
            return None
        nearby = range(index, index + step * _MOST_REPLACED, step)
        return next(((line, at) for at in nearby if 0 <= at < len(new) and new[at] == lines[line]), None)

    def _rewrapped(self, line: int, index: int, step: int) -> list[Pair]:
        """The pairs of lines that hold the same text on both sides, broken at other places."""
        lines, new = self._file.lines, self._new
        ours, theirs, pairs = lines[line][::step], new[index][::step], [(line, index)]
        while ours != theirs:
            if theirs.startswith(ours) and 0 <= (line := line + step) < len(lines):
                ours += lines[line][::step]
            elif ours.startswith(theirs) and 0 <= (index := index + step) < len(new):
                theirs += new[index][::step]
            else:
                return []
            pairs.append((line, index))
            if len(pairs) > _MOST_WRAPPED:
                return []
        return pairs


def _added_lines(old: list[bytes], new: list[bytes]) -> set[int]:
    """The indexes of the new lines that were not only carried along or wrapped anew."""
    if b"".join(old) == b"".join(new) and any(new) and [*filter(None, old)] != [*filter(None, new)]:
        return set()
    marked = marked_lines(*([line.decode("latin-1") for line in lines] for lines in (old, new)))
    signs = [line[0] for line in marked if line[0] != "-"]
    return {index for index, sign in enumerate(signs) if sign == "+"}
