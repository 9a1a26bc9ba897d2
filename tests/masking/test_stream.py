"""Output that arrives in pieces is masked as if it came whole."""

import random

import pytest

from smithlib.masking import Masker, fingerprint
from tests.masking.examples import CASES, GITHUB, KEY_LINES, mixture

masker = Masker({})


def run(masker, pieces, *, pauses):
    stream = masker.stream()
    return b"".join(stream.feed(piece) + (stream.idle() if pauses else b"") for piece in pieces) + stream.finish()


def bytewise(data):
    return [bytes([byte]) for byte in data]


@pytest.mark.parametrize("pauses", [False, True])
def test_any_split_gives_the_same_as_the_whole(pauses):
    for seed in range(150):
        data = mixture(seed).encode()
        cuts = sorted(random.Random(seed).sample(range(len(data)), 25))
        pieces = [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]
        assert run(masker, pieces, pauses=pauses) == masker.data(data), seed


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_a_pause_after_every_byte_leaks_nothing(case):
    data = case[0].replace("@@", case[1], 1).encode()
    assert run(masker, bytewise(data), pauses=True) == masker.data(data)


@pytest.mark.parametrize("pauses", [False, True])
def test_known_strings_are_found_across_lines_and_colours(pauses):
    secret = "first line\nsecond line"
    for known in (Masker.only([secret]), Masker({}, fingerprints=[fingerprint(secret, b"salt")])):
        for data in (b"a first line\r\nsecond line b", b"a first \x1b[1mline\nsecond line b"):
            assert run(known, bytewise(data), pauses=pauses) == b"a [masked:scrubbed] b"


def test_feed_releases_whole_lines():
    stream = masker.stream()
    assert stream.feed(b"one\ntwo\r50%") == b"one\ntwo\r"
    assert stream.finish() == b"50%"


@pytest.mark.parametrize("prompt", [b"$ ", b"Password: ", b"Continue? [y/N]", b"\x1b[1m>>> \x1b[0m", b"loading"])
def test_a_prompt_is_released_when_the_producer_goes_quiet(prompt):
    stream = masker.stream()
    assert stream.feed(prompt) + stream.idle() == prompt


def test_a_key_header_with_no_key_is_not_held_for_long():
    data = KEY_LINES[0].encode() + b"\n" + b"just words\n" * 40
    assert masker.stream().feed(data) == data


def test_an_endless_line_is_released_with_its_secrets_masked():
    data = (b"word " * 199 + GITHUB.encode() + b" ") * 400
    stream = masker.stream()
    released = b"".join(stream.feed(data[at : at + 4099]) for at in range(0, len(data), 4099))
    rest = stream.finish()
    assert len(rest) <= 64 * 1024
    assert released + rest == masker.data(data)
