"""A session's prompts, tool calls and tokens by the quarter of an hour, which every time zone's days are made of.

They are kept as a digest. A row's key is its quarter, model, tool and size of request, and its counts are COUNTS.
"""

from __future__ import annotations

from bisect import bisect_left

from ..changes.copies import is_copy
from ..core.limits import EARLIEST_MS, LATEST_MS
from ..core.model import KINDS, USAGE_COUNTS
from ..storage import decode_usage_rows, encode_usage_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..storage import Digest, Reader, StoredEntry

    Rows = dict[tuple[int, str, str, int], list[int]]

DIGEST = "usage"
COUNTS = ("prompts", "tool_calls", *USAGE_COUNTS)
QUARTER_MS = 15 * 60 * 1000
QUARTERS_A_DAY = 96
# Some models cost more for a request of more input tokens than one of these. A size is an index into this list.
REQUEST_SIZES = (32_000, 100_000, 128_000, 200_000, 256_000, 272_000, 512_000, 1_000_000)
_COUNTED_KINDS = {*KINDS} - {"tool", "output", "system"}
NO_MODEL_YET = ""  # of a prompt that has had no reply


def build_digest(reader: Reader, previous: Digest | None) -> bytes:
    return encode_usage_rows(_all_rows(reader, previous))


def usage_rows(reader: Reader, since: int = EARLIEST_MS, until: int = LATEST_MS) -> Rows:
    """The session's rows between two times, both included."""
    rows = _all_rows(reader, reader.digest(DIGEST))
    if since == EARLIEST_MS and until == LATEST_MS:
        return rows
    quarters = {key[0] for key in rows}
    cuts = [time // QUARTER_MS for time in (since, until + 1) if time % QUARTER_MS]
    if quarters.isdisjoint(cuts):
        return {key: counts for key, counts in rows.items() if since <= key[0] * QUARTER_MS <= until}
    exact = _Counter(reader, {}, 1).count_from(1)
    rows = {}
    for (time_ms, model, tool, size), counts in exact.items():
        if since <= time_ms <= until:
            _add(rows, (time_ms // QUARTER_MS, model, tool, size), counts)
    return rows


def _all_rows(reader: Reader, digest: Digest | None) -> Rows:
    rows = decode_usage_rows(digest.body) if digest else None
    if digest is None or rows is None:
        return _Counter(reader, {}, QUARTER_MS).count_from(1)
    return rows if digest.entries == reader.count else _Counter(reader, rows, QUARTER_MS).count_from(digest.entries + 1)


def _add(rows: Rows, key: tuple[int, str, str, int], counts: list[int]) -> None:
    held = rows.get(key)
    rows[key] = [*map(int.__add__, held, counts)] if held else counts


class _Counter:
    """Adds entries to rows whose times are in units of `unit_ms`."""

    def __init__(self, reader: Reader, rows: Rows, unit_ms: int) -> None:
        self._reader = reader
        self._rows = rows
        self._unit_ms = unit_ms
        self._unanswered = {key for key in rows if key[1] == NO_MODEL_YET}
        self._size = 0

    def count_from(self, first: int) -> Rows:
        reader = self._reader
        numbers = range(first, reader.count + 1)
        for entry in reader.read(reader.of_kinds(numbers, _COUNTED_KINDS)):
            if not is_copy(reader, entry):
                self._count(entry)
        self._match_summary()
        return self._rows

    def _count(self, entry: StoredEntry) -> None:
        rows, meta, time = self._rows, entry.meta, entry.time_ms // self._unit_ms
        if entry.kind == "user":
            self._unanswered.add(key := (time, NO_MODEL_YET, "", 0))
            _add(rows, key, [1, 0, 0, 0, 0, 0])
        usage, tools = meta.get("usage"), entry.tool_names
        if not (tools or isinstance(usage, dict)):
            return
        model = name[:1024] if isinstance(name := meta.get("model"), str) and name else "unknown"
        for key in sorted(self._unanswered):
            _add(rows, (key[0], model, "", 0), rows.pop(key))
        self._unanswered.clear()
        for tool in tools:
            _add(rows, (time, model, tool, 0), [0, 1, 0, 0, 0, 0])
        if isinstance(usage, dict):
            tokens = [count if type(count := usage.get(name)) is int and count > 0 else 0 for name in USAGE_COUNTS]
            if sent := sum(tokens) - tokens[1]:  # the later parts of a reply carry only more output
                self._size = bisect_left(REQUEST_SIZES, sent, hi=len(REQUEST_SIZES) - 1)
            _add(rows, (time, model, "", self._size), [0, 0, *tokens])

    def _match_summary(self) -> None:
        """Make the tokens add up to the summary's, which stands also where entries were lost to damage."""
        summary = self._reader.summary
        left = {model or "unknown": [counts[name] for name in USAGE_COUNTS] for model, counts in summary.usage.items()}
        for key, counts in reversed(self._rows.items()):
            allowed = left.setdefault(key[1], [0, 0, 0, 0])
            for index, count in enumerate(counts[2:]):
                counts[index + 2] = taken = min(count, allowed[index])
                allowed[index] -= taken
        for model, tokens in left.items():
            if any(tokens):
                _add(self._rows, (summary.created // self._unit_ms, model, "", 0), [0, 0, *tokens])
