"""Telling what a generator made from words, numbers and code."""

import string
from functools import cache
from itertools import pairwise

from ..patterns import regex

# Each letter, and the letters that commonly follow it in English and in code.
_FOLLOWERS = (
    "abcdgiklmnprstuvwy baeijlosu caehiklortu dadeilorsu eacdefglmnpqrstvwxy faefiloru gaehinrsu haeiot"
    " iabcdefglmnoprstvxz jos keis ladefilostuy mabeimopsu nacdefgiknostuv obcdfgiklmnoprstuvw paeiloprstuy qu"
    " racdegikmnorstuy sacehilopstuwy tacehiloprstuy uabcefilmnprst vaei waehior xpt ypst ze"
)
SAMPLE = 64
_SHORT_HUMP = rb"[A-Z][a-z]{1,2}[A-Z]"  # the words of a camel-case name are mostly longer
_RANDOM = 0.35


@cache
def _naturalness() -> dict[tuple[int, int], float]:
    pairs = {low + high: 0.5 for low in string.ascii_lowercase for high in string.ascii_uppercase}
    for letters in _FOLLOWERS.split():
        for pair in (letters[0] + follower for follower in letters[1:]):
            pairs |= dict.fromkeys([pair, pair.title(), pair.upper()], 1.0)
    for mark in " _.-/:,()[]":
        pairs |= {pair: 1.0 for letter in string.ascii_letters for pair in (mark + letter, letter + mark)}
    return {(ord(pair[0]), ord(pair[1])): weight for pair, weight in pairs.items()}


def oddness(value: bytes) -> float:
    """Return the share of neighbouring characters that words rarely have: about 0.1 for code, and 0.7 for noise."""
    sample, naturalness = value[:SAMPLE], _naturalness()
    natural = sum(naturalness.get(pair, 0) for pair in pairwise(sample))
    return 1 - natural / max(len(sample) - 1, 1)


def looks_random(value: bytes) -> bool:
    if len(value) < 8 or b" " in value or not value.isascii():
        return False
    if regex(rb"[a-z_.-]++\Z|[A-Z_.-]++\Z").match(value):
        return len(value) >= 16 and oddness(value) >= 0.5  # abbreviations are odd too
    if value.isdigit() or value.isalpha():
        return len(value) >= 12 and (oddness(value) >= _RANDOM or len(regex(_SHORT_HUMP).findall(value[:SAMPLE])) >= 3)
    return oddness(value) >= _RANDOM


def is_noise(value: bytes) -> bool:
    """Whether it is so random that a likeness to code, a variable or a path must be chance."""
    return len(value) >= 12 and looks_random(value) and oddness(value) >= 0.45
