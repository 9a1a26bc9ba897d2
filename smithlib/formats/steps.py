"""Steps: what a format makes of a record, and what the importer applies to a session."""

import os
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import IntEnum
from typing import Any

from ..core import limits
from ..core.model import Block
from .records import Record

ROOT = ""  # as a parent: none. A parent of None is whatever came last.
ORDINAL = "\0"  # in a key, what follows may shift when the file is rewritten
# What mapping a record of the wrong shape raises. InputError is a ValueError.
MALFORMED = (TypeError, ValueError, LookupError, AttributeError, RecursionError)
_LABEL_LENGTH = 1000


@dataclass(slots=True)
class Add:
    """An entry. Its `key` names the same record in every version of the file.

    A chunk of records is mapped before any of its steps is applied, so a format may still amend a recent entry.
    """

    key: str
    kind: str
    blocks: list[Block]
    meta: dict[str, Any] = field(default_factory=dict)
    parent: str | None = None
    first_kept: str | None = None  # a compaction keeps this entry and all that follow it
    kept: "list[Add] | None" = None  # or it keeps these, of which any whose key is not known yet are added first
    aside: bool = False  # on a line of its own, which is never the selected one
    mid_turn: bool = False  # the person's words, which do not begin a turn
    restated: bool = False  # if its key is known, it is that entry, whatever it says now


@dataclass(slots=True)
class Alias:
    """A second key for the entry that `target` names. Unless it is `movable`, it keeps its first meaning."""

    key: str
    target: str | None = None
    movable: bool = False


@dataclass(slots=True)
class Usage:
    """Token counts that a tool writes apart from their reply."""

    key: str
    meta: dict[str, Any]


@dataclass(slots=True)
class Totals:
    """All that the session has cost so far, in the order of USAGE_COUNTS. What no entry holds yet is the `model`'s."""

    model: object
    amounts: list[int]


@dataclass(slots=True)
class Rewind:
    """The conversation goes on from just before what `key` names; from the start, if that is nothing."""

    key: str
    inclusive: bool = False  # from that entry itself


@dataclass(slots=True)
class Nested:
    """A record inside another, to be mapped and timed as if it had a line of its own."""

    record: Record


class Rank(IntEnum):
    """Where a title comes from. The highest wins, and within a rank the latest, except that the first PROMPT stays."""

    COMMAND = 1
    PROMPT = 2
    SUMMARY = 3
    GENERATED = 4
    CUSTOM = 5


@dataclass(slots=True)
class Describe:
    """Labels for the session: a title (neither masked nor cut), the git branch, or one more working folder."""

    title: str | None = None
    rank: Rank = Rank.GENERATED
    branch: str | None = None
    folder: str | None = None


Step = Add | Alias | Usage | Totals | Rewind | Nested | Describe


def label(value: object) -> str | None:
    return value[:_LABEL_LENGTH] if isinstance(value, str) and value else None


def stem(path: str) -> str:
    return os.path.basename(path).partition(".")[0]


def time_of(record: Record) -> int | None:
    """Tools give a time in ISO 8601 or in milliseconds."""
    value: Any = record.get("timestamp") or record.get("startTime") or record.get("time")
    ms = value.get("created") if isinstance(value, dict) else value
    if type(ms) is not int:
        try:
            when = datetime.fromisoformat(value)
        except (TypeError, ValueError):
            return None
        ms = round((when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp() * 1000)
    return ms if limits.EARLIEST_MS <= ms <= limits.LATEST_MS else None
