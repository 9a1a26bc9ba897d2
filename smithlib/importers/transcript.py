"""A source whose format and session are known, and the earlier files that it goes on from."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import chain

from ..core.errors import InputError
from ..formats.base import HANDED_OVER, Base, Format, Identity
from ..formats.recognition import recognise
from ..formats.registry import Tool, tool_named
from ..formats.steps import MALFORMED, label
from ..storage import Summary
from ..store.writing import id_from
from .source import Chunk, Source

# Gives the stored transcripts of the session with an id, whose names match a pattern.
Archived = Callable[[str, str], Iterator[Source]]

_LONGEST_CHAIN = 200


def session_id(tool: str, name: str) -> str:
    """The id of a tool's session, which is the same on every machine."""
    return id_from(blake2b(f"{tool}\0{name}".encode("utf-8", "surrogatepass"), digest_size=12).digest())


@dataclass
class Transcript:
    source: Source
    format: type[Format]
    identity: Identity

    @classmethod
    def of(cls, source: Source) -> Transcript | None:
        """None if the source holds no conversation. Raises InputError if it is of no known format."""
        if not (found := recognise(source.head())):
            return None
        format, head = found
        first = next(head)
        try:
            identity = format.identify(chain([first], head), source.files)
        except MALFORMED as error:
            raise InputError(f"a {format.tool} transcript with a malformed header ({error}); skipped") from None
        if not identity:
            return None
        identity.handed_from = identity.handed_from or label(first.get(HANDED_OVER))
        return cls(source, format, identity)

    @classmethod
    def if_known(cls, source: Source) -> Transcript | None:
        try:
            return cls.of(source)
        except InputError:
            return None

    @classmethod
    def in_session(cls, source: Source, summary: Summary, tool: Tool) -> Transcript:
        """A source that is known to be this session's, even if it has lost its name or its header."""
        id = summary.source_id or ""
        if (found := cls.if_known(source)) and found.format.tool == tool.name:
            return cls(source, found.format, replace(found.identity, source_id=id))
        identity = Identity(id, id, summary.created, summary.cwd, summary.parent_session, summary.origin)
        return cls(source, tool.format(), identity)

    @property
    def tool(self) -> Tool:
        return tool_named(self.format.tool) or Tool(self.format.tool, "")

    def id_of(self, name: str) -> str:
        return session_id(self.format.tool, name)

    @property
    def origin(self) -> str | None:
        """The session that this one was forked or handed over from."""
        return self.id_of(self.identity.origin) if self.identity.origin else self.identity.handed_from

    def parent(self) -> Transcript | None:
        """The transcript of the session that started this subagent, if it is kept nearby."""
        name = self.identity.parent
        for source in self.source.parents(self.tool, name) if name else ():
            if (found := self.if_known(source)) and found.identity.name == name:
                return found
        return None

    def history(self, archived: Archived, depth: int = 0) -> Iterator[tuple[Transcript, Chunk]]:
        """The chunks of earlier files that come before this one's first record, oldest first."""
        if not (base := self.identity.base) or depth > _LONGEST_CHAIN:
            return
        sessions = [self.id_of(name) for name in (self.identity.name, self.identity.origin) if name]
        stored = (source for id in sessions for source in archived(id, base.pattern))
        for source in chain(self.source.related(self.tool, base.pattern), stored):
            if (earlier := self.if_known(source)) and next(_included(source, base), None):
                yield from earlier.history(lambda id, pattern: _in_any(archived, [*sessions, id], pattern), depth + 1)
                yield from ((earlier, chunk) for chunk in _included(source, base))
                return


def _in_any(archived: Archived, sessions: list[str], pattern: str) -> Iterator[Source]:
    return (source for id in dict.fromkeys(sessions) for source in archived(id, pattern))


def _included(source: Source, base: Base) -> Iterator[Chunk]:
    for chunk in source.chunks(source.rewound()):
        for line, value in chunk.values():
            if isinstance(value, dict) and not base.includes(value):
                rest = chunk.data.split(b"\n", line - chunk.line)[-1]
                if len(rest) < len(chunk.data):
                    yield Chunk(chunk.line, chunk.data[: -len(rest)])
                return
        yield chunk
