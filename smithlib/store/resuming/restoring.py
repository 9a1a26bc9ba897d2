"""Putting a session's archived files back where its tool looks for them."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from ...core.errors import SmithError
from ...formats.native.handover import Thread
from ...formats.records import Record, parse
from ...masking import reveal_bytes
from ...storage import Reader, SourceFile, SourceRole
from ..catalog import Catalog, Place
from ..listing import list_sessions
from .files import NewFiles, read_lines
from .programs import SAFE_ID, Program, fits

P = TypeVar("P", bound=Program)


class CannotRestore(SmithError):
    """The tool cannot be given the session under its own id. The message says why."""


@dataclass(frozen=True)
class Archived:
    """A stored transcript, whose session it is, and where it belongs here."""

    file: SourceFile
    thread: Thread
    path: str


def records(pieces: Iterable[bytes]) -> Iterator[Record]:
    """The records of a transcript, and the messages of one that is a single document."""
    for index, data in enumerate(pieces):
        for _, record in parse(data, 1 + index):
            if isinstance(record, dict):
                yield record
                if isinstance(messages := record.get("messages"), list):
                    yield from (message for message in messages if isinstance(message, dict))


def _identities(pieces: Iterable[bytes]) -> Counter[str]:
    """What tells records apart, and stays the same when they are masked or their tool rewrites the file."""
    return Counter(f"{it.get('uuid')} {it.get('timestamp')} {it.get('type')}" for it in records(pieces))


def _holds(path: str, file: SourceFile) -> bool:
    """Whether the tool's file has every archived record. Mostly it begins with the very same bytes."""
    with open(path, "rb") as own:
        if all(own.read(len(data)) == data for data in file.read()):
            return True
    return _identities(file.read()) <= _identities(read_lines(path))


class Restorer(Generic[P]):
    """Restores one session to go on in `cwd`. `missing` collects the side files that cannot be had."""

    def __init__(self, catalog: Catalog, program: P, files: NewFiles, cwd: str, reveal: bool) -> None:
        self._catalog, self._program, self._files, self._reveal = catalog, program, files, reveal
        self._cwd = cwd
        self.missing: list[str] = []

    def restore(self, reader: Reader) -> str:
        """Return the path of the transcript."""
        archived = self._transcripts(reader)
        paths = [self._transcript(reader, each) for each in archived]
        self._program.prepare(archived[-1].thread, paths[-1], self._files)
        self._side_files_and_subagents(
            reader, archived[-1].file.path, paths[-1], self._program.project_folder(paths[-1])
        )
        return paths[-1]

    def content(self, file: SourceFile) -> Iterator[bytes]:
        return file.read(reveal_bytes if self._reveal else None)

    def _transcripts(self, reader: Reader) -> list[Archived]:
        """A transcript that was imported from several places is one."""
        found: dict[str, Archived] = {}
        thread, is_moved = thread_of(reader, self._cwd), self._cwd != reader.summary.cwd
        for file in stored_files(reader, SourceRole.TRANSCRIPT):
            path = self._program.path(thread, file.path, next(records(file.read()), {}), is_moved)
            versions = [*(found[path].file.versions if path in found else ()), *file.versions]
            is_document = path.endswith(".json")  # whose versions cannot be joined
            found[path] = Archived(file._replace(versions=versions[-1:] if is_document else versions), thread, path)
        if not found:
            raise CannotRestore("its transcript was not archived")
        return list(found.values())

    def _transcript(self, reader: Reader, archived: Archived) -> str:
        copies = self._program.copies(archived.thread, archived.path)
        if not copies:
            self._create(archived.path, self._to_write(reader, archived.file))
            return archived.path
        own = archived.path if archived.path in copies else copies[0]
        if not _holds(own, archived.file):
            raise CannotRestore(f"{own} lacks some of its records")
        self._check_own(reader, own)
        return own

    def _to_write(self, reader: Reader, file: SourceFile) -> Iterator[bytes]:
        return self.content(file)

    def _check_own(self, reader: Reader, path: str) -> None:
        """Raise CannotRestore if the tool could not go on from its own whole file."""

    def _create(self, path: str, pieces: Iterable[bytes]) -> None:
        def noting_names() -> Iterator[bytes]:
            for data in pieces:
                self.missing += [os.path.join(os.path.dirname(path), it) for it in self._program.named_files(data)]
                yield data

        self._files.create(path, noting_names())

    def _side_files_and_subagents(self, reader: Reader, stored: str, path: str, project: str) -> None:
        """These belong to the transcript that was at `stored` and is at `path`."""
        self._side_files(reader, stored, path, project)
        self._subagents(reader, stored, path, project)

    def _side_files(self, reader: Reader, stored: str, path: str, project: str) -> None:
        for file in stored_files(reader, SourceRole.SIDE_FILE):
            is_shared = any(fits(file.path, layout) for layout in self._program.shared_layouts)
            target = f"{self._program.root}/{file.path}" if is_shared else _beside(stored, path, file.path, project)
            if not target:
                self.missing.append(file.path)
            elif not os.path.lexists(target):
                self._files.create(target, self.content(file))
        self.missing += [os.path.join(os.path.dirname(path), name) for name in reader.cursor.get("missing", ())]

    def _subagents(self, reader: Reader, stored: str, path: str, project: str) -> None:
        for place in self._children.pop(self._catalog.id_of(reader.path), ()):
            with self._catalog.open(place) as subagent:
                self._subagent(subagent, stored, path, project)

    def _subagent(self, reader: Reader, parents_stored: str, parents_path: str, project: str) -> None:
        if self._program.resumes_subagents:
            try:
                self.restore(reader)
            except CannotRestore:
                pass  # its parent goes on without it
            return
        for file in stored_files(reader, SourceRole.TRANSCRIPT)[-1:]:
            is_laid_out = file.path.partition("/")[0] == self._program.layout.partition("/")[0]
            path = _beside(parents_stored, parents_path, file.path, project) if is_laid_out and parents_stored else None
            if path := path or self._program.subagent_path(parents_path, next(records(file.read()), {})):
                if not os.path.lexists(path):
                    self._files.create(path, self.content(file))
                self._side_files_and_subagents(reader, file.path, path, project)

    @cached_property
    def _children(self) -> dict[str | None, list[Place]]:
        found = defaultdict(list)
        for info in list_sessions(self._catalog, None, None, True, None, None, lambda _: None):
            found[info.parent_session].append(Place(info.path, info.session))
        return found


def thread_of(reader: Reader, cwd: str) -> Thread:
    summary = reader.summary
    if not SAFE_ID.fullmatch(summary.source_id or ""):
        raise CannotRestore("its id cannot be a file's name")
    return Thread(summary.source_id or "", cwd, summary.created)


def stored_files(reader: Reader, role: SourceRole) -> list[SourceFile]:
    return [file for file in reader.stored_source().files() if file.role == role]


def _beside(stored: str, path: str, other: str, project: str) -> str | None:
    """The place for a file that lay at `other` while the transcript at `path` lay at `stored`, if inside `project`."""
    anchor = "/_" * f"{stored}{other}".count("..") + "/"  # deep enough that no step up is lost
    way = os.path.relpath(anchor + other, os.path.dirname(anchor + stored))
    target = os.path.normpath(os.path.join(os.path.dirname(path), way))
    return target if target.startswith(project + "/") and "\0" not in target else None
