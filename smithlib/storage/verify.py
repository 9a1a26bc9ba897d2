"""Checking every committed byte of one session file, and saying where it fails. Never writes."""

from __future__ import annotations

import struct

from xxhash import xxh3_64_intdigest as checksum

from ..core.errors import DamageError
from . import layout, pages, records
from .commit import decode_commit
from .content import content_problem
from .entry import decode_head, decode_parts
from .pages import ROOM
from .segment import CHECKPOINT_SIZE, Table, TableBuilder, build_vocabulary, decode_checkpoint
from .summary import Summary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .reader import Reader

_BATCH = 256 * 1024


class Flaw:
    """File offsets `start` to `end`, and the entries `first` to `last` that cannot be read for it."""

    __slots__ = ("end", "first", "is_cut", "last", "problem", "start")

    def __init__(self, start: int, end: int, problem: str, first: int = 1, last: int = 0, is_cut: bool = False) -> None:
        self.start = start
        self.end = end
        self.problem = problem
        self.first = first
        self.last = last
        self.is_cut = is_cut  # the file's end is gone, with entries that nobody can count


def check_file(reader: Reader, deep: bool) -> list[Flaw]:
    """Every flaw in a file. `deep` also decodes every payload, and rebuilds vocabularies and keys to compare them."""
    flaws = _Check(reader, deep).run()
    if reader.flaw and (reader.is_cut_short or not flaws):
        problem = f"the file is cut short, and any entries after {reader.count} are lost"
        flaws.append(Flaw(flaws[-1].start if flaws else reader.flaw.start, reader.flaw.end, problem, is_cut=True))
    return flaws


def unfinished_write(reader: Reader) -> tuple[int, int] | None:
    """The first and last file offset of what a dead writer left after its last commit."""
    committed, size = pages.file_size(reader.state.end), reader.log.disk.size(reader.log.fd)
    return (committed, size - 1) if size > committed and reader.writer_pid is None else None


def split_points(reader: Reader, parts: int) -> list[int]:
    """Checkpoints that cut a file into about that many parts, which can be checked side by side."""
    segments = [reader.index.find(reader.count * part // parts + 1) for part in range(1, parts)]
    return sorted({segment.offset for segment in segments if segment and segment.offset})


def is_sound_between(reader: Reader, deep: bool, after: int, through: int) -> bool:
    """Whether the file is sound from one of the split points, or 0 for its start, through another, or 0 for its end."""
    check = _Check(reader, deep)
    if after:
        segment = reader.index.checkpoint(after)
        check.start, check.entries = after + CHECKPOINT_SIZE, segment.first + segment.count - 1
        check.table, check.last[records.CHECKPOINT] = TableBuilder(check.entries + 1, check.start), after
        if check.entries:
            last = reader.entry(check.entries)
            check.previous, check.system, check.compaction = last.number, last.system, last.compaction
    if through:
        check.stop = through + CHECKPOINT_SIZE
    return not (reader.flaw or check.run())


class _Check:
    def __init__(self, reader: Reader, deep: bool) -> None:
        self.start, self.stop = 0, reader.state.end
        self.reader = reader
        self.log = reader.log
        self.deep = deep
        self.flaws: list[Flaw] = []
        self.unbounded: list[Flaw] = []  # flaws whose last entry shows only when the next intact one does
        self.entries = 0
        self.previous = self.system = self.compaction = 0  # the last intact entry, and its branch pointers
        self.text_size = self.text_due = 0  # its text, and how much of that is still to come in chunks
        self.images: set[int] = set()
        self.last: dict[int, int] = {}  # by type, the offset of the newest record
        self.index_bodies: dict[int, bytes] = {}
        self.table = TableBuilder(1, 0)
        self.last_damage = -1

    def run(self) -> list[Flaw]:
        next_page = -(-self.start // ROOM) * ROOM
        for start, end, type, body in self.log.walk(self.start, self.stop, batch=_BATCH):
            while next_page < end:
                self.check_page(next_page // ROOM, start, end, type)
                next_page += ROOM
            try:
                if type == records.ENTRY and not self.text_due:  # the usual case, spared a call
                    if problem := self.check_entry(start, end, body):
                        self.lose(start, end, problem)
                    continue
                if type == records.DAMAGED:
                    self.lose(start, end, "checksum mismatch")
                elif problem := self.check_record(start, end, type, body):
                    self.lose(start, end, problem)
            except (DamageError, ValueError, AttributeError, struct.error):
                self.lose(start, end, "malformed record")
            self.last[type] = start
        self.reach(self.reader.count + 1)
        if self.deep and not self.flaws and self.stop == self.reader.state.end:
            self.check_keys()
        return self.flaws

    def note(self, start: int, end: int, problem: str) -> Flaw:
        flaw = Flaw(pages.file_offset(start), pages.file_size(end), problem)
        self.flaws.append(flaw)
        return flaw

    def lose(self, start: int, end: int, problem: str) -> None:
        if self.unbounded and self.last_damage == start and self.unbounded[-1].problem == problem:
            self.unbounded[-1].end = pages.file_size(end)
        else:
            self.unbounded.append(flaw := self.note(start, end, problem))
            flaw.first = self.entries + (not self.text_due)
        self.text_due, self.last_damage = 0, end

    def newest(self, type: int, claimed: int) -> int:
        """Where the newest record of a type is. What lies before this part of the file is taken as claimed."""
        return self.last.get(type, claimed if claimed < self.start else 0)

    def reach(self, number: int) -> None:
        for flaw in self.unbounded:
            flaw.last = number - 1
        self.unbounded.clear()

    def check_page(self, page: int, start: int, end: int, type: int) -> None:
        header, at = self.log.page_header(page), page * ROOM
        if type == records.DAMAGED and start < at:
            return  # inside a stretch that is reported anyway
        first = 0 if start == at else end - at if end - at < ROOM else pages.NO_RECORD
        named = (
            start if type == records.COMMIT and start < at else self.newest(records.COMMIT, header[3] if header else 0)
        )
        if header is None or (header[2:] != (first, named) and named >= self.last_damage and type):
            offset = page * pages.PAGE_SIZE
            self.flaws.append(Flaw(offset, offset + pages.HEADER_SIZE, "bad page header"))

    def check_record(self, start: int, end: int, type: int, body: bytes) -> str | None:
        if type == records.CHUNK:
            return self.check_chunk(body)
        if self.text_due:
            self.lose(start, end, "an entry's text is cut short")
        if type == records.ENTRY:
            return self.check_entry(start, end, body)
        if type == records.COMMIT:
            return self.check_commit(end, body)
        if type == records.CHECKPOINT:
            return self.check_checkpoint(start, end, body)
        if type in (records.TABLE, records.VOCABULARY):
            self.index_bodies[type] = body
        elif type == records.IMAGE:
            self.images.add(start)
        elif type == records.SUMMARY:
            Summary(body)
        elif self.deep and type in (records.ATTRIBUTES, records.CURSOR):
            from . import payload
            from .cursors import cursor_value

            body = cursor_value(self.log, start, body)
            if payload.encode_value(dict(payload.decode_value(body).items()), binary=True) != body:
                return "a map is not canonical"
        elif self.deep and type in (records.SOURCE, records.SOURCE_CHUNK):
            from .source_chunks import chunk_pieces

            for _ in chunk_pieces(self.log, start, type, body):
                pass
        return None

    def check_entry(self, start: int, end: int, body: bytes) -> str | None:
        if (head := decode_head(body)) is None:
            return "malformed entry"
        number, parent, _, _, flags, blocks, system, compaction, size, text_start = head
        if number != self.entries + 1 and not (self.unbounded and self.entries < number <= self.reader.count):
            return "an entry is out of sequence"
        if decode_parts(body, blocks, size, text_start) is None:
            return "malformed entry"
        if self.unbounded:
            self.reach(number)
        self.table.add(start, end, head)
        problem = None
        if not parent:
            self.system = self.compaction = 0
        if parent in (0, self.previous) and not (
            system in (self.system, number) and compaction in (self.compaction, number)
        ):
            problem = "its branch pointers are wrong"
        self.previous = self.entries = number
        self.system, self.compaction = system, compaction
        if flags & layout.BULKY or self.deep:
            self.text_size, self.text_due = size, max(size - layout.CHUNK_SIZE, 0)
            problem = problem or content_problem(self.log, start, body, self.has_image, self.deep)
        if problem:
            flaw = self.note(start, end, problem)
            flaw.first = flaw.last = number
        return None

    def has_image(self, offset: int) -> bool:
        if offset < self.start and offset not in self.images:
            self.log.record(offset, records.IMAGE)
            self.images.add(offset)
        return offset in self.images

    def check_chunk(self, body: bytes) -> str | None:
        length = len(body) - layout.CHUNK_HEAD.size
        if not self.text_due:
            return None if self.unbounded else "a chunk belongs to no entry"
        expected = self.entries, self.text_size - self.text_due, min(self.text_due, layout.CHUNK_SIZE)
        if (*layout.CHUNK_HEAD.unpack_from(body), length) != expected:
            return "a chunk is out of sequence"
        self.text_due -= length
        return None

    def check_commit(self, end: int, body: bytes) -> str | None:
        commit = decode_commit(body, end)
        if commit is None:
            return "malformed commit"
        if self.unbounded and self.entries <= commit.entries <= self.reader.count:
            self.reach(commit.entries + 1)
            self.entries = commit.entries
        pointers = commit.checkpoint, commit.summary, commit.attributes, commit.cursor, commit.keys
        types = records.CHECKPOINT, records.SUMMARY, records.ATTRIBUTES, records.CURSOR, records.KEY_RUN
        if not self.flaws and (commit.entries, *pointers) != (self.entries, *map(self.newest, types, pointers)):
            return "a commit contradicts the records before it"
        return None

    def check_checkpoint(self, start: int, end: int, body: bytes) -> str | None:
        segment, built, bodies = decode_checkpoint(body, start), self.table, self.index_bodies
        self.index_bodies = {}
        self.table = TableBuilder(segment.first + segment.count if segment else self.entries + 1, end)
        if segment is None:
            return "malformed checkpoint"
        if self.last_damage > self.last.get(records.CHECKPOINT, -1):
            return None  # there is nothing whole to compare it with
        rows = bytes(built.rows)
        span, table = self.log.read(built.start, built.end - built.start), Table(rows)
        stored = [self.last[type] if type in bodies else 0 for type in (records.TABLE, records.VOCABULARY)]
        if (
            (segment.first + segment.count, segment.start, segment.end) != (built.next, built.start, built.end)
            or (segment.checksum, segment.earliest, segment.latest) != (checksum(span), *table.time_range(span))
            or [segment.previous, segment.table, segment.vocabulary] != [self.last.get(records.CHECKPOINT, 0), *stored]
            or (bodies.get(records.TABLE, b""), segment.flags) != (rows, table.all_flags())
            or (segment.jump and self.reader.index.checkpoint(segment.jump).first != segment.jump_first)
        ):
            return "a checkpoint contradicts its entries"
        if self.deep and segment.vocabulary and bodies[records.VOCABULARY] != build_vocabulary(span, table):
            return "a vocabulary contradicts its entries"
        return None

    def check_keys(self) -> None:
        from .keys import recorded_keys

        state = self.reader.state
        # A key may be given again, so a wrong value counts only if no later one is right.
        wrong: set[bytes] = set()
        try:
            for block in recorded_keys(self.log, state.end):
                wrong -= block.keys()
                wrong |= {key for key, value in block.items() if self.reader.keys.get(key) != value}
        except DamageError:
            wrong.add(b"")
        if wrong:
            self.note(state.keys, state.keys + records.HEADER_SIZE, "the key index contradicts its records")
