"""The prefilter that bulk switches on clears only what the plain scan clears."""

import json
from concurrent.futures import ThreadPoolExecutor

from smithlib.masking import rules
from smithlib.masking.patterns import Cues
from tests.masking.examples import ORDINARY
from tests.masking.places import PLACES, filled

BULK = b"nothing here\n" * 200
TEXTS = [*ORDINARY, *(filled(place, 0)[0] for place in PLACES)]
INPUTS = [BULK + form.encode() + end for text in TEXTS for form in (text, json.dumps(text)) for end in (b"", b"\n")]


def prefiltered(patterns):
    cues = Cues(patterns, prefilter_after=0)
    cues.occur_in(BULK)
    return cues


def test_the_same_inputs_are_cleared_from_any_number_of_threads():
    plain, fast = Cues(rules.CUES, prefilter_after=1 << 60), prefiltered(rules.CUES)
    expected = [*map(plain.occur_in, INPUTS)]
    assert fast._prefilter and set(expected) == {False, True}
    assert [*map(fast.occur_in, INPUTS)] == expected
    with ThreadPoolExecutor(8) as pool:
        assert [*pool.map(fast.occur_in, INPUTS)] == expected


def test_a_cue_that_is_everywhere_is_found_in_bulk():
    assert prefiltered([b"abc", b""]).occur_in(BULK)
