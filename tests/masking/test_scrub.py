"""Listed strings, and the fingerprints that remember them."""

import json

import pytest

from smithlib.core.errors import InputError
from smithlib.core.model import Draft, Image, Text, Thinking
from smithlib.masking import Masker, fingerprint, spellings
from tests.masking.examples import GITHUB

SECRET = 'open "sésame"/<now>'
STORED = json.dumps(fingerprint(SECRET, b"salt"))
both = pytest.mark.parametrize("masker", [Masker.only([SECRET]), Masker.only([], fingerprints=[json.loads(STORED)])])


@both
def test_only_what_is_listed_is_masked(masker):
    assert masker.text(f"{SECRET} {GITHUB}") == f"[masked:scrubbed] {GITHUB}"
    assert masker.value({"password": "swordfish", SECRET: 1}) == {
        "password": "swordfish",
        "[masked:scrubbed]": 1,
    }


@both
def test_escaped_spellings_are_masked(masker):
    once = json.dumps(SECRET)
    assert once[1:-1].encode() in spellings(SECRET)
    assert masker.text(once) == '"[masked:scrubbed]"'
    assert masker.source(json.dumps(once).encode()) == b'"\\"[masked:scrubbed]\\""'
    assert masker.source(once.replace("e9", "E9").replace("o", "\\u006f").encode()) == b'"[masked:scrubbed]"'


@both
def test_a_signature_or_image_that_holds_one_goes(masker):
    draft = Draft("assistant", [Thinking("hm", "x" + SECRET), Image("image/png", b"\x89" + SECRET.encode())])
    assert masker.draft(draft).blocks == [Thinking("hm"), Text("[masked:scrubbed]")]


def test_a_fingerprint_holds_three_bytes_of_the_secret_and_depends_on_the_salt():
    marks = json.loads(STORED)["marks"]
    assert marks[0][1] == b"ope".hex() and all(len(anchor) <= 6 for _, anchor, _ in marks)
    assert marks != fingerprint(SECRET, b"other")["marks"]
    assert Masker.only([], fingerprints=[json.loads(STORED)]).text(SECRET[:-1] + "!") == SECRET[:-1] + "!"


def test_a_listed_string_is_not_masked_inside_a_placeholder():
    masker = Masker.only(["scrub"])
    assert masker.text(masker.text("a scrub")) == "a [masked:scrubbed]"


@pytest.mark.parametrize("bad", [None, {}, {"salt": "", "marks": [[0, "", ""]]}, {"salt": "z", "marks": []}])
def test_a_malformed_fingerprint_is_refused(bad):
    with pytest.raises(InputError):
        Masker({}, fingerprints=[bad])


def test_an_empty_string_is_refused():
    with pytest.raises(InputError):
        Masker.only([""])
