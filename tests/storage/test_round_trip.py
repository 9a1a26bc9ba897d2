"""What is written is what is read, whatever it holds; and the same input gives the same bytes."""

import cbor2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smithlib import Image, InputError, Store, Text, Thinking, ToolCall, ToolResult
from smithlib.core import limits
from smithlib.core.entryjson import block_from_json, block_to_json
from smithlib.core.model import KINDS, Draft
from smithlib.masking import Masker
from smithlib.storage import payload
from smithlib.storage.encoder import encode_entry
from smithlib.storage.layout import CHUNK_SIZE
from tests.storage.simdisk import SimulatedDisk

text = st.text(st.characters(exclude_categories=()) | st.sampled_from("\n\r\0\x1b\u2028\ud83d\udcff"), max_size=30)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | text
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(text, inner, max_size=4))
blocks = st.one_of(
    st.builds(Text, text),
    st.builds(Thinking, text, text),
    st.builds(Image, text, st.binary(max_size=40)),
    st.builds(ToolCall, text, text, values),
    st.builds(ToolResult, text, text, st.booleans()),
)
kinds = st.sampled_from([kind for kind in KINDS if kind != "output"])
drafts = st.builds(Draft, kinds, st.lists(blocks, max_size=4), st.dictionaries(text, values, max_size=3))
times = st.integers(limits.EARLIEST_MS, limits.LATEST_MS)


def new_store():
    return Store("/store", disk=SimulatedDisk())


@pytest.mark.usefixtures("small_segments")
@given(st.lists(st.tuples(drafts, times, st.integers(0, 20)), max_size=12))
def test_entries_come_back_as_written(written):
    store = new_store()
    with store.create(id="s", masker=Masker.off()) as session:
        for draft, time, parent in written:
            session.append(
                draft.kind, draft.blocks, meta=draft.meta, time=time, parent=min(parent, session.count) or None
            )
    with store.open("s") as reader:
        read = [(Draft(e.kind, list(e.blocks), e.meta), e.time_ms, e.parent or 0) for e in reader.entries()]
    assert read == [(draft, time, min(parent, index)) for index, (draft, time, parent) in enumerate(written)]
    assert store.verify(deep=True) == []


@given(values)
def test_payloads_are_canonical_cbor(value):
    data = payload.encode_value(value)
    assert cbor2.dumps(cbor2.loads(data), canonical=True) == data


@given(st.binary(max_size=60))
def test_output_keeps_its_exact_bytes(data):
    with new_store().create(masker=Masker.off()) as session:
        session.append("output", data)
        assert session.reader.entry(1).text.encode("utf-8", "surrogateescape") == data


@given(blocks)
def test_blocks_survive_their_json(block):
    assert block_from_json(block_to_json(block)) == block


def reordered(value):
    if isinstance(value, dict):
        return {key: reordered(value[key]) for key in reversed(value)}
    return [reordered(item) for item in value] if isinstance(value, list) else value


@given(values)
def test_the_order_of_keys_does_not_change_the_bytes(value):
    def encoded(value):
        entry = encode_entry(Draft("assistant", [ToolCall("c", "n", value)], {"v": value}), id)
        return entry.structure, list(entry.pieces)

    assert encoded(value) == encoded(reordered(value))


def test_map_keys_are_sorted_by_length_first():
    assert payload.encode_value({"bb": 1, "c": 2.5, "a": None}).hex() == "a36161f66163f9410062626201"


@pytest.mark.parametrize("size", [CHUNK_SIZE - 1, CHUNK_SIZE, CHUNK_SIZE + 1, 2 * CHUNK_SIZE - 1, 3 * CHUNK_SIZE + 5])
def test_text_of_any_size_comes_back_whole_and_after_its_reader_is_closed(store, size):
    long = "x" * (size % 3) + "界" * (size // 3)
    written = (Text(long), ToolCall("c", "write", {"content": long, "path": "p"}), ToolResult("c", "end"))
    with store.create(id="s") as session:
        session.append("user", long)
        session.append("assistant", written)
    with store.open("s") as reader:
        first, second = reader.entries()
    assert first.text == long and second.blocks == written and second.tool_names == ["write"]
    assert "".join(piece for _, pieces in second.stream() for piece in pieces) == long + "end"
    assert store.open(store.fork("s")).entry(2).blocks == written
    assert store.verify(deep=True) == []


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("kind", "content", "options", "cause"),
    [
        ("bot", "x", {}, "unknown kind"),
        ("user", 5, {}, "text or blocks"),
        ("user", Text(b"x"), {}, "must be a string"),
        ("user", "x", {"parent": 9}, "no such entry"),
        ("user", "x", {"time": 10**18}, "years"),
        ("user", "x", {"meta": {"a": float("nan")}}, "not a JSON value"),
        ("user", "x", {"meta": {"a": {1, 2}}}, "not a JSON value"),
        ("user", "x", {"meta": {1: 2}}, "keys must be strings"),
        ("user", "x", {"meta": {"a": nested(150_000)}}, "200 levels"),
        ("user", [Text("")] * 70_000, {}, "limit"),
        ("user", Image("image/png", bytes(limits.IMAGE_BYTES + 1)), {}, "limit"),
        ("compaction", "x", {"meta": {"first_kept": 1}, "parent": None}, "own branch"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_by_its_cause_and_changes_nothing(kind, content, options, cause):
    store = new_store()
    with store.create(id="s") as session, session.batch():
        session.append("user", "before")
        with pytest.raises(InputError, match=cause):
            session.append(kind, content, **options)
        session.append("user", "after")
    assert [entry.text for entry in store.open("s").entries()] == ["before", "after"]
