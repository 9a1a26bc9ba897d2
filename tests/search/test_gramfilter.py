"""A session's filter rules it out in one short read, and never rules out a match."""

import random

import pytest

from smithlib import Store
from smithlib.masking import Masker
from tests.storage.simdisk import SimulatedDisk

ALPHABETS = {"latin": "etaoinshrdlu", "hex": "0123456789abcdef", "cjk": "".join(map(chr, range(0x4E00, 0x4F00)))}


def filled(alphabet, length):
    rng, store = random.Random(0), Store("/store", disk=SimulatedDisk())
    words = ["".join(rng.choices(alphabet, k=length)) for _ in range(220)]
    with store.create(id="s", masker=Masker.off(), staged=True) as session:
        for _ in range(600):
            session.append("assistant", " ".join(rng.choices(words[:200], k=200)))
    return store, words[:200], words[200:]


@pytest.mark.parametrize("name", ALPHABETS)
def test_an_absent_word_costs_one_short_read_of_a_session_with_several_segments(name):
    store, present, absent = filled(ALPHABETS[name], 6 if name == "cjk" else 16)
    disk, reads = store.catalog.disk, []
    disk.read = lambda fd, length, offset: reads.append(length) or SimulatedDisk.read(disk, fd, length, offset)
    assert [word for word in absent if list(store.grep(word))] == []
    assert len(reads) == len(absent) and max(reads) <= 16384
    for word in present[:10]:
        assert list(store.search(word[1:].upper(), ignore_case=True).sessions()) == ["s"]


@pytest.mark.parametrize("name", ["hex", "cjk"])
def test_a_session_swamped_with_such_text_is_still_ruled_out_for_a_plain_word(name):
    rng, store = random.Random(0), Store("/store", disk=(disk := SimulatedDisk()))
    words = ["".join(rng.choices(ALPHABETS[name], k=40)) for _ in range(12_000 if name == "hex" else 4000)]
    with store.create(id="s", masker=Masker.off(), staged=True) as session:
        session.append("output", "\n".join([*words, f"{words[0]}Needle{words[1]}", ""]))
    disk.bytes_read = 0
    assert list(store.grep("haystack")) == [] and disk.bytes_read <= 16384
    for word in words[5], words[7][3:9], "Needle", f"{words[0][-3:]}Need":
        assert len(list(store.grep(word))) == 1


def test_text_that_has_no_vocabulary_or_came_after_the_filter_is_found(store):
    rng = random.Random(0)
    hashes = [rng.randbytes(20).hex() for _ in range(1000)]
    with store.create(id="s", masker=Masker.off()) as session:
        session.append("assistant", "\n".join(hashes))
    with store.resume("s") as session:
        session.append("user", "latecomer")
    for word in hashes[0][:7], hashes[-1], "latecomer":
        assert len(list(store.grep(word))) == 1


def test_thousands_of_fixed_words_find_the_same_lines_as_each_alone(store):
    words = [f"w{number}x" for number in range(2000)]
    with store.create(id="s") as session:
        session.append("user", "filler\n" * 20_000 + "a w17x and w18x\nw17\nW1999X\n" + "." * 2000 + "w5x")
    found = [match.line[-15:] for match in store.grep(words, fixed=True)]
    assert found == ["a w17x and w18x", "." * 12 + "w5x"]
    assert len(list(store.grep(words, fixed=True, ignore_case=True, word=True))) == 3
