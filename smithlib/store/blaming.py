"""Blame: for each line of a file, the recorded change that wrote it."""

from __future__ import annotations

import os
from functools import cache

from ..changes.attribution import Attribution
from ..changes.index import change_rows, current_digest
from ..changes.model import split_lines
from ..changes.paths import ProjectFile
from ..changes.recorded import recorded_changes
from ..core.errors import InputError, SmithError
from ..core.model import Ref, Value, iso_time
from ..storage import NeedsReader, decode_change_rows
from .catalog import Place
from .survey import survey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..storage import ChangeRow, FileEnd, Reader
    from .catalog import Catalog, OnError
    from .filters import Filter

_LARGEST_FILE = 16 << 20
_READERS_KEPT = 64


class BlamedLine(Value):
    """A line, the entry whose call wrote it, and the prompt that led to that call."""

    __slots__ = __match_args__ = ("line", "text", "ref", "source_id", "time_ms", "prompt")

    def __init__(self, line: int, text: str, ref: Ref, source_id: str | None, time_ms: int, prompt: Ref | None) -> None:
        self.line = line
        self.text = text
        self.ref = ref
        self.source_id = source_id
        self.time_ms = time_ms
        self.prompt = prompt

    @property
    def session(self) -> str:
        return self.ref.session

    def to_json(self) -> dict[str, Any]:
        return {
            "line": self.line,
            "text": self.text,
            "ref": str(self.ref),
            "session": self.session,
            "source_id": self.source_id,
            "time": iso_time(self.time_ms),
            "prompt": self.prompt and str(self.prompt),
        }


class _Candidate:
    """A change to the file, and the session that holds it."""

    __slots__ = ("label", "path", "row")

    def __init__(self, path: str, label: str, row: ChangeRow) -> None:
        self.path = path
        self.label = label
        self.row = row

    @property
    def place(self) -> Place:
        return Place(self.path, self.label)


def blame(
    catalog: Catalog, path: str, first: int, last: int | None, where: Filter | None, on_error: OnError
) -> list[BlamedLine]:
    text = _read_text(path)
    lines = split_lines(text)
    if first < 1 or (last is not None and last < first):
        raise InputError(f"{path}: lines are counted upward from 1")
    if (last or first) > len(lines) and (last or first > 1):
        raise InputError(f"{path}: there is no line {last or first} (the file has {len(lines)})")
    wanted = range(first - 1, last or len(lines))
    attribution = Attribution(text, wanted)
    candidates = _newest_first(_candidates(catalog, ProjectFile(path), where, on_error))
    with _Sessions(catalog) as sessions:
        for number, candidate in enumerate(candidates):
            row = candidate.row
            if attribution.is_complete:
                break
            if attribution.may_claim(row):
                try:
                    for recorded in recorded_changes(sessions.open(candidate.place), [row.entry]):
                        if recorded.is_applied and recorded.change.paths[-1] == row.path:
                            attribution.offer(number, row, recorded.change)
                except SmithError as error:
                    on_error(error)
        authors = {index: attribution.authors[index] for index in wanted if index in attribution.authors}
        origins = {
            number: sessions.origin(candidates[number]) for number in sorted(set(authors.values()), reverse=True)
        }
    return [
        BlamedLine(index + 1, lines[index].removesuffix("\n").removesuffix("\r"), *origins[number])
        for index, number in authors.items()
    ]


def _read_text(path: str) -> str:
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError(f"{path}: not a regular file")
        with open(path, encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            text = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{path}: a binary file, or text in UTF-16")
    if len(text) > _LARGEST_FILE:
        raise InputError(f"{path}: larger than the limit of {_LARGEST_FILE >> 20} MiB")
    return text


def _candidates(catalog: Catalog, file: ProjectFile, where: Filter | None, on_error: OnError) -> list[_Candidate]:
    """The changes to a file, also those from before a recorded move."""
    found: list[_Candidate] = []
    files, moves = [file], set[tuple[str, str]]()
    for each in files:
        for candidate in _changes_to(catalog, each, where, on_error):
            row = candidate.row
            found.append(candidate)
            if row.moved_from and (move := (row.moved_from, row.path)) not in moves:
                moves.add(move)
                files.append(each.earlier(*move))
    return found


def _changes_to(catalog: Catalog, file: ProjectFile, where: Filter | None, on_error: OnError) -> list[_Candidate]:
    is_known_as = cache(file.is_known_as)  # it asks the disk, and most sessions have the same few paths

    def chosen(path: str, rows: list[ChangeRow], cwd: str | None) -> list[_Candidate]:
        names = {name for name in {row.path for row in rows} if is_known_as(name, cwd)}
        if where:
            rows = [row for row in rows if where.since <= row.time_ms <= where.until]
        label = catalog.label_of(path)
        return [_Candidate(path, label, row) for row in rows if row.path in names]

    def inspect(reader: Reader) -> list[_Candidate] | None:
        if where and not where.admits_labels(reader):
            return None
        rows = list(change_rows(reader, file.name))
        return chosen(reader.path, rows, reader.summary.cwd) if rows else None

    def skim(end: FileEnd) -> list[_Candidate] | None:
        body = current_digest(end)
        rows = None if body is None else decode_change_rows(body, file.name)
        if rows is None:
            raise NeedsReader
        return chosen(end.path, rows, end.summary.cwd) if rows and (not where or where.admits_labels(end)) else None

    surveyed = survey(catalog.disk, catalog.paths(), catalog.label_of, on_error, skim, inspect)
    return [candidate for candidates in surveyed for candidate in candidates]


def _newest_first(candidates: list[_Candidate]) -> list[_Candidate]:
    """Copies come last, so that a fork gets a line only if the session that made the change is gone."""
    return sorted(candidates, key=lambda each: (each.row.is_copy, -each.row.time_ms, each.label, -each.row.entry))


class _Sessions:
    """Keeps the readers that were used last open."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._readers: dict[Place, Reader] = {}
        self._prompts: dict[tuple[str, int], Ref | None] = {}  # of the entries asked about, which may lie above others

    def __enter__(self) -> _Sessions:
        return self

    def __exit__(self, *_: object) -> None:
        for reader in self._readers.values():
            reader.close()

    def open(self, place: Place) -> Reader:
        reader = self._readers.pop(place) if place in self._readers else self._catalog.open(place)
        self._readers[place] = reader
        if len(self._readers) > _READERS_KEPT:
            self._readers.pop(next(iter(self._readers))).close()
        return reader

    def origin(self, candidate: _Candidate) -> tuple[Ref, str | None, int, Ref | None]:
        reader, row = self.open(candidate.place), candidate.row
        prompt = self._prompts[reader.id, row.entry] = self._prompt(reader, row.entry)
        return Ref(reader.id, row.entry), reader.summary.source_id, row.time_ms, prompt

    def _prompt(self, reader: Reader, number: int | None) -> Ref | None:
        """The last prompt above an entry. For a subagent it is its parent's last prompt before it began."""
        while number:
            if (reader.id, number) in self._prompts:
                return self._prompts[reader.id, number]
            parent, kind = reader.link(number)
            if kind == "user":
                return Ref(reader.id, number)
            number = parent
        if not reader.summary.parent_session:
            return None
        began = reader.summary.created
        try:
            above = self.open(self._catalog.resolve(reader.summary.parent_session))
        except SmithError:
            return None
        prompts = above.read(n for n in range(above.count, 0, -1) if above.link(n)[1] == "user")
        return next((prompt.ref for prompt in prompts if prompt.time_ms <= began), None)
