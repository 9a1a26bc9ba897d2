"""Fills the places of places.txt with values made as real generators make them."""

import base64
import random
import string
from pathlib import Path

_LINES = Path(__file__).with_suffix(".txt").read_text().splitlines()
PLACES = [line.replace("\\n", "\n") for line in _LINES if line and not line.startswith("# ")]

ALNUM = string.ascii_letters + string.digits
DJANGO = string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)"
PUNCTUATED = ALNUM + "!#$%&()*+,-./:;<=>?@[]^_{|}~"
_WORDS = ["Summer", "Falcon", "tiger", "Harbor", "maple", "Winter", "Orange", "rocket"]


def _drawn(alphabet, shortest, longest):
    return lambda chance: "".join(chance.choices(alphabet, k=chance.randint(shortest, longest)))


def _chosen_by_a_person(chance):
    return chance.choice(_WORDS) + chance.choice(["", "-", "_"]) + chance.choice(_WORDS) + str(chance.randint(10, 2030))


def _base64(size):
    return lambda chance: base64.b64encode(chance.randbytes(size)).decode()


_PLAIN = [_drawn(ALNUM, 12, 24), _drawn(ALNUM + "-_!^+", 14, 24), _chosen_by_a_person]
MAKERS = {
    "@W@": _PLAIN,
    "@P@": [*_PLAIN, _drawn(DJANGO, 50, 50), _drawn(PUNCTUATED, 12, 32)],
    "@T@": [_drawn(ALNUM, 32, 48), _drawn("0123456789abcdef", 32, 64), _drawn(ALNUM + "-_", 32, 64)],
    "@B@": [_base64(30), _base64(32), _base64(64)],
}


def filled(place: str, seed: int) -> tuple[str, str]:
    """Return the text, and the secret in it."""
    chance = random.Random(f"{place} {seed}")
    mark = next(mark for mark in MAKERS if mark in place)
    secret = MAKERS[mark][seed % len(MAKERS[mark])](chance)
    return place.replace(mark, secret), secret


def shows(masked: str, secret: str) -> bool:
    """Whether six characters of the secret stand together in the masked text."""
    return any(secret[at : at + 6] in masked for at in range(len(secret) - 5))
