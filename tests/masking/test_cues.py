"""The prefilter that large inputs switch on finds what the plain scan finds."""

import json
from concurrent.futures import ThreadPoolExecutor

from smithlib.masking import rules
from smithlib.masking.finder import _DISGUISES
from smithlib.masking.patterns import Cues
from tests.masking.examples import SHAPES, mixture

PATTERNS = [*rules.CUES, *_DISGUISES]
TEXTS = [*map(mixture, range(200)), *(secret for _, secret in SHAPES), "", "nothing\n" * 9]
INPUTS = [form.encode("utf-8", "surrogatepass") for text in TEXTS for form in (text, json.dumps(text))]


def prefiltered(patterns):
    cues = Cues(patterns, prefilter_after=0)
    cues.find(b"")
    return cues


def test_the_same_places_are_found_from_any_number_of_threads():
    plain, fast = Cues(PATTERNS, prefilter_after=1 << 60), prefiltered(PATTERNS)
    expected = [list(plain.places(data)) for data in INPUTS]
    assert fast._prefilter and sum(map(len, expected)) > len(INPUTS)
    assert [list(fast.places(data)) for data in INPUTS] == expected
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda data: list(fast.places(data)), INPUTS)) == expected


def test_a_cue_that_is_everywhere_does_without_the_prefilter():
    assert prefiltered([b"abc", b""]).find(b"xyz", 1) == 1
