"""Checkpoints: when the tail becomes an indexed segment, and the records that this takes."""

from __future__ import annotations

from collections.abc import Callable

from xxhash import xxh3_64_intdigest as checksum

from . import layout, records
from .commit import Commit
from .index import Index
from .segment import CHECKPOINT_SIZE, Segment, build_vocabulary

SEGMENT_BYTES = 1 << 20
SEGMENT_ENTRIES = 512
SEGMENT_RECORDS = 1024
WORTH_A_CHECKPOINT = 64 * 1024


def tail_bytes(state: Commit, end: int) -> int:
    return end - (state.checkpoint + CHECKPOINT_SIZE if state.checkpoint else 0)


def is_due(state: Commit, end: int) -> bool:
    return bool(
        state.loose_entries >= SEGMENT_ENTRIES
        or state.loose_records >= SEGMENT_RECORDS
        or tail_bytes(state, end) >= SEGMENT_BYTES
    )


def is_due_at_close(state: Commit, end: int, is_new: bool) -> bool:
    """Whether closing indexes the tail. A new file's always is, so that search can skip a short session."""
    return bool(
        state.loose_entries and (is_new or not state.checkpoint or tail_bytes(state, end) >= WORTH_A_CHECKPOINT)
    )


def write(index: Index, add: Callable[[int, bytes], int]) -> int:
    """Index the tail as it reads back from the file. Returns the offset of the checkpoint."""
    segment, table = index.tail()
    segment.flags = table.all_flags()
    if segment.flags & layout.MISSING:
        raise index.log.damage(segment.start, index.state.end)
    span = index.log.read(segment.start, segment.end - segment.start)
    segment.checksum = checksum(span)
    segment.earliest, segment.latest = table.time_range(span)
    if segment.count:
        segment.table = add(records.TABLE, table.data)
    if (vocabulary := build_vocabulary(span, table)) is not None:
        segment.vocabulary = add(records.VOCABULARY, vocabulary)
    _link(index, segment)
    return add(records.CHECKPOINT, segment.encode())


def _link(index: Index, segment: Segment) -> None:
    """Skew-binary jump pointers: two pointers each, and any checkpoint within O(log n) steps."""
    previous = index.newest_segment()
    if previous is None:
        return
    segment.jump, segment.jump_sequence, segment.jump_first = segment.previous, previous.sequence, previous.first
    if previous.jump:
        far = index.checkpoint(previous.jump)
        if far.jump and previous.sequence - far.sequence == far.sequence - far.jump_sequence:
            segment.jump, segment.jump_sequence, segment.jump_first = far.jump, far.jump_sequence, far.jump_first
