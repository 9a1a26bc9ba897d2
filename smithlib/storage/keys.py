"""The lookup by hash: sorted runs, merged in tiers so that a lookup reads O(log n) blocks."""

import struct
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from heapq import merge
from itertools import islice

from xxhash import xxh3_128_digest

from . import records
from .log import Log

KEY_SIZE = 10
MAX_VALUE = (1 << 48) - 1
IMAGE_PREFIX = b"\0"

_ITEM_SIZE = 16
_BLOCK_ITEMS = 256
_BLOCK_RECORD = records.HEADER_SIZE + 1 + _BLOCK_ITEMS * _ITEM_SIZE
_RUN = struct.Struct("<BQQ")  # tier, the next older run, the first block; then each block's first key
_FAN_IN = 8


def image_key(data: bytes) -> bytes:
    return IMAGE_PREFIX + xxh3_128_digest(data)[: KEY_SIZE - 1]


def named_key(namespace: str, name: str) -> bytes:
    text = f"{namespace}\0{name}".encode("utf-8", "surrogatepass")
    return b"\1" + blake2b(text, digest_size=KEY_SIZE - 1).digest()


def _items(block: bytes) -> list[bytes]:
    return [block[at : at + _ITEM_SIZE] for at in range(1, len(block), _ITEM_SIZE)]


class _Run:
    __slots__ = ("fences", "offset", "older", "only_block", "start", "tier")

    def __init__(self, log: Log, offset: int, body: bytes) -> None:
        if len(body) < _RUN.size + KEY_SIZE or _RUN.unpack_from(body)[1] >= offset:
            raise log.damage(offset, offset + records.HEADER_SIZE + len(body), "malformed key run")
        self.offset = offset
        self.tier, self.older, self.start = _RUN.unpack_from(body)
        self.fences = [body[at : at + KEY_SIZE] for at in range(_RUN.size, len(body), KEY_SIZE)]
        self.only_block = b""

    def block(self, log: Log, index: int) -> bytes:
        block = self.only_block or log.record(self.start + index * _BLOCK_RECORD, records.KEY_BLOCK, _BLOCK_RECORD)
        if len(self.fences) == 1:
            self.only_block = block
        return block

    def aged_items(self, log: Log, age: int) -> Iterator[tuple[bytes, int, bytes]]:
        for index in range(len(self.fences)):
            for item in _items(self.block(log, index)):
                yield item[:KEY_SIZE], age, item


class KeyIndex:
    """The runs reachable from `newest`. For a key given twice, the later value holds."""

    def __init__(self, log: Log, newest: int) -> None:
        self._log = log
        self.newest = newest
        self._runs: list[_Run] = []
        while newest:
            self._runs.append(_Run(log, newest, log.record(newest, records.KEY_RUN)))
            newest = self._runs[-1].older

    def get(self, key: bytes) -> int | None:
        for run in self._runs:
            if index := bisect_right(run.fences, key):
                block, at = run.block(self._log, index - 1), 0
                while (at := block.find(key, at + 1)) > 0:
                    if at % _ITEM_SIZE == 1:
                        return int.from_bytes(block[at + KEY_SIZE : at + _ITEM_SIZE], "little")
        return None

    def extend(self, values: dict[bytes, int], add: Callable[[int, bytes], int], flush: Callable[[], None]) -> None:
        """Write `values` as a new run through `add`. Merging reads it back, after `flush`."""
        self._write(0, sorted(key + value.to_bytes(6, "little") for key, value in values.items()), add)
        while len(self._runs) >= _FAN_IN and self._runs[_FAN_IN - 1].tier == self._runs[0].tier:
            flush()
            merging, self._runs = self._runs[:_FAN_IN], self._runs[_FAN_IN:]
            self._write(merging[0].tier + 1, self._merged(merging), add)

    def _merged(self, runs: list[_Run]) -> Iterator[bytes]:
        previous = b""
        for key, _, item in merge(*[run.aged_items(self._log, age) for age, run in enumerate(runs)]):
            if key != previous:
                yield item
            previous = key

    def _write(self, tier: int, items: Iterable[bytes], add: Callable[[int, bytes], int]) -> None:
        remaining, offsets, fences, block = iter(items), [], [], b""
        while batch := list(islice(remaining, _BLOCK_ITEMS)):
            block = b"".join([bytes([tier]), *batch])
            offsets.append(add(records.KEY_BLOCK, block))
            fences.append(batch[0][:KEY_SIZE])
        body = _RUN.pack(tier, self._runs[0].offset if self._runs else 0, offsets[0]) + b"".join(fences)
        self.newest = add(records.KEY_RUN, body)
        self._runs.insert(0, _Run(self._log, self.newest, body))
        if len(fences) == 1:
            self._runs[0].only_block = block


def recorded_keys(log: Log, stop: int) -> Iterator[dict[bytes, int]]:
    """The intact blocks of tier 0, oldest first: the truth from which all runs derive."""
    for _, _, type, body in log.walk(0, stop, (records.KEY_BLOCK,)):
        if type == records.KEY_BLOCK and body[:1] == b"\0" and len(body) % _ITEM_SIZE == 1:
            yield {item[:KEY_SIZE]: int.from_bytes(item[KEY_SIZE:], "little") for item in _items(body)}
