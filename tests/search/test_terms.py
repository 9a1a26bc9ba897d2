"""Stored term counts depend on these answers: if one must change, so must the digest's name."""

import pytest

from smithlib.search.terms import terms_in, tokens_with


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Why the Retries? I don't know.", "retri know"),
        ("parseHTTPServer", "parsehttpserv pars http server"),
        ("ERR_CONN_RESET --all-refs", "errconnreset err conn reset allref all ref"),
        ("URLs sha256 E0308", "url sha256 sha 256 e0308 0308"),
        ("v0.6.0 10.0.0.1 src/auth.py", "v0.6.0 0.6.0 10.0.0.1 src auth py"),
        ("9f86d081884c7d65 " + "x" * 65, "9f86d081884c7d65"),
        ("Café—naïve Straße ＦＵＬＬ", "cafe naiv strass full"),
        ("数据库，库ok", "数据 据库 库 ok"),
        ("a\udcffb\ud800 \x00", "b"),
    ],
)
def test_the_terms_of_a_text(text, terms):
    assert terms_in(text) == terms.split()


def test_tokens_are_picked_by_their_roots_through_case_accents_and_joints():
    found = tokens_with("a Git-Sync,  of  CAFÉ_2 git sync", [b"gitsync", b"caf"])
    assert sorted(found) == [b"CAFE_2", b"Git-Sync"]
