"""Restoring Codex's chains: after a fork or a revert, a rollout goes on from a byte offset in an earlier one."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from ...core.errors import NotFoundError
from ...formats.native.handover import Thread
from ...formats.records import parse_object
from ...storage import Reader, SourceFile, SourceRole
from .files import read_lines
from .programs import SAFE_ID, Codex
from .restoring import Archived, CannotRestore, Restorer, records, stored_files

_OFFSET = re.compile(rb'("end_byte_offset"\s*:\s*)\d+')


class _Base(NamedTuple):
    """The id that the earlier file's name ends in, and how many of its records and bytes count."""

    id: str
    end: int
    offset: int


def _base_of(opening: bytes) -> _Base | None:
    match parse_object(opening.partition(b"\n")[0]).get("payload"):
        case {"history_base": {"thread_id": str(id), "end_ordinal_exclusive": int(end), "end_byte_offset": int(at)}}:
            return _Base(id, end, at)
    return None


def _offset(pieces: Iterable[bytes], end: int) -> int | None:
    """Where the records before the ordinal `end` stop, unless the last of them is not there."""
    offset = 0
    for line in (line for data in pieces for line in io.BytesIO(data)):
        offset += len(line)
        if parse_object(line).get("ordinal") == end - 1:
            return offset
    return None


class RolloutRestorer(Restorer[Codex]):
    _following: tuple[str, ...] = ()  # the chain so far, which must not run in a circle

    def _to_write(self, reader: Reader, file: SourceFile) -> Iterator[bytes]:
        """Placeholders change the length of the earlier file, so the offset is taken from that file as it is now."""
        pieces = self.content(file)
        opening = next(pieces, b"")
        if base := _base_of(opening):
            opening = _OFFSET.sub(rb"\g<1>%d" % self._provide(reader, base), opening, count=1)
        return chain([opening], pieces)

    def _check_own(self, reader: Reader, path: str) -> None:
        if (base := _base_of(next(read_lines(path), b""))) and self._provide(reader, base) != base.offset:
            raise CannotRestore(f"the file that {path} goes on from has another length than it had")

    def _provide(self, reader: Reader, base: _Base) -> int:
        """See that the earlier file is here, and return the offset at which its part ends."""
        if base.id in self._following or not SAFE_ID.fullmatch(base.id):
            raise CannotRestore("its chain of rollouts is malformed")
        self._following += (base.id,)
        try:
            if not (own := self._program.rollouts(ending := f"{base.id}.jsonl")):
                path = self._put_back(reader, ending, set())
            else:
                self._check_own(reader, path := own[0])
        finally:
            self._following = self._following[:-1]
        if not path or (offset := _offset(read_lines(path), base.end)) is None:
            raise CannotRestore(f"the rollout {base.id}, which it goes on from, is lost or cut short")
        return offset

    def _put_back(self, reader: Reader, ending: str, seen: set[str]) -> str | None:
        """Restore a file from the session or one that it was forked from, or else the opening that the fork kept."""
        for archived in self._transcripts(reader):
            if archived.path.endswith(ending):
                return self._transcript(reader, archived)
        origin = reader.summary.origin
        if origin and origin not in seen and (earlier := self._open(origin)):
            with earlier:
                if path := self._put_back(earlier, ending, seen | {origin}):
                    return path
        for file in stored_files(reader, SourceRole.BASE):
            header = next(records(file.read()), {}).get("payload") or {}
            if SAFE_ID.fullmatch(id := str(header.get("id"))):
                thread = Thread(id, "", reader.summary.created)
                if (path := self._program.path(thread, file.path, {}, False)).endswith(ending):
                    return self._transcript(reader, Archived(file, thread, path))
        return None

    def _open(self, session: str) -> Reader | None:
        try:
            return self._catalog.open(self._catalog.resolve(session))
        except NotFoundError:
            return None
