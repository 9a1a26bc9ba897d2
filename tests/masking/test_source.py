"""Imported JSON loses its secrets and nothing else."""

import json
import zlib
from base64 import b64encode
from pathlib import Path

import pytest

from bench.masking import hits, records, transcripts
from smithlib.masking import Masker, count_placeholders
from tests.masking.examples import GITHUB, KEY_LINES, ORDINARY, PASSWORD, mixture, noise

masker = Masker({"A_TOKEN": 'en/v"é' + PASSWORD[::-1]})
SAMPLES = Path(__file__).parents[3] / "shared" / "samples" / "home"

WRITERS = [
    json.dumps,
    lambda value: json.dumps(value, ensure_ascii=False, indent=1),
    lambda value: json.dumps(value).replace("/", "\\/"),
    lambda value: json.dumps(value).replace("_", "\\u005F").replace("=", "\\u003d"),
]


@pytest.mark.parametrize("write", WRITERS)
def test_source_is_masked_as_its_decoded_strings_are(write):
    for seed in range(60):
        value = {"text": "> " + mixture(seed), "db_password": PASSWORD, "env": 'en/v"é' + PASSWORD[::-1]}
        masked = masker.source(write(value).encode())
        assert json.loads(masked) == masker.value(value), seed
        assert masker.source(masked) == masked


@pytest.mark.parametrize("write", WRITERS)
def test_clean_source_is_byte_identical(write):
    data = write(ORDINARY).encode() + b"\r\n\n\xff not json\n"
    assert masker.source(data) == data


def test_json_inside_a_string_stays_valid():
    for seed in range(60):
        arguments = {"cmd": "> " + mixture(seed), "password": 'quo"te\\' + PASSWORD}
        masked = masker.source(json.dumps({"arguments": json.dumps(arguments)}).encode())
        inner = json.loads(json.loads(masked)["arguments"])
        assert inner["password"] == "[masked:password]"
        assert masker.value(inner) == inner, seed


@pytest.mark.parametrize("line", ['{"text": "torn\\n@@', "plain @@ text", '{"a": 1} @@ "', '"odd" " @@\\'])
def test_a_line_that_is_not_json_is_masked(line):
    masked = masker.source(line.replace("@@", GITHUB).encode() + b"\n{}\n")
    assert masked == line.replace("@@", "[masked:github-token]").encode() + b"\n{}\n"
    assert count_placeholders(masked) == 1


@pytest.mark.parametrize("indent", [None, 2])
def test_a_key_block_in_the_lines_of_a_patch_is_masked(indent):
    value = {"lines": ["+" + line for line in KEY_LINES], "next": "kept"}
    assert json.loads(masker.source(json.dumps(value, indent=indent).encode())) == masker.value(value)


@pytest.mark.parametrize("key", ["data", "signature", "encrypted_content"])
def test_a_chance_shape_in_an_image_or_signature_stays(key):
    data = json.dumps({key: noise(200) + GITHUB + noise(200)}).encode()
    assert masker.source(data) == data
    assert count_placeholders(masker.source(json.dumps({key: GITHUB}).encode())) == 1


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample transcripts are absent")
def test_real_transcripts_are_hardly_touched_and_stay_valid():
    files = transcripts(SAMPLES)
    assert len({secret for _, secret, _ in hits(files)}) <= 10
    plain = Masker({})
    for data in files:
        masked = list(records(plain.source(data)))
        assert len(masked) == sum(1 for _ in records(data))
        assert plain.value(masked) == masked


def test_a_key_block_in_lines_that_are_not_json_is_masked():
    assert masker.source("\n".join(KEY_LINES).encode() + b"\n{}\n") == b"[masked:private-key]\n{}\n"


@pytest.mark.parametrize(
    ("masker", "text", "placeholder"),
    [
        (Masker({}), f"found {GITHUB}", "[masked:compressed]"),
        (Masker.only(["open sesame"]), "say open sesame", "[masked:scrubbed]"),
        (Masker({}), "nothing here", None),
    ],
)
def test_a_compressed_copy_goes_only_if_it_holds_a_secret(masker, text, placeholder):
    packed = b64encode(zlib.compress(json.dumps(text * 50).encode(), wbits=-15)).decode()
    masked = masker.source(json.dumps({"enc": "deflate", "data": packed}).encode())
    assert json.loads(masked) == {"enc": "deflate", "data": placeholder or packed}
