"""Valid checksums around nonsense: every operation fails cleanly, in bounded memory."""

import random
import tracemalloc

import cbor2
import pytest
import zstandard

from smithlib import DamageError
from smithlib.storage import payload, records
from tests.conftest import EFFORT
from tests.storage.mutation import KNOWN_TYPES, exercise, healthy_records, overwritten, store_of

PATCHES = [b"\0", b"\1", b"\xff", b"\x7f", b"\xff" * 4, b"\xff" * 8, b"\0" * 8, b"\xff\xff\xff\x7f", b"\x08", b"\x9f"]


def test_the_unchanged_records_make_a_healthy_file():
    assert store_of(healthy_records()).verify(deep=True) == []


@pytest.mark.parametrize("type", KNOWN_TYPES)
def test_any_field_may_be_nonsense(type):
    healthy, rng = healthy_records(), random.Random(type)
    indexes = [index for index, record in enumerate(healthy) if record[0] == type] or range(len(healthy))
    for _ in range(
        (400 if type in (records.ENTRY, records.COMMIT, records.CHECKPOINT, records.TABLE) else 60) * EFFORT
    ):
        index = rng.choice(indexes)
        if rng.random() < 0.9:
            index = indexes[-1] if type == records.COMMIT and rng.random() < 0.8 else index
            mutated = overwritten(healthy, index, rng.randrange(1000), rng.choice(PATCHES))
        else:
            body = healthy[index][1]
            mutated = [
                *healthy[:index],
                (rng.choice(KNOWN_TYPES), body[: rng.randint(0, len(body))]),
                *healthy[index + 1 :],
            ]
        exercise(store_of(mutated))


def test_huge_lengths_allocate_nothing_huge():
    healthy = healthy_records()
    exercise(store_of(healthy))  # loads the modules
    tracemalloc.start()
    try:
        last = {type: index for index, (type, _) in enumerate(healthy)}
        for type in records.ENTRY, records.COMMIT, records.CHECKPOINT, records.TABLE, records.SOURCE_CHUNK:
            for at in range(0, min(len(healthy[last[type]][1]), 80), 4):
                exercise(store_of(overwritten(healthy, last[type], at, b"\xff\xff\xff\x7f")))
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "data",
    [
        b"\x81" * 200_000 + b"\0",
        b"\x9b" + b"\x7f" * 8,
        b"\x9f\xff",
        cbor2.dumps(cbor2.CBORTag(35, "(a*)*")),
        b"\xd8\x1d\0",
    ],
    ids=["deep", "long", "indefinite", "pattern", "shared"],
)
@pytest.mark.skipif(payload._IS_CBOR2_5, reason="cbor2 5 cannot be told to refuse standard CBOR")
def test_hostile_cbor_is_refused(data):
    with pytest.raises(ValueError):
        payload.decode_value(data)


def test_a_decompression_bomb_is_refused():
    bomb = zstandard.compress(bytes(100 << 20))
    body = b"\1" + (100 << 20).to_bytes(4, "little") + bytes(4) + bomb
    healthy = healthy_records()
    reader = store_of([healthy[0], (records.SOURCE, body)]).open("s", on_damage=lambda _: None)
    with pytest.raises(DamageError, match="oversized"):
        list(reader.source())


@pytest.mark.parametrize(
    ("type", "at", "deep", "problem"),
    [
        (records.TABLE, 12, False, "checkpoint contradicts"),
        (records.VOCABULARY, 2, True, "vocabulary contradicts"),
        (records.KEY_RUN, 17, True, "key index contradicts"),
        (records.ENTRY, 0, False, "out of sequence"),
    ],
)
def test_verify_sees_an_index_that_lies(type, at, deep, problem):
    healthy = healthy_records()
    index = max(index for index, record in enumerate(healthy) if record[0] == type)
    findings = store_of(overwritten(healthy, index, at, b"\x7e")).verify(deep=deep)
    assert any(problem in finding.problem for finding in findings)
