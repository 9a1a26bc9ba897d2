"""How much the rules find in the places where credentials are kept, with values as generators make them."""

import json
import random

import pytest

from smithlib.masking import Masker
from tests.masking.examples import ORDINARY, PASSWORD, noise
from tests.masking.places import ALNUM, DJANGO, PLACES, PUNCTUATED, filled, shows

masker = Masker({})
SEEDS = range(15)


def test_hardly_any_credential_is_missed_and_no_place_is_missed_often():
    misses = {}
    for place in PLACES:
        cases = (filled(place, seed) for seed in SEEDS)
        misses[place] = sum(shows(masker.text(f"so:\n{text}\n"), secret) for text, secret in cases)
    assert [place for place, count in misses.items() if count > 2] == []
    assert sum(misses.values()) < 0.01 * len(PLACES) * len(SEEDS)


def test_a_place_is_masked_alike_in_text_in_json_and_in_json_inside_json():
    for place in PLACES:
        text = f"so:\n{filled(place, 1)[0]}\n"
        masked = masker.text(text)
        assert masker.text(masked) == masked
        assert masker.value([text]) == json.loads(masker.source(json.dumps([text]).encode())) == [masked]
        nested = masker.source(json.dumps([json.dumps([text])]).encode())
        assert not shows(json.loads(json.loads(nested)[0])[0], filled(place, 1)[1]) or shows(
            masked, filled(place, 1)[1]
        )


def test_output_that_comes_line_by_line_is_masked_too():
    for place in PLACES:
        text, secret = filled(place, 0)
        if not text.endswith("kind: Secret") and not shows(masker.text(text + "\n"), secret):
            stream = masker.stream()
            released = [stream.feed(line.encode()) + stream.idle() for line in f"{text}\n".splitlines(keepends=True)]
            assert not shows(b"".join([*released, stream.finish()]).decode(), secret), place


@pytest.mark.parametrize(
    ("place", "alphabet", "length"),
    [
        ("SECRET_KEY = '@@'", DJANGO, 50),
        ("SECRET_KEY=@@", DJANGO, 50),
        ("SECRET_KEY=django-insecure-@@", DJANGO, 50),
        ('aws_secret_access_key = "@@"', ALNUM + "+/", 40),
        ("AWS_SECRET_ACCESS_KEY=@@", ALNUM + "+/", 40),
        ('{"password": "@@"}', PUNCTUATED, 20),
        ("DB_PASSWORD=@@", PUNCTUATED, 20),
        ("  password: '@@'", PUNCTUATED, 20),
        ("postgres://ann:@@@db.internal/app", ALNUM + "+/=!%@#", 24),
    ],
)
def test_punctuation_hides_nothing_wherever_it_stands(place, alphabet, length):
    chance = random.Random(place)
    marks = [char for char in alphabet if not char.isalnum()]
    values = [
        mark + "".join(chance.choices(alphabet, k=length - 1)) for mark in marks for _ in range(600 // len(marks))
    ]
    leaked = [value for value in values if shows(masker.text(place.replace("@@", value, 1) + "\n"), value)]
    assert len(leaked) <= len(values) // 200, leaked


@pytest.mark.parametrize(
    "value",
    [
        {"name": "DB_PASSWORD", "value": PASSWORD},
        {"Name": "/prod/db/password", "Type": "SecureString", "Value": PASSWORD},
        {"db_password": {"sensitive": True, "type": "string", "value": PASSWORD}},
        {"argv": ["login", "--password", PASSWORD]},
        {"api_keys": [noise(24) + PASSWORD]},
        {"password": 20481234},
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_value_is_named_by_its_neighbours(value, indent):
    masked = masker.value(value)
    assert PASSWORD not in str(masked) and "20481234" not in str(masked) and str(masked).count("[masked:") == 1
    assert json.loads(masker.source(json.dumps(value, indent=indent).encode())) == masked


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: text.encode().hex(),
        lambda text: text.replace("/", "%2F"),
        lambda text: f"{text[:14]}\r\n  {text[14:]}",
        lambda text: f"{text[:14]}\x1b[2C{text[14:]}",
    ],
)
def test_a_known_secret_is_found_encoded_wrapped_and_split(spell):
    secret = noise(11) + "/" + noise(20)
    knowing, text = Masker({"A_TOKEN": secret}), f"a {spell(secret)} b\n"
    assert knowing.text(text) == "a [masked:env-secret] b\n"
    stream = knowing.stream()
    assert b"".join(stream.feed(line) for line in text.encode().splitlines(True)) == b"a [masked:env-secret] b\n"


def test_a_long_value_is_masked_to_its_end():
    assert masker.text(f"API_TOKEN={noise(100_000)} next") == "API_TOKEN=[masked:secret] next"


def test_fragments_of_places_in_any_order_keep_json_valid():
    chance = random.Random(5)
    texts = [*ORDINARY, *(filled(place, 2)[0] for place in PLACES)]
    for _ in range(3000):
        pieces = (text[chance.randrange(len(text)) // 2 :][: chance.randrange(80)] for text in chance.sample(texts, 4))
        text = chance.choice(["", " ", "\n"]).join(pieces)
        assert json.loads(masker.source(json.dumps({"text": text}).encode())).keys() == {"text"}
