"""Lines of context are those that grep would show, however the text was cut into entries."""

import random

import pytest

from smithlib import Store
from tests.conftest import EFFORT
from tests.storage.simdisk import SimulatedDisk


def naive(texts, before, after):
    for lines in texts:
        for index, line in enumerate(lines):
            if any("hit" in near for near in lines[max(index - after, 0) : index + before + 1]):
                yield line, "hit" not in line


@pytest.mark.parametrize("seed", range(30 * EFFORT))
def test_context_is_that_of_a_naive_grep(seed):
    rng, store = random.Random(seed), Store("/store", disk=SimulatedDisk())
    words = ["hit", "", *["line"] * 6]
    texts = [[rng.choice(words) + rng.choice(["", str(n)]) for n in range(rng.randint(1, 30))] for _ in range(6)]
    with store.create(id="s") as session:
        for lines in texts:
            text = "\n".join(lines) + "\n"
            cuts = sorted({0, len(text), *rng.choices(range(len(text)), k=rng.choice([0, 3, 40]))})
            for start, end in zip(cuts, cuts[1:], strict=False):  # noqa: RUF007
                session.append("output" if len(cuts) > 2 else "user", text[start:end])
            session.append("event", [])
    for before, after in (0, 1), (1, 0), (2, 2), (1, 5), (9, 0):
        found = [(match.line, match.is_context) for match in store.grep("hit", before=before, after=after)]
        assert found == list(naive(texts, before, after))


def test_a_long_matching_line_is_still_cut_around_its_match(store):
    with store.create() as session:
        session.append("user", f"{'a' * 5000}\n{'b' * 5000}hit\nlast")
    first, match, last = (match.line for match in store.grep("hit", before=1, after=1))
    assert (first, match[-4:], last) == ("a" * 600 + "…", "bhit", "last")
