"""The contract between a format and the importer: records go in, and steps that grow a session come out."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, ClassVar

from ..core import limits
from ..core.model import Block, Text
from .records import Record

ROOT = ""  # as a parent: none. A parent of None is whatever came last.
ORDINAL = "\0"  # in a key, what follows may shift when the file is rewritten
# What mapping a record of the wrong shape raises. InputError is a ValueError.
MALFORMED = (TypeError, ValueError, LookupError, AttributeError, RecursionError)
_LABEL_LENGTH = 1000


@dataclass(slots=True)
class Add:
    """An entry. Its `key` names the same record in every version of the file."""

    key: str
    kind: str
    blocks: list[Block]
    meta: dict[str, Any] = field(default_factory=dict)
    parent: str | None = None
    first_kept: str | None = None
    aside: bool = False  # on a line of its own, which is never the selected one


@dataclass(slots=True)
class Alias:
    """A record without an entry: whatever names it as a parent means `target`."""

    key: str
    target: str | None = None


@dataclass(slots=True)
class Usage:
    """Token counts that a tool writes apart from their reply."""

    key: str
    meta: dict[str, Any]


@dataclass(slots=True)
class Rewind:
    """The conversation goes on from just before what `key` names; from the start, if that is nothing."""

    key: str
    inclusive: bool = False  # from that entry itself


@dataclass(slots=True)
class Nested:
    """A record inside another, to be mapped and timed as if it had a line of its own."""

    record: Record


Step = Add | Alias | Usage | Rewind | Nested


@dataclass(slots=True)
class Identity:
    """`name` and `parent` are what session ids derive from; `source_id` is the id that the tool shows."""

    name: str
    source_id: str
    created: int
    cwd: str | None = None
    parent: str | None = None
    origin: str | None = None
    title: str | None = None
    unattended: bool = False  # its prompts come from a program, so they are not the user's


class Files:
    """The files around a transcript, named from its folder. Here there are none; the importer's subclass reads them."""

    path = ""  # the transcript's own

    def read(self, name: str) -> bytes:
        """The whole file, or nothing if it is absent."""
        return b""

    def glob(self, pattern: str) -> list[str]:
        return []


class Format:
    """Maps one tool's records. `state` is plain JSON that lasts from one import to the next.

    A record of the wrong shape may simply raise: it is reported as a bad line.
    """

    tool: ClassVar[str]
    shares_titles: ClassVar[bool] = False  # one file may hold the title of another
    loose_parents: ClassVar[bool] = False  # within a turn, file order holds and parents do not

    def __init__(self, identity: Identity, state: dict[str, Any], files: Files) -> None:
        self.identity = identity
        self.files = files
        self.state = state
        self.title: str | None = None  # one that the tool has just given
        self.first_task: str | None = None  # stands in for a first prompt, as the title of last resort
        self.offered: dict[str, str] = {}  # titles for whichever session holds the record with that key

    @staticmethod
    def recognises(record: Record) -> bool:
        raise NotImplementedError

    @staticmethod
    def identify(records: Iterable[Record], files: Files) -> Identity | None:
        """Which session this is, from as few records as will do. None if the file holds no conversation."""
        raise NotImplementedError

    def steps(self, record: Record) -> Iterable[Step]:
        raise NotImplementedError

    @classmethod
    def offers(cls, records: Iterable[Record]) -> dict[str, str]:
        """The titles that a file with no conversation holds for others, by the key of a record of theirs."""
        return {}

    def task(self, key: str, blocks: list[Block]) -> Add:
        """What a parent asks of its subagent."""
        if not self.first_task and blocks and isinstance(blocks[0], Text):
            self.first_task = label(blocks[0].text)
        return Add(key, "system", blocks, {"injected": True})

    def timed_key(self, record: Record, sort: str) -> str:
        """A key for a record with no lasting id: its time, its sort, and how many like it came just before."""
        when = str(record.get("timestamp"))[:40]
        if self.state.get("when") != when or len(self.state["alike"]) > 64:
            self.state["when"], self.state["alike"] = when, {}
        sort = sort[:80]
        count = self.state["alike"][sort] = self.state["alike"].get(sort, 0) + 1
        return f"{when} {sort}{ORDINAL}{count}"


def label(value: object) -> str | None:
    return value[:_LABEL_LENGTH] if isinstance(value, str) and value else None


def stem(path: str) -> str:
    return os.path.basename(path).partition(".")[0]


def time_of(record: Record) -> int | None:
    text = record.get("timestamp") or record.get("startTime") or record.get("time")
    try:
        when = datetime.fromisoformat(text)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    ms = round((when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp() * 1000)
    return ms if limits.EARLIEST_MS <= ms <= limits.LATEST_MS else None
