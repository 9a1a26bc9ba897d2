"""The summary record: a session's labels and token usage, which is all that a listing reads."""

from __future__ import annotations

import struct

from ..core import limits
from ..core.errors import InputError
from ..core.model import USAGE_COUNTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..core.model import Draft

LABELS = ("name", "title", "cwd", "model", "source", "source_id", "parent_session", "origin")

_HEAD = struct.Struct("<q8H")
_USAGE = struct.Struct("<4QH")
_MAX_MODELS = 256
_MAX_COUNT = 2**64 - 1


class Summary:
    """A session's time of creation, labels, and token counts by model. A label that is not set is None."""

    __slots__ = ("created", "usage", *LABELS)

    name: str | None
    title: str | None
    cwd: str | None
    model: str | None
    source: str | None
    source_id: str | None
    parent_session: str | None
    origin: str | None

    def __init__(self, body: bytes = bytes(_HEAD.size)) -> None:
        """Raises ValueError or struct.error on a malformed body."""
        self.created, *lengths = _HEAD.unpack_from(body)
        at = _HEAD.size
        (
            self.name,
            self.title,
            self.cwd,
            self.model,
            self.source,
            self.source_id,
            self.parent_session,
            self.origin,
        ) = [body[at : (at := at + n)].decode("utf-8", "surrogatepass") if n else None for n in lengths]
        self.usage: dict[str, dict[str, int]] = {}
        while at < len(body):
            fresh, output, read, write, length = _USAGE.unpack_from(body, at)
            at += _USAGE.size + length
            counts = {"input": fresh, "output": output, "cache_read": read, "cache_write": write}
            self.usage[body[at - length : at].decode("utf-8", "surrogatepass")] = counts
        if at != len(body) or not limits.EARLIEST_MS <= self.created <= limits.LATEST_MS:
            raise ValueError("malformed summary")

    def encode(self) -> bytes:
        labels = [check_label(name, getattr(self, name)) for name in LABELS]
        parts = [_HEAD.pack(self.created, *map(len, labels)), *labels]
        for model, counts in sorted(self.usage.items()):
            label = check_label("model", model)
            parts += _USAGE.pack(*[counts[name] for name in USAGE_COUNTS], len(label)), label
        return b"".join(parts)

    def copy(self) -> Summary:
        return Summary(self.encode())

    def add_entry(self, draft: Draft, counted: bool = True) -> bool:
        """Take note of an entry's model and, if `counted`, its usage. True if that changed anything."""
        model, usage = draft.meta.get("model"), draft.meta.get("usage")
        is_named = isinstance(model, str)
        changed = draft.kind == "assistant" and is_named and model != self.model and not str(model).startswith("<")
        if changed:
            self.model = model or None
        if counted and isinstance(usage, dict) and not draft.meta.get("inherited"):
            self._count(str(model)[:1024] if is_named else "unknown", usage)
            return True
        return changed

    def _count(self, model: str, usage: dict[str, Any]) -> None:
        if model not in self.usage and len(self.usage) >= _MAX_MODELS:
            model = "other"
        totals = self.usage.setdefault(model, dict.fromkeys(USAGE_COUNTS, 0))
        for name in USAGE_COUNTS:
            if type(amount := usage.get(name)) is int and amount > 0:
                totals[name] = min(totals[name] + amount, _MAX_COUNT)


def check_label(name: str, text: str | None) -> bytes:
    """The label as it is stored, unless it is too long."""
    data = (text or "").encode("utf-8", "surrogatepass")
    if len(data) > limits.LABEL_BYTES:
        raise InputError(f"the session's {name} is longer than the limit of {limits.LABEL_BYTES} bytes")
    return data
