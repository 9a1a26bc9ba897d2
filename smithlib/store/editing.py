"""The ways to change a session, in its file or resident in memory. All that passes here is checked and masked."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any, Protocol

from ..core.entryjson import block_from_json
from ..core.errors import InputError
from ..core.limits import TITLE_CHARACTERS
from ..core.model import KINDS, Block, Draft, Image, Masked, Ref, Text, Thinking, ToolCall, ToolResult, now_ms
from ..core.times import to_ms
from ..masking import Masker
from ..storage import LABELS, Summary

Content = str | bytes | Block | Sequence[Block | dict[str, Any]]

_RETRY = "retry"  # the namespace in which a session keeps the keys of its appends
SELECTED = -1  # as a parent: the selected leaf
_STRING_FIELDS = {
    Text: ("text",),
    Thinking: ("text", "signature"),
    Image: ("media_type",),
    ToolCall: ("id", "name"),
    ToolResult: ("id", "text"),
}


class Target(Protocol):
    """Where changes go: storage's Writer, or a buffer in front of one."""

    id: str

    @property
    def leaf(self) -> int | None: ...
    @property
    def summary(self) -> Summary: ...
    def select(self, number: int | None) -> None: ...
    def label(self, name: str, text: str | None) -> None: ...
    def set_attributes(self, values: dict[str, Any]) -> None: ...
    def remember(self, namespace: str, name: str, number: int) -> None: ...
    def lookup(self, namespace: str, name: str) -> int | None: ...


class Editable(ABC):
    """The methods that a Session and a resident session's Editor share."""

    masker: Masker
    _target: Target
    _change: AbstractContextManager[object]  # surrounds each change

    @property
    @abstractmethod
    def attributes(self) -> dict[str, Any]: ...

    @abstractmethod
    def _add(self, draft: Masked, parent: int | None, time_ms: int) -> int:
        """Add the entry to the target, and return its number."""

    def append(
        self,
        kind: str,
        content: Content,
        *,
        meta: dict[str, Any] | None = None,
        parent: Ref | int | None = SELECTED,
        time: datetime | int | None = None,
        key: str | None = None,
    ) -> Ref:
        """Add an entry and select it. `parent=None` starts a new root.

        A `key` that was given before returns the first ref and adds nothing.
        """
        draft = self.masker.draft(make_draft(kind, content, meta))
        return self.append_masked(draft, self._number(parent), now_ms() if time is None else to_ms(time), key)

    def append_masked(self, draft: Masked, parent: int | None, time_ms: int, key: str | None = None) -> Ref:
        """As `append`, for callers that have masked the entry already."""
        target = self._target
        with self._change:
            if key is not None and (number := target.lookup(_RETRY, key)):
                return Ref(target.id, number)
            number = self._add(draft, target.leaf if parent == SELECTED else parent, time_ms)
            if key is not None:
                target.remember(_RETRY, key, number)
            if draft.kind == "user" and not target.summary.title:
                texts = (block.text for block in draft.blocks if isinstance(block, Text))
                target.label("title", title_from(next(texts, "")))
        return Ref(target.id, number)

    def compact(self, summary: str, first_kept: Ref | int | None = None, *, meta: dict[str, Any] | None = None) -> Ref:
        """Replace what precedes `first_kept` (by default everything) in the effective context. Removes nothing."""
        kept = {} if first_kept is None else {"first_kept": self._number(first_kept)}
        return self.append("compaction", summary, meta={**(meta or {}), **kept})

    def select(self, leaf: Ref | int | None) -> None:
        with self._change:
            self._target.select(self._number(leaf))

    def rename(self, name: str | None) -> None:
        self.describe(name=name)

    def describe(self, **labels: str | None) -> None:
        """Set any of the session's labels, such as name, title and cwd."""
        masked = mask_labels(self.masker, labels)
        with self._change:
            for name, text in masked.items():
                self._target.label(name, text)

    def set_attributes(self, **values: Any) -> None:
        """Change some of the attributes. None removes one."""
        with self._change:
            merged = {**self.attributes, **self.masker.value(values)}
            self._target.set_attributes({name: value for name, value in merged.items() if value is not None})

    def remember(self, namespace: str, name: str, number: int) -> None:
        """Keep a number under a name, of which only a hash is stored. The last one given holds."""
        with self._change:
            self._target.remember(namespace, name, number)

    def _number(self, entry: Ref | int | None) -> int | None:
        if not isinstance(entry, Ref):
            return entry
        if entry.session != self._target.id or entry.entry is None or entry.last is not None:
            raise InputError(f"{entry}: not one entry of {self._target.id}")
        return entry.entry


def make_draft(kind: str, content: Content, meta: dict[str, Any] | None = None) -> Draft:
    """Check what a caller gave. Blocks may be objects or their JSON."""
    if kind not in KINDS:
        raise InputError(f"unknown kind {kind!r}: use one of {', '.join(KINDS)}")
    if meta is not None and not isinstance(meta, dict):
        raise InputError("meta must be an object")
    if isinstance(content, bytes):
        content = content.decode("utf-8", "surrogateescape")
    if isinstance(content, str):
        return Draft(kind, (Text(content),), meta)
    blocks = content if isinstance(content, list | tuple) else [content]
    return Draft(kind, [_checked(block) for block in blocks], meta)


def _checked(block: Any) -> Block:
    if isinstance(block, dict):
        return block_from_json(block)
    if (fields := _STRING_FIELDS.get(type(block))) is None:
        raise InputError(f"an entry holds text or blocks, not {type(block).__name__}")
    for field in fields:
        if not isinstance(getattr(block, field), str):
            raise InputError(f"the {field} of a {type(block).__name__} block must be a string")
    if isinstance(block, Image) and not isinstance(block.data, bytes):
        raise InputError("the data of an Image block must be bytes")
    checked: Block = block
    return checked


def title_from(masked: str) -> str:
    return " ".join(masked.split(None, TITLE_CHARACTERS)[:TITLE_CHARACTERS])[:TITLE_CHARACTERS]


def mask_labels(masker: Masker, labels: dict[str, str | None]) -> dict[str, str | None]:
    for name, text in labels.items():
        if name not in LABELS or not isinstance(text, str | None):
            raise InputError(f"{name} is not a string among {', '.join(LABELS)}")
    return {name: text and masker.text(text) for name, text in labels.items()}
