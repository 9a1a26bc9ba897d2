"""The summary record: a session's labels and token usage, which is all that a listing reads, and its annexes.

An annex is a record that speaks of the whole session, such as a digest. The summary lists where each one lies.
"""

from __future__ import annotations

import struct

from ..core import limits
from ..core.errors import InputError
from ..core.model import USAGE_COUNTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..core.model import Draft

    # The fields of _ANNEX after its name.
    Annex = tuple[int, int, int]

_FORMAT_1_LABELS = ("name", "title", "cwd", "model", "source", "source_id", "parent_session", "origin")
LABELS = (*_FORMAT_1_LABELS, "branch", "host", "source_path", "folders")
# Time of creation, a mark that no length in format 1 equals, the number of annexes, and the length of each label.
_HEAD = struct.Struct("<q2sH12H")
_MARK = b"\xff\xff"
_FORMAT_1_HEAD = struct.Struct("<q8H")
# Name, the record's offset and whole size, and how many entries the session had when it was written.
_ANNEX = struct.Struct("<8sQII")
_HEAD_SIZE, _ANNEX_SIZE = _HEAD.size, _ANNEX.size
_USAGE = struct.Struct("<4QH")
_EMPTY = _HEAD.pack(0, _MARK, 0, *[0] * len(LABELS))
_MAX_MODELS = 256
_MAX_COUNT = 2**64 - 1


def find_annex(summary: bytes, name: str) -> Annex | None:
    """An annex's place, from a summary's stored bytes without decoding the rest."""
    if len(summary) < _HEAD_SIZE or summary[8:10] != _MARK:
        return None
    count = summary[10] + (summary[11] << 8)
    return _annex_in(summary[_HEAD_SIZE : _HEAD_SIZE + count * _ANNEX_SIZE], name)


def _annex_in(rows: bytes, name: str) -> Annex | None:
    wanted = _annex_name(name)
    at = rows.find(wanted)
    while at > 0 and at % _ANNEX_SIZE:  # other fields happen to spell the name
        at = rows.find(wanted, at + 1)
    return _ANNEX.unpack_from(rows, at)[1:] if 0 <= at <= len(rows) - _ANNEX_SIZE else None


def _annex_name(name: str) -> bytes:
    return name.encode().ljust(8, b"\0")


class Summary:
    """A session's time of creation, labels, and token counts by model. A label that is not set is None.

    `folders` holds every working folder, one to a line. `annex_rows` is storage's own, and holds for one file only.
    """

    __slots__ = ("annex_rows", "created", "usage", *LABELS)

    name: str | None
    title: str | None
    cwd: str | None
    model: str | None
    source: str | None
    source_id: str | None
    parent_session: str | None
    origin: str | None
    branch: str | None
    host: str | None
    source_path: str | None
    folders: str | None

    def __init__(self, body: bytes = _EMPTY) -> None:
        """Decode a stored summary. Raises ValueError or struct.error on a malformed one."""
        if body[8:10] == _MARK:
            self.created, _, count, *lengths = _HEAD.unpack_from(body)
            at = _HEAD_SIZE + count * _ANNEX_SIZE
        else:
            self.created, *lengths = *_FORMAT_1_HEAD.unpack_from(body), 0, 0, 0, 0
            at = _FORMAT_1_HEAD.size
        self.annex_rows = body[_HEAD_SIZE:at]
        (
            self.name, self.title, self.cwd, self.model, self.source, self.source_id, self.parent_session, self.origin,
            self.branch, self.host, self.source_path, self.folders,
        ) = [body[at : (at := at + n)].decode("utf-8", "surrogatepass") if n else None for n in lengths]  # fmt: skip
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
        parts = [_HEAD.pack(self.created, _MARK, len(self.annex_rows) // _ANNEX_SIZE, *map(len, labels))]
        parts += self.annex_rows, *labels
        for model, counts in sorted(self.usage.items()):
            label = check_label("model", model)
            parts += _USAGE.pack(*[counts[name] for name in USAGE_COUNTS], len(label)), label
        return b"".join(parts)

    def copy(self) -> Summary:
        return Summary(self.encode())

    @property
    def working_folders(self) -> list[str]:
        """Every folder that the session worked in, starting with `cwd`."""
        return [folder for folder in dict.fromkeys([self.cwd, *(self.folders or "").split("\n")]) if folder]

    def annex(self, name: str) -> Annex | None:
        return _annex_in(self.annex_rows, name)

    def set_annex(self, name: str, annex: Annex) -> None:
        wanted = _annex_name(name)
        rows = [row for row in _ANNEX.iter_unpack(self.annex_rows) if row[0] != wanted] + [(wanted, *annex)]
        self.annex_rows = b"".join([_ANNEX.pack(*row) for row in sorted(rows)])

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
