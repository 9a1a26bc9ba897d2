"""Entries, blocks and refs: what a session holds, with no word of how it is stored.

Read commands load this module, so it does without `dataclasses` and `typing`, which would double
their start-up time.
"""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from datetime import datetime
    from typing import Any

KINDS = ("user", "assistant", "tool", "system", "output", "compaction", "event")
USAGE_COUNTS = ("input", "output", "cache_read", "cache_write")


class Value:
    """Equality and repr by fields, which are the subclass's `__match_args__`."""

    __slots__ = ()
    __match_args__: tuple[str, ...] = ()

    def _values(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in self.__match_args__)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other._values() == self._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._values()))})"


class Text(Value):
    __slots__ = __match_args__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


class Thinking(Value):
    """A model's reasoning. The signature is the provider's, opaque, and empty if there is none."""

    __slots__ = __match_args__ = ("text", "signature")

    def __init__(self, text: str, signature: str = "") -> None:
        self.text = text
        self.signature = signature


class Image(Value):
    __slots__ = __match_args__ = ("media_type", "data")

    def __init__(self, media_type: str, data: bytes) -> None:
        self.media_type = media_type
        self.data = data


class ToolCall(Value):
    """`arguments` is any JSON value, usually an object."""

    __slots__ = __match_args__ = ("id", "name", "arguments")

    def __init__(self, id: str, name: str, arguments: Any) -> None:
        self.id = id
        self.name = name
        self.arguments = arguments


class ToolResult(Value):
    """The answer to the call with the same id. Image blocks that follow it belong to it."""

    __slots__ = __match_args__ = ("id", "text", "error")

    def __init__(self, id: str, text: str, error: bool = False) -> None:
        self.id = id
        self.text = text
        self.error = error


Block = Text | Thinking | Image | ToolCall | ToolResult


class Ref(Value):
    """A session, one of its entries, or the entries `entry` to `last` in file order."""

    __slots__ = __match_args__ = ("session", "entry", "last")

    def __init__(self, session: str, entry: int | None = None, last: int | None = None) -> None:
        self.session = session
        self.entry = entry
        self.last = last

    def __str__(self) -> str:
        if self.entry is None:
            return self.session
        return f"{self.session}:{self.entry}" + ("" if self.last is None else f"-{self.last}")


class Draft(Value):
    """The content of an entry that is not stored yet."""

    __slots__ = __match_args__ = ("kind", "blocks", "meta", "sealed")

    def __init__(
        self, kind: str, blocks: Sequence[Block], meta: dict[str, Any] | None = None, sealed: bytes = b""
    ) -> None:
        self.kind = kind
        self.blocks = blocks
        self.meta = meta or {}
        self.sealed = sealed  # the values that the masker took out, encrypted


class Masked(Draft):
    """A draft that has been through the masker: the only kind that storage takes."""

    __slots__ = ()


class Entry:
    """A stored entry. Blocks and meta are decoded when first asked for.

    Some meta keys have a meaning to smith:
    `model` and `usage` (counts named by USAGE_COUNTS) on a reply;
    `injected` on a system entry that is a reminder or boilerplate, not the system prompt;
    `first_kept` on a compaction: the earliest ancestor that stays in the effective context;
    `kept` on a compaction: single ancestors, from before that one, that stay too;
    `inherited` on an entry copied from another session, whose usage is counted there.
    """

    __slots__ = ("kind", "number", "parent", "session", "size", "time_ms")

    session: str
    number: int
    parent: int | None
    time_ms: int
    kind: str
    size: int  # bytes of text, over all blocks

    @property
    def blocks(self) -> tuple[Block, ...]:
        raise NotImplementedError

    @property
    def meta(self) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def text(self) -> str:
        """The text and tool result blocks, joined by newlines."""
        raise NotImplementedError

    @property
    def tool_names(self) -> list[str]:
        raise NotImplementedError

    def stream(self) -> Iterator[tuple[Block, Iterable[str]]]:
        """Each block with its text in bounded pieces. Use the pieces: the block's own text may be empty."""
        raise NotImplementedError

    @property
    def is_for_model(self) -> bool:
        """Events are not, but for a recorded command's line and status. A tool's output comes again in its result."""
        if self.kind == "event":
            return "command" in self.meta or "status" in self.meta
        return self.kind != "output" or "call" not in self.meta

    @property
    def kept(self) -> list[int]:
        """The numbers in a compaction's `kept`."""
        numbers = self.meta.get("kept") if self.kind == "compaction" else None
        return [number for number in numbers if type(number) is int and number > 0] if type(numbers) is list else []

    @property
    def ref(self) -> Ref:
        return Ref(self.session, self.number)

    @property
    def time(self) -> datetime:
        from datetime import UTC, datetime, timedelta

        return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=self.time_ms)

    def __repr__(self) -> str:
        return f"<Entry {self.ref} {self.kind}>"


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def iso_time(ms: int) -> str:
    return "%04d-%02d-%02dT%02d:%02d:%02d.%03dZ" % (*time.gmtime(ms // 1000)[:6], ms % 1000)  # noqa: UP031
